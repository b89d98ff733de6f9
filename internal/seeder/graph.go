package seeder

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
	"weak"

	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
)

// sharedEngine is the one engine of all the views that have the same spec.
type sharedEngine struct {
	// turn is held from the start of a refresh until its sets are served, and while a reader is taken.
	// It is a channel so that a wait can be cancelled, and is fair.
	turn   chan struct{}
	engine *engine.Engine
	spec   engine.Spec

	trending sync.Mutex
	trender  engine.Trender

	// For the goroutine that follows the feeds.
	key     string // its spec as text
	views   []string
	busy    bool
	started time.Time // its last refresh
	served  time.Time // when the last that was served started
	solved  position  // of that one
}

// plan gives each view an engine. A new one works its graph out from the log.
func (s *session) plan(st state) {
	old := s.engines
	s.engines = nil
	for _, v := range st.views {
		spec := v.Spec(snapshot.Model(st.seeding.Model.Model), s.stream.Params)
		key := fmt.Sprintf("%#v", spec)
		same := func(e *sharedEngine) bool { return e.key == key }
		if !slices.ContainsFunc(s.engines, same) {
			shared := &sharedEngine{spec: spec, key: key, turn: make(chan struct{}, 1)}
			shared.engine, _ = engine.New(spec) // checkViews has passed it
			if i := slices.IndexFunc(old, same); i >= 0 {
				shared = old[i]
			}
			shared.views = nil
			s.engines = append(s.engines, shared)
		}
		shared := s.engines[slices.IndexFunc(s.engines, same)]
		shared.views = append(shared.views, v.Name)
	}
}

// graph is a view as of one refresh.
type graph struct {
	shared  *sharedEngine
	choice  engine.Choice // with the weights of the set
	set     *seedset.Set
	steps   steplog.Steps // of the whole stream
	counted steplog.Steps // those that count for the view
	// reader is made when it is asked for, and kept only until the next collection, as each has a copy of the graph. The engine's turn guards it.
	reader weak.Pointer[engine.Reader]
}

// Moment is a view at the moment of its latest set. It never changes, so no question holds up a refresh.
type Moment struct {
	*engine.Reader
	Set *seedset.Set // which the reader's answers agree with
	// Stream is the steps of every view, also those that the log still holds from before the horizon.
	Stream steplog.Steps

	shared   *sharedEngine
	findings *findings
}

// Moment returns the present one of a view. It waits for a refresh that is under way.
func (s *Seeder) Moment(ctx context.Context, name string) (*Moment, error) {
	for {
		v := s.state.read().find(name)
		if v == nil {
			return nil, ErrNoView
		}
		if v.graph == nil {
			return nil, ErrLoading
		}
		if m, err := s.momentOn(ctx, v.graph.shared, name); m != nil || err != nil {
			return m, err
		}
	}
}

// momentOn returns nil if the view has left the engine meanwhile.
func (s *Seeder) momentOn(ctx context.Context, shared *sharedEngine, name string) (_ *Moment, err error) {
	select {
	case shared.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-shared.turn }()
	v := s.state.read().find(name)
	if v == nil || v.graph == nil || v.graph.shared != shared {
		return nil, nil
	}
	g := v.graph
	reader := g.reader.Value()
	if reader == nil {
		reader, err = shared.engine.Reader(ctx, g.choice)
		if err != nil {
			return nil, err
		}
		g.reader = weak.Make(reader)
	}
	return &Moment{reader, g.set, g.steps, shared, v.findings}, nil
}

// Trends works out the moment's, with up to n items in each list, by the latest weights of posts and tags.
func (m *Moment) Trends(ctx context.Context, n int) (engine.Trends, error) {
	m.shared.trending.Lock()
	defer m.shared.trending.Unlock()
	return m.shared.trender.Trends(ctx, m.WithTrendWeights(), n)
}

// WithTrendWeights returns the reader with the weights that have been learned for posts and tags, if any have.
func (m *Moment) WithTrendWeights() *engine.Reader {
	if learned := m.findings.trendWeights.Load(); learned != nil {
		return m.With(steplog.Posts, learned.posts).With(steplog.Tags, learned.tags)
	}
	return m.Reader
}
