package votes

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// feedQueue hands each commit's frame to the feeds. A commit never waits: a feed
// that falls too far behind ends, and its reader resumes from what is stored.
type feedQueue struct {
	mu         sync.Mutex
	st         *state // as of the last frame
	partitions int
	claims     map[int32]Claim // replaced, never changed
	lag        int64
	stalled    bool

	subscribers map[*subscriber]struct{}
	limit       int   // bytes that may wait for one. They share the frames, so it bounds them all.
	building    frame // for the one txn at a time
}

type subscriber struct {
	frames [][]byte
	bytes  int
	behind bool // it has lost frames. It may still finish its snapshot, to have a cursor.
	wake   chan struct{}
	end    context.CancelCauseFunc
}

func (q *feedQueue) init(st *state, limit int64) {
	q.st, q.limit = st, int(limit)
	q.subscribers = map[*subscriber]struct{}{}
}

// SetClaims says how many partitions the topic has and which this ingester
// owns. If that is news, the feeds end. The store works out [Claim.Partial].
func (s *Store) SetClaims(partitions int, claims map[int32]Claim) {
	old := s.state.Load().Homes
	claimed := claimedHomes(partitions, claims)
	if len(claims) > 0 && (partitions != old.Partitions || !slices.Equal(claimed.Claimed, old.Claimed)) {
		s.feeds.setClaims(0, nil)
		_ = s.write(pebble.Sync, func(t *txn) error { // a failure stops the store, and so is reported
			t.st.Homes = claimed
			if partitions != old.Partitions { // every home has moved
				t.forgetCursors()
			}
			return t.findClock()
		})
	}
	s.feeds.setClaims(partitions, claims)
}

func (q *feedQueue) setClaims(partitions int, claims map[int32]Claim) {
	q.mu.Lock()
	defer q.mu.Unlock()
	claims = markPartial(claims, q.st)
	if partitions != q.partitions || !maps.Equal(claims, q.claims) {
		q.partitions, q.claims = partitions, claims
		q.endAll(ErrFeedChanged)
	}
}

// SetLag gives the [Position.Lag] and [Position.Stalled] of the updates to come.
// The feeds hear at once when the ingester catches up, stalls or recovers.
func (s *Store) SetLag(lag int64, stalled bool) {
	q := &s.feeds
	q.mu.Lock()
	defer q.mu.Unlock()
	news := stalled != q.stalled || lag == 0 && q.lag != 0
	q.lag, q.stalled = lag, stalled
	if news {
		q.enqueue(bareFrame(q.position()))
	}
}

func markPartial(claims map[int32]Claim, st *state) map[int32]Claim {
	marked := make(map[int32]Claim, len(claims))
	for id, claim := range claims {
		marked[id] = Claim{Generation: claim.Generation, Partial: st.partial(id)}
	}
	return marked
}

// newFrame returns nil if nobody is listening. Nobody can start during a txn.
func (q *feedQueue) newFrame() *frame {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.subscribers) == 0 {
		q.building = frame{}
		return nil
	}
	q.building.limit = min(max(q.limit, maxFrameBytes/4), maxFrameBytes/2)
	return &q.building
}

// publish tells the feeds of a durable write, which led to st.
func (q *feedQueue) publish(st *state, f *frame) {
	q.mu.Lock()
	defer q.mu.Unlock()
	old := q.st
	q.st = st
	if marked := markPartial(q.claims, st); st.TopicID != old.TopicID || !maps.Equal(marked, q.claims) {
		q.claims = marked
		q.endAll(ErrFeedChanged)
	}
	switch {
	case f != nil && !f.overflows():
		q.enqueue(f.finish(q.position()))
	case f != nil || st.Commit != old.Commit: // no frame says what has changed, so readers must ask again
		q.endAll(ErrFeedChanged)
		q.building = frame{}
	}
}

func (q *feedQueue) position() *Position {
	p := &Position{
		Cursor: q.st.cursor(), Clock: q.st.Clock, Offsets: make(map[int32]int64, len(q.claims)), Lag: q.lag, Stalled: q.stalled,
		Sent: q.st.Routing.Sent, Received: q.st.Routing.Received, Arrivals: q.st.Arrivals,
	}
	for id := range q.claims {
		p.Offsets[id] = q.st.Partitions[id].Offset
	}
	return p
}

func (q *feedQueue) enqueue(wire []byte) {
	for sub := range q.subscribers {
		sub.frames = append(sub.frames, wire)
		sub.bytes += len(wire)
		if sub.behind || sub.bytes > q.limit && len(sub.frames) > 1 {
			sub.frames, sub.behind = nil, true
		}
		select {
		case sub.wake <- struct{}{}:
		default:
		}
	}
}

func (q *feedQueue) endAll(why error) {
	for sub := range q.subscribers {
		sub.end(why)
	}
	clear(q.subscribers)
}

// subscribe starts sub at the next frame, and says where that leaves it.
func (q *feedQueue) subscribe(sub *subscriber) (Header, *Position) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.subscribers[sub] = struct{}{}
	return Header{Params: q.st.Params, Topic: q.st.Topic, TopicID: q.st.TopicID, Partitions: q.partitions, Claims: q.claims}, q.position()
}

func (q *feedQueue) unsubscribe(sub *subscriber) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.subscribers, sub)
}

// nextFrame returns sub's next frame. If it has had them all, that is nil or a heartbeat.
func (q *feedQueue) nextFrame(sub *subscriber, heartbeat bool) []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch _, subscribed := q.subscribers[sub]; {
	case !subscribed:
	case sub.behind:
		sub.end(ErrFeedSlow)
	case len(sub.frames) > 0:
		wire := sub.frames[0]
		sub.frames[0] = nil
		sub.frames = sub.frames[1:]
		sub.bytes -= len(wire)
		return wire
	case heartbeat:
		return bareFrame(q.position())
	}
	return nil
}
