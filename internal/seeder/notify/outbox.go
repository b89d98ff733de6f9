package notify

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"bellwether/config"
)

const (
	// maxQueue bounds the alerts that wait for one webhook, in batches or not.
	maxQueue = 10_000
	// maxSplit is the number of batches from which on a receiver that calls them all invalid causes no more splits.
	maxSplit = 50
	// jsonBytes is well below the 100 KB that some web frameworks take by default.
	jsonBytes = 16 << 10
	// slackStorm is the queue at which Slack gets one message that counts most alerts, and not a run of messages.
	slackStorm = 30
	// maxPause ends the doubling of the pauses after failures.
	maxPause = time.Minute
	// stuckAfter is how often a batch is refused before others are tried ahead of it.
	stuckAfter = 3
	// giveUpAfter is how long an alert is offered to a receiver that refuses it and takes others.
	giveUpAfter = 24 * time.Hour
)

// outbox holds a webhook's alerts until they are delivered. Its exported fields are saved.
type outbox struct {
	Queue      []Alert   `json:"queue"`   // not yet in a batch
	Batches    []*batch  `json:"batches"` // in the order in which they will be tried
	Dropped    int       `json:"dropped"` // since the last batch was made
	RetryAfter time.Time `json:"retry_after"`

	sending bool
	pause   time.Duration // after the last failure; zero after a success
	due     time.Time     // of the next request
}

// batch is the content of one message. It never gains an alert, since a receiver may drop an id that it has seen.
type batch struct {
	ID       string  `json:"id"`
	Alerts   []Alert `json:"alerts"`
	Dropped  int     `json:"dropped"`
	Refusals int     `json:"refusals"`
	// Overtaken says that the receiver has taken another batch while refusing this one, so the fault lies in the content.
	Overtaken bool `json:"overtaken"`
}

func newBatch(alerts []Alert, dropped int) *batch {
	return &batch{ID: "msg_" + rand.Text(), Alerts: slices.Clone(alerts), Dropped: dropped}
}

func (b *batch) stuck() bool { return b.Refusals >= stuckAfter }

// waiting counts the alerts that have yet to be delivered.
func (o *outbox) waiting() int {
	n := len(o.Queue)
	for _, b := range o.Batches {
		n += len(b.Alerts)
	}
	return n
}

func (o *outbox) isDue() bool {
	now := time.Now()
	return len(o.Queue)+len(o.Batches) > 0 && !o.sending && !now.Before(o.due) && !now.Before(o.RetryAfter)
}

// next returns what is to be sent now, or nil. Until the seeder knows of every erasure, that names no account.
func (o *outbox) next(format string, removalsKnown bool) *batch {
	if !o.isDue() {
		return nil
	}
	mustWait := func(a Alert) bool { return !removalsKnown && !a.ofSeeder() }
	var first *batch
	if i := slices.IndexFunc(o.Batches, func(b *batch) bool { return !slices.ContainsFunc(b.Alerts, mustWait) }); i >= 0 {
		first = o.Batches[i]
	}
	ready := slices.DeleteFunc(slices.Clone(o.Queue), mustWait)
	if slices.ContainsFunc(o.Batches, func(b *batch) bool { return slices.ContainsFunc(b.Alerts, Alert.ofSeeder) }) {
		ready = slices.DeleteFunc(ready, Alert.ofSeeder) // "current" must not overtake "stale"
	}
	if len(ready) == 0 || first != nil && !first.stuck() {
		return first
	}
	slices.SortStableFunc(ready, largestFirst)
	fresh := newBatch(ready[:fitting(ready, format)], o.Dropped)
	taken := map[string]bool{}
	for _, a := range fresh.Alerts {
		taken[a.ID] = true
	}
	o.Queue = slices.DeleteFunc(o.Queue, func(a Alert) bool { return taken[a.ID] })
	o.Batches = slices.Insert(o.Batches, 0, fresh)
	o.Dropped = 0
	return fresh
}

// fitting says how many of the first alerts go in one message: at least one.
func fitting(alerts []Alert, format string) int {
	if format == config.FormatSlack && len(alerts) >= slackStorm {
		return len(alerts)
	}
	share := 0.0 // of a message
	for i, a := range alerts {
		if format == config.FormatSlack {
			share += float64(len(slackLine(a, hostname))+1) / slackBytes
		} else {
			text, _ := json.Marshal(a) // it holds only plain, finite values
			share += float64(len(text)+1) / jsonBytes
		}
		if share > 1 {
			return max(i, 1)
		}
	}
	return len(alerts)
}

// delivered forgets a batch. New alerts then wait for the given time, but a backlog does not.
func (o *outbox) delivered(sent *batch, every time.Duration) {
	o.Batches = slices.DeleteFunc(o.Batches, func(b *batch) bool { return b == sent })
	for _, b := range o.Batches {
		b.Overtaken = b.stuck()
	}
	o.pause = 0
	if o.waiting() == 0 {
		o.due = time.Now().Add(every)
	}
}

// failed decides what becomes of a batch, and returns how many alerts it has dropped.
// A refusal is most often due to a setting that someone will mend, so an alert goes only when it is itself at fault.
func (o *outbox) failed(b *batch, err error) (dropped int) {
	o.pause = min(max(2*o.pause, time.Second), maxPause)
	o.due = time.Now().Add(o.pause)
	answer, answered := errors.AsType[*statusError](err)
	if answered && answer.retryAfter > 0 {
		o.RetryAfter = time.Now().Add(answer.retryAfter)
	}
	at := slices.Index(o.Batches, b)
	if !answered || answer.passing() || at < 0 { // an erasure may have emptied it during the request
		return 0
	}
	b.Refusals++
	tooLarge := answer.status == http.StatusRequestEntityTooLarge
	invalid := answer.status == http.StatusBadRequest || answer.status == http.StatusUnprocessableEntity
	switch half := len(b.Alerts) / 2; {
	case half > 0 && (tooLarge || b.Overtaken || invalid && len(o.Batches) < maxSplit):
		o.Batches = slices.Replace(o.Batches, at, at+1, newBatch(b.Alerts[:half], b.Dropped), newBatch(b.Alerts[half:], 0))
		o.pause = time.Second
		o.due = time.Now()
	case tooLarge || b.Overtaken && time.Since(b.Alerts[0].At) > giveUpAfter:
		o.Batches = slices.Delete(o.Batches, at, at+1)
		o.Dropped += b.Dropped + 1
		return 1
	case b.stuck():
		o.Batches = append(slices.Delete(o.Batches, at, at+1), b)
	}
	return 0
}

// trim drops alerts while too many wait, and returns their number. Refused batches go first, or they would keep new alerts out.
func (o *outbox) trim() (dropped int) {
	extra := o.waiting() - maxQueue
	for dropped < extra && slices.ContainsFunc(o.Batches, (*batch).stuck) {
		stuck := slices.DeleteFunc(slices.Clone(o.Batches), func(b *batch) bool { return !b.stuck() })
		oldest := slices.MinFunc(stuck, func(a, b *batch) int { return a.Alerts[0].At.Compare(b.Alerts[0].At) })
		o.Batches = slices.DeleteFunc(o.Batches, func(b *batch) bool { return b == oldest })
		o.Dropped += oldest.Dropped
		dropped += len(oldest.Alerts)
	}
	queued := max(0, min(len(o.Queue), extra-dropped))
	o.Queue = slices.Delete(o.Queue, 0, queued)
	o.Dropped += dropped + queued
	return dropped + queued
}
