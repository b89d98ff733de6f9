package score

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync"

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
	pins := slices.DeleteFunc(slices.Clone(pin), steps.Removed)
	k, barred, names := max(0, set.Model.K-len(pins)), steps.Numbers(slices.Concat(pin, exclude)), steps.Accounts()
	pick := func(counts []float64) []string {
		accounts := slices.Clone(pins)
		for _, u := range greedy.Top(counts, k, names.Compare) {
			accounts = append(accounts, names.Name(u))
		}
		return accounts
	}
	// No account has more resharers than reshares. So they are counted for those
	// with most reshares, and then for the others that have enough to beat one of those.
	byWindow := voting.Params{HalfLife: windowOf(set)}
	reshares, resharers := agedReshares(ctx, steps, byWindow, barred), make([]float64, names.Len())
	first := greedy.Top(reshares, k, names.Compare)
	if err := addResharers(ctx, steps.Only(steplog.Source, first...), byWindow, resharers); err != nil {
		return Picks{}, err
	}
	bar := math.Inf(1)
	for _, u := range first {
		bar = min(bar, 0.999*resharers[u]) // a little less, for rounding
		reshares[u] = 0
	}
	var others []uint32
	for u, n := range reshares {
		if n > bar {
			others = append(others, uint32(u))
		}
	}
	if err := addResharers(ctx, steps.Only(steplog.Source, others...), byWindow, resharers); err != nil {
		return Picks{}, err
	}
	count := agedReshares(ctx, steps, steps.Params(), barred)
	return Picks{Count: pick(count), Resharers: pick(resharers)}, ctx.Err()
}

func agedReshares(ctx context.Context, steps steplog.Steps, ageing voting.Params, barred []uint32) []float64 {
	counts := make([]float64, steps.Accounts().Len())
	var worth []float64
	for c := range steps.ChunksUntil(ctx) {
		worth = worth[:0]
		for _, time := range c.Time {
			worth = append(worth, ageing.Fade(steps.Clock()-time))
		}
		for i, u := range c.Source {
			counts[u] += worth[i]
		}
	}
	for _, u := range barred {
		counts[u] = 0
	}
	return counts
}

// addResharers adds each source's distinct resharers to its count, each aged from its latest reshare.
func addResharers(ctx context.Context, steps steplog.Steps, ageing voting.Params, counts []float64) error {
	var adding sync.Mutex
	return steps.ByTarget(ctx, func(_ int, targets iter.Seq[[]steplog.Step]) {
		var latest []pair
		for own := range targets {
			n := len(latest)
			for _, s := range own {
				latest = append(latest, pair{s.Source, steps.Clock() - s.Time})
			}
			slices.SortFunc(latest[n:], func(a, b pair) int { return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.age, b.age)) })
			latest = latest[:n+len(slices.CompactFunc(latest[n:], func(a, b pair) bool { return a.source == b.source }))]
		}
		adding.Lock()
		defer adding.Unlock()
		for _, p := range latest {
			counts[p.source] += ageing.Fade(p.age)
		}
	})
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
