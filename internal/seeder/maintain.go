package seeder

import (
	"errors"
	"time"
)

// maintain runs every second. It erases, makes checkpoints, thins the history once a minute, and retries failed writes.
func (s *Seeder) maintain(now time.Time) {
	s.applyRemovals()
	if s.removals.unsaved && now.Sub(s.removals.saved) > 10*time.Second {
		s.removals.save(s.history)
	}
	if s.session != nil && now.Sub(s.session.saved) >= checkpointEvery {
		s.saveCheckpoint()
	}
	if now.Sub(s.thinned) > time.Minute {
		s.thinned = now
		s.thinError = s.history.Thin(now)
		if s.session != nil && s.session.input != nil {
			clock, _, _ := s.session.input.progress()
			s.removals.Forget(s.session.stream.Params.Floor(clock))
		}
	}
	err := errors.Join(s.eraseError, s.history.Flush(), s.thinError)
	s.failures.note(historyFails, "", err)
	if err != nil {
		s.metrics.historyFailures.Inc()
		s.logLimit.Do(func() { s.log.Error("cannot write the history; it is held in memory meanwhile", "error", err) })
	}
}
