package api

import (
	"time"

	"bellwether/internal/question"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/step"
)

// present is what a timeline's clock reads now.
func present(line history.Timeline) time.Time {
	if _, newest := line.Span(); line.Clock == history.Steps && !newest.IsZero() {
		return newest
	}
	return time.Now()
}

// period is a stretch of a view's history.
type period struct {
	history.Timeline
	from, to time.Time
}

// periodOf settles a request's clock, from and to. Without from, the period has the given length.
func periodOf(past *history.View, r *request, length time.Duration) (period, error) {
	on := func(clock history.Clock) period {
		p := period{Timeline: past.Timeline(clock)}
		now := present(p.Timeline)
		p.to = r.To.On(now)
		p.from = p.to.Add(-length)
		if r.From.Given {
			p.from = r.From.On(now)
		}
		return p
	}
	var p period
	if r.clock != "" {
		p = on(r.clock)
	} else {
		// A period from before the seeder ran can only be about the steps that it was given.
		p = on(history.Made)
		if first, _ := p.Span(); p.to.Before(first) || past.Backfilled() && (first.IsZero() || p.from.Before(first)) {
			p = on(history.Steps)
		}
	}
	if p.from.After(p.to) {
		return p, question.Wrongf("from is %s, which is later than to, %s", step.At(p.from), step.At(p.to))
	}
	return p, nil
}

// tooEarly is the error for a time that no set is as early as.
func tooEarly(line history.Timeline, t time.Time) error {
	if oldest, _ := line.Span(); !oldest.IsZero() {
		return question.Missingf("there is no set as early as %s; the history begins at %s", step.At(t), step.At(oldest))
	}
	return question.Missingf("the view has no history yet")
}
