package report

import (
	"context"
	"time"

	"bellwether/internal/analysis/rings"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Activity is what the steps of the period show.
type Activity struct {
	*engine.Period
	Rings      *rings.Report `json:"rings"`
	RingsSince time.Time     `json:"rings_since"`
}

// Summarize describes the steps after from, up to to. It returns nil if there are none, and fails only if ctx ends.
func Summarize(ctx context.Context, steps steplog.Steps, from, to step.Time) (*Activity, error) {
	const listed = 8
	period, err := engine.PeriodOf(ctx, steps, from, to, listed)
	if period == nil {
		return nil, err
	}
	found, err := rings.Find(ctx, steps.Between(from, to), rings.Options{})
	return &Activity{period, found, period.Since}, err
}
