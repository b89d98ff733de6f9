package engine

import (
	"slices"
	"sync"
	"time"

	"bellwether/internal/names"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Apply takes changes from a feed. It only notes them: the work is done when seeds are next asked for.
func (e *Engine) Apply(changes ...voting.Change) {
	if e.Handles == e.ownHandles {
		e.Handles.Apply(changes...)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for changes := range slices.Chunk(changes, stagedAtOnce) {
		s := stages.Get().(*stage)
		for i := range changes {
			if e.counts(&changes[i]) {
				s.changes = append(s.changes, &changes[i])
			}
		}
		e.apply(s)
		clear(s.changes)
		s.changes = s.changes[:0]
		stages.Put(s)
	}
}

// stage is some changes, and the numbers of what they name.
type stage struct {
	changes  []*voting.Change
	accounts [2 * stagedAtOnce]uint32 // source and target; the target is absent if the change has no effect
	labels   [stagedAtOnce][2]uint32  // post and tags
}

// Changes are numbered a stage at a time. Within that they are looked up a group at a time, so that the waits for memory overlap.
const stagedAtOnce, groupSize = 4096, names.AtOnce / 2

var stages = sync.Pool{New: func() any { return new(stage) }}

// counts reports whether a change bears on this engine's votes.
func (e *Engine) counts(c *voting.Change) bool {
	switch c.Op {
	case step.OpStep, step.OpRetract:
		return e.filter.Selects(c.Tags)
	case step.OpFollow, step.OpUnfollow:
		return e.spec.Model.Static()
	default:
		return c.Op == step.OpErase
	}
}

func adds(c *voting.Change) bool { return c.Op == step.OpStep || c.Op == step.OpFollow }

// apply numbers the accounts and the labels of some changes, side by side if they are many, and gives the table their votes.
func (e *Engine) apply(s *stage) {
	var labelling sync.WaitGroup
	if len(s.changes) > 4*groupSize {
		labelling.Go(func() { e.numberLabels(s) })
	} else {
		e.numberLabels(s)
	}
	e.numberAccounts(s)
	labelling.Wait()
	for i, c := range s.changes {
		source, target := s.accounts[2*i], s.accounts[2*i+1]
		v := snapshot.Vote{Source: source, Post: s.labels[i][0], Tags: s.labels[i][1], Time: c.Time, Weight: c.Weight}
		if c.Op == step.OpFollow || c.Op == step.OpUnfollow {
			v = snapshot.Follow(source)
		}
		switch {
		case target == names.Absent && c.Op == step.OpStep:
			e.unused.labels = append(e.unused.labels, s.labels[i])
		case target == names.Absent:
		case adds(c):
			e.table.Add(target, v)
		case c.Op == step.OpErase:
			e.table.Erase(target)
		default:
			e.table.Remove(target, v)
		}
	}
}

func (e *Engine) numberAccounts(s *stage) {
	var keys [2 * groupSize]string
	accounts := s.accounts[:]
	for group := range slices.Chunk(s.changes, groupSize) {
		for i, c := range group {
			keys[2*i], keys[2*i+1] = c.Source, c.Target
		}
		e.names.FindAll(keys[:2*len(group)], accounts)
		for i, c := range group {
			accounts[2*i], accounts[2*i+1] = e.accountsOf(c, accounts[2*i], accounts[2*i+1])
		}
		accounts = accounts[2*len(group):]
	}
	e.table.Grow(e.names.Len())
	for i, c := range s.changes {
		if target := s.accounts[2*i+1]; adds(c) && target != names.Absent {
			e.homes.set(target, c.Partition)
		}
	}
}

func (e *Engine) numberLabels(s *stage) {
	labels := s.labels[:]
	for group := range slices.Chunk(s.changes, groupSize) {
		e.posts.prefetch(group)
		for i, c := range group {
			switch c.Op {
			case step.OpStep:
				labels[i] = [2]uint32{e.posts.hold(&c.Vote), e.tags.hold(c.Tags)}
			case step.OpRetract: // what is absent matches no vote
				labels[i] = [2]uint32{e.posts.find(c.Cascade), e.tags.find(c.Tags)}
			case step.OpErase: // a post may name an account that no vote does
				e.posts.noteErased(c.Target)
			default:
			}
		}
		labels = labels[len(group):]
	}
}

// accountsOf returns the numbers of a change's accounts, given what they were before its group. The second is absent if the change has no effect.
func (e *Engine) accountsOf(c *voting.Change, source, target uint32) (_, _ uint32) {
	// An account that is erased may keep its number for a while, so that alone does not clear it.
	if source != names.Absent && target != names.Absent && (len(e.unused.accounts) == 0 || e.table.Has(source) && e.table.Has(target)) {
		return source, target
	}
	if adds(c) {
		if e.erased(c.Source) || e.erased(c.Target) {
			return names.Absent, names.Absent
		}
		return e.names.Intern(c.Source), e.names.Intern(c.Target)
	}
	source, known := e.names.Find(c.Source)
	if target, _ = e.names.Find(c.Target); !known && c.Op != step.OpErase {
		target = names.Absent
	}
	return source, target
}

// homes holds the partition that the votes into each account came with.
type homes struct {
	byTarget []int32 // plus one
	mixed    bool    // some account's came with several
}

func (h *homes) set(target uint32, partition int32) {
	if more := int(target) + 1 - len(h.byTarget); more > 0 {
		h.byTarget = append(h.byTarget, make([]int32, more)...)
	}
	if old := h.byTarget[target]; old != partition+1 {
		h.byTarget[target], h.mixed = partition+1, h.mixed || old != 0
	}
}

// Drop forgets the votes that came with some partitions, so that they can be loaded again.
// It reports false, and does nothing, if they cannot be told from the others.
func (e *Engine) Drop(partitions ...int32) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.homes.mixed {
		return false
	}
	for target, home := range e.homes.byTarget {
		if slices.Contains(partitions, home-1) {
			e.table.Clear(uint32(target))
			e.homes.byTarget[target] = 0
		}
	}
	e.refresh()
	return true
}

// unused is the numbers that votes have let go of. They are freed only between readings, which rely on them.
type unused struct {
	accounts  []uint32
	labels    [][2]uint32 // a post and a list of tags
	readings  int         // that are open
	readSince time.Time   // when there last were none
}

func (u *unused) note(c *snapshot.Change) {
	for i := range c.Dropped {
		if v := &c.Dropped[i]; v.Post != 0 || v.Tags != 0 {
			u.labels = append(u.labels, [2]uint32{v.Post, v.Tags})
		}
	}
	if c.Gone {
		u.accounts = append(u.accounts, c.Account)
	}
}

// freeUnused may be called only while no change is pending.
func (e *Engine) freeUnused() {
	if e.unused.readings > 0 {
		return
	}
	for _, id := range e.unused.accounts {
		if e.table.Has(id) || len(e.names.Bytes(id)) == 0 {
			continue // it has come back, or is free already
		}
		if e.names.Release(id); int(id) < len(e.homes.byTarget) {
			e.homes.byTarget[id] = 0
		}
	}
	for _, label := range e.unused.labels {
		e.posts.release(label[0])
		e.tags.release(label[1])
	}
	e.unused = unused{}
}
