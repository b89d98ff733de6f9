package engine_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// apply gives the log some changes, and refreshes the seeds.
func (w *workload) apply(b *testing.B, changes ...voting.Change) {
	w.log.Apply(changes...)
	check(0, w.Refresh(b.Context(), w.log.Steps()))
	_, _, err := w.Solve(b.Context(), w.choice)
	check(0, err)
}

// BenchmarkOnePair times refreshes while one pair has a million steps. Retracting its last needs a new look at the log.
func BenchmarkOnePair(b *testing.B) {
	w := newWorkload(b, snapshot.Forecast, 50)
	now := w.log.Steps().Clock()
	next := func() voting.Change {
		now++
		return voting.Change{Vote: voting.Vote{Source: "a", Target: "b", Time: now, Weight: 1}}
	}
	changes := make([]voting.Change, 1_000_000)
	for i := range changes {
		changes[i] = next()
	}
	w.apply(b, changes...)
	b.Run("step", func(b *testing.B) {
		for b.Loop() {
			w.apply(b, next())
		}
	})
	b.Run("step and retraction", func(b *testing.B) {
		for b.Loop() {
			c := next()
			w.apply(b, c)
			w.apply(b, voting.Change{Op: step.OpRetract, Vote: c.Vote})
		}
	})
}

// BenchmarkLongTags gives the memory that 8,000 steps take when each has 64 new tags of 500 bytes, which is 244 MiB of text.
func BenchmarkLongTags(b *testing.B) {
	for b.Loop() {
		w := &workload{Engine: check(engine.New(engine.Spec{})), log: steplog.New(steplog.Options{})}
		w.choice = engine.Choice{K: 50, Weights: map[steplog.Subject]forecast.Weights{steplog.Accounts: forecast.Current, steplog.Posts: forecast.Current, steplog.Tags: forecast.Current}}
		for i := range 8000 {
			v := voting.Vote{Source: fmt.Sprint("s", i%50), Target: fmt.Sprint("t", i), Time: step.Time(i) * 1e6, Weight: 1}
			for j := range 64 {
				v.Tags = append(v.Tags, fmt.Sprintf("%s%05d%03d", strings.Repeat("x", 492), i, j))
			}
			w.log.Apply(voting.Change{Vote: v})
		}
		w.apply(b)
		var trender engine.Trender
		check(trender.Trends(b.Context(), w.reader(b), 100))
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc>>20), "MiB")
		runtime.KeepAlive([]any{w, &trender})
	}
}

// BenchmarkLargestPlan chooses about half of the most candidates that a plan can have, which are the most reshared accounts.
func BenchmarkLargestPlan(b *testing.B) {
	w, random := newWorkload(b, snapshot.Forecast, 50), rand.New(rand.NewPCG(1, 2))
	var offers []engine.Offer
	for _, account := range check(engine.Leading(b.Context(), w.log.Steps(), steplog.Accounts, engine.MaxOffers)) {
		offers = append(offers, engine.Offer{ID: account.ID, Cost: 2 * random.Float64()})
	}
	for b.Loop() {
		check(w.reader(b).Plan(b.Context(), offers, engine.MaxOffers/4))
	}
}
