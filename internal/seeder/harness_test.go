package seeder_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bellwether/config"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/history"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // these tests mostly wait; the command line still overrides it
	goleak.VerifyTestMain(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	partitions = 4
	all        = config.DefaultView
	topicID    = "topic-id"
)

var params = config.Decay{Tau: duration.Duration(time.Hour)}.Params(duration.Duration(6 * time.Hour))

func partitionOf(r *step.Record) int32 {
	return int32(crc32.ChecksumIEEE([]byte(r.Key())) % partitions)
}

// source is a real store and its feed. The test plays the rest of an ingester, so it can stop at any point.
type source struct {
	t      *testing.T
	url    string
	store  atomic.Pointer[votes.Store]
	down   atomic.Bool
	paused sync.RWMutex // holds up the feeds after their headers, as a slow seeder would
}

// pausable is a feed's connection.
type pausable struct {
	http.ResponseWriter
	paused     *sync.RWMutex
	pastHeader bool
}

func (p *pausable) Write(data []byte) (int, error) {
	if p.pastHeader {
		p.paused.RLock()
		defer p.paused.RUnlock()
	}
	p.pastHeader = true
	return p.ResponseWriter.Write(data)
}

func (p *pausable) Flush() error { return http.NewResponseController(p.ResponseWriter).Flush() }

// newSource claims the given partitions, in generation 1.
func newSource(t *testing.T, claimed ...int32) *source {
	s := &source{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			http.Error(w, "down", http.StatusServiceUnavailable)
		} else {
			_ = s.store.Load().WriteFeed(r.Context(), &pausable{ResponseWriter: w, paused: &s.paused}, votes.ParseResume(r.Header.Get(votes.ResumeHeader))) // it always ends with an error
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.open(params)
	s.claim(1, claimed...)
	return s
}

func newLoneSource(t *testing.T) *source { return newSource(t, 0, 1, 2, 3) }

// open puts an empty store in place of the last.
func (s *source) open(params voting.Params) {
	s.t.Helper()
	store, err := votes.Open(s.t.TempDir(), votes.Options{Params: params, Topic: "steps", Memory: votes.MinMemory, Log: slog.New(slog.DiscardHandler)})
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, store.Close()) })
	must(s.t, store.Bind("cluster-id", topicID))
	if old := s.store.Swap(store); old != nil {
		must(s.t, old.Close())
	}
}

func (s *source) claim(generation int32, claimed ...int32) {
	claims := map[int32]votes.Claim{}
	for _, p := range claimed {
		claims[p] = votes.Claim{Generation: generation}
	}
	s.store.Load().SetClaims(partitions, claims)
}

func (s *source) setLag(lag int64, stalled bool) { s.store.Load().SetLag(lag, stalled) }

// cutOff ends the feeds and refuses new ones, until down is cleared.
func (s *source) cutOff() {
	s.down.Store(true)
	kafkatest.Eventually(s.t, "the feeds have ended", func() bool {
		s.claim(2, 0, 1, 2, 3)
		s.claim(1, 0, 1, 2, 3)
		return s.feeds() == 0
	})
}

func (s *source) feeds() int {
	s.t.Helper()
	status, err := s.store.Load().Status()
	must(s.t, err)
	return status.Feeds
}

// read commits records as the next of the topic.
func (s *source) read(records ...step.Record) {
	s.t.Helper()
	store := s.store.Load()
	next, entries := store.Offsets(), make([]votes.Entry, len(records))
	for i := range records {
		p := partitionOf(&records[i])
		entries[i] = votes.Entry{Record: records[i], Partition: p, Offset: next[p], Timestamp: records[i].TargetTime}
		next[p]++
	}
	_, err := store.Commit(entries, next)
	must(s.t, err)
}

// rig is an output topic, and the settings of a seeder for it.
type rig struct {
	*kafkatest.Kafka
	t        *testing.T
	settings config.Seeder
	output   *seedtest.Output
}

func newRig(t *testing.T, k *kafkatest.Kafka, sources ...*source) *rig {
	r := &rig{Kafka: k, t: t, settings: config.Defaults[config.Seeder]()}
	s := &r.settings
	s.Kafka, s.OutTopic, s.DataDir, s.Server.Listen, s.Ingest = k.Settings(), k.Name(), t.TempDir(), "127.0.0.1:0", nil
	s.Seeding.Interval, s.Seeding.Model.K = duration.Duration(10*time.Millisecond), 10
	for _, source := range sources {
		s.Ingest = append(s.Ingest, source.url)
	}
	r.output = seedtest.Watch(t, k, s.OutTopic)
	return r
}

// want is the set of a topic that holds these records.
func (r *rig) want(records []step.Record) *seedset.Set {
	model := r.settings.Seeding.Model
	set := seedtest.Rank(records, seedset.Model{Name: model.Model, K: model.K, Beta: model.BetaOrDefault(), Params: params})
	set.View, set.TopicID, set.Offsets = all, topicID, map[int32]int64{0: 0, 1: 0, 2: 0, 3: 0}
	for i := range records {
		set.Offsets[partitionOf(&records[i])]++
	}
	return set
}

func differ(got, want *seedset.Set) error {
	err := seedtest.Differ(got, want)
	if err == nil && (!maps.Equal(got.Offsets, want.Offsets) || got.Stale != want.Stale) {
		return fmt.Errorf("the set has offsets %v and stale %v, want %v and %v", got.Offsets, got.Stale, want.Offsets, want.Stale)
	}
	return err
}

// published waits until the topic's last set is that of the records.
func (r *rig) published(records []step.Record) *seedset.Set {
	r.t.Helper()
	want := r.want(records)
	seedtest.Await(r.t, func() error { return differ(r.output.Last(all), want) })
	return r.output.Last(all)
}

// plant writes a set to the output topic, as another seeder would.
func (r *rig) plant(set *seedset.Set) {
	r.t.Helper()
	w, err := r.Writer(r.settings.OutTopic)
	must(r.t, err)
	defer w.Close()
	value, err := json.Marshal(set)
	must(r.t, errors.Join(err, w.EnsureTopic(r.t.Context(), stream.Compacted)))
	must(r.t, w.Write(r.t.Context(), stream.Message{Key: []byte(set.View), Value: value}))
	kafkatest.Eventually(r.t, "the set is on the topic", func() bool {
		last := r.output.Last(set.View)
		return last != nil && last.Version == set.Version
	})
}

// remember puts a set in the data directory, as an earlier run would.
func (r *rig) remember(set *seedset.Set) {
	r.t.Helper()
	past, err := history.Open(r.settings.DataDir, func(string) bool { return false })
	must(r.t, err)
	view, err := past.View(all)
	must(r.t, err)
	view.Add(set)
	must(r.t, past.Close())
}

func (r *rig) checkChain() { r.output.CheckChain(r.t, all, func(string) bool { return false }) }

// service is a running seeder.
type service struct {
	*seeder.Seeder
	*rig
	stop func()
}

func (r *rig) start() *service {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	s, err := seeder.New(ctx, r.settings, slog.New(slog.NewTextHandler(r.t.Output(), nil)))
	must(r.t, err)
	done := make(chan error, 1)
	go func() { done <- s.Run(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Error(err)
		}
	})
	r.t.Cleanup(stop)
	return &service{s, r, stop}
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// serves waits for the set of the records. If cause is not empty, the set must be stale for that cause, and the seeder not ready.
func (s *service) serves(records []step.Record, cause string) (set *seedset.Set) {
	s.t.Helper()
	want, status := s.want(records), http.StatusOK
	if cause != "" {
		want.Stale, status = true, http.StatusServiceUnavailable
	}
	seedtest.Await(s.t, func() error {
		response, err := client.Get(s.Server.URL() + "/readyz")
		must(s.t, err)
		response.Body.Close()
		if stale := s.Status().Stale; !strings.Contains(stale, cause) || response.StatusCode != status {
			return fmt.Errorf("/readyz gives %d, for %q; want %d, for %q", response.StatusCode, stale, status, cause)
		}
		set, _ = s.Latest(all) // nil while it loads
		return differ(set, want)
	})
	return set
}

// warns waits for the failure of an output, which the status, /readyz and the metrics must all show.
func (s *service) warns(kind, detail string) {
	s.t.Helper()
	kafkatest.Eventually(s.t, "the status has a warning of "+kind, func() bool {
		return slices.ContainsFunc(s.Status().Warnings, func(w seeder.Warning) bool { return w.Kind == kind && strings.Contains(w.Detail, detail) })
	})
	for path, want := range map[string]string{"/readyz": detail, "/metrics": `bellwether_seeder_failing{output="` + kind + `"} 1`} {
		response, err := client.Get(s.Server.URL() + path)
		must(s.t, err)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), want) {
			s.t.Errorf("%s lacks %q: %.200s", path, want, body)
		}
	}
}

// metric returns the first series of a counter or gauge, or 0.
func (s *service) metric(name string, label ...string) float64 {
	s.t.Helper()
	families, err := s.Server.Metrics.Gather()
	must(s.t, err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == "bellwether_seeder_"+name && (label == nil || m.GetLabel()[0].GetValue() == label[0]) {
				return m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
	}
	return 0
}

// hears waits for two more messages, so that the seeder has had a second to act on what went before.
func (s *service) hears() {
	s.t.Helper()
	for range 2 {
		since := time.Now()
		kafkatest.Eventually(s.t, "the seeder hears from an ingester", func() bool { return s.Status().Heard.After(since) })
	}
}
