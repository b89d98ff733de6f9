package seeder

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"bellwether/config"
	"bellwether/internal/process/cputime"
	"bellwether/internal/seeder/history"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// BenchmarkViews compares many views with the one of all steps. It loads a week of steps and makes
// the first sets, and then times 20 refreshes of 0.1% each. Run it with -cpu 1, or the views share the cores.
func BenchmarkViews(b *testing.B) {
	const steps, refreshes = 500_000, 20
	params := config.Decay{Tau: config.DefaultHalfLife}.Params(config.DefaultHalfLife)
	var changes []voting.Change
	for r := range synth.Week(steps/5, steps, 1).First(steps + refreshes*steps/1000) {
		r.Tags = []string{fmt.Sprint("tag-", voting.Cascade(r.Cascade)%1000)}
		changes = append(changes, voting.Change{Vote: params.Cast(&r)})
	}
	run := func(n int, view func(i int) string) (load, follow, heap float64) {
		seeding, views := config.Defaults[config.Seeder]().Seeding, ""
		for i := range n {
			views += fmt.Sprintf("view-%d: {%s}\n", i, view(i))
		}
		past, err := history.Open(b.TempDir(), func(string) bool { return false })
		var shared sharedState
		if err == nil {
			defer past.Close()
			err = errors.Join(seeding.Views.UnmarshalText([]byte(views)), shared.configure(seeding, past))
		}
		if err != nil {
			b.Fatal(err)
		}
		before := liveHeap()
		s := newSession(streamID{Params: params}, steplog.New(steplog.Options{Params: params}))
		s.plan(shared.state)
		take := func(changes []voting.Change) float64 {
			seconds := cputime.Start()
			s.log.Apply(changes...)
			for _, e := range s.engines {
				r := refresh{shared: e, at: position{loads: 1}, steps: s.log.Steps()}
				for _, name := range e.views {
					r.views = append(r.views, *shared.find(name))
				}
				r.run(b.Context())
				for i, name := range e.views {
					shared.find(name).set, shared.find(name).fresh = r.results[i].set, true
				}
			}
			return seconds()
		}
		load = take(changes[:steps])
		for batch := range slices.Chunk(changes[steps:], steps/1000) {
			follow += take(batch)
		}
		defer runtime.KeepAlive(s)
		return load, follow, liveHeap() - before
	}
	compare := func(name string, n int, view func(i int) string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				load, follow, heap := run(0, nil)
				manyLoad, manyFollow, manyHeap := run(n, view)
				b.ReportMetric(manyLoad/load, "load-ratio")
				b.ReportMetric(manyFollow/follow, "refresh-ratio")
				b.ReportMetric(manyHeap/heap, "memory-ratio")
			}
		})
	}
	compare("50-ignore", 49, func(i int) string { return fmt.Sprintf("ignore: [%q]", changes[i*1000].Target) })
	compare("1000-tags", 1000, func(i int) string { return fmt.Sprint("tags: tag-", i) })
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
