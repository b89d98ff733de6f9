package dataset

import (
	"math"
	"slices"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Span is the dates of a set, apart from a few strays that lie far from all the rest.
type Span struct {
	First, Last   step.Time
	Before, After int       // the strays
	Clock         step.Time // the time of the very last step, or step.NoTime
	Enough        step.Time // the time from which on there are [enoughSteps], or else First
	Middle        step.Time // the time of the middle step
}

// enoughSteps is how many a forecast should have within its horizon.
const enoughSteps = 1000

// Span returns that of a settled log. It starts from all but a few steps at each end, and takes in those for as
// long as the next is no further off than the span so far. The fewer the steps, the further off a stray must be.
func (l *Log) Span() Span {
	if l.span == nil {
		l.span = new(l.findSpan(math.MaxInt64))
	}
	return *l.span
}

func (l *Log) findSpan(upTo step.Time) Span {
	times := make([]step.Time, 0, l.rows.len)
	for r := range l.steps() {
		if r.time <= upTo {
			times = append(times, r.time)
		}
	}
	slices.Sort(times)
	n := len(times)
	if n == 0 {
		return Span{Clock: step.NoTime}
	}
	if l.KeepStrays {
		return Span{First: times[0], Last: times[n-1], Clock: times[n-1], Enough: times[0], Middle: times[n/2]}
	}
	const day = 24 * 3600e6
	few := min(max(5, n/100), n/4)
	low, high := few, n-1-few
	for {
		switch far := max(day, float64(times[high]-times[low])*max(1, 400/float64(n))); {
		case low > 0 && float64(times[low]-times[low-1]) <= far:
			low--
		case high < n-1 && float64(times[high+1]-times[high]) <= far:
			high++
		default:
			return Span{times[low], times[high], low, n - 1 - high, times[n-1], times[max(low, n-enoughSteps)], times[n/2]}
		}
	}
}

// TailsOff reports whether under 1% of some steps are within a half-life of the clock, as when a collection has ended and
// only stragglers follow. It then returns the time by which 95% had happened. Fewer than a thousand steps are too few to tell.
func TailsOff(steps steplog.Steps) (busy step.Time, yes bool) {
	const enough = 1000
	all := steps.Count()
	latest := steps.Between(steps.Params().Recent(steps.Clock()), steps.Clock()).Count()
	if all-latest < max(enough, 100*latest) {
		return 0, false
	}
	return steps.Newest(all / 20).First()
}

// HalfLife is the default for a file. It is the services' 24 hours if a horizon of seven of those holds enough steps, and
// otherwise the shortest round number of days that does. Steps of under three days are too few days to learn from, so
// they get a sixth of their span, in whole seconds. A time of 0 would stretch these to years, so early strays are left out.
func (s Span) HalfLife() duration.Duration {
	const second, day = 1_000_000, 24 * 3600 * 1_000_000
	clock := max(s.First, s.Clock)
	if span := clock - s.First; span < 3*day {
		return duration.Duration(time.Second).Times(max(1, int((span+6*second-1)/(6*second))))
	}
	days := int((clock-s.Enough)/(7*day)) + 1
	round := []int{1, 2, 3, 7, 14, 30, 60, 90, 180, (days + 364) / 365 * 365}
	shortest, _ := slices.BinarySearch(round, days)
	return duration.Duration(24 * time.Hour).Times(round[shortest])
}

// HalfLifeAt is the default for an answer about some time. A file whose steps tail off needs a long one only for its end.
func (l *Log) HalfLifeAt(t step.Time) duration.Duration {
	const day = duration.Duration(24 * time.Hour)
	if span := l.Span(); span.HalfLife() <= day || t >= span.Clock {
		return span.HalfLife()
	}
	return max(day, l.findSpan(t).HalfLife())
}
