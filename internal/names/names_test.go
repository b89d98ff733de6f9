package names

import (
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

func TestAgreesWithAMapAndStaysSmall(t *testing.T) {
	const pool = 300
	var table Table
	want := map[string]uint32{}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		name := "account-" + strconv.Itoa(random.IntN(pool))
		id, found := table.Find(name)
		if wantID, wantFound := want[name]; found != wantFound || found && (id != wantID || table.Name(id) != name) {
			t.Fatalf("Find(%q) = %d, %v; want %d, %v", name, id, found, wantID, wantFound)
		}
		ids := make([]uint32, 2)
		if table.FindAll([]string{name, "nobody"}, ids); (ids[0] != Absent) != found || found && ids[0] != id || ids[1] != Absent {
			t.Fatalf("FindAll(%q, nobody) = %d; Find gave %d, %v", name, ids, id, found)
		}
		if found && random.IntN(2) == 0 {
			table.Release(id)
			delete(want, name)
		} else {
			want[name] = table.Intern(name)
		}
	}
	if table.Len() > pool || table.texts.live+table.texts.dead > 30*pool {
		t.Errorf("%d names left %d numbers and %d bytes", pool, table.Len(), table.texts.live+table.texts.dead)
	}
}

// BenchmarkFind looks up a million names in no order, and reports the memory that holding one takes.
func BenchmarkFind(b *testing.B) {
	keys := make([]string, 1<<20)
	for i := range keys {
		keys[i] = "account-" + strconv.Itoa(i)
	}
	var ids [AtOnce]uint32
	run := func(b *testing.B, add func(string), find func([]string)) {
		before := liveHeap()
		for _, key := range keys {
			add(key)
		}
		bytes := liveHeap() - before
		for i, order := 0, rand.Perm(len(keys)); b.Loop(); i += AtOnce {
			var some [AtOnce]string
			for j := range some {
				some[j] = keys[order[(i+j)%len(keys)]]
			}
			find(some[:])
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*AtOnce), "ns/op")
		b.ReportMetric(bytes/float64(len(keys)), "B/name")
	}
	b.Run("table", func(b *testing.B) {
		var t Table
		run(b, func(key string) { t.Intern(key) }, func(some []string) { t.FindAll(some, ids[:]) })
	})
	b.Run("map", func(b *testing.B) {
		numbers, names := map[string]uint32{}, []string(nil)
		run(b, func(key string) {
			names = append(names, strings.Clone(key))
			numbers[names[len(names)-1]] = uint32(len(names) - 1)
		}, func(some []string) {
			for i, key := range some {
				ids[i] = numbers[key]
			}
		})
	})
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
