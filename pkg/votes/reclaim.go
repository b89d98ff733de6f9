package votes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
)

// Nothing that a reader sees depends on reclaiming: commits and snapshots apply
// the floor and the erasures for themselves. It only gives back disk, and takes
// erased names out of the files. It works in slices, between commits.

// sliceBytes is how much one slice of a sweep reads while commits wait.
const sliceBytes = 1 << 20

func (s *Store) wakeReclaimer() {
	select {
	case s.written <- struct{}{}:
	default:
	}
}

// keepReclaiming runs after commits. It rests nine times as long as it works, so
// that a run of erasures shares one sweep.
func (s *Store) keepReclaiming() {
	for {
		start := time.Now()
		err := s.Reclaim(s.ctx)
		rest := min(max(9*time.Since(start), time.Second), 10*time.Minute)
		if errors.Is(err, ErrDiskFull) && s.Err() == nil {
			s.options.Log.Warn("there is no room to compact the store, so deleted votes are still in its files", "error", err)
			rest = time.Minute
			s.wakeReclaimer()
		}
		select {
		case <-time.After(rest):
		case <-s.ctx.Done():
		}
		select {
		case <-s.written:
		case <-s.ctx.Done():
			return
		}
	}
}

// Reclaim does now what a store does in the background: it deletes what has
// expired, and removes what has been erased, purged or deleted so far from its files.
func (s *Store) Reclaim(ctx context.Context) error {
	s.reclaiming.Lock()
	defer s.reclaiming.Unlock()
	if now := time.Now(); now.Sub(s.lastTrim) > time.Hour {
		s.lastTrim = now
		if err := s.write(pebble.NoSync, func(t *txn) error { return t.trimJournal(now.Add(-journalKept)) }); err != nil {
			return err
		}
	}
	goal := s.state.Load().Deletions
	for ctx.Err() == nil {
		slice := (*txn).sweep
		if st := s.state.Load(); s.expiryIsDue(st) { // a long sweep must not hold it up
			slice, s.lastExpiry = (*txn).expire, st
		} else if st.Swept >= goal {
			return s.compact(ctx)
		}
		if err := s.write(pebble.NoSync, slice); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// expiryIsDue reports whether the floor or the votes have moved on by enough since the last look for expired blocks.
func (s *Store) expiryIsDue(st *state) bool {
	last := s.lastExpiry
	return st.passed(st.KeptFrom, st.floor()) && (last == nil || st.passed(last.floor(), st.floor()) || st.Votes > last.Votes+last.Votes/32)
}

// passed reports whether a floor has moved on from then by enough to be worth a deletion.
func (st *state) passed(then, floor step.Time) bool {
	return floor != step.NoTime && floor-step.Time(st.Params.Horizon.Micros()/32) > then
}

// The clock goes back when the latest votes stop counting. So that the votes which they
// expired can then count again, the store keeps what it would hold without this many of the latest.
const (
	revocableVotes = 10_000
	revocableShare = 16 // or one in so many, if that is more
)

// keepFrom returns the earliest time that must stay in the store.
func (t *txn) keepFrom() step.Time {
	type weighed struct {
		time  step.Time
		votes int32
	}
	blocks := make([]weighed, len(t.blocks.summaries))
	for i, s := range t.blocks.summaries {
		blocks[i] = weighed{s.middle, s.votes}
	}
	slices.SortFunc(blocks, func(a, b weighed) int { return cmp.Compare(b.time, a.time) })
	later := max(cmp.Or(t.options.revocable, revocableVotes), t.st.Votes/revocableShare)
	for _, s := range blocks {
		later -= int64(s.votes)
		if later < 0 {
			return t.st.Params.Floor(min(s.time, t.st.Clock))
		}
	}
	return step.NoTime
}

// expire deletes the blocks that lie wholly before what must be kept, as ranges of keys.
func (t *txn) expire() error {
	from := t.keepFrom()
	if !t.st.passed(t.st.KeptFrom, from) {
		return nil
	}
	t.st.KeptFrom = from
	all, expired := t.blocks.summaries, func(s summary) bool { return s.last < from }
	for i := 0; i < len(all); i++ {
		first := i
		for ; i < len(all) && expired(all[i]); i++ {
			t.release(all[i].number)
			if all[i].votes > 0 {
				t.st.Lost = max(t.st.Lost, all[i].last)
			}
			t.st.Votes -= int64(all[i].votes)
			t.st.Garbage += int64(all[i].entries)
		}
		for _, name := range blockTables {
			if i > first {
				t.deleteSpan(span{blockKey(name, all[first].number), blockKey(name, all[i-1].number+1)})
			}
		}
	}
	t.blocks.summaries = slices.DeleteFunc(all, expired)
	if t.index.entries > t.blocks.entries()*3/2 {
		t.index.drop() // the next commit builds it again, without what has expired
	}
	t.posts.forgetExpired(from)
	for _, row := range t.standings.Forget(from) {
		t.delete(standingKey(row))
	}
	return nil
}

// compact rewrites the files if they hold erased names, or as many deleted
// votes as live ones. Pebble gets round to that only while writes go on.
func (s *Store) compact(ctx context.Context) error {
	st := s.state.Load()
	if st.Compacted == st.Swept && st.Garbage <= st.Votes {
		return nil
	}
	if err := s.use(s.db.Flush); err != nil {
		return err
	}
	for _, keys := range s.compactionSpans() {
		if err := s.use(func() error { return s.compactSpan(keys) }); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return s.write(pebble.NoSync, func(t *txn) error {
		t.st.Compacted, t.st.Garbage = st.Swept, t.st.Garbage-st.Garbage
		return nil
	})
}

// compactionSpans cuts the keys into stretches that each take a moment and little spare disk.
func (s *Store) compactionSpans() (spans []span) {
	const blocksAtOnce = 4096
	s.writing.Lock()
	defer s.writing.Unlock()
	from := everything.lower
	for i := blocksAtOnce; i < len(s.blocks.summaries); i += blocksAtOnce {
		to := blockKey(tableEntries, s.blocks.summaries[i].number)
		spans, from = append(spans, span{from, to}), to
	}
	return append(spans, span{from, everything.upper})
}

func (s *Store) compactSpan(keys span) error {
	size, err := s.db.EstimateDiskUsage(keys.lower, keys.upper)
	if err != nil {
		return s.db.fail(err)
	}
	// The new files are written before the old ones go.
	st := s.state.Load()
	if err := s.needSpace(uint64(float64(size) * float64(st.Votes+1) / float64(st.Votes+st.Garbage+1))); err != nil {
		return err
	}
	// It is never cancelled, because Pebble 2.1.7 may then panic.
	return s.db.Compact(context.Background(), keys.lower, keys.upper, false)
}

// within returns a context that also ends when the store closes or fails.
func (s *Store) within(parent context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	unhook := context.AfterFunc(s.ctx, func() { cancel(context.Cause(s.ctx)) })
	return ctx, func(cause error) {
		unhook()
		cancel(cause)
	}
}
