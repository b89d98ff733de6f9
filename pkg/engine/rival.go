package engine

import (
	"context"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/internal/reach"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
)

// MostReshared returns the obvious alternative to the seeds of a choice, with the clock
// at this time: its pins, and then the accounts with the greatest [reach.AgedCount].
func (e *Engine) MostReshared(ctx context.Context, choice Choice, clock step.Time) []string {
	r := e.read(ctx, choice)
	defer r.close()
	count := reach.AgedCount{Clock: clock, HalfLife: e.spec.Params.HalfLife}
	r.each(step.NoTime, func(_ uint32, votes []snapshot.Vote) {
		for _, v := range votes {
			count.Add(v.Source, v.Time)
		}
	})
	accounts := slices.DeleteFunc(slices.Clone(choice.Pin), e.erased)
	r.locked(func() {
		barred := e.numbers(slices.Concat(choice.Pin, choice.Exclude))
		for u := range uint32(len(count.Counts)) {
			if count.Counts[u] > 0 && (!e.table.Has(u) || slices.Contains(barred, u)) {
				count.Counts[u] = 0
			}
		}
		for _, u := range greedy.Top(count.Counts, choice.K-len(accounts), e.names.Compare) {
			accounts = append(accounts, e.names.Name(u))
		}
	})
	return accounts
}

// Reach returns how many accounts each list reached by the steps after from, up to to, or nil if those have begun to expire.
func (e *Engine) Reach(ctx context.Context, choice Choice, from, to step.Time, lists ...[]string) []int {
	r := e.read(ctx, choice)
	defer r.close()
	var steps []reach.Step
	r.each(from, func(target uint32, votes []snapshot.Vote) {
		for _, v := range votes {
			if v.Time <= to {
				steps = append(steps, reach.Step{Source: v.Source, Target: target, Cascade: v.Post})
			}
		}
	})
	seeds, expired := make([][]uint32, len(lists)), false
	r.locked(func() {
		for i, list := range lists {
			seeds[i] = e.numbers(list)
		}
		expired = from < e.spec.Params.Floor(e.table.Clock())
	})
	if expired || ctx.Err() != nil {
		return nil
	}
	window, reached := reach.NewWindow(steps), make([]int, len(lists))
	for i := range seeds {
		reached[i] = window.Of(seeds[i]...)
	}
	return reached
}
