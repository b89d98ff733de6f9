package forecast

import (
	"context"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/internal/parallel"
	"bellwether/internal/reach"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// teacher makes the lessons of a history.
type teacher struct {
	history
	audiences *audiences // nil unless the subjects are accounts
	ceiling   float64
	workers   [steplog.Workers]worker // one for each goroutine
}

// worker is the memory that one goroutine works on lessons with.
type worker struct {
	window reach.Window
	links  []reach.Step
}

// each calls work with every number below n, on several cores. It stops short if ctx ends.
func (t *teacher) each(ctx context.Context, n int, work func(w *worker, i int)) {
	parallel.Jobs(ctx, len(t.workers), n, func(w int) func(int) {
		return func(i int) { work(&t.workers[w], i) }
	})
}

// lesson returns that of the ith time, without outcomes. It has the subjects that lead by any of several signals, as only those can become seeds.
func (t *teacher) lesson(i int) lesson {
	ls := lesson{start: t.times[i], lag: float64(t.steps.End()-t.times[i]) / float64(t.scale.ahead())}
	ls.even = slices.Contains(t.evenStarts(), ls.start)
	byName := t.steps.Order(t.subject)
	compare := func(a, b uint32) int { return byName(t.pool.subjects[a], t.pool.subjects[b]) }
	values := make([]float64, len(t.pool.subjects))
	for _, signal := range []int{latest, recent, standing, record} {
		for place := range uint32(len(values)) {
			values[place] = t.at(place, i)[signal]
		}
		ls.places = append(ls.places, greedy.Top(values, candidates, compare)...)
		if t.audiences != nil && (signal == recent || signal == standing) { // a group with one audience could take all those places
			for place := range values {
				values[place] *= t.audiences.sole[place]
			}
			ls.places = append(ls.places, greedy.Top(values, 2*leaders, compare)...)
		}
	}
	slices.SortFunc(ls.places, compare)
	ls.places = slices.Compact(ls.places)
	for _, place := range ls.places {
		say := 1.0
		if t.audiences != nil {
			say = t.audiences.sole[place]
		}
		ls.signals = append(ls.signals, *t.at(place, i))
		ls.says = append(ls.says, say)
	}
	return ls
}

// after returns the steps of the time ahead of a lesson.
func (t *teacher) after(ls *lesson) steplog.Steps {
	return t.steps.Between(ls.start, ls.start+t.scale.ahead())
}

// open returns a window of some steps. It is valid until the next call.
func (w *worker) open(ctx context.Context, steps steplog.Steps) *reach.Window {
	w.links = slices.Grow(w.links[:0], steps.Count())
	for c := range steps.ChunksUntil(ctx) {
		for i, source := range c.Source {
			w.links = append(w.links, reach.Step{Source: source, Target: c.Target[i], Cascade: c.Post[i]})
		}
	}
	w.window.Reset(w.links)
	return &w.window
}

// count fills in a lesson's outcomes.
func (t *teacher) count(ctx context.Context, w *worker, ls *lesson) {
	_, found := t.after(ls).First()
	ls.quiet = !found || len(ls.places) == 0
	if ls.quiet {
		ls.outcomes = make([]float64, len(ls.places))
		return
	}
	var reached []int
	if t.subject == steplog.Accounts {
		reached = w.open(ctx, t.after(ls)).Each(t.pool.at(ls.places...))
	} else { // a post or a tag reaches its own resharers and no further
		reached = t.after(ls).Resharers(t.subject, t.pool.at(ls.places...))
	}
	for _, n := range reached {
		ls.outcomes = append(ls.outcomes, float64(n))
	}
}

// lead fills in a lesson's leaders by some weights. Accounts lead as a set, in which an account that
// several reach counts once, so that one fake adds at most one to the outcome. Posts and tags lead each alone.
func (t *teacher) lead(ctx context.Context, w *worker, ls *lesson, shape *Weights) {
	if t.subject != steplog.Accounts {
		values := make([]float64, len(ls.signals))
		for i := range values {
			values[i] = shape.Reach(ls.signals[i])
		}
		for _, i := range greedy.Top(values, leaders, func(a, b uint32) int { return int(a) - int(b) }) {
			l := leader{index: int(i)}
			if ls.outcomes != nil {
				l.outcome = ls.outcomes[i]
			}
			ls.leaders = append(ls.leaders, l)
		}
		return
	}
	ls.leaders = t.audiences.lead(ls, shape)
	if ls.outcomes == nil || ls.quiet {
		return
	}
	var accounts []uint32
	for _, l := range ls.leaders {
		accounts = append(accounts, t.pool.subjects[ls.places[l.index]])
	}
	before := 0
	for i, reached := range w.open(ctx, t.after(ls)).Curve(accounts, len(accounts)) {
		ls.leaders[i].outcome = float64(reached.Accounts - before)
		before = reached.Accounts
	}
}

// ceiling is all the accounts that have reshared anything, and as many more as were new in the latest time ahead.
func ceiling(steps steplog.Steps, ahead step.Time) float64 {
	all := steps.Distinct(steplog.Target)
	earlier := steps.Between(step.NoTime, steps.End()-ahead).Distinct(steplog.Target)
	return float64(all + all - earlier)
}
