// Package apitest gives a test the API and the page on the real pipeline: Kafka, an ingester and a seeder.
package apitest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/ingest"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/api"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/stream"
)

// Pipeline runs until its test ends. Its views are "all", with k = 3, and "sport", with k = 2.
type Pipeline struct {
	*seeder.Seeder
	Kafka    *kafkatest.Kafka
	Settings config.Seeder

	StopIngest, StopSeeder func()

	t           *testing.T
	topic       string
	sent, steps int64
}

// Start runs a pipeline whose seeder wants the token, unless that is "", and waits for its first, empty sets.
func Start(t *testing.T, token string) *Pipeline {
	p := &Pipeline{t: t, Kafka: kafkatest.New(t), Settings: config.Defaults[config.Seeder]()}
	p.topic = p.Kafka.Topic(1)
	in := config.Defaults[config.Ingest]()
	in.Kafka, in.Topic, in.Group, in.DataDir, in.Server.Listen = p.Kafka.Settings(), p.topic, p.topic, t.TempDir(), "127.0.0.1:0"
	ingester, err := ingest.New(t.Context(), in, slog.New(slog.DiscardHandler))
	p.check(err)
	p.StopIngest = p.run(ingester.Run)

	s := &p.Settings
	s.Kafka, s.Ingest, s.OutTopic, s.DataDir, s.Server.Listen = in.Kafka, []string{ingester.URL()}, p.topic+"-seeds", t.TempDir(), "127.0.0.1:0"
	s.Seeding.Interval, s.Seeding.Damping = duration.Duration(10*time.Millisecond), duration.Duration(time.Millisecond)
	s.Seeding.Model.K, s.Seeding.ProfileURL = 3, "https://social.example/profile/{id}"
	s.Seeding.PostURL = "https://social.example/{author}/{key}"
	p.check(s.Seeding.Views.UnmarshalText([]byte("{sport: {tags: sport, k: 2}}")))
	if token != "" {
		s.Server.TokenFile = filepath.Join(t.TempDir(), "token")
		p.check(os.WriteFile(s.Server.TokenFile, []byte(token), 0o600))
	}
	p.StartSeeder()
	p.Send()
	return p
}

// StartSeeder starts the seeder, or starts it again at the same address. The changes are made before it runs.
func (p *Pipeline) StartSeeder(changes ...func(*seeder.Seeder)) {
	var err error
	p.Seeder, err = seeder.New(p.t.Context(), p.Settings, slog.New(slog.DiscardHandler))
	p.check(err)
	p.Settings.Server.Listen = p.Server.URL()[len("http://"):]
	for _, change := range changes {
		change(p.Seeder)
	}
	api.Register(p.Seeder)
	p.StopSeeder = p.run(p.Run)
}

func (p *Pipeline) run(service func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- service(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			p.t.Error(err)
		}
	})
	p.t.Cleanup(stop)
	return stop
}

func (p *Pipeline) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Fans returns steps in which n new accounts each reshare a post of the source's own.
func (p *Pipeline) Fans(source string, n int, tags ...string) (records []step.Record) {
	for range n {
		records = append(records, p.Step(source, fmt.Sprint("fan-", p.steps), tags...))
	}
	return records
}

// Step returns a step that is unlike any before it, and a second later.
func (p *Pipeline) Step(source, target string, tags ...string) step.Record {
	p.steps++
	at := step.At(time.Date(2025, 3, 1, 12, 0, int(p.steps), 0, time.UTC))
	return step.Record{Cascade: fmt.Sprint(p.steps), Source: source, Target: target, SourceTime: step.NoTime, TargetTime: at, Tags: tags}
}

// Write writes the records to the input topic.
func (p *Pipeline) Write(lists ...[]step.Record) {
	var messages []stream.Message
	for _, records := range lists {
		for _, r := range records {
			messages = append(messages, stream.Message{Key: []byte(r.Key()), Value: r.AppendJSON(nil)})
		}
	}
	p.sent += int64(len(messages))
	if len(messages) > 0 {
		p.Kafka.Write(p.topic, messages...)
	}
}

// Send writes the records and returns the set of the view "all" that reflects them.
func (p *Pipeline) Send(lists ...[]step.Record) (set *seedset.Set) {
	p.t.Helper()
	p.Write(lists...)
	kafkatest.Eventually(p.t, "the seeds reflect every record", func() bool {
		if slices.ContainsFunc(p.Seeding().AllViews(), func(v config.View) bool { return !p.settled(v.Name) }) {
			return false
		}
		set, _ = p.Latest(config.DefaultView)
		return !set.Stale
	})
	return set
}

// settled reports whether a view's set has every record and all that they teach, so that no other will follow it.
func (p *Pipeline) settled(view string) bool {
	m, err := p.Moment(p.t.Context(), view)
	if err != nil {
		return false
	}
	weights, err := m.Learn(p.t.Context(), steplog.Accounts)
	return err == nil && m.Set.Offsets[0] == p.sent && !m.Set.CatchingUp && weights == m.Choice().Weights[steplog.Accounts]
}

// Keep waits out the second in which a set was made. The history keeps the last set of each second.
func Keep(set *seedset.Set) *seedset.Set {
	time.Sleep(time.Until(time.UnixMicro(set.Version).Truncate(time.Second).Add(time.Second)))
	return set
}
