// Package ingest is the service that reads a Kafka topic into a store of votes
// and feeds them to seeders, and the operator's commands on that store.
//
// The store is the truth about offsets. The consumer group only says which
// partitions to read: each assignment, and each fault, starts a new session from
// the stored offsets, so nothing in memory has to survive either.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"bellwether/config"
	"bellwether/internal/formats/decode"
	"bellwether/internal/formats/registry"
	"bellwether/internal/process/httpd"
	"bellwether/internal/retry"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// Ingester is the service.
type Ingester struct {
	settings config.Ingest
	log      *slog.Logger
	store    *votes.Store
	clock    wallClock
	// A decoder is not safe for concurrent use, so records that are read again have their own.
	decoder, rereadDecoder *registry.Decoder
	rereading              sync.Mutex // guards the second

	member             *stream.Member
	input, repartition topicClient
	accounts           accountsTopic
	retention          time.Duration // of the input, if it may be asked
	rejects, removals  copyTopic
	writing            sync.Mutex // orders changes to the notes

	server  *httpd.Server
	control net.Listener
	feeds   chan struct{} // holds a token for each
	metrics *metrics
	health  health

	// held is the partitions that no other member can have read since this one last did.
	held map[int32]bool
	// recalled is the partitions whose earlier events the decoder has seen.
	recalled map[int32]bool
	// accountsLoaded says that the accounts topic has been read since the last assignment.
	accountsLoaded bool
	// Each of these could otherwise flood the log.
	warnings struct{ waits, refusals, accounts, late rate.Sometimes }
}

// New opens the store and binds the address. It does not touch Kafka. Call
// [Ingester.Run] next, which releases both when it returns.
func New(ctx context.Context, settings config.Ingest, log *slog.Logger) (_ *Ingester, err error) {
	settings.Memory = cmp.Or(settings.Memory, config.DefaultMemory)
	g := &Ingester{
		settings: settings, log: log, clock: newWallClock(), retention: stream.Forever,
		feeds: make(chan struct{}, maxFeeds), recalled: map[int32]bool{},
	}
	g.rejects = copyTopic{
		what: "refused records", origins: (*batch).rejectOrigins, write: g.writeRejects,
		uncopied: func(n *notes) map[int32]Span { return n.Uncopied },
	}
	g.removals = copyTopic{
		what: "removals", keeps: removalsRetention, origins: (*batch).removalOrigins, write: g.writeRemovals,
		uncopied: func(n *notes) map[int32]Span { return n.Unpublished },
	}
	for _, kind := range []*rate.Sometimes{&g.warnings.waits, &g.warnings.refusals, &g.rejects.warnings, &g.removals.warnings, &g.warnings.accounts, &g.warnings.late} {
		kind.Interval = 10 * time.Second
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, g.close())
		}
	}()
	memory := &decode.Memory{Limit: int(settings.Memory / 8)}
	for _, decoder := range []**registry.Decoder{&g.decoder, &g.rereadDecoder} {
		*decoder, err = registry.New(settings.Registry, settings.Input)
		if err != nil {
			return nil, err
		}
		(*decoder).Remember(memory)
		(*decoder).Latest = g.input.latest
	}
	if err := g.connect(); err != nil {
		return nil, err
	}
	err = whileLocked(ctx, func() (err error) {
		g.store, err = votes.Open(settings.DataDir, storeOptions(settings, log))
		return err
	})
	if err != nil {
		return nil, err
	}
	g.accounts.store, g.accounts.like = g.store, settings.Topic
	g.server, err = httpd.Listen(ctx, settings.Server, g.health.ready, log)
	if err != nil {
		return nil, err
	}
	g.control, err = listenControl(ctx, settings.DataDir)
	if err != nil { // some shared folders cannot hold a socket
		log.Warn("status, backup and verify will work only while ingest is stopped", "cause", err)
	}
	g.metrics = newMetrics(g)
	g.server.Handle("GET /v1/feed", g.serveFeed())
	return g, nil
}

func storeOptions(settings config.Ingest, log *slog.Logger) votes.Options {
	return votes.Options{Params: settings.Decay.Params(config.DefaultHalfLife), Topic: settings.Topic, Memory: int64(settings.Memory), Log: log}
}

func (g *Ingester) params() voting.Params { return storeOptions(g.settings, g.log).Params }

// batchLimit is the share of memory for one decompressed batch. Each of the two batches can hold on to one.
func batchLimit(settings config.Ingest) int { return int(min(settings.Memory/16, 1<<30)) }

func (g *Ingester) connect() error {
	s := g.settings
	cluster, err := s.Kafka.Cluster()
	if err != nil {
		return err
	}
	g.member = cluster.Member(stream.Group{
		Name: s.Group, Topic: s.Topic, Dir: s.DataDir, SessionTimeout: time.Duration(s.SessionTimeout),
		Undivided: decode.DrawsOnEarlierEvents(s.Input.InputFormat), // those may be in any partition
	})
	for name, client := range map[string]*topicClient{s.Topic: &g.input, s.RepartitionTopic(): &g.repartition, s.AccountsTopic(): &g.accounts.topicClient} {
		*client, err = newTopicClient(cluster, name, batchLimit(s))
		if err != nil {
			return err
		}
		client.Throttled = g.noteThrottle
	}
	g.rejects.Writer, err = cluster.Writer(s.RejectsTopic())
	if err != nil {
		return err
	}
	g.removals.Writer, err = cluster.Writer(s.RemovalsTopic())
	return err
}

func (g *Ingester) close() error {
	g.input.close()
	g.repartition.close()
	g.accounts.close()
	for _, c := range g.copyTopics() {
		if c.Writer != nil {
			c.Close()
		}
	}
	if g.store != nil {
		return g.store.Close()
	}
	return nil
}

// URL is where the ingester serves HTTP.
func (g *Ingester) URL() string { return g.server.URL() }

// Run serves until ctx ends, and then returns nil. It waits out every fault of
// Kafka's, and stops with an error only when an operator has to decide or act.
func (g *Ingester) Run(ctx context.Context) error {
	params := g.params()
	g.log.Info("ingest is listening", "url", g.URL(), "topic", g.settings.Topic, "group", g.settings.Group,
		"data_dir", g.settings.DataDir, "tau", params.Tau, "half_life", params.HalfLife, "horizon", params.Horizon)
	group, running := errgroup.WithContext(ctx)
	for _, task := range []func(context.Context) error{g.server.Serve, g.serveControl, g.watchStore, g.consume} {
		group.Go(func() error { return task(running) })
	}
	err := cmp.Or(group.Wait(), g.store.Err())
	err = cmp.Or(err, g.close())
	if err == nil {
		g.log.Info("ingest has stopped")
	}
	return err
}

// watchStore tells the feeds of a stall and the log of steps that do not count. It
// ends the run if the store fails while idle.
func (g *Ingester) watchStore(ctx context.Context) error {
	var logged voting.Arrivals
	for retry.Sleep(ctx, 250*time.Millisecond) {
		status, err := g.store.Status()
		err = cmp.Or(g.store.Err(), err)
		if err != nil {
			return err
		}
		g.health.publishLag(g.store)
		g.accounts.changes.Store(status.AccountChanges)
		if jump := status.Jump; jump != nil && (logged.Jump == nil || !jump.At.Equal(logged.Jump.At)) {
			g.log.Error(jumpWarning(jump))
		}
		logged.Jump = status.Jump
		if status.LateSteps(time.Now()) > 0 && !status.LateAt.Equal(logged.LateAt) {
			g.warnings.late.Do(func() {
				g.log.Warn(lateWarning(status))
				logged.LateAt = status.LateAt
			})
		}
	}
	return nil
}
