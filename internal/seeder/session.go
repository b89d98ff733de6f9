package seeder

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/internal/retry"
	"bellwether/pkg/duration"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// session is the log of votes, how far it goes, and the engines that follow it. It outlasts its input: feeds that break are resumed.
type session struct {
	stream  streamID
	log     *steplog.Log
	held    map[string]votes.Resume // by ingester: what the log has from it
	unsaved bool                    // the log has changed since the last checkpoint
	saved   time.Time

	input      *input // nil until an ingester has answered
	connected  time.Time
	catchingUp bool // the ingesters have a backlog
	loads      int  // counts what changes the log without moving its offsets

	engines []*sharedEngine
	solved  chan *refresh // takes their results
}

// streamID is what must stay the same for a log to go on.
type streamID struct {
	TopicID    string
	Params     voting.Params
	Partitions int
}

// homes returns a test of whether a target's votes belong to one of some partitions.
func (id streamID) homes(partitions []int32) func(target string) bool {
	return func(target string) bool { return slices.Contains(partitions, voting.Home(target, id.Partitions)) }
}

func newSession(stream streamID, log *steplog.Log) *session {
	return &session{stream: stream, log: log, catchingUp: true, solved: make(chan *refresh)}
}

// These say why the log was given up.
var (
	errClockBack = staleError{errors.New("loading the votes again, as the newest step was removed and older ones count once more"), Loading}
	errNoResume  = staleError{errors.New("loading the votes again, as the partitions have changed"), Loading}
)

// attach makes a new input the session's. The votes of the partitions that it resumes stay in the log.
func (s *Seeder) attach(in *input) error {
	var loading []int32
	for _, f := range in.feeds {
		loading = append(loading, f.loading()...)
	}
	if err := checkViews(s.Seeding(), in.header.Params); err != nil {
		return retry.Permanent(err)
	}
	stream := streamID{in.header.TopicID, in.header.Params, in.header.Partitions}
	switch {
	case len(loading) == len(in.owner):
		s.endSession()
		s.session = newSession(stream, steplog.New(s.logOptions(stream.Params)))
		s.metrics.snapshots.Inc()
	case s.session.stream != stream:
		s.endSession()
		return errNoResume
	case len(loading) > 0:
		s.session.log.Drop(stream.homes(loading))
	}
	current := s.session
	if current.input == nil || len(loading) > 0 || !slices.Equal(in.partial, current.input.partial) {
		current.loads++
	}
	current.input, current.connected = in, time.Now()
	// Until a feed's first update, the log holds what it has resumed and no more.
	held := map[string]votes.Resume{}
	for _, f := range in.feeds {
		kept := slices.DeleteFunc(slices.Clone(f.owned), func(p int32) bool { return !f.resumes(p) })
		held[f.url] = votes.Resume{Cursor: current.held[f.url].Cursor, Partitions: kept}
	}
	current.held, current.unsaved = held, true
	current.plan(s.state.read())
	s.state.update(func(st *state) { st.inputTopic = in.header.Topic })
	if len(loading) > 0 {
		s.metrics.partitionLoads.Add(float64(len(loading)))
		s.setStale(Loading, "loading the votes")
	}
	return nil
}

// endSession lets go of the log, so that the next input loads all the votes.
func (s *Seeder) endSession() {
	s.finishRefreshes()
	s.session = nil
	s.state.update(func(st *state) {
		for i := range st.views {
			st.views[i].graph = nil
		}
	})
	if err := s.cache().Clear(); err != nil {
		s.log.Warn("cannot clear the cache", "error", err)
	}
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

// apply takes an update from a feed.
func (s *session) apply(u update) {
	// This waits for the first update, as the cursor that the feed resumed from is then of no more use.
	if resumed := s.held[u.from.url].Partitions; !u.from.heard && len(resumed) > 0 {
		s.log.Enforce(u.from.Header.Standings, s.stream.homes(resumed))
	}
	u.from.heard = true
	s.log.Apply(u.Changes...)
	s.unsaved = s.unsaved || len(u.Changes) > 0 || u.Position == nil || u.Position.Cursor != s.held[u.from.url].Cursor
	if u.Position == nil { // partway between two cursors
		delete(s.input.positions, u.from)
		delete(s.held, u.from.url)
	} else {
		if withheld := u.Position.Withheld; withheld != nil {
			s.log.Lacks(*withheld + 1)
		}
		s.input.positions[u.from] = u.Position
		s.held[u.from.url] = votes.Resume{Cursor: u.Position.Cursor, Partitions: u.from.owned}
	}
	s.input.delivery.update(s.input.owner, s.input.positions)
	// A busy stream is always a little behind. Only a backlog, as at the start, is worth a mark on the sets.
	const backlog = 500_000
	if _, lag, _ := s.input.progress(); s.input.whole() {
		s.catchingUp = lag > backlog || s.catchingUp && lag > 0
	}
}

// truncationWait is how long an input that seems to end short of the last set is given to prove otherwise.
const truncationWait = 10 * time.Second

// behind reports whether an ingester is still reading what the served sets
// already reflect, as after a hand-over or a restore. A set made now would go back in time.
func (s *session) behind(st state) bool {
	_, lag, stalled := s.input.progress()
	if s.delivered() || lag == 0 && stalled == nil && time.Since(s.connected) > truncationWait {
		return false
	}
	offsets := s.input.offsets()
	return slices.ContainsFunc(st.views, func(v view) bool { return v.set.Beyond(s.stream.TopicID, offsets) })
}
