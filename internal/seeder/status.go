package seeder

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"bellwether/internal/process/httpd"
	"bellwether/pkg/seedset"
	"bellwether/pkg/voting"
)

// Status says how far the sets can be trusted.
type Status struct {
	Stale     string    // why the sets may be out of date, or ""
	Cause     Cause     // the kind of that reason
	Lag       int64     // records that the ingesters have yet to read
	Heard     time.Time // when an ingester last sent anything
	CountedAt time.Time // when a step last counted
	Removals  int64     // changes whenever an account is erased, hidden or shown again
	Warnings  []Warning
}

// Cause is a fixed word for why the sets are stale.
type Cause string

// The causes.
const (
	Starting   Cause = "starting"
	Loading    Cause = "loading"
	NoIngester Cause = "no_ingester"
	NoOwner    Cause = "no_owner" // of some partition
	NoKafka    Cause = "no_kafka"
	CatchingUp Cause = "catching_up"
	Mismatch   Cause = "mismatch" // of the ingesters' topics or settings
)

// staleError is an error that ends a session for a cause other than NoIngester.
type staleError struct {
	error
	cause Cause
}

func causeOf(err error) Cause {
	stale, _ := errors.AsType[staleError](err)
	return cmp.Or(stale.cause, NoIngester)
}

// Status returns the state of the input and the outputs.
func (s *Seeder) Status() Status {
	status := s.state.read().status
	status.Warnings = slices.Concat(status.Warnings, s.failures.warnings())
	return status
}

// StatusRecord is a record of the status topic, and the answer of /v1/status.
type StatusRecord struct {
	Schema    int       `json:"schema"`
	Seeder    string    `json:"seeder"`    // its host's name and its port
	Publishes []string  `json:"publishes"` // the views for which it is not a standby
	Stale     bool      `json:"stale"`
	Cause     Cause     `json:"cause,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	Lag       int64     `json:"lag"`
	HeardAt   time.Time `json:"heard_at,omitzero"`
	CountedAt time.Time `json:"counted_at,omitzero"`
	Removals  int64     `json:"removals,omitempty"`
	Warnings  []Warning `json:"warnings,omitempty"`
	Source    *Source   `json:"source,omitempty"`
	Now       time.Time `json:"now"` // so that a client with a wrong clock can still tell a set's age
}

var hostname, _ = os.Hostname()

// StatusRecord returns the status as clients see it. The caller may modify it.
func (s *Seeder) StatusRecord() StatusRecord {
	status := s.Status()
	record := StatusRecord{
		Schema: seedset.Schema, Seeder: hostname + ":" + strconv.Itoa(s.Server.Port), Publishes: []string{},
		Stale: status.Stale != "", Cause: status.Cause, Reason: status.Stale, Lag: status.Lag, Removals: status.Removals,
		HeardAt: status.Heard.UTC(), CountedAt: status.CountedAt.UTC(), Warnings: status.Warnings, Now: time.Now().UTC(),
	}
	record.Publishes = slices.AppendSeq(record.Publishes, maps.Keys(s.currentRole().views))
	slices.Sort(record.Publishes)
	if s.Source != nil {
		record.Source = new(s.Source())
	}
	return record
}

// setStale takes "" for both when the sets are current.
func (s *Seeder) setStale(cause Cause, reason string) {
	if reason == s.state.read().status.Stale {
		return
	}
	s.state.update(func(st *state) { st.status.Cause, st.status.Stale = cause, reason })
	if reason == "" {
		s.log.Info("the sets are current")
	} else {
		s.log.Info("the sets are stale", "reason", reason)
	}
}

// ready fails while the sets are stale, or do not reach the history or Kafka. Its other outputs have no bearing on it.
func (s *Seeder) ready() error {
	status := s.Status()
	if status.Stale != "" {
		return errors.New(status.Stale)
	}
	for _, w := range status.Warnings {
		if w.Kind == historyFails || w.Kind == publishFails {
			return httpd.PrivateError{Summary: w.Message, Detail: w.Detail} // a file's path names its view
		}
	}
	return nil
}

// Warning is a fault that needs a person, although sets are still made.
type Warning struct {
	Kind    string    `json:"kind"`
	Message string    `json:"message"`          // a sentence fit to show
	Detail  string    `json:"detail,omitempty"` // the error behind it
	Since   time.Time `json:"since"`
}

// The kinds of warning.
const (
	lateSteps    = "late_steps"
	clockJump    = "clock_jump"
	historyFails = "history"
	publishFails = "publish"
	trendsFail   = "trends"
	statusFails  = "status"
	alertsFail   = "alerts"
)

func arrivalWarnings(a voting.Arrivals) (warnings []Warning) {
	if j := a.Jump; j != nil {
		warnings = append(warnings, Warning{Kind: clockJump, Since: j.At.UTC(), Message: j.Warning()})
	}
	// Loading more than a horizon of history makes its old part late. Nothing is wrong if the steps after it count.
	if a.Late > 0 && a.LateAt.After(a.CountedAt) {
		warnings = append(warnings, Warning{Kind: lateSteps, Since: a.LateAt.UTC(), Message: voting.LateWarning(a.Late)})
	}
	return warnings
}

// outputs describes the failure of each output. One that passes within its grace, such as an election, is not shown.
var outputs = map[string]struct {
	message string
	grace   time.Duration
}{
	historyFails: {"The seeder cannot write its history, and is holding it in memory.", 0},
	publishFails: {"The seeder cannot publish to Kafka.", 5 * time.Second},
	trendsFail:   {"The seeder cannot publish trends to Kafka.", 5 * time.Second},
	statusFails:  {"The seeder cannot publish its status to Kafka.", 5 * time.Second},
	alertsFail:   {"The seeder cannot deliver alerts to a webhook.", 0},
}

// failures tracks which outputs are failing. Any goroutine may use it.
type failures struct {
	mu      sync.Mutex
	failing map[string]Warning // by the part that reported it
}

// note records the outcome of a part's latest attempt at an output.
func (f *failures) note(kind, part string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	part = kind + " " + part
	if err == nil {
		delete(f.failing, part)
		return
	}
	if f.failing == nil {
		f.failing = map[string]Warning{}
	}
	f.failing[part] = Warning{kind, outputs[kind].message, err.Error(), cmp.Or(f.failing[part].Since, time.Now().UTC())}
}

// warnings returns the oldest failure of each kind.
func (f *failures) warnings() (oldest []Warning) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range slices.SortedFunc(maps.Values(f.failing), func(a, b Warning) int { return a.Since.Compare(b.Since) }) {
		if time.Since(w.Since) >= outputs[w.Kind].grace && !hasKind(oldest, w.Kind) {
			oldest = append(oldest, w)
		}
	}
	return oldest
}

func hasKind(warnings []Warning, kind string) bool {
	return slices.ContainsFunc(warnings, func(w Warning) bool { return w.Kind == kind })
}

// Source says what a demo is sending.
type Source struct {
	Synthetic bool    `json:"synthetic,omitempty"`
	File      string  `json:"file,omitempty"`
	Speed     float64 `json:"speed,omitempty"` // as a multiple of real time
	Sent      int64   `json:"sent,omitempty"`  // records so far
	Total     int64   `json:"total,omitempty"` // absent for an endless source
	Done      bool    `json:"done,omitempty"`
}
