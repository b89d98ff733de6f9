package post

import (
	"cmp"
	"iter"
	"slices"

	"bellwether/internal/reach"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// root is the author's place among the holders.
const root = 0

// cascade is the steps of one post, with each account hung from the source that gives it the shortest path from the author.
type cascade struct {
	steps       steplog.Steps
	first, last step.Time
	holders     []holder     // the author, and then the others as they turn up in time
	places      []uint32     // by account: its place in holders plus one, or 0
	links       []reach.Step // between holders, in order of time
	resharers   []uint32     // in order of time
	descending  []uint32     // the holders, each after its parent
	depth       int32

	// The links from each holder form a list. Both of these hold a link's place plus one, or 0.
	firsts, next []uint32
}

// holder is an account that has had the post.
type holder struct {
	account         uint32
	reshared, moved step.Time // when it first was a target, and a source; step.NoTime for never
	parent          uint32
	depth, below    int32
	gap             bool // no step leads to it from the author, so it hangs there
	community       int
}

// at is when it is known to have had the post.
func (h *holder) at() step.Time {
	if h.reshared == step.NoTime {
		return h.moved
	}
	return h.reshared
}

// newCascade sorts the post's own steps, of which there must be some.
func newCascade(steps steplog.Steps, post uint32, own []steplog.Step) *cascade {
	names := steps.Accounts()
	slices.SortFunc(own, func(a, b steplog.Step) int {
		switch {
		case a.Time != b.Time:
			return cmp.Compare(a.Time, b.Time)
		case a.Target != b.Target:
			return names.Compare(a.Target, b.Target)
		}
		return names.Compare(a.Source, b.Source)
	})
	c := &cascade{steps: steps, first: own[0].Time, last: own[len(own)-1].Time, places: make([]uint32, names.Len())}
	c.holders = make([]holder, 0, len(own)+1)
	c.links = make([]reach.Step, len(own))
	author, known := engine.AuthorOf(steps, post, own)
	if !known {
		author = own[0].Source
	}
	c.place(author)
	for i, s := range own {
		source := c.place(s.Source)
		target := c.place(s.Target)
		c.links[i] = reach.Step{Source: source, Target: target, Cascade: post}
		if c.holders[source].moved == step.NoTime {
			c.holders[source].moved = s.Time
		}
		if c.holders[target].reshared == step.NoTime {
			c.holders[target].reshared = s.Time
			c.resharers = append(c.resharers, target)
		}
	}
	c.hang()
	return c
}

// place returns that of an account among the holders, and gives it one if need be.
func (c *cascade) place(account uint32) uint32 {
	if c.places[account] == 0 {
		c.holders = append(c.holders, holder{account: account, reshared: step.NoTime, moved: step.NoTime})
		c.places[account] = uint32(len(c.holders))
	}
	return c.places[account] - 1
}

// targets yields the holders that had the post from one, in order of time.
func (c *cascade) targets(source uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for l := c.firsts[source]; l > 0; l = c.next[l-1] {
			if !yield(c.links[l-1].Target) {
				return
			}
		}
	}
}

// hang makes the tree, breadth first.
func (c *cascade) hang() {
	c.firsts, c.next = make([]uint32, len(c.holders)), make([]uint32, len(c.links))
	for i, l := range slices.Backward(c.links) {
		c.next[i] = c.firsts[l.Source]
		c.firsts[l.Source] = uint32(i + 1)
	}
	c.descending = append(make([]uint32, 0, len(c.holders)), root)
	attach := func(i, parent uint32) bool {
		h := &c.holders[i]
		if i == root || h.depth > 0 {
			return false
		}
		h.parent, h.depth = parent, c.holders[parent].depth+1
		c.descending = append(c.descending, i)
		return true
	}
	done := 0
	descend := func() {
		for ; done < len(c.descending); done++ {
			for target := range c.targets(c.descending[done]) {
				attach(target, c.descending[done])
			}
		}
	}
	descend()
	// What is left comes from sources whose own reshare is missing, or else from accounts that reshared only one another.
	for i := range uint32(len(c.holders)) {
		if c.holders[i].reshared == step.NoTime {
			c.holders[i].gap = attach(i, root)
		}
	}
	descend()
	for _, l := range c.links {
		if attach(l.Source, root) {
			c.holders[l.Source].gap = true
			descend()
		}
	}
	for _, i := range slices.Backward(c.descending[1:]) {
		c.holders[c.holders[i].parent].below += 1 + c.holders[i].below
	}
}

// acyclic returns the links, but from a cycle onwards only those of the tree. Otherwise an account whose reshare
// the author passes on again would have the whole cascade downstream of it.
func (c *cascade) acyclic() []reach.Step {
	unsettled := make([]uint32, len(c.holders)) // links to each holder from those that may lie on or below a cycle
	for _, l := range c.links {
		unsettled[l.Target]++
	}
	var settled []uint32
	for i, n := range unsettled {
		if n == 0 {
			settled = append(settled, uint32(i))
		}
	}
	for done := 0; done < len(settled); done++ {
		for target := range c.targets(settled[done]) {
			unsettled[target]--
			if unsettled[target] == 0 {
				settled = append(settled, target)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(c.links), func(l reach.Step) bool {
		return unsettled[l.Source] > 0 && (l.Target == root || c.holders[l.Target].parent != l.Source)
	})
}

func (c *cascade) byName(a, b uint32) int {
	return c.steps.Accounts().Compare(c.holders[a].account, c.holders[b].account)
}

func (c *cascade) byTime(a, b uint32) int {
	return cmp.Or(cmp.Compare(c.holders[a].at(), c.holders[b].at()), cmp.Compare(a, b))
}
