package forecast

import (
	"context"
	"math"
	"slices"
	"sync"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// A Study is what some steps teach, and depends on nothing else. It never changes.
type Study struct {
	steps   steplog.Steps
	Weights Weights
}

// lesson is a past time, the signals that the leading subjects had then, and the accounts that each went on to reach.
type lesson struct {
	start    step.Time
	lag      float64  // how long ago, in units of the time ahead
	even     bool     // it starts at one of the [evenLags]
	quiet    bool     // no step followed it, so it says nothing of who is reshared
	places   []uint32 // of the subjects in the pool
	signals  []Signals
	outcomes []float64
	says     []float64 // how much each subject counts
	leaders  []leader
}

// leader is one of the subjects that would have been chosen at the time of a lesson.
type leader struct {
	index int     // in the lesson
	share float64 // of its forecast, that it adds to the leaders before it
	// audience is its plain forecast, without what the same resharers give those leaders. So a sum over leaders counts each resharer once.
	audience float64
	own      float64 // the share of its plain forecast that comes from resharers whom those leaders lack
	outcome  float64 // the accounts that it adds to theirs
}

const (
	candidates = 150
	leaders    = 50 // the size of set that the level is fitted to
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
	if steps.Clock() == step.NoTime {
		return &Study{steps, Untrained}, nil
	}
	t := teacher{history: history{scale: scale, subject: kind, steps: steps}}
	var closed []string
	if kind == steplog.Accounts {
		closed = closedResharers(steps)
		t.steps = steps.Ignoring(closed...)
	}
	var listing sync.WaitGroup
	// Closed groups get all the room that they can claim, so that they leave the rest theirs.
	listing.Go(func() { t.ceiling = ceiling(t.steps, scale.ahead()) + Limit*float64(len(closed)) })
	t.times = append(t.plan(ctx), steps.End())
	if kind == steplog.Accounts {
		listing.Go(func() { t.audiences = newAudiences(ctx, &t.history) })
	}
	err := t.sum(ctx)
	listing.Wait()
	if err != nil {
		return nil, err
	}
	w, err := t.fit(ctx)
	return &Study{steps, w}, err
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

// evenLags are the ages of the lessons that every study has, in units of the time ahead. No step can move them.
var evenLags = []float64{1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10}

func (h *history) evenStarts() (starts []step.Time) {
	for _, lag := range evenLags {
		starts = append(starts, h.steps.End()-step.Time(math.Ceil(lag*float64(h.scale.ahead()))))
	}
	return starts
}

// plan fills the pool, and returns the starts of the lessons, rising: some at even times, and some at steps, so that a burst is not missed.
func (h *history) plan(ctx context.Context) []step.Time {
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
	for c := range h.steps.ChunksUntil(ctx) {
		for i, time := range c.Time {
			subjects = h.steps.AppendSubjects(subjects[:0], h.subject, &steplog.Step{Source: c.Source[i], Post: c.Post[i], Tags: c.Tags[i]})
			for _, id := range subjects {
				h.pool.count(id)
			}
			all += len(subjects)
			if end-time < ahead || len(subjects) == 0 {
				continue
			}
			bin := &bins[min(int((math.Float64bits(lag(time))-math.Float64bits(1))>>(52-binBits)), len(bins)-1)]
			if bin.steps == 0 || time > bin.latest {
				bin.latest = time
			}
			bin.steps += len(subjects)
			old += len(subjects)
		}
	}
	h.pool.choose(all > enoughSteps)

	starts := h.evenStarts()
	var passed, next int
	for _, bin := range bins {
		if bin.steps == 0 {
			continue
		}
		passed += bin.steps
		for ; all <= enoughSteps && next < quantiles && float64(passed) > oldest*float64(old*next)/(quantiles-1); next++ {
			starts = append(starts, bin.latest)
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}
