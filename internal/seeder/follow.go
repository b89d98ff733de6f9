package seeder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/internal/retry"
	"bellwether/pkg/duration"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// These say why the votes in memory were given up.
var (
	errNewViews  = staleError{errors.New("loading the votes of new views"), Loading}
	errClockBack = staleError{errors.New("loading the votes again, as the newest step was removed and older ones count once more"), Loading}
	errNoResume  = staleError{errors.New("loading the votes again, as the partitions have changed"), Loading}
)

// follow reads one input after another until ctx ends, or one fails in a way that waiting cannot mend.
func (s *Seeder) follow(ctx context.Context) error {
	err := retry.Policy{MaxPause: 250 * time.Millisecond, Failed: func(err error, _ time.Duration) {
		s.setStale(causeOf(err), err.Error())
		s.maintainHistory(time.Now())
	}}.Do(ctx, func() error {
		select {
		case seeding := <-s.reloads:
			_ = s.reload(seeding) // the feeds are about to be opened in any case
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
func (s *Seeder) followInput(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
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
	s.removals.start(in.headers)
	s.applyRemovals()
	err = s.attach(in)

	everySecond := time.NewTicker(time.Second)
	defer everySecond.Stop()
	var pace pacer
	for current := s.session; err == nil; {
		var refreshDue <-chan time.Time
		if in.whole() && s.checkInput() && (current.relearned || current.moved()) {
			refreshDue = time.After(time.Until(pace.next(time.Duration(s.Seeding().Interval))))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case u := <-in.updates:
			start := time.Now()
			err = s.applyUpdate(u)
			pace.applying += time.Since(start)
		case <-s.relearned:
			current.relearned = true
		case seeding := <-s.reloads:
			err = s.reload(seeding)
		case now := <-everySecond.C:
			if s.maintainHistory(now); current.solved != nil {
				s.announceDepartures(now)
			}
		case <-refreshDue:
			start := time.Now()
			err = s.refresh()
			if took := time.Since(start); pace.pressed(start, took) {
				s.pressedUntil.Store(time.Now().Add(pressedFor + 2*took).UnixNano())
			}
			pace = pacer{start: start, took: time.Since(start)}
		}
	}
	return err
}

// attach makes a new input the session's. The votes of the partitions that it resumes stay in memory.
func (s *Seeder) attach(in *input) error {
	var loading []int32
	for _, f := range in.feeds {
		loading = append(loading, f.loading()...)
	}
	switch {
	case len(loading) == len(in.owner):
		if err := s.startSession(in.header); err != nil {
			return retry.Permanent(err)
		}
	case !s.session.follows(in):
		return s.endSession(errNoResume)
	case len(loading) > 0:
		if s.withdrawGraphs(); !s.session.drop(loading) {
			return s.endSession(errNoResume)
		}
	}
	current := s.session
	if len(loading) > 0 || !slices.Equal(in.partial, current.input.partial) {
		current.solved = nil
	}
	current.input, current.connected = in, time.Now()
	// Until a feed's first update, the engines hold what it has resumed and no more.
	held := map[string]votes.Resume{}
	for _, f := range in.feeds {
		kept := slices.DeleteFunc(slices.Clone(f.owned), func(p int32) bool { return !f.resumes(p) })
		held[f.url] = votes.Resume{Cursor: current.held[f.url].Cursor, Partitions: kept}
	}
	if current.held = held; len(loading) > 0 {
		s.metrics.partitionLoads.Add(float64(len(loading)))
		s.setStale(Loading, "loading the votes")
	}
	return nil
}

// startSession puts empty engines in place of any others.
func (s *Seeder) startSession(header votes.Header) error {
	_ = s.endSession(nil)
	st := s.state.read()
	if err := checkViews(st.seeding, header.Params); err != nil {
		return err
	}
	s.session = &session{engines: newEngines(header.Params, s.removals.Erased)}
	s.session.plan(st, true)
	s.metrics.snapshots.Inc()
	s.state.update(func(st *state) { st.inputTopic = header.Topic })
	return nil
}

// checkViews says why some views cannot be worked out from a store, if they cannot.
func checkViews(seeding config.Seeding, params voting.Params) error {
	model := snapshot.Model(seeding.Model.Model)
	if model.Static() && params.HalfLife != duration.Off {
		return fmt.Errorf("the paper model needs a store with --half-life off, and this one has %v; "+
			"choose another model, or run `ingest rebuild --half-life off`", params.HalfLife)
	}
	for _, v := range seeding.AllViews() {
		if err := v.Spec(model, params).Validate(); err != nil {
			return fmt.Errorf("view %s: %w", v.Name, err)
		}
	}
	return nil
}

// endSession lets go of the votes, so that the next input loads them all. It returns why.
func (s *Seeder) endSession(why error) error {
	s.withdrawGraphs()
	s.session = nil
	return why
}

// pacer spaces the refreshes.
type pacer struct {
	start    time.Time     // when the last refresh began
	took     time.Duration // how long it took
	applying time.Duration // time spent applying changes since then
}

// next is when a refresh may start. After a slow refresh it leaves a pause for the changes that
// queued up meanwhile. The pause grows while they keep coming, up to the length of that refresh.
func (p pacer) next(interval time.Duration) time.Time {
	return p.start.Add(max(interval, p.took+min(p.took, p.took/8+2*p.applying)))
}

// pressed reports whether applying changes and refreshing have taken most of the time, up to the end of a new refresh.
func (p pacer) pressed(start time.Time, took time.Duration) bool {
	return 3*(p.applying+took) > 2*(start.Sub(p.start.Add(p.took))+took) && !p.start.IsZero()
}

// pressedFor is how long that is taken to last.
const pressedFor = time.Second

func (s *Seeder) applyUpdate(u update) error {
	if u.err != nil {
		return u.err
	}
	for i := range u.Changes {
		s.removals.note(&u.Changes[i])
	}
	s.session.apply(u)
	s.state.noteMessage(s.session.input)
	s.metrics.changes.Add(float64(len(u.Changes)))
	u.from.Recycle(u.Update)
	return nil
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
	case !current.moved():
		s.setStale("", "")
	}
	return !behind
}

// reload installs new settings, or logs why not. It returns an error if the votes must be loaded again.
func (s *Seeder) reload(seeding config.Seeding) error {
	old := s.state.read()
	if model := old.seeding.Model.Model; seeding.Model.Model != model { // whether another suits the store is known only at the start
		s.log.Warn("a change of model takes a restart", "running", model, "wanted", seeding.Model.Model)
		seeding.Model.Model = model
	}
	var err error
	if s.session != nil {
		err = checkViews(seeding, s.session.params)
	}
	if err == nil {
		err = s.state.configure(seeding, s.history, s.Omitted)
	}
	if err != nil {
		s.log.Error("the old views run on", "error", err)
		return nil
	}
	for _, v := range old.views {
		if s.state.read().find(v.Name) == nil {
			s.metrics.forget(v.Name)
		}
	}
	s.log.Info("reloaded", "views", len(seeding.AllViews()))
	s.removals.unapplied = s.removals.unapplied || old.status.Removals != 0 // a removed view's last set needs checking now
	if s.session == nil {
		return nil
	}
	if s.session.solved = nil; !s.session.plan(s.state.read(), false) {
		return s.endSession(errNewViews)
	}
	return nil
}
