// Package backtest asks how each way of picking seeds would have done: it cuts
// the steps at several times, picks from the past alone, and scores on what came next.
package backtest

import (
	"slices"

	"bellwether/internal/reach"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

// Timeline is a dataset in order of time.
type Timeline struct{ data *dataset.Set }

// NewTimeline sorts the steps of data, in place.
func NewTimeline(data *dataset.Set) Timeline {
	data.SortByTime()
	return Timeline{data}
}

// Keep drops, in place, the steps and follows of the ignored accounts, and the steps that some filter does not select.
func Keep(data *dataset.Set, ignore []string, filters ...step.TagFilter) {
	ignored := make([]bool, data.Names.Len())
	for _, u := range numbers(data, ignore) {
		ignored[u] = true
	}
	dropped := make([]bool, len(data.Tags)) // by list of tags
	for i, tags := range data.Tags {
		dropped[i] = slices.ContainsFunc(filters, func(f step.TagFilter) bool { return !f.Selects(tags) })
	}
	data.Steps = slices.DeleteFunc(data.Steps, func(s dataset.Step) bool { return ignored[s.Target] || dropped[s.Tags] })
	data.Follows = slices.DeleteFunc(data.Follows, func(f dataset.Follow) bool { return ignored[f.Target] })
}

// Quantiles returns up to n distinct times to cut at, with from 36% to 96% of the steps
// behind them. It leaves out those that are not followed by a whole window, unless none is.
func (t Timeline) Quantiles(n int, window duration.Duration) []step.Time {
	const first, last = 0.36, 0.96
	var times []step.Time
	for i := 0; i < n && len(t.data.Steps) > 0; i++ {
		share := first + (last-first)*float64(i)/float64(max(1, n-1))
		times = append(times, t.data.Steps[int(share*float64(len(t.data.Steps)-1))].Time)
	}
	times = slices.Compact(times)
	if cutShort := slices.IndexFunc(times, func(time step.Time) bool { return !t.whole(time, window) }); cutShort > 0 {
		return times[:cutShort]
	}
	return times
}

// whole reports whether the steps go on for a whole window after a time.
func (t Timeline) whole(time step.Time, window duration.Duration) bool {
	return time+step.Time(window.Micros()) <= t.data.Steps[len(t.data.Steps)-1].Time
}

// Past returns the steps up to and including a time.
func (t Timeline) Past(time step.Time) *dataset.Set { return t.data.UpTo(time) }

// Between returns the steps after from, up to and including to.
func (t Timeline) Between(from, to step.Time) []reach.Step {
	steps := t.data.UpTo(to).Steps[len(t.data.UpTo(from).Steps):]
	window := make([]reach.Step, len(steps))
	for i, x := range steps {
		window[i] = reach.Step{Source: x.Source, Target: x.Target, Cascade: x.Post}
	}
	return window
}

// Cut is one trial: what a method may see, and what it is scored on.
type Cut struct {
	Past   *dataset.Set
	Future []reach.Step
}

// Cut splits the steps at a time.
func (t Timeline) Cut(time step.Time, window duration.Duration) Cut {
	return Cut{t.Past(time), t.Between(time, time+step.Time(window.Micros()))}
}

// latest returns those of a past's steps that are within a span of its clock.
func latest(past *dataset.Set, span duration.Duration) *dataset.Set {
	if span == duration.Off || len(past.Steps) == 0 {
		return past
	}
	rest := *past
	rest.Steps = past.Steps[len(past.UpTo(past.Clock-step.Time(span.Micros())).Steps):]
	return &rest
}
