package score

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/internal/reach"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// Picks is the accounts that two ways of counting would take in place of a set.
type Picks struct {
	Count     []string // by reshares, each aged by the half-life
	Resharers []string // by distinct resharers, each aged from its latest reshare with the set's window as its half-life
}

// windowOf returns how long a set is scored for, which is as long as it looks ahead.
func windowOf(set *seedset.Set) duration.Duration {
	return cmp.Or(set.Model.Ahead, engine.DefaultAhead(set.Model.Params))
}

// Rivals picks from the steps that a set was made from. Like the set, each list starts with the pins and has no excluded account.
// It fails only if ctx ends.
func Rivals(ctx context.Context, steps steplog.Steps, set *seedset.Set, pin, exclude []string) (Picks, error) {
	var reshares, resharers [steplog.Workers][]float64
	clock, byHalfLife, byWindow := steps.Clock(), steps.Params(), voting.Params{HalfLife: windowOf(set)}
	err := steps.ByTarget(ctx, func(worker int, targets iter.Seq[[]steplog.Step]) {
		if reshares[worker] == nil {
			reshares[worker] = make([]float64, steps.Accounts().Len())
			resharers[worker] = make([]float64, steps.Accounts().Len())
		}
		var latest []pair
		for own := range targets {
			latest = latest[:0]
			for _, s := range own {
				reshares[worker][s.Source] += byHalfLife.Fade(clock - s.Time)
				latest = append(latest, pair{s.Source, clock - s.Time})
			}
			slices.SortFunc(latest, func(a, b pair) int { return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.age, b.age)) })
			for i, p := range latest {
				if i == 0 || p.source != latest[i-1].source {
					resharers[worker][p.source] += byWindow.Fade(p.age)
				}
			}
		}
	})
	if err != nil {
		return Picks{}, err
	}
	pick := func(byWorker [][]float64) []string {
		counts := make([]float64, steps.Accounts().Len())
		for _, part := range byWorker {
			for u, n := range part {
				counts[u] += n
			}
		}
		for _, u := range steps.Numbers(slices.Concat(pin, exclude)) {
			counts[u] = 0
		}
		accounts := slices.DeleteFunc(slices.Clone(pin), steps.Removed)
		for _, u := range greedy.Top(counts, max(0, set.Model.K-len(accounts)), steps.Accounts().Compare) {
			accounts = append(accounts, steps.Accounts().Name(u))
		}
		return accounts
	}
	return Picks{Count: pick(reshares[:]), Resharers: pick(resharers[:])}, nil
}

// pair is one account's reshare of a source.
type pair struct {
	source uint32
	age    step.Time
}

// Reached returns how many distinct accounts lie downstream of each list, by the steps later than from and up to to.
func Reached(steps steplog.Steps, from, to step.Time, lists ...[]string) []int {
	return new(reacher).count(steps.Between(from, to), lists...)
}

// reacher keeps the memory of one count for the next.
type reacher struct {
	window reach.Window
	steps  []reach.Step
}

func (r *reacher) count(steps steplog.Steps, lists ...[]string) []int {
	r.steps = r.steps[:0]
	var posts []uint32
	for s := range steps.Only(steplog.Source, steps.Numbers(slices.Concat(lists...))...).All() {
		if s.Post == 0 {
			r.steps = append(r.steps, reach.Step{Source: s.Source, Target: s.Target})
		} else {
			posts = append(posts, s.Post)
		}
	}
	for s := range steps.Only(steplog.Post, posts...).All() {
		r.steps = append(r.steps, reach.Step{Source: s.Source, Target: s.Target, Cascade: s.Post})
	}
	r.window.Reset(r.steps)
	reached := make([]int, len(lists))
	for i, list := range lists {
		reached[i] = r.window.Of(steps.Numbers(list)...)
	}
	return reached
}
