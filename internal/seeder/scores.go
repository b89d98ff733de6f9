package seeder

import (
	"context"
	"time"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// roundsFile has a view's finished rounds, which name no account.
const roundsFile = "scores.json"

// Scores returns a view's live score.
func (s *Seeder) Scores(view string) (*score.Card, error) {
	return finding(s, view, func(f *findings) *score.Card { return f.card.Load() })
}

func (s *Seeder) score(ctx context.Context, v *view) error {
	if err := v.runRounds(ctx); err != nil {
		return err
	}
	card := v.findings.rounds.Card(v.Name)
	v.findings.card.Store(&card)
	s.metrics.observeScore(card)
	return nil
}

// runRounds updates a view's open rounds, and opens those that are due.
func (v *view) runRounds(ctx context.Context) error {
	rounds, set, steps := &v.findings.rounds, v.graph.set, v.graph.counted
	last, missed := rounds.Missed(steps.Clock())
	if missed {
		// The counted steps may be a copy that ends at the horizon, while the log holds older ones.
		steps = v.graph.shared.spec.Select(v.graph.steps, v.graph.choice)
		if err := v.openMissedRounds(ctx, steps, last); err != nil {
			return err
		}
	}
	if !set.AsOf.IsZero() && rounds.Update(steps) {
		v.history.Save(roundsFile, rounds.Finished)
	}
	return v.openRound(ctx, steps, set)
}

// openMissedRounds takes from the history the sets that were made since some version, while scoring paused.
func (v *view) openMissedRounds(ctx context.Context, steps steplog.Steps, after int64) error {
	latest := v.graph.set
	for set, err := range v.history.Timeline(history.Made).Between(time.UnixMicro(after+1), time.UnixMicro(latest.Version)) {
		if err != nil || !set.AsOf.Before(latest.AsOf) { // a set that cannot be read must not stop the scoring
			continue
		}
		if !steps.At(step.At(set.AsOf)).Whole() { // its rivals would pick from less than it did
			continue
		}
		if err := v.openRound(ctx, steps, set); err != nil {
			return err
		}
	}
	return nil
}

// openRound opens one for a set, if that is due. Its rivals see no later step than it did.
func (v *view) openRound(ctx context.Context, steps steplog.Steps, set *seedset.Set) error {
	rounds, asOf := &v.findings.rounds, step.At(set.AsOf)
	if len(set.Seeds) == 0 || !rounds.Wants(asOf) {
		return nil
	}
	rivals, err := score.Rivals(ctx, steps.At(asOf), set, v.Pin, v.Exclude)
	if err == nil {
		rounds.Open(set, rivals)
	}
	return err
}
