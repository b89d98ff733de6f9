package engine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"bellwether/internal/names"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Fork returns a new engine with those of e's votes that a spec counts. It can take changes from there on, and shares
// e's Erased and Handles. e must have the same model and params and no tags, and must not come from [Load].
func (e *Engine) Fork(spec Spec) *Engine {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.refresh()
	fork, selects := New(spec), e.tags.selector(spec.Tags)
	fork.Erased, fork.Handles, fork.clock, fork.born, fork.homes.mixed = e.Erased, e.Handles, e.clock, e.clock, e.homes.mixed
	var votes []snapshot.Vote
	changes := make([]voting.Change, 0, groupSize)
	for target := range uint32(len(e.homes.byTarget)) {
		votes = e.table.AppendVotes(votes[:0], target, step.NoTime)
		for i := range votes {
			v := &votes[i]
			if v.IsStep() && !selects(v) {
				continue
			}
			c := voting.Change{Op: step.OpFollow, Partition: e.homes.byTarget[target] - 1}
			if c.Source, c.Target = e.names.Name(v.Source), e.names.Name(target); v.IsStep() {
				c.Op, c.Time, c.Weight, c.Tags = step.OpStep, v.Time, v.Weight, e.tags.spell(v.Tags)
				c.Post, c.Cascade = e.posts.describe(v.Post)
			}
			if changes = append(changes, c); len(changes) == cap(changes) {
				fork.Apply(changes...)
				changes = changes[:0]
			}
		}
	}
	fork.Apply(changes...)
	fork.refresh()
	return fork
}

// Selection narrows a copy of the steps.
type Selection struct {
	Tag      string    // if set, only the steps with this tag
	From, To step.Time // if To is set, only those after From and up to To
	Most     int       // if set, only about so many: the latest
}

// Dataset returns a copy of the steps that count for a choice, which shares nothing with the engine.
// They have their delays only if the model uses those.
func (e *Engine) Dataset(ctx context.Context, choice Choice, only Selection) *dataset.Set {
	r := e.read(ctx, choice)
	defer r.close()
	if only.To == 0 {
		only.From = step.NoTime
	} else {
		r.clock = min(r.clock, only.To)
	}
	c := copier{Engine: e}
	c.data = &dataset.Set{Names: new(names.Table), Posts: new(names.Table), Tags: [][]string{nil}, Handles: map[uint32]string{}, Clock: r.clock}
	selects := func(*snapshot.Vote) bool { return true }
	if only.Tag != "" {
		r.locked(func() { selects = e.tags.selector([]string{only.Tag}) })
	}
	after, n := r.latest(only.From, only.Most, selects)
	c.data.Steps = make([]dataset.Step, 0, n)
	r.each(after, func(target uint32, votes []snapshot.Vote) {
		for i := range votes {
			if v := &votes[i]; selects(v) {
				c.data.Steps = append(c.data.Steps, dataset.Step{
					Source: c.account(v.Source), Target: c.account(target), Post: c.post(v.Post), Tags: c.list(v.Tags),
					Time: v.Time, Delay: delay(v.Weight, e.spec.Params.Tau),
				})
			}
		}
	})
	return c.data
}

// latest returns a time after which there are about most of the selected steps after from, or all if most is 0, and how many that is.
func (r *reading) latest(from step.Time, most int, selects func(*snapshot.Vote) bool) (after step.Time, n int) {
	const stride = 64
	var sample []step.Time
	r.each(from, func(_ uint32, votes []snapshot.Vote) {
		for i := range votes {
			if !selects(&votes[i]) {
				continue
			}
			if n++; n%stride == 0 {
				sample = append(sample, votes[i].Time)
			}
		}
	})
	if most < stride || n <= most {
		return from, n
	}
	slices.Sort(sample)
	return sample[len(sample)-most/stride] - 1, most + most/16
}

// copier gives what an engine has numbered its numbers in a new dataset.
type copier struct {
	*Engine
	data                            *dataset.Set
	newAccounts, newPosts, newLists []uint32 // the new numbers, plus one
}

// renumber returns the new number of an old one, which add gives it the first time.
func renumber(numbers *[]uint32, old uint32, add func() uint32) uint32 {
	if int(old) >= len(*numbers) || (*numbers)[old] == 0 {
		put(numbers, old, add()+1)
	}
	return (*numbers)[old] - 1
}

func (c *copier) account(id uint32) uint32 {
	return renumber(&c.newAccounts, id, func() uint32 {
		name := c.names.Name(id)
		number := c.data.Names.Intern(name)
		if handle := c.Handles.Of(name); handle != "" {
			c.data.Handles[number] = handle
		}
		return number
	})
}

func (c *copier) post(post uint32) uint32 {
	return renumber(&c.newPosts, post, func() uint32 {
		name, cascade := c.posts.describe(post)
		if cascade == 0 {
			return 0
		}
		if !c.shows(name) { // its steps are still one cascade
			name = fmt.Sprintf("unnamed-%x", cascade)
		}
		return c.data.Posts.Intern(name) + 1
	})
}

func (c *copier) list(list uint32) uint32 {
	return renumber(&c.newLists, list, func() uint32 {
		if list == 0 {
			return 0
		}
		c.data.Tags = append(c.data.Tags, c.tags.spell(list))
		return uint32(len(c.data.Tags) - 1)
	})
}

// shows reports whether a post has a name that may be shown.
func (e *Engine) shows(post string) bool { return post != "" && !voting.Mentions(post, e.erased) }

// delay undoes [voting.Params.Weight].
func delay(weight float64, tau duration.Duration) int64 {
	const longest = 1 << 62
	if weight == 1 {
		return 0
	}
	return int64(min(longest, math.Round(-math.Log(weight)*float64(tau.Micros()))))
}
