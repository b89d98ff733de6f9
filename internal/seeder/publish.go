package seeder

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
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
	sets, changes, trends output
	logLimit              rate.Sometimes
}

// output is a topic that the seeder creates if it is missing.
type output struct {
	*stream.Writer
	name string
	spec stream.TopicSpec
}

func (o output) ensure(ctx context.Context) error { return o.EnsureTopic(ctx, o.spec) }

// role is the outcome of the last election. The zero value is that of a seeder outside the group.
type role struct {
	elected time.Time
	views   map[string]bool // that this seeder publishes
}

// Publishes reports whether this seeder is the one that publishes a view, and not a standby.
func (s *Seeder) Publishes(view string) bool { return s.currentRole().views[view] }

func (s *Seeder) currentRole() *role { return cmp.Or(s.role.Load(), new(role)) }

// publish runs until ctx ends. Its parts fail and start again independently.
func (s *Seeder) publish(ctx context.Context) (err error) {
	// The output topics are made as durable as the input, which only an ingester can name.
	for news := s.News(); s.state.read().inputTopic == "" && ctx.Err() == nil; news = s.News() {
		select {
		case <-news:
		case <-ctx.Done():
		}
	}
	input := s.state.read().inputTopic
	p := &publisher{Seeder: s, logLimit: rate.Sometimes{Interval: 30 * time.Second}}
	p.sets.spec = stream.TopicSpec{Like: input, Compacted: true}
	p.trends.spec = p.sets.spec
	// With a retention of its own, an erased name goes whatever the brokers' default is.
	p.changes.spec = stream.TopicSpec{Like: input, Retention: 7 * 24 * time.Hour}
	topics := map[string]*output{s.settings.OutTopic: &p.sets, s.settings.ChangesTopic(): &p.changes, s.settings.TrendsTopic(): &p.trends}
	for name, topic := range topics {
		topic.name = name
		if topic.Writer, err = s.cluster.Writer(name); err != nil {
			return err
		}
		defer topic.Close()
	}

	var parts sync.WaitGroup
	defer parts.Wait()
	for part, work := range map[string]func(context.Context, string) error{
		"election": p.elect, "sets": p.sendSets, "changes": p.sendChanges, "trends": p.sendTrends,
		"sets of removed views": p.eraseFromOldSets, "trends of removed views": p.eraseFromOldTrends,
	} {
		parts.Go(func() {
			_ = retry.Policy{Failed: func(err error, _ time.Duration) { p.report(part, err) }}.Do(ctx, func() error { return work(ctx, part) })
		})
	}
	for retry.Sleep(ctx, 2*time.Second) {
		for _, topic := range topics {
			_ = topic.ensure(ctx) // in case it was deleted; the part that writes to it reports a failure
		}
	}
	return nil
}

// report takes the outcome of a part's latest attempt. It counts every failure, and logs a few.
func (p *publisher) report(part string, err error) {
	kind := publishFails
	if strings.HasPrefix(part, "trends") {
		kind = trendsFail
	}
	if p.failures.note(kind, part, err); err == nil {
		return
	}
	for _, view := range p.state.read().names() {
		p.metrics.publishFailures.WithLabelValues(view).Inc()
	}
	p.logLimit.Do(func() { p.log.Warn("cannot publish yet; trying again", "part", part, "error", err) })
}

func (p *publisher) elect(ctx context.Context, part string) error {
	if err := p.sets.ensure(ctx); err != nil {
		return err
	}
	election := p.cluster.Election(stream.Group{
		Name: p.settings.PublisherGroup(), Topic: p.settings.OutTopic,
		Dir: p.settings.DataDir, SessionTimeout: time.Duration(p.settings.SessionTimeout),
	})
	ctx, stop := context.WithCancel(ctx)
	var offering sync.WaitGroup
	defer offering.Wait()
	defer stop()
	election.Offer(p.state.read().names())
	offering.Go(func() {
		_ = p.each(ctx, "offers", func(st state, _ *role) (never time.Time, _ error) {
			election.Offer(st.names())
			return never, nil
		})
	})
	return election.Run(ctx, func(held []string, err error) {
		next, names := &role{views: map[string]bool{}}, p.state.read().names()
		for _, view := range held {
			next.views[view] = true
		}
		if p.report(part, err); err == nil {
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
func (p *publisher) each(ctx context.Context, part string, send func(state, *role) (again time.Time, _ error)) error {
	for {
		news := p.News()
		again, err := send(p.state.read(), p.currentRole())
		if err != nil {
			return err
		}
		var due <-chan time.Time
		if p.report(part, nil); !again.IsZero() {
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

func message(view string, record any) stream.Message {
	value, _ := json.Marshal(record) // every kind of record holds only plain, finite values
	return stream.Message{Key: []byte(view), Value: value}
}
