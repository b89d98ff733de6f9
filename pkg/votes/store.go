package votes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/step"
)

// Bounds on [Options.Memory].
const (
	DefaultMemory = 1 << 30
	MinMemory     = 16 << 20
)

// Options say what a store is for and what it may use.
type Options struct {
	Params Params
	Topic  string
	Memory int64        // in bytes, for the Go heap and Pebble together; default DefaultMemory
	Log    *slog.Logger // default slog.Default()
	FS     vfs.FS       // default the system's

	manual bool // leave Tidy to the caller
}

func (o Options) withDefaults() Options {
	o.Memory = max(cmp.Or(o.Memory, DefaultMemory), MinMemory)
	o.Log = cmp.Or(o.Log, slog.Default())
	if o.FS == nil {
		o.FS = private{vfs.Default}
	}
	return o
}

func (o Options) validate() error {
	if p := o.Params; p.Tau <= 0 || p.HalfLife <= 0 || p.Horizon <= 0 {
		return fmt.Errorf("tau, half-life and horizon must each be positive or off, not %v, %v and %v", p.Tau, p.HalfLife, p.Horizon)
	}
	return nil
}

// Store holds the votes of some partitions of one topic, with the offsets that
// produced them. Its methods are safe for concurrent use.
//
// A failure to read or write its files stops it for good: see [Store.Failed].
type Store struct {
	options Options
	dir     directory
	db      database
	state   atomic.Pointer[state]
	feeds   hub

	ctx     context.Context // ends when the store closes or fails
	stop    context.CancelCauseFunc
	users   sync.RWMutex // shared by all that use db, and taken whole to close it
	closing func() error

	tidying    sync.Mutex
	untidy     chan struct{}
	background sync.WaitGroup

	writing sync.Mutex // one txn at a time; it guards the rest
	batch   *pebble.Batch
	erased  erased
	filter  filter
	scratch scratch
}

// Open opens the store in dir, or makes one if dir is absent or empty. A store
// made for other params or another topic is refused with a [MismatchError].
func Open(dir string, o Options) (*Store, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	return open(dir, o.withDefaults(), true)
}

// OpenExisting opens the store in dir whatever its params and topic, for an
// operator's command. It does nothing in the background.
func OpenExisting(dir string, o Options) (*Store, error) {
	o.manual = true
	return open(dir, o.withDefaults(), false)
}

func open(path string, o Options, own bool) (*Store, error) {
	dir, err := lockDirectory(o.FS, path, own)
	if err != nil {
		return nil, err
	}
	s := &Store{options: o, dir: dir, untidy: make(chan struct{}, 1)}
	if err := s.load(own); err != nil {
		return nil, errors.Join(err, dir.lock.Close())
	}
	s.feeds.init(s.state.Load(), budget(o.Memory).feed())
	s.filter.maxSlots = budget(o.Memory).filter() / slotBytes
	s.closing = sync.OnceValue(s.close)
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.background.Go(func() {
		select {
		case <-s.db.failed:
			s.stop(s.db.err)
		case <-s.ctx.Done():
		}
	})
	if !o.manual {
		s.background.Go(s.keepTidy)
	}
	return s, nil
}

func (s *Store) load(own bool) error {
	exists, err := s.dir.has(liveDB)
	switch {
	case err != nil:
	case !exists && !own:
		err = s.dir.noStore()
	case !exists:
		err = s.dir.replace(func() error {
			return withDatabase(s.dir.path, nextDB, s.options, create, func(db *pebble.DB) error {
				return newState(s.options).save(db, pebble.Sync)
			})
		})
	}
	if err != nil {
		return err
	}
	if s.db, err = openDatabase(s.dir.path, liveDB, s.options, readWrite); err != nil {
		return err
	}
	return s.db.run(func() error {
		st, err := loadState(s.db.DB)
		if err == nil {
			err = scan(s.db.DB, table(tableErasures), s.erased.load)
		}
		if err != nil {
			return s.db.fail(err)
		}
		if err := st.match(s.options); own && err != nil {
			return errors.Join(err, s.db.Close())
		}
		s.state.Store(st)
		s.batch = s.db.NewBatch(pebble.WithMaxRetainedSizeBytes(int(budget(s.options.Memory).memtable())))
		return nil
	})
}

// Close ends the feeds and releases the directory. Every commit is already durable.
func (s *Store) Close() error { return s.closing() }

func (s *Store) close() error {
	s.stop(ErrClosed)
	s.background.Wait()
	err := s.db.run(func() error {
		s.users.Lock()
		defer s.users.Unlock()
		return s.db.Close()
	})
	s.db.writing.Lock() // a failed disk may have a write in flight
	defer s.db.writing.Unlock()
	return errors.Join(err, s.dir.lock.Close())
}

// Failed is closed when the store stops because it cannot read or write its
// files. All that is left is to close it; what it committed is safe.
func (s *Store) Failed() <-chan struct{} { return s.db.failed }

// Err is nil until [Store.Failed] is closed, and then says why.
func (s *Store) Err() error { return s.db.failure() }

// use runs f with the database open. Calls must not nest.
func (s *Store) use(f func() error) error {
	return s.db.run(func() error {
		s.users.RLock()
		defer s.users.RUnlock()
		if err := context.Cause(s.ctx); err != nil {
			return err
		}
		return f()
	})
}

// txn is one atomic change to the store.
type txn struct {
	*Store
	st    *state // a copy to change
	frame *frame // what the feeds are to be told, or nil if there are none
}

// set and delete cannot fail on a batch without an index.
func (t *txn) set(key, value []byte) { _ = t.batch.Set(key, value, nil) }
func (t *txn) delete(key []byte)     { _ = t.batch.Delete(key, nil) }
func (t *txn) deleteSpan(s span)     { _ = t.batch.DeleteRange(s.lower, s.upper, nil) }

// write runs f and commits what it did, with the state. Any error stops the
// store, for f may have changed what is in memory. Only a synced write may
// change what a feed shows.
func (s *Store) write(durability *pebble.WriteOptions, f func(*txn) error) error {
	return s.use(func() error {
		s.writing.Lock()
		defer s.writing.Unlock()
		if err := s.Err(); err != nil {
			return err
		}
		s.batch.Reset()
		t := &txn{Store: s, st: s.state.Load().clone()}
		err := f(t)
		if err == nil {
			err = t.st.save(s.batch, nil)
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
			s.markUntidy()
		}
		return nil
	})
}

// Bind records the cluster and the topic that the store reads, the first time,
// and refuses any others with a [MismatchError]. Call it before [Store.Commit].
func (s *Store) Bind(clusterID, topicID string) error {
	var mismatch error
	err := s.write(pebble.Sync, func(t *txn) error {
		mismatch = cmp.Or(differ("cluster id", t.st.ClusterID, clusterID), differ("topic id", t.st.TopicID, topicID))
		if mismatch == nil {
			t.st.ClusterID, t.st.TopicID = clusterID, topicID
		}
		return nil
	})
	if err != nil {
		return err
	}
	return mismatch
}

// Offsets gives the next offset to read in each partition that has been read.
func (s *Store) Offsets() map[int32]int64 { return s.state.Load().offsets() }

// DropPartition forgets a partition's votes, offset and gap, so that it can be
// read again from the start. Its follows, retractions and erasures stand.
func (s *Store) DropPartition(id int32) error {
	return s.write(pebble.Sync, func(t *txn) error {
		p := t.st.Partitions[id]
		t.st.Garbage += p.Votes
		t.st.Partitions[id] = partition{Epoch: p.Epoch + 1}
		t.deleteSpan(span{column(id, columnPrints).lower, column(id, columnVotes).upper})
		return nil
	})
}

// MarkPartial moves a partition's offset past a gap in the log, to next. The
// partition is partial until the floor passes latest, the latest time that a
// lost step may have had.
func (s *Store) MarkPartial(id int32, next int64, latest step.Time) error {
	return s.write(pebble.Sync, func(t *txn) error {
		t.st.advance(id, next)
		if p := t.st.Partitions[id]; p.Gap == nil || *p.Gap < latest {
			p.Gap = &latest
			t.st.Partitions[id] = p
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
