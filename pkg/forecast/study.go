package forecast

import (
	"context"
	"math"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/internal/reach"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// A Study is the lessons that some steps hold, and depends on nothing else. A lesson is a past time, the
// signals that the leading subjects had then, and the accounts that each went on to reach. It never changes.
type Study struct {
	scale   Scale
	subject steplog.Subject
	steps   steplog.Steps
	lessons []lesson
	now     lesson   // which has no outcomes
	leaders []uint32 // now
}

// lesson is the leading subjects at one time.
type lesson struct {
	lag      float64 // how long ago, in units of the time ahead
	signals  []Signals
	outcomes []float64
	// The leaders' outcomes summed, and the distinct accounts that they reached together.
	leadersSum, leadersUnion float64
}

const (
	candidates = 150
	leaders    = 50 // the size of set that the level and the crowding are fitted to
	// A stream with more steps than this is large. It needs fewer lessons, and its study stays good for longer.
	enoughSteps = 1_000_000
)

// NewStudy studies one kind of subject in some steps. It returns last, which may be nil, if that is of the same
// steps. last must have had the same scale, kind and selection.
func NewStudy(ctx context.Context, scale Scale, kind steplog.Subject, steps steplog.Steps, last *Study) (*Study, error) {
	steps = onGrid(steps, scale.ahead())
	if last != nil && steps.Same(last.steps) && steps.End() == last.steps.End() {
		return last, nil
	}
	s := &Study{scale: scale, subject: kind, steps: steps}
	if steps.Clock() == step.NoTime {
		return s, nil
	}
	past := history{scale: scale, subject: kind, steps: steps}
	past.times = append(past.plan(), steps.End())
	if err := past.sum(ctx); err != nil {
		return nil, err
	}
	var window outcomes
	for i, start := range past.times {
		top, chosen := past.leading(i)
		ls := lesson{lag: float64(steps.End()-start) / float64(scale.ahead())}
		for _, id := range chosen {
			ls.signals = append(ls.signals, *past.at(id, i))
		}
		if i == len(past.times)-1 {
			s.now, s.leaders = ls, past.pool.at(top...)
		} else if window.count(&ls, steps.Between(start, start+scale.ahead()), kind, past.pool.at(top...), past.pool.at(chosen...)) {
			s.lessons = append(s.lessons, ls)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return s, nil
}

func (s Scale) ahead() step.Time { return step.Time(s.Ahead.Micros()) }

// onGrid cuts a large stream at fixed times, so that a new step does not call for a new study.
func onGrid(steps steplog.Steps, ahead step.Time) steplog.Steps {
	all, grid := steps.Count(), max(1, ahead/16)
	if all <= enoughSteps {
		return steps
	}
	first, _ := steps.First()
	cut := steps.Between(first-first%grid+grid, steps.Clock()-steps.Clock()%grid)
	if 2*cut.Count() < all {
		return steps
	}
	return cut
}

// plan fills the pool, and returns the starts of the lessons, rising: some at even times, and some where the steps are, so
// that a burst is not missed. Each starts at a step, as a forecast does. Otherwise its fastest signals would be lower than a forecast's.
func (h *history) plan() (starts []step.Time) {
	const (
		binBits   = 9  // an age bin is 2⁻⁹ of its age wide
		octaves   = 12 // ages beyond 2¹² times the time ahead share a bin
		quantiles = 12
		oldest    = 0.75 // the quantile of the last of them
	)
	type ageBin struct {
		steps  int
		latest step.Time
	}
	end, ahead := h.steps.End(), h.scale.ahead()
	lag := func(time step.Time) float64 { return float64(end-time) / float64(ahead) }
	bins, all, old := make([]ageBin, octaves<<binBits), 0, 0
	h.pool.steps = make([]uint8, h.steps.Len(h.subject))
	var subjects []uint32
	for x := range h.steps.For(h.subject).All() {
		subjects = h.steps.AppendSubjects(subjects[:0], h.subject, &x)
		for _, id := range subjects {
			h.pool.count(id)
		}
		all += len(subjects)
		if end-x.Time < ahead || len(subjects) == 0 {
			continue
		}
		bin := &bins[min(int((math.Float64bits(lag(x.Time))-math.Float64bits(1))>>(52-binBits)), len(bins)-1)]
		if bin.steps == 0 || x.Time > bin.latest {
			bin.latest = x.Time
		}
		bin.steps += len(subjects)
		old += len(subjects)
	}
	h.pool.choose()

	lags, passed, next := []float64{1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10}, 0, 0
	for _, bin := range bins {
		if bin.steps == 0 {
			continue
		}
		for ; len(lags) > 0 && lag(bin.latest) >= lags[0]; lags = lags[1:] {
			starts = append(starts, bin.latest)
		}
		passed += bin.steps
		for ; all <= enoughSteps && next < quantiles && float64(passed) > oldest*float64(old*next)/(quantiles-1); next++ {
			starts = append(starts, bin.latest)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// typical picks the subjects whose overlap stands for that of a set.
var typical = Weights{signals: Signals{current: 0.5, standing: 0.5}}

// leading returns the leaders at the ith time, and all that lead by any of several signals. Only those can become seeds,
// so only they are worth fitting. Both are places in the pool.
func (h *history) leading(i int) (top, chosen []uint32) {
	byName := h.steps.Order(h.subject)
	compare := func(a, b uint32) int { return byName(h.pool.subjects[a], h.pool.subjects[b]) }
	values := make([]float64, len(h.pool.subjects))
	first := func(w Weights, n int) []uint32 {
		for id := range uint32(len(values)) {
			values[id] = w.Reach(*h.at(id, i))
		}
		return greedy.Top(values, n, compare)
	}
	top = first(typical, leaders)
	chosen = slices.Clone(top)
	for _, signal := range []int{latest, recent, standing, record} {
		var w Weights
		w.signals[signal] = 1
		chosen = append(chosen, first(w, candidates)...)
	}
	slices.SortFunc(chosen, compare)
	return top, slices.Compact(chosen)
}

// outcomes counts what the subjects of one lesson after another reached.
type outcomes struct {
	window reach.Window
	steps  []reach.Step
}

// count fills in a lesson's outcomes. It reports false if there is a gap in the stream, which says nothing about who is reshared.
func (o *outcomes) count(ls *lesson, steps steplog.Steps, kind steplog.Subject, top, chosen []uint32) bool {
	if _, found := steps.First(); !found || len(top) == 0 {
		return false
	}
	var reached []int
	if kind == steplog.Accounts {
		o.steps = o.steps[:0]
		for c := range steps.Chunks() {
			for i, source := range c.Source {
				o.steps = append(o.steps, reach.Step{Source: source, Target: c.Target[i], Cascade: c.Post[i]})
			}
		}
		o.window.Reset(o.steps)
		reached = o.window.Each(chosen)
		ls.leadersUnion = float64(o.window.Of(top...))
	} else { // a post or a tag reaches its own resharers and no further
		reached = steps.Resharers(kind, chosen)
		ls.leadersUnion = float64(steps.About(kind, top...).Distinct(steplog.Target))
	}
	for i, n := range reached {
		ls.outcomes = append(ls.outcomes, float64(n))
		if slices.Contains(top, chosen[i]) {
			ls.leadersSum += float64(n)
		}
	}
	return true
}
