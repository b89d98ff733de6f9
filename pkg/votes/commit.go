package votes

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Entry is a valid record and its place in the log.
type Entry struct {
	step.Record
	Partition int32
	Offset    int64
	Timestamp step.Time // Kafka's
	// Forwarded says that a peer read the record at that place. It is never taken for a replay, and moves no offset.
	Forwarded bool
}

// Outcome is what became of an entry.
type Outcome uint8

// Every entry has exactly one outcome.
const (
	Accepted  Outcome = iota // a step that cast a vote
	Duplicate                // a copy of a step that came before, or any entry below the stored offset
	Late                     // a step behind the floor
	Self                     // a step or follow from an account to itself
	Retracted                // a step cancelled by an earlier retraction
	Erased                   // a step or follow that names an erased account, or a step that was purged or whose post is deleted
	Hidden                   // a step that names a hidden account
	Follow
	Unfollow
	Retract
	Erase
	Name
	Hide
	Unhide
	Purge
	Post
	Delete
	outcomes
)

// String gives the outcome's name, as a metric's label.
func (o Outcome) String() string {
	return [outcomes]string{"accepted", "duplicate", "late", "self", "retracted", "erased", "hidden", "follow", "unfollow", "retract", "erase", "name", "hide", "unhide", "purge", "post", "delete"}[o]
}

// Counts is the number of entries with each [Outcome].
type Counts [outcomes]int

// Commit applies entries in order and stores their offsets, in one synced
// batch. Within a partition their offsets must rise, except that the events of
// one record share its offset and come together. next, which may be nil,
// moves offsets further, past refused records and control markers. The store
// keeps nothing of its arguments.
//
// When free space is short, Commit returns [ErrDiskFull] having done nothing,
// and may be tried again as long as [Store.Err] is nil.
func (s *Store) Commit(entries []Entry, next map[int32]int64) (Counts, error) {
	return s.CommitRouted(entries, next, nil)
}

// CommitRouted is [Store.Commit] that also replaces the store's [Routing], unless routing is nil.
func (s *Store) CommitRouted(entries []Entry, next map[int32]int64, routing *Routing) (Counts, error) {
	if err := s.needSpace(0); err != nil {
		return Counts{}, err
	}
	var counts Counts
	err := s.write(pebble.Sync, func(t *txn) (err error) {
		counts, err = t.apply(entries)
		if routing != nil {
			t.st.Routing = routing.clone()
		}
		for id, offset := range next {
			t.st.advance(id, offset)
		}
		return err
	})
	if err != nil {
		return Counts{}, err
	}
	return counts, nil
}

// scratch is memory that one commit leaves to the next.
type scratch struct {
	identities []uint64
	found      [][]uint64
	blocks     []uint64
	bytes      []byte
	rewritten  columns
	reader     blockReader // for a pass that looks up posts as it goes
}

// lookupsAtOnce is how many entries are looked up in the index together.
const lookupsAtOnce = 32 << 10

func (t *txn) apply(entries []Entry) (counts Counts, err error) {
	t.frame = t.feeds.newFrame()
	t.now = time.Now().UTC()
	t.floor = t.st.floor()
	t.before = map[string]voting.Standing{}
	t.numberCommit()
	if err := t.loadPosts(); err != nil {
		return counts, err
	}
	next := t.st.offsets()
	for entries := range slices.Chunk(entries, lookupsAtOnce) {
		if err := t.lookUp(entries); err != nil {
			return counts, err
		}
		if err := t.applyAll(entries, next, &counts); err != nil {
			return counts, err
		}
	}
	if err := cmp.Or(t.applyFollows(), t.settleStandings(), t.noteArrivals(&counts)); err != nil || !t.clockInDoubt {
		return counts, err
	}
	return counts, t.findClock()
}

func (t *txn) lookUp(entries []Entry) error {
	s := &t.scratch
	s.identities = s.identities[:0]
	s.found = slices.Grow(s.found[:0], len(entries))[:len(entries)]
	for i := range entries {
		s.identities = append(s.identities, t.identity(&entries[i].Record))
		s.found[i] = s.found[i][:0]
	}
	if err := t.reserveIndex(len(entries)); err != nil {
		return err
	}
	return cmp.Or(t.index.searchFull(s.identities, s.found), t.readUncachedPosts(entries))
}

// applyAll skips entries below least, which it moves up. It looks there once for each run from one partition.
func (t *txn) applyAll(entries []Entry, least map[int32]int64, counts *Counts) (err error) {
	for i := 0; i < len(entries); {
		id := entries[i].Partition
		from, next := least[id], int64(0)
		for ; i < len(entries) && entries[i].Partition == id; i++ {
			if i%prefetchedAtOnce == 0 {
				t.index.last().prefetch(t.scratch.identities[i:min(i+prefetchedAtOnce, len(entries))])
			}
			outcome := Duplicate
			if e := &entries[i]; e.Offset >= from || e.Forwarded {
				if !e.Forwarded {
					from, next = e.Offset, e.Offset+1
				}
				outcome, err = t.applyOne(e, lookup{identity: t.scratch.identities[i], blocks: t.scratch.found[i]})
				if err != nil {
					return err
				}
			}
			counts[outcome]++
		}
		least[id] = from
		t.st.advance(id, next)
	}
	return nil
}

func (t *txn) applyOne(e *Entry, l lookup) (Outcome, error) {
	switch e.Op {
	case step.OpStep:
		return t.step(e, l)
	case step.OpFollow, step.OpUnfollow:
		return t.follow(e), nil
	case step.OpRetract:
		return Retract, t.retract(e, l)
	case step.OpName:
		return Name, t.name(e)
	case step.OpErase, step.OpHide, step.OpUnhide, step.OpPurge:
		news := voting.StandingOf(&e.Record, voting.OrderOf(&e.Record, t.sent(e), e.Offset))
		return Erase + Outcome(e.Op-step.OpErase), t.changeStanding(e.Account, news) // they are listed in the same order
	case step.OpPost:
		return Post, t.declarePost(e)
	case step.OpDelete:
		return Delete, t.deletePost(e)
	}
	return 0, fmt.Errorf("unknown op %d", e.Op)
}
