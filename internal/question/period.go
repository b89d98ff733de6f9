package question

import (
	"context"
	"errors"
	"time"

	"bellwether/internal/analysis/activity"
	"bellwether/internal/analysis/report"
	"bellwether/pkg/step"
)

const day = step.Time(24 * time.Hour / time.Microsecond)

func measure(ctx context.Context, in *inquiry) (any, error) {
	q := activity.Query{To: in.To.Or(max(0, in.at), in.at), Of: in.Of, Limit: in.Limit}
	q.From = in.From.Or(q.To-day, in.at)
	if q.Of == nil {
		q.Of = in.View.Watch
	}
	if q.From < q.To && !in.steps.Unexpired().Between(q.To-1, q.To).Whole() {
		return nil, Missingf("the steps of that period are no longer held; ask a file of them")
	}
	found, err := activity.Measure(ctx, in.steps, q)
	if errors.Is(err, activity.ErrQuery) {
		return nil, Wrongf("%w", err)
	}
	return found, err
}

func writeUp(ctx context.Context, in *inquiry) (any, error) {
	q := report.Query{
		From: in.From.Or(step.NoTime, in.at), To: in.To.Or(step.NoTime, in.at), Every: in.Every,
		Spec: in.Spec, Choice: in.View.Choice(), Steps: in.Stream,
	}
	if in.Tag != "" {
		q.Steps = q.Steps.Tagged(in.Tag)
	}
	if in.Service != nil && !in.From.Given && in.at != step.NoTime {
		q.From = in.To.Or(in.at, in.at) - 7*day
	}
	data, err := in.makeReport(ctx, q)
	switch {
	case errors.Is(err, report.ErrPeriod):
		return nil, Wrongf("%w", err)
	case errors.Is(err, report.ErrEmpty):
		return nil, Missingf("%w", err)
	case err != nil:
		return nil, err
	}
	data.View, data.Links, data.Source = in.View.Name, in.Links, in.Label
	data.MadeAt = time.Now().UTC()
	return data, nil
}

// makeReport works the sets out from the steps, as for a file, if that is quick and a seeder still has them all.
// Otherwise it takes from the history those that it has.
func (in *inquiry) makeReport(ctx context.Context, q report.Query) (*report.Data, error) {
	if !in.plain() {
		return report.Make(ctx, q)
	}
	kept := q
	var err error
	kept.History, kept.Rounds, err = in.Service.Past()
	if err != nil {
		return nil, err
	}
	held := in.Stream.Unexpired()
	first, found := held.First()
	if oldest, _ := kept.History.Span(); found && held.Whole() && held.Count() <= quickSteps && !oldest.Before(first.UTC()) {
		in.origin.Basis = FromSteps
		return report.Make(ctx, q)
	}
	in.origin.Basis = FromHistory
	if rings, err := in.Service.Rings(atOnce(ctx)); err == nil {
		kept.Rings, _ = Shown(in.Service.Removed(rings.ComputedAt), rings.Report)
		kept.RingsAsOf = step.At(rings.AsOf)
	}
	return report.Make(ctx, kept)
}
