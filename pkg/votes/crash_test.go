package votes

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// history is a run of commits, and what a store should hold after each.
type history struct {
	batches [][]Entry
	offsets []map[int32]int64
	lines   [][]string
}

func newHistory(seed uint64, commits int) history {
	p, w := newProducer(seed), newTwin(testParams)
	h := history{offsets: []map[int32]int64{{}}, lines: [][]string{nil}}
	for i := range commits {
		batch := p.batch(40)
		if i == 2 { // so that there is a sweep and a compaction to interrupt
			batch[0].Record = erase("account-1")
		}
		w.commit(batch)
		h.batches = append(h.batches, batch)
		h.offsets = append(h.offsets, maps.Clone(w.offsets))
		lines, _ := w.lines(1, map[int32]Claim{0: {}})
		h.lines = append(h.lines, lines)
	}
	return h
}

// play makes a store and runs the history, as far as it can. done counts the commits acknowledged.
func (h history) play(t *testing.T, files vfs.FS, done *atomic.Int64) error {
	s, err := Open("store", testOptions(files))
	if err != nil {
		return err
	}
	for i, batch := range h.batches {
		_, err = s.Commit(batch, nil)
		if err != nil {
			break
		}
		done.Add(1)
		switch i % 4 {
		case 1:
			if err := s.Close(); err != nil {
				return err
			}
			s, err = Open("store", testOptions(files))
			if err != nil {
				return err
			}
		case 3:
			err = s.Reclaim(t.Context())
		}
		if err != nil {
			break
		}
	}
	return errors.Join(err, s.Close())
}

// recover checks that the store holds every commit acknowledged, and of the
// next all or nothing. Then it plays the whole log again, as a careless reader would.
func (h history) recover(t *testing.T, files vfs.FS, done int) {
	t.Helper()
	s := mustOpen(t, "store", testOptions(files))
	if !maps.Equal(s.Offsets(), h.offsets[done]) {
		done++
		if done == len(h.offsets) || !maps.Equal(s.Offsets(), h.offsets[done]) {
			t.Fatalf("the offsets are %v after %d commits of %v", s.Offsets(), done-1, h.offsets)
		}
	}
	wantLines(t, contents(t, s), h.lines[done]...)
	_, err := s.Commit(slices.Concat(h.batches...), nil)
	must(t, err)
	must(t, s.Reclaim(t.Context()))
	wantLines(t, contents(t, s), h.lines[len(h.batches)]...)
	must(t, s.Verify(t.Context()))
	must(t, s.Close())
}

// losingPower calls lose before a share of the writes to files, with what a power loss then would leave.
func losingPower(files *vfs.MemFS, seed uint64, oneIn int, lose func(left func() *vfs.MemFS)) vfs.FS {
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(seed, 1))
	return errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && rng.IntN(oneIn) == 0 {
			lose(func() *vfs.MemFS {
				return files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * rng.IntN(3), RNG: rng})
			})
		}
		return nil
	}))
}

func TestPowerLoss(t *testing.T) {
	type loss struct {
		files *vfs.MemFS
		done  int
	}
	for seed, survived := uint64(0), 0; survived < effort(1000); seed++ {
		h := newHistory(seed, 12)
		var done atomic.Int64
		var losses []loss
		files := losingPower(vfs.NewCrashableMem(), seed, 8, func(left func() *vfs.MemFS) {
			acknowledged := int(done.Load()) // first, for one more may be while the files are copied
			losses = append(losses, loss{left(), acknowledged})
		})
		must(t, h.play(t, files, &done))
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for _, l := range losses {
				h.recover(t, l.files, l.done)
			}
		})
		survived += len(losses)
	}
}

// Every operation on the files fails in turn: once with an I/O error, or from then on with a full disk.
func TestFailingDisk(t *testing.T) {
	h := newHistory(3, 6)
	for n := int64(1); ; n++ {
		cause := []syscall.Errno{syscall.EIO, syscall.ENOSPC}[n%2]
		var ops, done atomic.Int64
		files := vfs.NewMem()
		err := h.play(t, errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if strings.HasSuffix(op.Path, lockFile) {
				return nil
			}
			i := ops.Add(1)
			if cause == syscall.EIO && i == n || cause == syscall.ENOSPC && i >= n && needsSpace(op.Kind) {
				return cause
			}
			return nil
		})), &done)
		if err != nil && (!errors.Is(err, cause) || errors.Is(err, ErrCorrupt) || errors.Is(err, ErrDiskFull) != (cause == syscall.ENOSPC)) {
			t.Errorf("operation %d failed with %q, and the store said: %v", n, cause, err)
		}
		h.recover(t, files, int(done.Load()))
		if err == nil && ops.Load() < n {
			return
		}
	}
}

func needsSpace(kind errorfs.OpKind) bool {
	return slices.Contains([]errorfs.OpKind{errorfs.OpCreate, errorfs.OpMkdirAll, errorfs.OpFileWrite, errorfs.OpFileSync, errorfs.OpFileSyncData}, kind)
}

// cramped is a file system that says how much space it has.
type cramped struct {
	vfs.FS
	free atomic.Uint64
}

func (c *cramped) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: c.free.Load()}, nil
}

func TestCommitsWaitForSpace(t *testing.T) {
	files := &cramped{FS: vfs.NewMem()}
	s := mustOpen(t, "store", testOptions(files))
	entries := []Entry{{Record: reshare("a", "b", epoch)}}
	if _, err := s.Commit(entries, nil); !errors.Is(err, ErrDiskFull) || s.Err() != nil || len(s.Offsets()) > 0 {
		t.Fatalf("with no space: %v; the store's error is %v and its offsets %v", err, s.Err(), s.Offsets())
	}
	files.free.Store(1 << 30)
	if counts, err := s.Commit(entries, nil); err != nil || counts[Accepted] != 1 {
		t.Fatalf("with space: %v, %v", counts, err)
	}
}

func TestFailureEndsFeeds(t *testing.T) {
	broken := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(errorfs.Op) error { return syscall.EIO })}
	s := mustOpen(t, "store", testOptions(errorfs.Wrap(vfs.NewMem(), broken)))
	r := subscribe(t, s)
	broken.On()
	_, err := s.Commit([]Entry{{Record: reshare("a", "b", epoch)}}, nil)
	<-s.Failed()
	for _, err := range []error{err, s.Err(), r.end(), s.Close()} {
		if !errors.Is(err, syscall.EIO) {
			t.Errorf("got %v, want the disk's error", err)
		}
	}
}

// Pebble reads every table in the background once it is open, and would retry a bad one without a pause.
func TestFailedStoreStopsReading(t *testing.T) {
	files := vfs.NewMem()
	s := mustOpen(t, "store", testOptions(files))
	commit(t, s, 0, reshare("a", "b", epoch))
	must(t, s.db.Flush())
	must(t, s.Close())

	var reads atomic.Int64
	s, err := Open("store", testOptions(errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileReadAt && strings.HasSuffix(op.Path, ".sst") {
			reads.Add(1)
			return syscall.EIO
		}
		return nil
	}))))
	if err == nil {
		<-s.Failed()
		err = s.Close()
	}
	wantError(t, err, syscall.EIO)
	time.Sleep(100 * time.Millisecond)
	if n := reads.Load(); n > 5 {
		t.Errorf("the bad table was read %d times", n)
	}
}

func TestPowerLossWhileReplacingLeavesOldOrNew(t *testing.T) {
	replacements := map[string]func(Options) error{
		"rebuild": func(o Options) error { return Rebuild("store", o) },
		"restore": func(o Options) error { return Restore(t.Context(), "store", "backup", o) },
	}
	for name, replace := range replacements {
		t.Run(name, func(t *testing.T) {
			files := vfs.NewCrashableMem()
			s := mustOpen(t, "store", testOptions(files))
			commit(t, s, 0, follow("a", "b"))
			replaced := contents(t, s)
			must(t, s.Backup("backup"))
			commit(t, s, 0, reshare("a", "b", epoch), erase("z"))
			old := contents(t, s)
			must(t, s.Close())

			var losses []*vfs.MemFS
			must(t, replace(testOptions(losingPower(files, 1, 1, func(left func() *vfs.MemFS) { losses = append(losses, left()) }))))
			for i, left := range append(losses, files.CrashClone(vfs.CrashCloneCfg{})) {
				s := mustOpen(t, "store", testOptions(left))
				if got := contents(t, s); i == len(losses) || !slices.Equal(got, old) {
					wantLines(t, got, replaced...)
				}
				if commit(t, s, 1, reshare("z", "a", epoch))[Erased] != 1 {
					t.Fatal("the erasure was lost")
				}
				must(t, s.Close())
			}
		})
	}
}
