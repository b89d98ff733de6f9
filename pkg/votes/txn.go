package votes

import (
	"fmt"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// txn is one atomic change to the store. It reads its own writes.
type txn struct {
	*Store
	st    *state // a copy to change
	frame *frame // what the feeds are to be told, or nil if there are none

	notes     []byte // for the journal
	followsOf []followsOfChange

	// The rest is for a commit.
	follows          []pendingFollow
	now              time.Time
	floor            step.Time                  // as it began; the feeds are told of nothing behind it
	before           map[string]voting.Standing // of the accounts that it has changed
	clockInDoubt     bool                       // the latest vote may have stopped counting
	jumpFrom, jumpTo step.Time                  // the clock's longest move
}

// These fail only on a batch of several GiB.
func (t *txn) set(key, value []byte)  { _ = t.batch.Set(key, value, nil) }
func (t *txn) merge(key, more []byte) { _ = t.batch.Merge(key, more, nil) }
func (t *txn) delete(key []byte)      { _ = t.batch.Delete(key, nil) }
func (t *txn) deleteSpan(s span)      { _ = t.batch.DeleteRange(s.lower, s.upper, nil) }

// write runs f and commits what it did, with the state. Any error stops the
// store, for f may have changed what is in memory. A write that
// changes what a feed shows is always synced.
func (s *Store) write(durability *pebble.WriteOptions, f func(*txn) error) error {
	return s.use(func() error {
		s.writing.Lock()
		defer s.writing.Unlock()
		if err := s.Err(); err != nil {
			return err
		}
		if size := s.batch.Len(); size > 1<<20 { // Pebble would free it, and grow the next by doubling
			s.batch = s.db.NewIndexedBatchWithSize(size + size/8)
		} else {
			s.batch.Reset()
		}
		t := &txn{Store: s, st: s.state.Load().clone()}
		err := f(t)
		if err == nil {
			err = t.savePosts()
		}
		if err == nil {
			t.saveBlocks()
			t.saveFollowsOf()
			t.saveNotes()
			err = t.st.save(s.batch, nil)
		}
		if t.frame != nil {
			durability = pebble.Sync
		}
		if err == nil {
			err = s.batch.Commit(durability)
		}
		if err != nil {
			return s.db.fail(err)
		}
		s.state.Store(t.st)
		if durability.Sync {
			s.feeds.publish(t.st, t.frame)
			s.wakeReclaimer()
		}
		return nil
	})
}

// needSpace refuses to start on a write that could fill the disk.
func (s *Store) needSpace(bytes uint64) error {
	need := bytes + budget(s.options.Memory).reserve()
	// Not every file system can say, and a write that fails is caught in any case.
	if usage, err := s.options.FS.GetDiskUsage(s.dir.path); err == nil && usage.AvailBytes < need {
		return diskFull(s.dir.path, fmt.Errorf("%d MiB free, %d MiB needed", usage.AvailBytes>>20, need>>20))
	}
	return nil
}
