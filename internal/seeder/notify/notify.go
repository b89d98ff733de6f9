// Package notify sends alerts to webhooks.
//
// One goroutine looks at what the seeder serves, once a second, so nothing here can hold up
// a refresh. How far it has looked and the alerts that it has not delivered are saved in one
// file, before any of them is sent. A crash can therefore repeat an alert, but not lose one.
package notify

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"bellwether/config"
	"bellwether/internal/analysis/rings"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

// Seeder is what a [Notifier] watches. No method may wait for a refresh.
type Seeder interface {
	Seeding() config.Seeding
	Omissions
	// Health gives the reason why the sets are stale, if they are, and a number that changes when the omissions do.
	Health() (stale string, removals int64)
	Role(view string) Role
	Changes(view string, after int64) []*seedset.Change
	// Trends, Watched and Rings are nil while there is no result for the view's present settings, and return the
	// same until there is a newer. That may still name accounts that have since been omitted.
	Trends(view string) (_ *engine.Trends, made time.Time)
	// Watched has only the rising, and only those that have to do with the view's watchlist.
	Watched(view string) (_ *engine.Trends, made time.Time)
	Rings(view string) (_ *rings.Report, made time.Time)
}

// Omissions gives tests for the accounts and posts that must be left out of something made at some time.
type Omissions interface {
	OmittedFrom(made time.Time) func(account string) bool
	PostOmittedFrom(made time.Time) func(post string) bool
	// LostText reports whether a post may be shown, but not its text.
	LostText(post string) bool
}

// Role says whether a view's alerts are this seeder's to send.
type Role int

// The roles.
const (
	Unelected Role = iota // the seeders have not agreed who publishes
	Publisher
	Standby
)

// Files keeps the notifier's state. It is implemented by history.Files.
type Files interface {
	Load(name string, value any) bool
	Overwrite(name string, value any)
}

// stateFile begins with a dot, as no view's name does.
const stateFile = ".alerts.json"

// Notifier finds alerts and delivers them.
type Notifier struct {
	Seeder  Seeder
	Files   Files
	Metrics prometheus.Registerer
	Log     *slog.Logger
	// PageURL is where alerts link to, unless the settings say.
	PageURL string
	// Takeover is the longest that a standby takes to succeed a publisher that has died.
	Takeover time.Duration
	// Report is told the outcome of each delivery.
	Report func(webhook string, err error)
	// Transport is [http.DefaultTransport] if nil.
	Transport http.RoundTripper

	metrics   *metrics
	receivers map[string]*receiver // by name; this is what is saved
	polled    time.Time            // when the last poll began
	removals  int64
	staleFrom time.Time // zero while the sets are current
	// removalsKnown is set once the sets have been current. Until then, an account may have been erased without the
	// seeder's knowing.
	removalsKnown bool
}

// delivery is the outcome of one request.
type delivery struct {
	to     *receiver
	batch  *batch
	alerts int // as it was sent
	err    error
}

// Run works until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	n.metrics = newMetrics(n.Metrics)
	n.receivers = map[string]*receiver{}
	n.polled = time.Now()
	n.removals = -1
	n.Files.Load(stateFile, &n.receivers)
	var requests sync.WaitGroup
	defer requests.Wait()
	delivered := make(chan delivery)
	ticks := time.Tick(time.Second)
	n.poll()
	for {
		select {
		case <-ctx.Done():
			return
		case d := <-delivered:
			if d.err == nil || ctx.Err() == nil {
				n.finish(d)
			}
		case <-ticks:
			n.poll()
			for _, r := range n.receivers {
				b := r.next(r.hook.Format, n.removalsKnown)
				if b == nil {
					continue
				}
				r.sending = true
				if !b.stuck() {
					n.save() // so that a new batch keeps its id through a crash
				}
				hook, content := r.hook, *b
				requests.Go(func() {
					err := send(ctx, n.Transport, hook, content)
					select {
					case delivered <- delivery{r, b, len(content.Alerts), err}:
					case <-ctx.Done():
					}
				})
			}
		}
	}
}

// poll brings every receiver's queue up to date, and saves them.
func (n *Notifier) poll() {
	began := time.Now()
	seeding := n.Seeder.Seeding()
	changed := n.configure(seeding.Webhooks.List)
	stale, removals := n.Seeder.Health()
	if stale == "" {
		n.removalsKnown = true
		n.staleFrom = time.Time{}
	} else if n.staleFrom.IsZero() {
		n.staleFrom = began
	}
	for _, r := range n.receivers {
		n.findAlerts(r, seeding, stale)
		if removals != n.removals || r.isDue() {
			r.omit(n.Seeder)
		}
		n.releaseHeld(r)
		n.metrics.dropped.WithLabelValues(r.hook.Name).Add(float64(r.trim()))
		n.metrics.observe(r)
		changed = changed || r.changed
		r.changed = false
	}
	n.polled, n.removals = began, removals
	if changed {
		n.save()
	}
}

func (n *Notifier) save() { n.Files.Overwrite(stateFile, n.receivers) }

// configure gives each webhook a receiver, and reports whether it has dropped any other.
func (n *Notifier) configure(hooks []config.Webhook) (dropped bool) {
	maps.DeleteFunc(n.receivers, func(name string, r *receiver) bool {
		if slices.ContainsFunc(hooks, func(h config.Webhook) bool { return h.Name == name }) {
			return false
		}
		n.Log.Info("a webhook is no longer in the settings", "webhook", name, "alerts_dropped", r.waiting())
		n.metrics.forget(name)
		n.Report(name, nil)
		dropped = true
		return true
	})
	for _, hook := range hooks {
		r := n.receivers[hook.Name]
		if r == nil {
			r = &receiver{Views: map[string]*viewState{}}
			n.receivers[hook.Name] = r
		}
		if !reflect.DeepEqual(r.hook, hook) {
			r.hook, r.due = hook, time.Time{} // the edit may be what a failing webhook needed
		}
	}
	return dropped
}

// releaseHeld queues the alerts that are this seeder's to send. A standby holds its own for as long as
// a publisher may be dead unnoticed. If nobody is elected in that time, as when Kafka is down, every seeder sends.
func (n *Notifier) releaseHeld(r *receiver) {
	r.Held = slices.DeleteFunc(r.Held, func(a Alert) bool {
		role := n.Seeder.Role(a.View)
		if role != Publisher && time.Since(a.At) < n.Takeover {
			return false
		}
		r.changed = true
		if role != Standby {
			r.Queue = append(r.Queue, a)
		}
		return true
	})
}

func (n *Notifier) finish(d delivery) {
	r, name := d.to, d.to.hook.Name
	if n.receivers[name] != r {
		return
	}
	r.sending = false
	n.Report(name, d.err)
	if d.err == nil {
		r.delivered(d.batch, time.Duration(r.hook.Every))
		n.metrics.delivered.WithLabelValues(name).Add(float64(d.alerts))
	} else {
		dropped := r.failed(d.batch, d.err)
		n.metrics.dropped.WithLabelValues(name).Add(float64(dropped))
		n.metrics.failures.WithLabelValues(name).Inc()
		n.Log.Warn("cannot deliver alerts yet", "webhook", name, "error", d.err, "queued", r.waiting(), "dropped", dropped)
	}
	n.metrics.observe(r)
	n.save()
}

// SendTest sends a test alert to a webhook, once.
func SendTest(ctx context.Context, hook config.Webhook) error {
	if err := send(ctx, nil, hook, *newBatch([]Alert{Alert{Kind: kindTest}.stamped()}, 0)); err != nil {
		return fmt.Errorf("webhook %s: %w", hook.Name, err)
	}
	return nil
}
