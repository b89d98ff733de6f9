package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"bellwether/config"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/voting"
)

const (
	secret   = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	takeover = 40 * time.Second
)

// world plays the seeder and the receiver, on a fake clock. A test changes it within edit.
type world struct {
	t        *testing.T
	dir      string
	stop     func()
	registry *prometheus.Registry

	mu       sync.Mutex
	seeding  config.Seeding
	stale    string
	role     Role
	omitted  []string
	changes  []*seedset.Change
	trends   *engine.Trends
	rings    *rings.Report
	answer   func(http.ResponseWriter) // nil for success
	refuses  func(body string) int     // a status, or 0
	requests []request
	received []Message
}

type request struct{ id, body string }

// run gives a test a running notifier with one webhook, whose further settings are given.
func run(t *testing.T, settings string, test func(*world)) {
	t.Setenv("BELLWETHER_WEBHOOK_TEAM_URL", "http://receiver.invalid/hook")
	t.Setenv("BELLWETHER_WEBHOOK_TEAM_SECRET", secret)
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, dir: t.TempDir(), role: Publisher}
		w.configure("{team: {format: json, " + settings + "}}")
		w.start()
		defer func() { w.stop() }()
		test(w)
	})
}

func (w *world) start() {
	files, err := history.Open(w.dir, w.OmittedFrom(time.Now()))
	if err != nil {
		w.t.Fatal(err)
	}
	w.registry = prometheus.NewRegistry()
	n := &Notifier{Seeder: w, Files: files, Metrics: w.registry, Log: slog.New(slog.DiscardHandler), Takeover: takeover, Report: func(string, error) {}, Transport: w}
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	w.stop = func() {
		cancel()
		running.Wait()
		files.Close()
	}
	time.Sleep(time.Second / 2) // so that the test acts between looks
}

func (w *world) edit(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) configure(webhooks string) {
	w.edit(func() {
		if err := w.seeding.Webhooks.UnmarshalText([]byte(webhooks)); err != nil {
			w.t.Fatal(err)
		}
	})
}

func (w *world) announce(change seedset.Change) {
	time.Sleep(time.Microsecond)
	change.Version = time.Now().UnixMicro()
	w.edit(func() { w.changes = append(w.changes, &change) })
}

func (w *world) enter(ids ...string) {
	var change seedset.Change
	for i, id := range ids {
		change.Entered = append(change.Entered, seedset.Seed{Rank: i + 1, ID: id})
	}
	w.announce(change)
}

func (w *world) refuse(status int, retryAfter string) {
	w.edit(func() {
		w.answer = func(rw http.ResponseWriter) {
			rw.Header().Set("Retry-After", retryAfter)
			rw.WriteHeader(status)
		}
	})
}

func (w *world) accept() { w.edit(func() { w.answer = nil }) }

func (w *world) findRings(members ...string) {
	report := new(rings.Report)
	for _, ring := range members {
		report.Rings = append(report.Rings, rings.Ring{Accounts: strings.Fields(ring), Boosts: []string{"client"}, Support: []float64{1}})
	}
	w.edit(func() { w.rings = report })
}

func (w *world) findTrends(posts, tags []engine.Trend) {
	w.edit(func() { w.trends = &engine.Trends{Rising: engine.Rising{Posts: posts, Tags: tags}} })
}

func risingFast(id, author string, carriers ...string) []engine.Trend {
	t := engine.Trend{ID: id, Author: author, Audience: 100, Growth: 10}
	for _, carrier := range carriers {
		t.Carriers = append(t.Carriers, engine.Carrier{ID: carrier})
	}
	return []engine.Trend{t}
}

// expect lets time pass, and compares the messages that were delivered since it was last called.
func (w *world) expect(within time.Duration, want ...string) {
	w.t.Helper()
	time.Sleep(within)
	w.mu.Lock()
	defer w.mu.Unlock()
	var got []string
	for _, m := range w.received {
		var alerts []string
		for _, a := range m.Alerts {
			words := []string{a.Kind, a.Watched, a.Why, a.Post, a.Tag, a.Reason}
			for _, account := range slices.Concat([]Account{a.Account}, a.Carriers, a.Members, a.Boosts) {
				words = append(words, account.ID)
			}
			alerts = append(alerts, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
		got = append(got, strings.Join(alerts, ", "))
	}
	w.received = nil
	if !slices.Equal(got, want) {
		w.t.Errorf("got %q, want %q", got, want)
	}
}

func (w *world) saved() string {
	text, _ := os.ReadFile(filepath.Join(w.dir, "history", stateFile))
	return string(text)
}

func (w *world) metric(name string) float64 {
	families, _ := w.registry.Gather()
	for _, family := range families {
		if first := family.GetMetric()[0]; family.GetName() == "bellwether_seeder_webhook_"+name {
			return first.GetCounter().GetValue() + first.GetGauge().GetValue()
		}
	}
	return -1
}

func locked[T any](w *world, value *T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return *value
}

func (w *world) Seeding() config.Seeding { return locked(w, &w.seeding) }
func (w *world) OmittedFrom(time.Time) func(string) bool {
	return func(account string) bool { return slices.Contains(locked(w, &w.omitted), account) }
}

func (w *world) PostOmittedFrom(made time.Time) func(string) bool {
	return func(post string) bool { return w.OmittedFrom(made)(post) || w.OmittedFrom(made)(voting.AuthorOf(post)) }
}

func (w *world) LostText(post string) bool { return w.OmittedFrom(time.Time{})("text of " + post) }

func (w *world) Watched(string) (*engine.Trends, time.Time) { return nil, time.Time{} }
func (w *world) Role(string) Role                           { return locked(w, &w.role) }
func (w *world) Trends(string) (*engine.Trends, time.Time)  { return locked(w, &w.trends), time.Now() }
func (w *world) Rings(string) (*rings.Report, time.Time)    { return locked(w, &w.rings), time.Now() }

func (w *world) Health() (string, int64) {
	return locked(w, &w.stale), int64(len(locked(w, &w.omitted)))
}

func (w *world) Changes(view string, after int64) []*seedset.Change {
	return slices.DeleteFunc(slices.Clone(locked(w, &w.changes)), func(c *seedset.Change) bool { return c.Version <= after || view != config.DefaultView })
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	response := httptest.NewRecorder()
	w.edit(func() { w.requests = append(w.requests, request{r.Header.Get("Webhook-Id"), string(body)}) })
	if answer := locked(w, &w.answer); answer != nil {
		answer(response)
	}
	if refuses := locked(w, &w.refuses); refuses != nil && refuses(string(body)) != 0 {
		response.WriteHeader(refuses(string(body)))
	}
	var m Message
	if err := json.Unmarshal(body, &m); err != nil || r.Context().Err() != nil {
		return nil, fmt.Errorf("%w %w", err, r.Context().Err())
	}
	if response.Code == http.StatusOK {
		w.edit(func() { w.received = append(w.received, m) })
	}
	return response.Result(), nil
}
