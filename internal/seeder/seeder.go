// Package seeder is the service that follows the ingesters' feeds, keeps each
// view's seed set current, and publishes the sets and their changes.
//
// One goroutine applies changes to the log, hands moments of it to the engines, and serves the sets that
// they give. Everything else (the API, the publisher and the slower analyses) reads the latest sets from
// a shared state, or takes a [Moment], so no reader can hold up a refresh or pile up a queue.
package seeder

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"bellwether/config"
	"bellwether/internal/process/httpd"
	"bellwether/internal/process/memory"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/seedset"
	"bellwether/pkg/stream"
)

// Errors of the questions that a Seeder answers.
var (
	ErrNoView  = errors.New("no such view")
	ErrLoading = errors.New("the votes are not loaded yet")
)

// Seeder is the running service.
type Seeder struct {
	// Server has the common routes. Add the API to it before Run.
	Server *httpd.Server
	// Source, if set before Run, describes the steps to the page. Any goroutine may call it.
	Source func() Source
	// Answering counts the questions that are reading the steps, so that slow analyses can give way to them.
	Answering atomic.Int32

	settings config.Seeder
	log      *slog.Logger
	cluster  stream.Cluster
	dialer   dialer
	history  *history.Store
	metrics  *metrics
	state    sharedState
	reloads  chan config.Seeding
	removals removals
	failures failures
	role     atomic.Pointer[role]

	refreshing atomic.Int32  // how many engines are at work
	analysing  sync.Mutex    // see [Seeder.runOnce]
	relearned  chan struct{} // an analysis has found new weights

	// For the goroutine that follows the feeds.
	session               *session       // nil until an ingester has answered, or the cache has been read
	logLimit              rate.Sometimes // of the history's failures
	cacheFailed           time.Time
	thinned               time.Time // when the history was last thinned
	thinError, eraseError error     // of the last attempts
}

// New opens the data directory and binds the address. The last sets of an earlier run are served at once, as stale.
func New(ctx context.Context, settings config.Seeder, log *slog.Logger) (s *Seeder, err error) {
	s = &Seeder{settings: settings, log: log, reloads: make(chan config.Seeding), logLimit: rate.Sometimes{Interval: time.Minute}}
	s.relearned = make(chan struct{}, 1)
	s.state.status = Status{Stale: "starting", Cause: Starting}
	s.settings.Memory, err = memory.Limit(settings.Memory)
	if err != nil {
		return nil, err
	}
	err = settings.Seeding.Webhooks.CheckSecrets()
	if err != nil {
		return nil, err
	}
	s.cluster, err = settings.Kafka.Cluster()
	if err != nil {
		return nil, err
	}
	s.dialer, err = newDialer(settings)
	if err != nil {
		return nil, err
	}
	s.history, err = s.removals.openHistory(settings.DataDir)
	if err != nil {
		return nil, err
	}
	s.Server, err = httpd.Listen(ctx, settings.Server, s.ready, log)
	if err == nil {
		s.Server.Probe("/servingz", s.serving)
		s.metrics = newMetrics(s.Server.Metrics, s.Status, s.settings.Memory)
		err = errors.Join(s.Server.SetTokens(settings.Seeding.Tokens), s.state.configure(settings.Seeding, s.history))
	}
	if err != nil {
		return nil, errors.Join(err, s.history.Close())
	}
	return s, nil
}

// Run serves until ctx ends. It waits out every fault of Kafka and the ingesters.
func (s *Seeder) Run(ctx context.Context) error {
	s.log.Info("seeder is listening", "url", s.Server.URL(), "ingest", s.settings.Ingest, "topic", s.settings.OutTopic)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Server.Serve(ctx) })
	group.Go(func() error { return s.follow(ctx) })
	group.Go(func() error { return s.analyse(ctx) })
	group.Go(func() error { return s.publish(ctx) })
	group.Go(func() error { return s.alert(ctx) })
	err := group.Wait()
	s.applyRemovals()
	if s.removals.unsaved {
		s.removals.save(s.history)
	}
	err = errors.Join(err, s.history.Close())
	s.log.Info("seeder has stopped")
	return err
}

// Reload switches to other views and settings, which must be valid.
func (s *Seeder) Reload(ctx context.Context, seeding config.Seeding) {
	select {
	case s.reloads <- seeding:
	case <-ctx.Done():
	}
}

// MemoryLimit is what the metrics say that the process keeps within. Holding it to that is the caller's job.
func (s *Seeder) MemoryLimit() config.Size { return s.settings.Memory }

// Seeding returns the settings in force.
func (s *Seeder) Seeding() config.Seeding { return s.state.read().seeding }

// News returns a channel that is closed when any set, change, view or staleness is next replaced.
// Take it before reading them, and nothing is missed.
func (s *Seeder) News() <-chan struct{} { return s.state.news() }

// serving fails until there is a set to answer with, however stale. It tells a load balancer whether to send requests here.
func (s *Seeder) serving() error {
	if !slices.ContainsFunc(s.state.read().views, func(v view) bool { return v.set != nil }) {
		return ErrLoading
	}
	return nil
}

// Latest returns a view's current set, marked if it is stale.
func (s *Seeder) Latest(name string) (*seedset.Set, error) {
	state := s.state.read()
	switch v := state.find(name); {
	case v == nil:
		return nil, ErrNoView
	case v.set == nil:
		return nil, ErrLoading
	case state.status.Stale != "" || v.graph == nil:
		stale := *v.set
		stale.Stale = true
		return &stale, nil
	default:
		return v.set, nil
	}
}

// History returns a view's past.
func (s *Seeder) History(name string) (*history.View, error) {
	if v := s.state.read().find(name); v != nil {
		return v.history, nil
	}
	return nil, ErrNoView
}

// Omitted reports whether an account must be shown nowhere.
func (s *Seeder) Omitted(account string) bool { return s.removals.Removed(account) }
