// Package rings finds groups of accounts that reshare the same posts within a
// short time of each other, far more often than chance. It has no I/O.
//
// Two accounts are linked if they did so for several posts, if that is at least
// half of the posts that both reshared (in all, or from one source), and if it would be
// very unlikely were all resharers shuffled among the posts. A ring is a connected group of such links,
// without the accounts that the others only copy. It shows coordination, and says nothing of who or what runs the accounts.
package rings

import (
	"cmp"
	"context"
	"sync"
	"time"

	"bellwether/internal/groups"
	"bellwether/internal/parallel"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Options say what counts as a ring. A zero takes the default.
type Options struct {
	Window      duration.Duration `json:"window"`       // how close in time two reshares must be
	MinPosts    int               `json:"min_posts"`    // how many posts two accounts must share
	MinAccounts int               `json:"min_accounts"` // the smallest ring
}

// Defaults are the options that a zero stands for.
var Defaults = Options{Window: duration.Duration(time.Minute), MinPosts: 3, MinAccounts: 3}

func (o Options) withDefaults() Options {
	return Options{cmp.Or(o.Window, Defaults.Window), cmp.Or(o.MinPosts, Defaults.MinPosts), cmp.Or(o.MinAccounts, Defaults.MinAccounts)}
}

// Find returns the rings among some steps. It fails only if ctx ends.
func Find(ctx context.Context, steps steplog.Steps, o Options) (*Report, error) {
	o = o.withDefaults()
	s := search{Options: o, steps: steps, index: newIndex(ctx, steps, step.Time(o.Window.Micros()))}
	// A member needs two links on its own evidence, so that one coincidence cannot draw a bystander into a ring.
	s.leastLinks = min(2, o.MinAccounts-1)
	suspects, partners := s.suspects(ctx)
	var err error
	s.histories, err = s.index.histories(ctx, steps, append(partners, suspects...))
	if err != nil {
		return nil, err
	}
	return s.report(ctx, s.rings(ctx, s.members(ctx, suspects)))
}

type search struct {
	Options
	leastLinks int
	steps      steplog.Steps
	index      *index
	histories  histories
}

// suspects returns the accounts that have enough partners whom chance does not explain, and those partners.
func (s *search) suspects(ctx context.Context) (suspects, partners []uint32) {
	const batch = 256
	accounts := s.steps.Accounts().Len()
	listed := make([]bool, accounts)
	var mu sync.Mutex
	parallel.Jobs(ctx, steplog.Workers, (accounts+batch-1)/batch, func(int) func(int) {
		c := newCounter(s.index, s.MinPosts, false)
		return func(job int) {
			from, to := job*batch, min(accounts, (job+1)*batch)
			s.index.fetch(from, to)
			for u := uint32(from); int(u) < to; u++ {
				found := c.unlikely(u)
				if len(found) < s.leastLinks {
					continue
				}
				mu.Lock()
				suspects = append(suspects, u)
				for _, p := range found {
					if !listed[p.account] {
						listed[p.account] = true
						partners = append(partners, p.account)
					}
				}
				mu.Unlock()
			}
		}
	})
	return suspects, partners
}

// rings joins the members that are linked, and returns the groups that are large enough.
func (s *search) rings(ctx context.Context, members []uint32) (rings [][]uint32) {
	c := newCounter(s.index, s.MinPosts, false)
	joined := groups.New(s.steps.Accounts().Len())
	isMember := make([]bool, len(joined))
	for _, u := range members {
		isMember[u] = true
	}
	for _, u := range members {
		if ctx.Err() != nil {
			return nil
		}
		for _, p := range c.unlikely(u) {
			if v := p.account; isMember[v] && joined.Root(u) != joined.Root(v) && s.histories.mostlyTogether(u, v, s.MinPosts) {
				joined.Join(u, v)
			}
		}
	}
	byRoot := map[uint32][]uint32{}
	for _, u := range members {
		byRoot[joined.Root(u)] = append(byRoot[joined.Root(u)], u)
	}
	for _, group := range byRoot {
		if len(group) >= s.MinAccounts {
			rings = append(rings, group)
		}
	}
	return rings
}
