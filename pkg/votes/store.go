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
	exists, err := s.dir.hasStore()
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
