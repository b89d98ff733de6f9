package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
)

// stallAfter is several times the second in which even an idle broker answers.
const stallAfter = 4 * time.Second

// health is how far the ingester has got. A stall is the absence of progress,
// whatever its cause: an outage, a silent broker, or a write that hangs.
type health struct {
	mu       sync.Mutex
	claims   map[source]progress // nil while out of the group
	advanced time.Time           // when anything last did
	cause    error               // the last thing to go wrong since
	// throttledUntil is when a broker's quota lets the next fetch go. Waiting for that is no stall.
	throttledUntil time.Time
}

type progress struct {
	offset, end int64
	// goal is where the partition ended when it was claimed. Until it is there, the ingester is not ready.
	goal    int64
	fetched time.Time
}

func (p progress) lag() int64 { return max(0, p.end-p.offset) }

func (h *health) claim(input, repartition stream.Topic, from map[source]stream.Cursor) {
	h.mu.Lock()
	defer h.mu.Unlock()
	claims := map[source]progress{}
	for id, cursor := range from {
		topic := input
		if id.repartition {
			topic = repartition
		}
		end := topic.Partitions[id.partition].End
		p, held := h.claims[id]
		if !held || cursor.Offset < p.offset {
			p = progress{goal: end, fetched: time.Now()}
		}
		p.offset, p.end = cursor.Offset, end
		claims[id] = p
	}
	if h.claims == nil {
		h.advanced = time.Now()
		h.cause = errFirstFetch
	}
	h.claims = claims
}

func (h *health) dropClaims(why error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.claims, h.cause = nil, why
}

// noteEnds notes where the partitions end, if records will be left after these
// marks, and reports whether any will.
func (h *health) noteEnds(reached map[source]position) (left bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, at := range reached {
		if p := h.claims[id]; at.end > at.Offset {
			p.end, left = at.end, true
			h.claims[id] = p
		}
	}
	return left
}

// raiseEnds notes where partitions of the input end.
func (h *health) raiseEnds(ends map[int32]int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, p := range h.claims {
		if !id.repartition {
			p.end = max(p.end, ends[id.partition])
			h.claims[id] = p
		}
	}
}

// advance notes that the positions are stored, and reports whether that ends a wait.
func (h *health) advance(reached map[source]position) (recovered bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.advanced = time.Now()
	for id, at := range reached {
		h.claims[id] = progress{offset: at.Offset, end: at.end, goal: min(h.claims[id].goal, at.end), fetched: h.advanced}
	}
	recovered = h.cause != nil && (h.throttled() || !h.stalled())
	if recovered {
		h.cause = nil
	}
	return recovered
}

func (h *health) fail(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cause = err
}

// quotaAdvice goes with each report of a quota.
const quotaAdvice = "the brokers' quota is slowing the reading; raise consumer_byte_rate for this user, or for the client id bellwether"

// throttle notes that a quota holds up a fetch, and reports whether none had lately.
func (h *health) throttle(wait time.Duration) (isNews bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	isNews = time.Since(h.throttledUntil) > time.Minute
	if until := time.Now().Add(wait); until.After(h.throttledUntil) {
		h.throttledUntil = until
	}
	return isNews
}

func (g *Ingester) noteThrottle(wait time.Duration) {
	if g.health.throttle(wait) {
		g.log.Warn(quotaAdvice, "wait", wait)
	}
}

func (h *health) throttled() bool { return time.Since(h.throttledUntil) <= stallAfter }

// isThrottled reports whether a quota holds up a fetch, or did a moment ago.
func (h *health) isThrottled() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.throttled()
}

func (h *health) stalled() bool {
	if h.claims != nil && h.throttled() && (h.cause == nil || errors.Is(h.cause, errFirstFetch)) {
		return false
	}
	stalled := h.claims == nil || time.Since(h.advanced) > stallAfter
	for _, p := range h.claims {
		stalled = stalled || time.Since(p.fetched) > stallAfter
	}
	return stalled
}

func (h *health) totalLag() (lag int64) {
	for _, p := range h.claims {
		lag += p.lag()
	}
	return lag
}

func (h *health) lag() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.totalLag()
}

// publishLag passes the lag to the feeds. It holds the lock, so that an older figure cannot overwrite a newer one.
func (h *health) publishLag(store *votes.Store) {
	h.mu.Lock()
	defer h.mu.Unlock()
	store.SetLag(h.totalLag(), h.stalled())
}

// partitions returns those of the input. It is nil while the ingester is out of the group.
func (h *health) partitions() map[int32]progress {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claims == nil {
		return nil
	}
	input := map[int32]progress{}
	for id, p := range h.claims {
		if !id.repartition {
			input[id.partition] = p
		}
	}
	return input
}

var (
	errStalled    = errors.New("stalled")
	errFirstFetch = errors.New("the first fetch has not finished")
)

// ready is nil if the ingester is in the group, has caught up once, and is not stalled.
func (h *health) ready() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claims == nil {
		return fmt.Errorf("%w: %w", errStalled, cmp.Or(h.cause, errors.New("connecting to Kafka")))
	}
	if h.stalled() {
		return fmt.Errorf("%w: %w", errStalled, cmp.Or(h.cause, errors.New("a fetch, a commit or a write to Kafka has not finished")))
	}
	for _, p := range h.claims {
		if p.offset < p.goal && h.throttled() {
			return fmt.Errorf("catching up: %d records to go; %s", h.totalLag(), quotaAdvice)
		} else if p.offset < p.goal {
			return fmt.Errorf("catching up: %d records to go", h.totalLag())
		}
	}
	return nil
}
