package votes

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/step"
)

func onDisk(t *testing.T, dir, name string) bool {
	for _, data := range readTree(t, dir) {
		if bytes.Contains(data, []byte(name)) {
			return true
		}
	}
	return false
}

func treeBytes(t *testing.T, dir string) (n int) {
	for _, data := range readTree(t, dir) {
		n += len(data)
	}
	return n
}

// crowd is n steps spread over a stretch of time, a share of them with ids.
func crowd(rng *rand.Rand, n int, from, stretch step.Time) []step.Record {
	records := make([]step.Record, n)
	for i := range records {
		records[i] = reshare(fmt.Sprint("source-", rng.Uint32()), fmt.Sprint("target-", rng.Uint32()), from+stretch*step.Time(i)/step.Time(n))
		if i%10 == 0 {
			records[i].ID = "1"
		}
	}
	return records
}

func TestErasedNamesLeaveTheFiles(t *testing.T) {
	dir, o, rng := t.TempDir(), testOptions(nil), rand.New(rand.NewPCG(1, 1))
	s := mustOpen(t, dir, o)
	const name = "forget-me"
	for i := range step.Time(10) { // so it is in old files, new files and the log, alive, expired and taken back
		at, id := epoch+i*hour, fmt.Sprint(i)
		commit(t, s, int32(i%3), crowd(rng, 5000, at, hour)...)
		commit(t, s, int32(i%3), reshare(name, "keep-me", at), reshare("a", name, at), withID(reshare(name, "a", at), id), withID(reshare("a", name, at), id),
			retract("a", "5"), follow(name, id), follow(id, name), unfollow(name, "3"), reshare("keep-me", "a", at),
			step.Record{Source: "a", Target: "b", TargetTime: at, Cascade: "at://" + name + "/post"}, step.Record{Op: step.OpName, Account: name, Name: name + ".example", TargetTime: at})
		if i == 8 {
			must(t, s.Reclaim(t.Context()))
		}
	}
	stuck := startFeed(t, s) // in the middle of its snapshot, which pins the files
	commit(t, s, 0, erase(name))
	want := contents(t, s)
	if !onDisk(t, dir, name) {
		t.Fatal("the search cannot see the name even before the sweep")
	}

	// The sweep is cut short, and the store resumes it unasked.
	must(t, s.write(pebble.NoSync, (*txn).sweep))
	if status, err := s.Status(); err != nil || status.PendingErasures != 1 || s.state.Load().Sweep == nil {
		t.Fatalf("after one slice: %+v, %v", status, err)
	}
	wantLines(t, contents(t, s), want...)
	must(t, s.Close())
	stuck.stop()
	o.manual = false
	s = mustOpen(t, dir, o)
	eventually(t, "the name is gone", func() bool { return !onDisk(t, dir, name) })

	// And again while it runs, with a snapshot open throughout.
	wantLines(t, contents(t, s), want...)
	stuck = startFeed(t, s)
	commit(t, s, 0, reshare("keep-me", "b", epoch+10*hour), about(step.OpPurge, "keep-me", epoch+10*hour))
	must(t, s.Reclaim(t.Context()))
	stuck.stop()
	eventually(t, "the second name is gone", func() bool { return !onDisk(t, dir, "keep-me") })
	if status, err := s.Status(); err != nil || status.PendingErasures != 0 || status.Follows != 0 {
		t.Errorf("at the end: %+v, %v", status, err)
	}
	must(t, s.Verify(t.Context()))
}

func TestSoakKeepsDiskAndMemoryFlat(t *testing.T) {
	const horizons, commits, batch = 20, 14, 1500
	dir, o, rng := t.TempDir(), testOptions(nil), rand.New(rand.NewPCG(1, 2))
	o.revocable = 1000
	s := mustOpen(t, dir, o)
	var disk, heap []uint64
	now := epoch
	for range horizons {
		for i := range commits {
			commit(t, s, int32(i%3), append(crowd(rng, batch, now, hour/2), retract("nobody", fmt.Sprint(now)))...)
			must(t, s.Reclaim(t.Context()))
			now += hour / 2
		}
		s.db.TestOnlyWaitForCleaning()
		status, err := s.Status()
		must(t, err)
		if status.Votes > commits*batch*5/4 {
			t.Fatalf("%d votes are stored, and %d count", status.Votes, commits*batch)
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		disk, heap = append(disk, status.Bytes), append(heap, memory.HeapAlloc)
	}
	// A size taken during a compaction counts its files twice, so single ones say little.
	median := func(sizes []uint64) uint64 { return slices.Sorted(slices.Values(sizes))[len(sizes)/2] }
	if early, late := median(disk[:8]), median(disk[12:]); late > early*3/2 {
		t.Errorf("the disk grows: %v", disk)
	}
	if early, late := slices.Max(heap[:8]), slices.Max(heap[8:]); late > early+MinMemory/4 {
		t.Errorf("the heap grows: %v", heap)
	}

	// After a long silence new steps expire all the rest, and no more writes come to spur Pebble on.
	for i := range 3 {
		var records []step.Record
		for n := range 1000 {
			records = append(records, reshare("a", fmt.Sprint(i, n), now+100*hour))
		}
		commit(t, s, 0, records...)
	}
	must(t, s.Reclaim(t.Context()))
	s.db.TestOnlyWaitForCleaning()
	if left := treeBytes(t, dir); left >= int(disk[0])/3 {
		t.Errorf("%d bytes are left on the disk, of %d", left, disk[0])
	}
	must(t, s.Verify(t.Context()))
}

// The blocks here are full ones, and the index's memory runs from ample to far too small.
func TestDuplicatesInALargeShuffledStream(t *testing.T) {
	for _, bytes := range []int{1 << 24, 1 << 16, 1 << 12} {
		rng := rand.New(rand.NewPCG(1, 3))
		records := slices.Concat(crowd(rng, 15000, epoch, 6*hour), crowd(rng, 5000, epoch, 0))
		distinct := len(records)
		records = append(records, records...)
		rng.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		s := mustOpen(t, "store", testOptions(vfs.NewMem()))
		s.index.budget = bytes
		accepted := 0
		for batch := range slices.Chunk(records, 500) {
			accepted += commit(t, s, rng.Int32N(3), batch...)[Accepted]
		}
		if accepted != distinct || (s.index.spilled > 0) != (bytes < 1<<24) {
			t.Errorf("with %d bytes: accepted %d of %d; %d bytes are in the file", bytes, accepted, distinct, s.index.spilled)
		}
		must(t, s.Verify(t.Context()))
	}
}

func TestStragglersDoNotHoldUpExpiry(t *testing.T) {
	o, rng := testOptions(vfs.NewMem()), rand.New(rand.NewPCG(1, 5))
	o.revocable = 100
	s := mustOpen(t, "store", o)
	for h := range step.Time(30) {
		records := crowd(rng, 500, epoch+h*hour, hour)
		for i := 0; i < len(records); i += 50 {
			records[i].TargetTime = epoch
		}
		commit(t, s, 0, records...)
		must(t, s.Reclaim(t.Context()))
	}
	if votes := s.state.Load().Votes; votes > 9*500 {
		t.Errorf("%d votes are stored, of which 3,500 count", votes)
	}
}
