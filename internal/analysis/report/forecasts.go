package report

import (
	"context"
	"slices"

	"bellwether/internal/evaluate/score"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// addForecasts adds the sets that stood at some times, and the scores of the period.
func (d *Data) addForecasts(ctx context.Context, q Query, counted steplog.Steps, times []step.Time) error {
	if q.History != nil {
		for _, t := range times {
			set, err := q.History.At(t.UTC())
			if err != nil {
				return err
			}
			d.addSet(set)
		}
	}
	// A history that is younger than the period has nothing to give, but the steps may.
	rounds := q.Rounds
	if len(d.Sets) == 0 {
		var err error
		rounds, err = d.replay(ctx, q, counted, times)
		if err != nil {
			return err
		}
	}
	if len(d.Sets) == 0 {
		return ErrEmpty
	}
	d.Rounds = slices.DeleteFunc(append([]score.Round{}, rounds...), func(r score.Round) bool { return r.From.Before(d.Sets[0].AsOf) || r.From.After(d.To) })
	return nil
}

// addSet leaves out an empty set, and one that only repeats the last because no step came between. The set that stood
// as the period began is its starting point, unless it dates from long before: it then belongs to another period.
func (d *Data) addSet(set *seedset.Set) (added bool) {
	earliest := d.From.Add(-d.To.Sub(d.From) / 4)
	if set == nil || len(set.Seeds) == 0 || set.AsOf.Before(earliest) || len(d.Sets) > 0 && set.AsOf.Equal(d.Sets[len(d.Sets)-1].AsOf) {
		return false
	}
	d.Sets = append(d.Sets, set)
	return true
}

// replay adds the sets whose steps are all held. Each knows only the steps up to its own time, and is scored on those that follow.
func (d *Data) replay(ctx context.Context, q Query, counted steplog.Steps, times []step.Time) ([]score.Round, error) {
	times = slices.DeleteFunc(slices.Clone(times), func(t step.Time) bool { return !q.Spec.Select(q.Steps.At(t), q.Choice).Whole() })
	var rounds score.Rounds
	err := engine.Replay(ctx, q.Spec, q.Choice, q.Steps, times, func(_ step.Time, r *engine.Reader) error {
		set := new(r.Seeds())
		if added := d.addSet(set); !added {
			return nil
		}
		rivals, err := score.Rivals(ctx, r.Steps(), set, q.Choice.Pin, q.Choice.Exclude)
		rounds.Open(set, rivals)
		return err
	})
	if err != nil {
		return nil, err
	}
	rounds.Update(counted)
	return rounds.Card("").Rounds, nil
}
