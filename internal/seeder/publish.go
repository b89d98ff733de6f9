package seeder

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
)

// publisher writes to Kafka the views that its group has given this seeder. It holds no queue:
// a newer record makes an unsent one pointless on a compacted topic, and unsent changes wait in the history.
type publisher struct {
	*Seeder
	sets, changes, trends, status output

	election *stream.Election
	logLimit rate.Sometimes
}

// output is a topic that the seeder creates if it is missing.
type output struct {
	*stream.Writer
	name string
	spec stream.TopicSpec
}

// ensure makes a missing topic as durable as the input.
func (p *publisher) ensure(ctx context.Context, o output) error {
	o.spec.Like = p.state.read().inputTopic
	return o.EnsureTopic(ctx, o.spec)
}

// part is one of the publisher's jobs. Each fails and starts again by itself.
type part struct {
	name    string
	warning string // the kind that its failure gives
	work    func(context.Context, part) error
}

// role is the outcome of the last election. The zero value is that of a seeder outside the group.
type role struct {
	elected time.Time
	views   map[string]bool // that this seeder publishes
}

// Publishes reports whether this seeder is the one that publishes a view, and not a standby.
func (s *Seeder) Publishes(view string) bool { return s.currentRole().views[view] }

func (s *Seeder) currentRole() *role { return cmp.Or(s.role.Load(), new(role)) }

// publish runs until ctx ends.
func (s *Seeder) publish(ctx context.Context) (err error) {
	p := &publisher{
		Seeder: s, logLimit: rate.Sometimes{Interval: 30 * time.Second},
		sets:   output{name: s.settings.OutTopic, spec: stream.Compacted},
		trends: output{name: s.settings.TrendsTopic(), spec: stream.Compacted},
		// With a retention of its own, an erased name goes whatever the brokers' default is.
		changes: output{name: s.settings.ChangesTopic(), spec: stream.TopicSpec{Retention: 7 * 24 * time.Hour}},
		status:  output{name: s.settings.StatusTopic(), spec: stream.TopicSpec{Partitions: 1, Retention: 24 * time.Hour}},
		election: s.cluster.Election(stream.Group{
			Name: s.settings.PublisherGroup(), Topic: s.settings.OutTopic,
			Dir: s.settings.DataDir, SessionTimeout: time.Duration(s.settings.SessionTimeout),
		}),
	}
	topics := []*output{&p.sets, &p.changes, &p.trends, &p.status}
	for _, topic := range topics {
		topic.Writer, err = s.cluster.Writer(topic.name)
		if err != nil {
			return err
		}
		defer topic.Close()
	}

	var running sync.WaitGroup
	defer running.Wait()
	start := func(parts ...part) {
		for _, part := range parts {
			policy := retry.Policy{Failed: func(err error, _ time.Duration) { p.report(part, err) }}
			running.Go(func() { _ = policy.Do(ctx, func() error { return part.work(ctx, part) }) })
		}
	}
	start(part{"status", statusFails, p.sendStatus})
	// A seeder that has never reached an ingester must not take views from one that has.
	for news := s.News(); s.state.read().inputTopic == ""; news = s.News() {
		select {
		case <-news:
		case <-ctx.Done():
			return nil
		}
	}
	start(
		part{"election", publishFails, p.elect},
		part{"sets", publishFails, p.sendSets},
		part{"changes", publishFails, p.sendChanges},
		part{"trends", trendsFail, p.sendTrends},
		part{"sets of removed views", publishFails, p.deleteOldSets},
		part{"trends of removed views", trendsFail, p.deleteOldTrends},
	)
	for retry.Sleep(ctx, 2*time.Second) {
		for _, topic := range topics {
			_ = p.ensure(ctx, *topic) // in case it was deleted; the part that writes to it reports a failure
		}
	}
	return nil
}

// report takes the outcome of a part's latest attempt. It counts every failure, and logs a few.
func (p *publisher) report(part part, err error) {
	p.failures.note(part.warning, part.name, err)
	if err == nil {
		return
	}
	for _, view := range p.state.read().names() {
		p.metrics.publishFailures.WithLabelValues(view).Inc()
	}
	p.logLimit.Do(func() { p.log.Warn("cannot publish yet; trying again", "part", part.name, "error", err) })
}

func (p *publisher) elect(ctx context.Context, part part) error {
	if err := p.ensure(ctx, p.sets); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var offering sync.WaitGroup
	defer offering.Wait()
	defer stop()
	p.election.Offer(p.state.read().names())
	offering.Go(func() {
		for news := p.News(); ctx.Err() == nil; news = p.News() {
			p.election.Offer(p.state.read().names())
			select {
			case <-news:
			case <-ctx.Done():
			}
		}
	})
	return p.election.Run(ctx, func(held []string, err error) {
		names := p.state.read().names()
		next := &role{views: map[string]bool{}}
		for _, view := range held {
			next.views[view] = true
		}
		p.report(part, err)
		if err == nil {
			next.elected = time.Now()
			p.log.Info("elected", "publishing", len(held), "standing_by", max(0, len(names)-len(held)))
		}
		p.role.Store(next)
		for _, view := range names {
			p.metrics.publishing.WithLabelValues(view).Set(gauge(next.views[view]))
		}
		p.state.wake()
	})
}

// each calls send until it fails: now, after any news, and at the time that it returns, if any.
func (p *publisher) each(ctx context.Context, part part, send func(state, *role) (again time.Time, _ error)) error {
	for {
		news := p.News()
		again, err := send(p.state.read(), p.currentRole())
		if err != nil {
			return err
		}
		p.report(part, nil)
		var due <-chan time.Time
		if !again.IsZero() {
			due = time.After(time.Until(again))
		}
		select {
		case <-news:
		case <-due:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// lastRecords reads the last record of each view from a compacted topic.
func lastRecords[T any](ctx context.Context, p *publisher, topic output) (map[string]*T, error) {
	latest, err := p.cluster.Latest(ctx, topic.name)
	if err != nil {
		return nil, fmt.Errorf("reading the last records of %s: %w", topic.name, err)
	}
	records := map[string]*T{}
	for view, value := range latest {
		if record := new(T); json.Unmarshal(value, record) == nil {
			records[view] = record
		}
	}
	return records, nil
}

func message(key string, record any) stream.Message {
	value, _ := json.Marshal(record) // every kind of record holds only plain, finite values
	return stream.Message{Key: []byte(key), Value: value}
}
