// Package history keeps each view's past sets and changes, thinned with age.
//
// A record is a file with the JSON that was published, in VIEW/sets, VIEW/changes
// or VIEW/backfill. A few thousand small files need no database, and an erased
// name is gone from a file once that file is rewritten.
package history

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

// Store is the history of every view that has run in one directory. Any goroutine
// may read it. The Add methods, Thin and Erase are for one goroutine, but another may add and remove backfilled sets.
//
// Writing never fails: what the disk does not take waits in memory for [Store.Flush].
type Store struct {
	Files
	lock io.Closer
	omit func(id string) bool

	mu    sync.Mutex
	views map[string]*View
}

// View is the history of one view.
type View struct {
	Files
	sets, backfill records[seedset.Set, *seedset.Set]
	changes        records[seedset.Change, *seedset.Change]
	sent           atomic.Int64

	// named has every account in the files, once an erasure has had to look.
	// Most erased accounts were never seeds, and then nothing is read.
	named    map[string]bool
	naming   sync.Mutex // guards named and maxNamed
	maxNamed int        // thinning takes nothing out of named, so past this size it is dropped
}

const sentFile = "sent"

// Files is a place for other state that should outlast a restart.
type Files struct {
	disk *disk
	dir  string
}

// Load decodes what was saved under a name. It reports false if that is lost, and the caller then starts afresh.
func (f Files) Load(name string, value any) bool {
	found, _ := f.disk.read(filepath.Join(f.dir, name), value)
	return found
}

// Save stores a value as JSON. [Store.Erase] does not look into it.
func (f Files) Save(name string, value any) { f.disk.write(filepath.Join(f.dir, name), value) }

// Overwrite is like Save, for a value that an erased account has been taken out of: it works on a full disk too.
func (f Files) Overwrite(name string, value any) { f.disk.overwrite(filepath.Join(f.dir, name), value) }

// Open takes the directory for this process alone, creating it if need be.
// No record that it returns names an account for which omit is true.
func Open(dataDir string, omit func(id string) bool) (*Store, error) {
	files := Files{&disk{unwritten: map[string][]byte{}}, filepath.Join(dataDir, "history")}
	s := &Store{Files: files, omit: omit, views: map[string]*View{}}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, fmt.Errorf("data-dir: %w", err)
	}
	var err error
	s.lock, err = vfs.Default.Lock(filepath.Join(s.dir, ".lock"))
	if err != nil {
		return nil, fmt.Errorf("another seeder is using %s; stop it, or give each its own --data-dir (%w)", dataDir, err)
	}
	// Views that no longer run are opened too, so that thinning and erasures reach them.
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if entry.IsDir() && err == nil {
			_, err = s.View(entry.Name())
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Flush writes what the disk did not take earlier. It returns nil once nothing is left.
func (s *Store) Flush() error { return s.disk.flush() }

// Close flushes and releases the directory.
func (s *Store) Close() error { return errors.Join(s.Flush(), s.lock.Close()) }

// View returns the history of a view, whose name must be a valid one, creating it if need be.
func (s *Store) View(name string) (*View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v, found := s.views[name]; found {
		return v, nil
	}
	v := &View{Files: Files{s.disk, filepath.Join(s.dir, name)}}
	err := errors.Join(
		v.sets.open(s, filepath.Join(v.dir, "sets")),
		v.backfill.open(s, filepath.Join(v.dir, "backfill")),
		v.changes.open(s, filepath.Join(v.dir, "changes")),
	)
	if err != nil {
		return nil, err
	}
	v.addAsOfToNames()
	var sent int64
	v.Load(sentFile, &sent)
	v.sent.Store(sent)
	s.views[name] = v
	return v, nil
}

// addAsOfToNames migrates the files of the first release, which are named for their version alone.
// Each rename is atomic, and one that fails is tried again at the next start.
func (v *View) addAsOfToNames() {
	for i, old := range v.sets.keys {
		if old.asOf != step.NoTime {
			continue
		}
		if set, _ := v.sets.stored(old); set != nil && keyOf(set) != old && os.Rename(v.sets.path(old), v.sets.path(keyOf(set))) == nil {
			v.sets.keys[i] = keyOf(set)
		}
	}
}

func keyOf(set *seedset.Set) key {
	if set.AsOf.IsZero() {
		return key{step.Time(set.Version), step.NoTime}
	}
	return key{step.Time(set.Version), step.At(set.AsOf)}
}

// Has reports whether a view has ever run in this directory.
func (s *Store) Has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.views[name] != nil
}

// Views returns every view that has a history, whether it still runs or not.
func (s *Store) Views() []*View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.views))
}

// Add stores the view's newest set.
func (v *View) Add(set *seedset.Set) {
	v.noteNames(set.IDs(), set.Left)
	v.sets.put(keyOf(set), set)
}

// AddBackfilled stores a set that was worked out afterwards, in place of any other with its AsOf. No step came between that time and until.
func (v *View) AddBackfilled(set *seedset.Set, until step.Time) {
	v.noteNames(set.IDs())
	v.backfill.put(key{step.At(set.AsOf), until}, set)
}

// RemoveBackfilled deletes some of the backfilled sets, though never the latest.
func (v *View) RemoveBackfilled(unwanted func(asOf step.Time) bool) error {
	keys := v.backfill.list()
	return v.backfill.keep(func(i int) bool { return !unwanted(keys[i].version) })
}

// AddChange stores the view's newest change.
func (v *View) AddChange(change *seedset.Change) {
	for _, member := range change.Members {
		v.noteNames([]string{member.ID})
	}
	v.noteNames(change.Left)
	v.changes.put(key{step.Time(change.Version), step.NoTime}, change)
}

// Last returns the newest set that was served, and the newest change. Either may be nil.
func (v *View) Last() (*seedset.Set, *seedset.Change, error) {
	set, errSet := v.sets.last()
	change, errChange := v.changes.last()
	return set, change, errors.Join(errSet, errChange)
}

// Changes returns the first n changes with a version above after.
func (v *View) Changes(after int64, n int) (changes []*seedset.Change, _ error) {
	for _, k := range v.changes.after(after) {
		if len(changes) == n {
			break
		}
		if change, err := v.changes.get(k); err != nil {
			return nil, err
		} else if change != nil {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Sent returns the version of the last change that reached Kafka, or 0.
// If the mark is lost, changes are sent again, and consumers drop them by version.
func (v *View) Sent() int64 { return v.sent.Load() }

// MarkSent records that the changes up to this version have reached Kafka.
func (v *View) MarkSent(version int64) {
	if unsent := v.changes.after(v.Sent()); len(unsent) > 0 && int64(unsent[0].version) <= version {
		v.sent.Store(version)
		v.Save(sentFile, version)
	}
}
