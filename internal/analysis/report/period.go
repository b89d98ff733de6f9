package report

import (
	"fmt"
	"slices"
	"time"

	"bellwether/pkg/step"
)

const (
	day = 24 * time.Hour

	// maxSets is the most sets that a report may have: a year of days, and some to spare.
	maxSets = 400
	// usualSets is the most that it has by default: two months of days.
	usualSets = 62
)

var roundLengths = []time.Duration{time.Minute, 10 * time.Minute, time.Hour, day, 7 * day, 28 * day, 364 * day}

// times returns the times at which the sets are taken: the ends of the period, and each round time between them.
// Days end at midnight UTC. The period is cut to that of the steps and the history.
func (q Query) times() ([]step.Time, error) {
	first, last, found := q.span()
	if !found {
		return nil, ErrEmpty
	}
	from, to, every := q.From, q.To, q.Every
	if to == step.NoTime {
		to = max(last, from+1)
	}
	if from == step.NoTime {
		from = min(first, to) - 1
	}
	switch {
	case from >= to:
		return nil, fmt.Errorf("%w: from is %s, which is not earlier than to, %s", ErrPeriod, from, to)
	case to < first && q.History != nil:
		return nil, fmt.Errorf("%w: the history begins at %s", ErrEmpty, first)
	case from >= last || to < first:
		return nil, fmt.Errorf("%w: from %s to %s it is empty; the steps run from %s to %s", ErrPeriod, from, to, first, last)
	}
	from, to = max(from, first-1), min(to, last)
	length := to.UTC().Sub(from.UTC())
	if every == 0 {
		for _, every = range roundLengths {
			if length/every <= usualSets {
				break
			}
		}
	}
	if length/every > maxSets {
		return nil, fmt.Errorf("%w: every would give %d sets, and a report holds %d; choose a longer one, or a shorter period", ErrPeriod, length/every, maxSets)
	}
	times := []step.Time{from}
	for t := from.UTC().Truncate(every).Add(every); step.At(t) < to; t = t.Add(every) {
		times = append(times, step.At(t))
	}
	return append(times, to), nil
}

// span returns the first and the last time that the steps or the history know of.
func (q Query) span() (first, last step.Time, found bool) {
	var known []step.Time
	if first, found := q.Steps.Unexpired().First(); found {
		known = append(known, first, q.Steps.Clock())
	}
	if q.History != nil {
		if oldest, newest := q.History.Span(); !oldest.IsZero() {
			known = append(known, step.At(oldest), step.At(newest))
		}
	}
	if len(known) == 0 {
		return 0, 0, false
	}
	return slices.Min(known), slices.Max(known), true
}
