package post

import (
	"cmp"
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

// hang makes the tree, breadth first.
func (c *cascade) hang() {
	// Each holder's links form a list, in order of time. Both of these hold a link's place plus one, or 0.
	firsts, next := make([]uint32, len(c.holders)), make([]uint32, len(c.links))
	for i, l := range slices.Backward(c.links) {
		next[i] = firsts[l.Source]
		firsts[l.Source] = uint32(i + 1)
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
			for l := firsts[c.descending[done]]; l > 0; l = next[l-1] {
				attach(c.links[l-1].Target, c.descending[done])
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

func (c *cascade) byTime(a, b uint32) int {
	return cmp.Or(cmp.Compare(c.holders[a].at(), c.holders[b].at()), cmp.Compare(a, b))
}
