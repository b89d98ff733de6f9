package report

import (
	"context"
	"time"

	"bellwether/internal/evaluate/score"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Replay works out a report from steps. Each set knows only the steps up to its own time, and is scored on those that follow.
func Replay(ctx context.Context, spec engine.Spec, choice engine.Choice, all steplog.Steps, times []step.Time) (data Data, err error) {
	var rounds score.Rounds
	var previous time.Time
	err = engine.Replay(ctx, spec, choice, all, times, func(_ step.Time, r *engine.Reader) error {
		set := r.Seeds()
		if len(set.Seeds) == 0 || set.AsOf.Equal(previous) {
			return nil
		}
		data.Sets, previous = append(data.Sets, &set), set.AsOf
		rivals, err := score.Rivals(ctx, r.Steps(), &set, choice.Pin, choice.Exclude)
		rounds.Open(&set, rivals)
		return err
	})
	if err != nil {
		return data, err
	}
	spec.Params.Horizon = duration.Off
	counted := spec.Select(all, choice)
	rounds.Update(counted)
	from, to := times[0], times[len(times)-1]
	data.From, data.To, data.Rounds = from.UTC(), to.UTC(), rounds.Card("").Rounds
	data.Activity, err = Summarize(ctx, counted, from, to)
	return data, err
}
