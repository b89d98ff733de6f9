package seeder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bellwether/config"
)

// errNewViews ends a session that lacks the votes of a view.
var errNewViews = errors.New("loading the votes of new views")

// fatalError is a fault that waiting cannot mend.
type fatalError struct{ error }

// follow runs one session after another until ctx ends.
func (s *Seeder) follow(ctx context.Context) error {
	const shortest, longest = 50 * time.Millisecond, time.Second
	for pause := shortest; ; pause = min(2*pause, longest) {
		start := time.Now()
		err := s.runSession(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if errors.As(err, new(fatalError)) {
			return err
		}
		s.setStale(err.Error())
		if time.Since(start) > 2*longest {
			pause = shortest
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case desk := <-s.reloads:
			_ = s.reload(desk, nil)
		}
	}
}

// runSession loads snapshots and then follows the changes, until something breaks.
func (s *Seeder) runSession(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	in, err := s.dialer.connect(ctx, s.settings.Ingest)
	if err != nil {
		return err
	}
	current := &session{input: in, started: time.Now()}
	defer func() {
		s.expose(nil)
		stop()
		in.close()
		if current.scored != nil {
			<-current.scored
		}
	}()
	s.erasures.reset(in.erasures)
	if _, err := current.plan(s.board.read(), s.erasures.has); err != nil {
		return fatalError{err}
	}
	s.metrics.snapshots.Inc()
	s.setStale("loading the votes")
	s.scrub()

	chores := time.NewTicker(time.Second)
	defer chores.Stop()
	var pace pacer
	for err == nil {
		var alarm <-chan time.Time
		if in.whole() && s.assess(current) && current.due() {
			alarm = time.After(time.Until(pace.next(time.Duration(s.Desk().Interval))))
		}
		s.startScoring(ctx, current)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case a := <-in.arrivals:
			start := time.Now()
			err = s.take(current, a)
			pace.taking += time.Since(start)
		case pass := <-current.scored:
			if current.scored = nil; ctx.Err() == nil {
				s.keepScore(pass)
			}
		case desk := <-s.reloads:
			err = s.reload(desk, current)
		case now := <-chores.C:
			s.tidy(current, now)
		case <-alarm:
			start := time.Now()
			s.refresh(current)
			pace = pacer{start: start, took: time.Since(start)}
		}
	}
	return err
}

// pacer spaces the refreshes.
type pacer struct {
	start  time.Time     // of the last
	took   time.Duration // that long
	taking time.Duration // spent on changes since
}

// next is when a refresh may start. However slow the last was, the changes
// that piled up meanwhile come first, and may have up to half the time.
func (p pacer) next(interval time.Duration) time.Time {
	return p.start.Add(max(interval, p.took+min(p.took, p.took/8+2*p.taking)))
}

func (s *Seeder) take(current *session, a arrival) error {
	if a.err != nil {
		return a.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	current.apply(a, &s.erasures)
	if s.session = nil; current.input.whole() {
		s.session = current
	}
	_, lag, _ := current.input.progress()
	s.board.heard(lag)
	s.metrics.changes.Add(float64(len(a.Changes)))
	a.from.Recycle(a.Changes)
	return nil
}

func (s *Seeder) expose(current *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session = current
}

// assess says whether the sets are stale, and reports whether new ones may be made.
func (s *Seeder) assess(current *session) bool {
	_, _, stalled := current.input.progress()
	current.input.stalled.Store(stalled != nil)
	behind := current.behind(s.board.read())
	switch {
	case stalled != nil:
		s.setStale(fmt.Sprintf("ingester %s is cut off from Kafka", stalled.url))
	case behind:
		s.setStale("an ingester is catching up with the last set")
	case current.solved != nil:
		s.setStale("")
	}
	return !behind
}

func (s *Seeder) setStale(reason string) {
	if reason == s.Status().Stale {
		return
	}
	s.board.update(func(st *state) { st.status.Stale = reason })
	if reason == "" {
		s.log.Info("the sets are current")
	} else {
		s.log.Info("the sets are stale", "reason", reason)
	}
}

// reload installs a desk, or logs why not. It returns an error if the session, which may be nil, cannot go on.
func (s *Seeder) reload(desk config.Desk, current *session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.board.read()
	if model := old.desk.Model.Model; desk.Model.Model != model { // whether another suits the store is known only at the start
		s.log.Warn("a change of model takes a restart", "running", model, "wanted", desk.Model.Model)
		desk.Model.Model = model
	}
	if err := s.board.configure(desk, s.history); err != nil {
		s.log.Error("the old views run on", "error", err)
		return nil
	}
	for _, v := range old.views {
		if s.board.read().find(v.Name) == nil {
			s.metrics.forget(v.Name)
		}
	}
	s.log.Info("reloaded", "views", len(desk.AllViews()))
	s.erasures.pending = true // a view that comes back brings its last set with it
	if current == nil {
		return nil
	}
	if filled, _ := current.plan(s.board.read(), s.erasures.has); !filled {
		s.session = nil
		return errNewViews
	}
	return nil
}
