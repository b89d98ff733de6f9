package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
)

// accountsTopic keeps a copy of the store's account rows, such as erasures, in a
// compacted topic, where they outlive the input's retention and every backup. The
// rows hold keyed hashes and no names.
//
// A row is saved just after its commit, so a fault here never stops the stream.
// Until then its record is still in the input, and each start saves what the topic lacks.
type accountsTopic struct {
	topicClient
	like  string // the input topic
	store *votes.Store

	mu      sync.Mutex
	topicID string
	cursors map[int32]stream.Cursor
	saved   map[uint64]uint64 // the last value that the topic is known to have for each key, both hashed

	changes atomic.Int64          // the store's count of them, as last seen
	failure atomic.Pointer[error] // why rows are not being saved
}

// accountRowsAtOnce bounds the rows in memory, in either direction.
const accountRowsAtOnce = 10_000

// load merges into the store the rows that the topic has gained since the last call.
func (a *accountsTopic) load(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	topic, err := a.Describe(ctx)
	if errors.Is(err, stream.ErrNoTopic) {
		return nil
	} else if err != nil {
		return err
	}
	a.bind(topic)
	var rows [][2][]byte
	merge := func() (err error) {
		if len(rows) > 0 {
			err = a.store.MergeAccountRows(rows)
			rows = nil
		}
		return err
	}
	reached, err := a.ReadToEnd(ctx, topic, a.cursors, func(r *kgo.Record) error {
		a.saved[xxh3.Hash(r.Key)] = xxh3.Hash(r.Value)
		rows = append(rows, [2][]byte{r.Key, r.Value})
		if len(rows) < accountRowsAtOnce {
			return nil
		}
		return merge()
	})
	err = errors.Join(err, merge())
	if err == nil {
		a.cursors = reached
	}
	return err
}

// bind forgets what was known of the topic, if this is a new one.
func (a *accountsTopic) bind(topic stream.Topic) {
	if a.saved == nil || topic.ID != a.topicID {
		a.topicID, a.cursors, a.saved = topic.ID, nil, map[uint64]uint64{}
	}
}

// save writes the rows that the topic lacks. It creates the topic only for a first row.
func (a *accountsTopic) save(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	checked := false
	var unsaved []stream.Message
	write := func() error {
		if err := a.writer.Write(ctx, unsaved...); err != nil {
			return err
		}
		for _, m := range unsaved {
			a.saved[xxh3.Hash(m.Key)] = xxh3.Hash(m.Value)
		}
		unsaved = nil
		return nil
	}
	// Kafka's errors are kept apart, because AccountRows would report one as a fault of the store.
	var failed error
	err := a.store.AccountRows(func(key, value []byte) error {
		if !checked {
			var topic stream.Topic
			topic, failed = a.create(ctx, stream.TopicSpec{Like: a.like, Compacted: true})
			if failed == nil {
				a.bind(topic)
			}
			checked = true
		}
		if a.saved[xxh3.Hash(key)] != xxh3.Hash(value) && failed == nil {
			unsaved = append(unsaved, stream.Message{Key: bytes.Clone(key), Value: bytes.Clone(value)})
			if len(unsaved) == accountRowsAtOnce {
				failed = write()
			}
		}
		return nil
	})
	err = errors.Join(err, failed)
	if err != nil || !checked {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	if keeps, _, err := a.Retention(ctx); err == nil && keeps != stream.Forever { // as when someone else created it
		return fmt.Errorf("the topic deletes its records after %v; set its cleanup.policy to compact", keeps)
	}
	return nil
}

// unsaved returns why the topic is behind the store, or nil.
func (a *accountsTopic) unsaved() error {
	if err := a.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// loadAccounts runs before an ingester serves new partitions, so that an empty or
// restored store never shows an account that was erased.
func (g *Ingester) loadAccounts(ctx context.Context) error {
	err := g.accounts.load(ctx)
	if errors.Is(err, stream.ErrDenied) { // it has no rights there, so it has saved nothing there
		g.log.Warn("erasures will not outlive this store until ingest may read and write the accounts topic", "cause", err)
	} else if err != nil {
		return fmt.Errorf("reading erasures: %w", err)
	}
	return nil
}

// saveAccounts saves rows as they change and once more at the end. It also
// looks each minute, in case the topic was deleted.
func (g *Ingester) saveAccounts(ctx context.Context) {
	var savedAt time.Time
	var savedChanges int64
	save := func(ctx context.Context) (pause time.Duration) {
		start := time.Now()
		changes := g.accounts.changes.Load()
		if err := g.accounts.save(ctx); err != nil {
			g.accounts.failure.Store(&err)
			if ctx.Err() == nil {
				g.warnings.accounts.Do(func() { g.log.Warn("erasures are in force, but not yet saved to the accounts topic", "cause", err) })
			}
			return time.Second
		}
		g.accounts.failure.Store(nil)
		savedAt, savedChanges = start, changes
		return time.Second + min(10*time.Since(start), 10*time.Second) // each pass reads every row
	}
	_ = g.accounts.load(ctx) // only so as not to save rows twice; a session reports the error
	for pause := time.Duration(0); retry.Sleep(ctx, pause); {
		pause = 250 * time.Millisecond
		if g.accounts.changes.Load() != savedChanges || time.Since(savedAt) > time.Minute {
			pause = save(ctx)
		}
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if status, err := g.store.Status(); err == nil && status.AccountChanges != savedChanges {
		save(grace)
	}
}
