package seeder_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Each horizon has accounts and cascades of its own, so anything that is kept too long adds up.
// It measures the whole process, and so runs alone.
func TestMemoryIsFlatOverTwentyHorizons(t *testing.T) {
	if testing.Short() {
		t.Skip("under the race detector, which -short goes with, Pebble keeps stack traces on the heap")
	}
	const horizons, settled, gap, perHorizon = 20, 6, 2, 20_000
	horizon, model := step.Time(params.Horizon.Micros()), seedtest.Steps(perHorizon)
	stepsOf := func(h int) []step.Record {
		steps := slices.Clone(model)
		for i := range steps {
			s, suffix := &steps[i], fmt.Sprint("/", h)
			s.Source, s.Target, s.Cascade, s.ID = s.Source+suffix, s.Target+suffix, s.Cascade+suffix, ""
			s.SourceTime, s.TargetTime = step.NoTime, model[0].TargetTime+horizon*step.Time(h*perHorizon+i)/perHorizon
		}
		return steps
	}
	for _, catchingUp := range []bool{false, true} {
		t.Run(fmt.Sprint("catching up ", catchingUp), func(t *testing.T) {
			in := newLoneSource(t)
			r := newRig(t, kafkatest.NewFake(t), in)
			// A slower machine makes more sets. Neither the rig's reader nor the damper is to hold on to them.
			r.settings.OutTopic, r.settings.Seeding.Damping = r.Name(), duration.Duration(time.Millisecond)
			if catchingUp { // as after a rebuild from a long log, when no set is made until the end
				last := r.want(model).After(nil)
				last.Offsets[0] = 2 * horizons * perHorizon
				r.remember(last)
				in.setLag(1, false)
			}
			s := r.start()
			take := func(steps []step.Record) {
				want := s.metric("changes_total") + float64(len(steps))
				for batch := range slices.Chunk(steps, perHorizon/10) {
					in.read(batch...)
				}
				kafkatest.Eventually(t, "the seeder has the steps", func() bool { return s.metric("changes_total") >= want })
			}
			// A log holds a few horizons of expired steps until it is numbered afresh. So that both readings
			// follow that, each comes after a gap in which every step expires.
			heapAfter := func(from, to int) int64 {
				for h := from; h < to; h++ {
					take(stepsOf(h))
				}
				now := model[0].TargetTime + step.Time(to+gap)*horizon
				take([]step.Record{{Source: "last", Target: "gap", SourceTime: step.NoTime, TargetTime: now}})
				awaitCheckpoint(t, s, in, now)
				if !catchingUp {
					awaitAnalyses(t, s, in, now)
				}
				return leastHeap()
			}
			early := heapAfter(0, settled)
			late := heapAfter(settled+gap, settled+gap+horizons)
			if stale := s.Status().Stale; (stale != "") != catchingUp {
				t.Fatalf("the seeder is stale for %q", stale)
			}
			perStep := (late - early) / (horizons * perHorizon)
			t.Logf("%d bytes stay for each step that has expired, on top of %d KiB", perStep, early>>10)
			if perStep > 8 {
				t.Error("that is too many")
			}
		})
	}
}

// awaitCheckpoint waits for the seeder to let go of expired steps, which it does at a checkpoint after something new.
func awaitCheckpoint(t *testing.T, s *service, in *source, now step.Time) {
	since := time.Now()
	in.read(step.Record{Source: "last", Target: "checkpoint", SourceTime: step.NoTime, TargetTime: now})
	kafkatest.Eventually(t, "the seeder has made a checkpoint", func() bool {
		file, err := os.Stat(filepath.Join(s.settings.DataDir, ".cache", "latest"))
		return err == nil && file.ModTime().After(since)
	})
}

// leastHeap is the least of a fixed number of readings, as buffers come and go.
func leastHeap() int64 {
	least := liveHeap()
	for range 10 {
		time.Sleep(100 * time.Millisecond)
		least = min(least, liveHeap())
	}
	return least
}

// awaitAnalyses makes each analysis start a pass, as it holds the log that it last read. The first to end may have been under way.
func awaitAnalyses(t *testing.T, s *service, in *source, now step.Time) {
	for round := range 2 {
		spent := map[string]float64{}
		for _, name := range []string{"weights", "trend_weights", "trends", "score", "rings"} {
			spent[name] = s.metric("analysis_seconds_total", name)
		}
		in.read(step.Record{Source: "last", Target: fmt.Sprint("round-", round), SourceTime: step.NoTime, TargetTime: now})
		for name, before := range spent {
			kafkatest.Eventually(t, name+" has run", func() bool { return s.metric("analysis_seconds_total", name) > before })
		}
	}
}
