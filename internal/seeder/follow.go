package seeder

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/votes"
)

// follow reads one input after another until the service ends, or one fails in a way that waiting cannot mend.
func (s *Seeder) follow(service context.Context) error {
	s.restore()
	ctx, stop := context.WithCancel(service)
	s.prepareEngines(ctx)
	defer func() {
		stop()
		s.finishRefreshes()
		if s.session != nil && s.session.log.Unwiped() {
			s.session.log.Wipe()
			s.session.unsaved = true
		}
		s.saveCheckpoint()
	}()
	err := retry.Policy{MaxPause: 250 * time.Millisecond, Failed: func(err error, _ time.Duration) {
		s.setStale(causeOf(err), err.Error())
		s.maintain(time.Now())
	}}.Do(ctx, func() error {
		select {
		case seeding := <-s.reloads:
			s.reload(seeding)
		default:
		}
		return s.followInput(ctx)
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// followInput opens the feeds and keeps the sets current, until something breaks.
func (s *Seeder) followInput(service context.Context) error {
	ctx, stop := context.WithCancel(service)
	defer stop()
	var held map[string]votes.Resume
	if s.session != nil {
		held = s.session.held
	}
	in, err := s.dialer.connect(ctx, s.settings.Ingest, held)
	if err != nil {
		return err
	}
	defer in.close()
	defer stop()
	defer s.finishRefreshes()
	s.removals.start(in.headers)
	s.applyRemovals()
	err = s.attach(in)

	everySecond := time.NewTicker(time.Second)
	defer everySecond.Stop()
	for err == nil {
		var refreshDue <-chan time.Time
		if in.whole() && s.checkInput() {
			refreshDue, err = s.startRefreshes(service)
		}
		if err != nil {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case u := <-in.updates:
			err = s.applyUpdate(u)
		case r := <-s.session.solved:
			s.install(r)
		case seeding := <-s.reloads:
			s.reload(seeding)
		case now := <-everySecond.C:
			s.maintain(now)
			if s.session.delivered() {
				s.announceDepartures(now)
			}
		case <-s.relearned:
		case <-refreshDue:
		}
	}
	return err
}

func (s *Seeder) applyUpdate(u update) error {
	in := s.session.input
	if u.err != nil {
		in.ended, in.err = append(in.ended, u.from), cmp.Or(in.err, u.err)
		return in.failure()
	}
	for i := range u.Changes {
		s.removals.note(&u.Changes[i])
	}
	s.session.apply(u)
	s.state.noteMessage(in)
	s.metrics.changes.Add(float64(len(u.Changes)))
	u.from.Recycle(u.Update)
	return in.failure()
}

// checkInput says whether the sets are stale, and reports whether new ones may be made.
func (s *Seeder) checkInput() bool {
	current := s.session
	_, _, stalled := current.input.progress()
	current.input.stalled.Store(stalled != nil)
	behind := current.behind(s.state.read())
	switch {
	case stalled != nil:
		s.setStale(NoKafka, fmt.Sprintf("ingester %s is cut off from Kafka or its schema registry", stalled.url))
	case behind:
		s.setStale(CatchingUp, "an ingester is catching up with the last set")
	case current.upToDate():
		s.setStale("", "")
	}
	return !behind
}
