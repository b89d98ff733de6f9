package seeder

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// position is how far the log goes. Equal ones have equal steps.
type position struct {
	loads      int
	offsets    map[int32]int64
	catchingUp bool
}

func (p position) equal(q position) bool {
	return p.loads == q.loads && p.catchingUp == q.catchingUp && maps.Equal(p.offsets, q.offsets)
}

// position needs the input to be whole.
func (s *session) position() position { return position{s.loads, s.input.offsets(), s.catchingUp} }

// delivered reports whether any engine has given sets since the log was last loaded.
func (s *session) delivered() bool {
	return slices.ContainsFunc(s.engines, func(e *sharedEngine) bool { return e.solved.loads == s.loads })
}

// upToDate reports whether every engine has given sets from the present input, or from just what that has.
func (s *session) upToDate() bool {
	now := s.position()
	return !slices.ContainsFunc(s.engines, func(e *sharedEngine) bool {
		return !e.solved.equal(now) && (e.solved.loads != s.loads || e.served.Before(s.connected))
	})
}

// refresh is the work of one engine on one moment of the log. It runs beside the goroutine that follows the feeds.
type refresh struct {
	shared  *sharedEngine
	at      position
	partial []int32
	started time.Time
	steps   steplog.Steps
	views   []view
	results []result // by view; nil if there is no view, or the service is stopping
}

type result struct {
	graph
	work    lim.Work
	learned bool // the weights were learned for this set
}

// startRefreshes starts one for each engine that is due, and returns a channel for when the next will be.
func (s *Seeder) startRefreshes(ctx context.Context) (next <-chan time.Time, _ error) {
	current, st := s.session, s.state.read()
	at, now, soonest := current.position(), time.Now(), time.Duration(math.MaxInt64)
	var due []*refresh
	for _, shared := range current.engines {
		r := &refresh{shared: shared, at: at, partial: current.input.partial}
		for _, name := range shared.views {
			r.views = append(r.views, *st.find(name))
		}
		if shared.busy || shared.solved.equal(at) && !slices.ContainsFunc(r.views, view.needsSet) {
			continue
		}
		if wait := shared.started.Add(time.Duration(st.seeding.Interval)).Sub(now); wait > 0 {
			soonest = min(soonest, wait)
		} else {
			due = append(due, r)
		}
	}
	if soonest < math.MaxInt64 {
		next = time.After(soonest)
	}
	if len(due) == 0 {
		return next, nil
	}
	s.applyRemovals()
	steps := current.log.Steps()
	if clock, _, _ := current.input.progress(); !steps.Whole() && !current.log.Holds(current.stream.Params.Floor(clock)) {
		s.endSession()
		return nil, errClockBack
	}
	for _, r := range due {
		s.startRefresh(ctx, r, steps)
	}
	return next, nil
}

func (s *Seeder) startRefresh(ctx context.Context, r *refresh, steps steplog.Steps) {
	r.steps, r.started = steps, time.Now()
	r.shared.busy, r.shared.started = true, r.started
	s.refreshing.Add(1)
	solved := s.session.solved
	go func() {
		r.shared.turn <- struct{}{}
		r.run(ctx)
		solved <- r
	}()
}

// prepareEngines builds them from a restored log, while the ingesters may still be starting. That gives no set.
func (s *Seeder) prepareEngines(ctx context.Context) {
	if s.session == nil || checkViews(s.Seeding(), s.session.stream.Params) != nil {
		return
	}
	s.session.plan(s.state.read())
	for _, shared := range s.session.engines {
		s.startRefresh(ctx, &refresh{shared: shared}, s.session.log.Steps())
	}
}

// needsSet reports whether a view needs a new set although no step has come.
func (v view) needsSet() bool {
	learned := v.findings.weights.Load()
	return v.graph == nil || learned != nil && learned.Weights != v.graph.choice.Weights[steplog.Accounts]
}

func (r *refresh) run(ctx context.Context) {
	e := r.shared.engine
	if e.Refresh(ctx, r.steps) != nil {
		return
	}
	var results []result
	var sibling *seedset.Set
	for i := range r.views {
		v := &r.views[i]
		found := result{graph: graph{shared: r.shared, steps: r.steps}}
		if r.shared.solved.equal(r.at) && !v.needsSet() {
			results = append(results, found)
			continue
		}
		if v.solve(ctx, e, &found, cmp.Or(v.set, sibling), r.at.catchingUp) != nil {
			return
		}
		sibling = found.set
		results = append(results, found)
	}
	r.results = results
}

// solve uses the latest weights or, until some have been learned, those of an earlier set. It learns first if there are none,
// or if they are of other settings or of very different steps. Otherwise the set would change again when the weights
// caught up, and accounts would be announced although no step had come.
func (v *view) solve(ctx context.Context, e *engine.Engine, r *result, earlier *seedset.Set, catchingUp bool) error {
	r.choice, r.set = v.Choice(), new(seedset.Set)
	run := func(weights map[steplog.Subject]forecast.Weights) (err error) {
		r.choice.Weights, r.learned = weights, weights == nil
		*r.set, r.work, err = e.Solve(ctx, r.choice)
		r.set.CatchingUp = catchingUp
		v.label(r.set)
		return err
	}
	weights, from := weightsOf(earlier), earlier
	if learned := v.findings.weights.Load(); learned != nil {
		weights, from = map[steplog.Subject]forecast.Weights{steplog.Accounts: learned.Weights}, learned.from
	}
	err := run(weights)
	if err == nil && weights != nil && v.mustLearn(r.set, from) {
		err = run(nil)
	}
	r.choice.Weights = weightsOf(r.set)
	r.counted = e.Steps(r.choice)
	return err
}

// mustLearn reports whether a set was made with weights that do not suit it, given the set whose steps taught them.
func (v *view) mustLearn(set, from *seedset.Set) bool {
	arrived := !set.CatchingUp && (!v.fresh || v.set.CatchingUp)
	return v.set != nil && set.Differences(v.set) != nil || set.Steps > 2*from.Steps || arrived && far(set, from)
}

func weightsOf(set *seedset.Set) map[steplog.Subject]forecast.Weights {
	if set == nil || set.Model.Weights == nil {
		return nil
	}
	weights, err := forecast.ParseWeights(set.Model.Weights)
	if err != nil { // another release's
		return nil
	}
	return map[steplog.Subject]forecast.Weights{steplog.Accounts: weights}
}

// install serves and records the sets of a refresh, and lets questions have the engine again.
func (s *Seeder) install(r *refresh) {
	current := s.session
	defer func() { <-r.shared.turn }()
	s.refreshing.Add(-1)
	r.shared.busy = false
	if r.results == nil {
		return
	}
	s.applyRemovals()
	r.shared.solved, r.shared.served = r.at, r.started
	s.state.update(func(st *state) {
		for i, found := range r.results {
			v := st.find(r.views[i].Name)
			if found.set == nil || v == nil || v.findings != r.views[i].findings { // its settings have changed meanwhile
				continue
			}
			// What the set may name goes by when its steps were taken from the log.
			found.set.ComputedAt = r.started.UTC()
			found.set.TopicID, found.set.Offsets, found.set.Partial = current.stream.TopicID, r.at.offsets, r.partial
			found.set = found.set.Without(s.OmittedFrom(r.started))
			v.install(&found, time.Now())
			s.metrics.observe(v.set, found.work)
		}
		if _, _, stalled := current.input.progress(); stalled == nil && current.input.whole() && current.upToDate() && st.status.Stale != "" {
			st.status.Cause, st.status.Stale = "", ""
			s.log.Info("the sets are current")
		}
	})
}

// finishRefreshes waits for those that are under way.
func (s *Seeder) finishRefreshes() {
	for s.refreshing.Load() > 0 {
		s.install(<-s.session.solved)
	}
}

// install makes a result the view's, and records its set.
func (v *view) install(r *result, now time.Time) {
	if v.set != nil && !v.fresh {
		v.announce(now) // the last run may have died between storing a set and its change
	}
	r.set = r.set.After(v.set)
	if r.set.Break != nil {
		v.findings = newFindings(v)
	}
	if weights, learns := r.choice.Weights[steplog.Accounts]; learns && r.learned {
		v.findings.weights.Store(&learnedWeights{weights, r.set})
	}
	v.graph, v.set, v.fresh = &r.graph, r.set, true
	v.history.Add(v.set)
	v.announce(now)
}

// announce records the change that is due, if any, and reports whether there was one.
func (v *view) announce(now time.Time) bool {
	change := v.damper.Observe(v.set, now)
	if change != nil {
		v.history.AddChange(change)
	}
	return change != nil
}

// announceDepartures announces those that have lasted for the damping time, which needs no new set.
func (s *Seeder) announceDepartures(now time.Time) {
	announced := false
	for _, v := range s.state.read().views {
		announced = v.fresh && v.announce(now) || announced
	}
	if announced {
		s.state.wake()
	}
}
