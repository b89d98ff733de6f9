package seeder

import (
	"context"

	"bellwether/internal/evaluate/score"
)

// roundsFile has a view's finished rounds, which name no account.
const roundsFile = "scores.json"

// Scores returns a view's live score.
func (s *Seeder) Scores(view string) (*score.Card, error) {
	return finding(s, view, func(f *findings) *score.Card { return f.card.Load() })
}

// score updates a view's open rounds, and opens a new one if that is due.
func (s *Seeder) score(ctx context.Context, v *view) error {
	rounds, set, steps := &v.findings.rounds, v.graph.set, v.graph.counted
	if !set.AsOf.IsZero() && rounds.Update(steps) {
		v.history.Save(roundsFile, rounds.Finished)
	}
	if len(set.Seeds) > 0 && rounds.Wants(steps.Clock()) {
		rivals, err := score.Rivals(ctx, steps, set, v.Pin, v.Exclude)
		if err != nil {
			return err
		}
		rounds.Open(set, rivals)
	}
	card := rounds.Card(v.Name)
	v.findings.card.Store(&card)
	s.metrics.observeScore(card)
	return nil
}
