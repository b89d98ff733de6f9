package votes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/voting"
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

	manual     bool  // leave Reclaim to the caller
	keepFormat bool  // convert an older store only into a copy, which Close deletes
	revocable  int64 // in place of revocableVotes
}

func (o Options) withDefaults() Options {
	o.Memory = max(cmp.Or(o.Memory, DefaultMemory), MinMemory)
	o.Log = cmp.Or(o.Log, slog.Default())
	if o.FS == nil {
		o.FS = ownerOnlyFS{vfs.Default}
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
	format  int // of the files that stay in dir
	db      database
	state   atomic.Pointer[state]
	feeds   feedQueue

	ctx     context.Context // ends when the store closes or fails
	stop    context.CancelCauseFunc
	users   sync.RWMutex // shared by all that use db, and taken whole to close it
	closing func() error

	standings voting.Standings

	reclaiming sync.Mutex
	lastTrim   time.Time     // guarded by reclaiming
	lastExpiry *state        // guarded by reclaiming
	written    chan struct{} // wakes the background work
	background sync.WaitGroup

	writing sync.Mutex // one txn at a time; it guards the rest
	batch   *pebble.Batch
	blocks  blocks
	index   index
	run     string // the id of this process's [run]
	posts   posts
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

// OpenToRead is [OpenExisting] for a command that changes nothing. An older store stays as the
// release that wrote it can read it: of format 1, what is opened is a converted copy, until Close.
func OpenToRead(dir string, o Options) (*Store, error) {
	o.keepFormat = true
	return OpenExisting(dir, o)
}

func open(path string, o Options, own bool) (*Store, error) {
	dir, err := lockDirectory(o.FS, path, own)
	if err != nil {
		return nil, err
	}
	s := newStore(dir, o)
	if err := s.loadOrMake(own); err != nil {
		return nil, errors.Join(err, dir.lock.Close())
	}
	s.closing = sync.OnceValue(s.close)
	s.background.Go(func() {
		select {
		case <-s.db.failed:
			s.stop(s.db.err)
		case <-s.ctx.Done():
		}
	})
	if !o.manual {
		s.background.Go(s.keepReclaiming)
	}
	return s, nil
}

func newStore(dir directory, o Options) *Store {
	s := &Store{options: o, dir: dir, format: Format, run: newRunID(), written: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.index = index{budget: int(budget(o.Memory).index()), create: func() (vfs.File, error) { return dir.scratchFile(indexFile) }}
	s.posts.known.budget = int(budget(o.Memory).posts())
	s.blocks.changed = map[uint64]struct{}{}
	return s
}

func (s *Store) loadOrMake(own bool) error {
	exists, err := s.dir.hasStore()
	switch {
	case err != nil:
	case !exists && !own:
		err = s.dir.noStore()
	case !exists:
		err = s.dir.replace(func() error { return s.dir.build(s.options, nil) })
	}
	if err == nil {
		err = s.load(liveDB)
	}
	if err != nil {
		return err
	}
	st := s.state.Load()
	if err := st.match(s.options); own && err != nil {
		return errors.Join(err, s.closeDatabase())
	}
	switch {
	case st.Format == Format:
		return nil
	case st.Format == 2 && s.options.keepFormat:
		s.format = 2
		return nil
	case st.Format == 2:
		return s.upgrade()
	}
	if err := s.closeDatabase(); err != nil {
		return err
	}
	convert := func() error { return s.dir.copyStore(s.dir, s.options) }
	if s.options.keepFormat {
		if err := convert(); err != nil {
			return errors.Join(err, s.dir.recover())
		}
		s.format = 1
		return s.load(nextDB)
	}
	s.options.Log.Info("converting the store to the new format, which earlier releases cannot read", "dir", s.dir.path, "format", Format)
	if err := s.dir.replace(convert); err != nil {
		return err
	}
	return s.load(liveDB)
}

// load opens a database of the directory, and reads what is kept in memory.
func (s *Store) load(name string) (err error) {
	s.db, err = openDatabase(s.dir.path, name, s.options, readWrite)
	if err != nil {
		return err
	}
	return s.db.run(func() error {
		st, err := loadState(s.db.DB)
		err = cmp.Or(err, scan(s.db.DB, standingTables, mergeInto(&s.standings, new(bool))), scan(s.db.DB, table(tableSummaries), func(key, value []byte) error {
			summary, err := decodeSummary(key, value)
			s.blocks.summaries = append(s.blocks.summaries, summary)
			return err
		}))
		if err != nil {
			return s.db.fail(err)
		}
		s.state.Store(st)
		s.feeds.init(st, budget(s.options.Memory).feed())
		s.batch = s.db.NewIndexedBatch()
		return nil
	})
}

func (s *Store) closeDatabase() error {
	return s.db.run(func() error {
		s.users.Lock()
		defer s.users.Unlock()
		s.index.drop()
		return s.db.Close()
	})
}

// Close ends the feeds and releases the directory. Every commit is already durable.
func (s *Store) Close() error { return s.closing() }

func (s *Store) close() error {
	s.stop(ErrClosed)
	s.background.Wait()
	err := s.closeDatabase()
	s.db.writing.Lock() // a failed disk may have a write in flight
	defer s.db.writing.Unlock()
	if s.options.keepFormat {
		err = errors.Join(err, s.dir.recover())
	}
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
