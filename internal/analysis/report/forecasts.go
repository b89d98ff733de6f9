package report

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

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
	if len(d.Sets) == 0 {
		err := engine.Replay(ctx, q.Spec, q.Choice, q.Steps, slices.DeleteFunc(slices.Clone(times), q.lacks), func(_ step.Time, r *engine.Reader) error {
			d.addSet(new(r.Seeds()))
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(d.Sets) == 0 {
		return ErrEmpty
	}
	d.Rounds = slices.DeleteFunc(append([]score.Round{}, q.Rounds...), func(r score.Round) bool { return r.From.Before(d.Sets[0].AsOf) || r.From.After(d.To) })
	if len(d.Rounds) > 0 {
		return nil
	}
	return d.scoreSets(ctx, q, counted)
}

// lacks reports whether some of the steps that counted at a time have expired since.
func (q Query) lacks(t step.Time) bool { return !q.Spec.Select(q.Steps.At(t), q.Choice).Whole() }

// addSet leaves out an empty set, and one that only repeats the last because no step came between. The set that stood
// as the period began is its starting point, unless it dates from long before: it then belongs to another period.
func (d *Data) addSet(set *seedset.Set) {
	earliest := d.From.Add(-d.To.Sub(d.From) / 4)
	if set == nil || len(set.Seeds) == 0 || set.AsOf.Before(earliest) || len(d.Sets) > 0 && set.AsOf.Equal(d.Sets[len(d.Sets)-1].AsOf) {
		return
	}
	d.Sets = append(d.Sets, set)
}

// scoreSets scores each set on the steps that follow it, if those that it was made from are held for its rivals to pick from.
func (d *Data) scoreSets(ctx context.Context, q Query, counted steplog.Steps) error {
	sets := slices.DeleteFunc(slices.Clone(d.Sets), func(set *seedset.Set) bool { return q.lacks(step.At(set.AsOf)) })
	rivals := make([]score.Picks, len(sets))
	var work errgroup.Group
	work.SetLimit(steplog.Workers)
	for i, set := range sets {
		work.Go(func() (err error) {
			rivals[i], err = score.Rivals(ctx, q.Spec.Select(q.Steps.At(step.At(set.AsOf)), q.Choice), set, q.Choice.Pin, q.Choice.Exclude)
			return err
		})
	}
	if err := work.Wait(); err != nil {
		return err
	}
	var rounds score.Rounds
	for i, set := range sets {
		rounds.Open(set, rivals[i])
	}
	rounds.Update(counted)
	d.Rounds = append(d.Rounds, rounds.Card("").Rounds...)
	return nil
}
