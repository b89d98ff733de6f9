package seeder

import (
	"time"

	"bellwether/internal/score"
	"bellwether/pkg/step"
)

// scoringRest is how long scoring rests after working so long. It reads every vote and
// holds up refreshes meanwhile, so where that would show, it stays out of their 99th percentile.
func scoringRest(took time.Duration) time.Duration {
	if took < 100*time.Millisecond {
		return 20 * took
	}
	return 200 * took
}

// Scores returns a view's live score.
func (s *Seeder) Scores(name string) (score.Card, error) {
	if v := s.board.read().find(name); v != nil {
		return v.card, nil
	}
	return score.Card{}, ErrNoView
}

// keepScore updates the open rounds and opens new ones. It does so only
// while the sets reflect the input, so that a set and its rival have seen the same steps.
func (s *Seeder) keepScore(current *session) {
	start := time.Now()
	if start.Before(s.nextScoring) || !current.unscored || !current.input.whole() || current.due() {
		return
	}
	current.unscored = false
	s.mu.Lock()
	defer s.mu.Unlock()
	s.board.update(func(st *state) {
		for i := range st.views {
			v := &st.views[i]
			if v.set.AsOf.IsZero() {
				continue
			}
			g, clock := current.graphOf(v.Name), step.At(v.set.AsOf)
			if v.keeper.Update(g, clock, g.spec.Params) {
				s.record(v.history.SetRounds(v.keeper.Finished))
			}
			if len(v.set.Seeds) > 0 && v.keeper.Wants(clock) {
				v.keeper.Open(v.set.Version, clock, g.spec.Params, v.set.IDs(), g.MostReshared(v.choice()))
			}
			v.card = v.keeper.Card(v.Name)
			s.metrics.observeScore(v.card)
		}
	})
	s.nextScoring = start.Add(scoringRest(time.Since(start)))
}
