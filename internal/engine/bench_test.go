package engine

import (
	"flag"
	"fmt"
	"iter"
	"math"
	"runtime"
	"slices"
	"testing"

	"bellwether/internal/seedset"
	"bellwether/internal/synth"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/votes"
)

var (
	benchSteps    = flag.Int("steps", 2_020_000, "steps within the horizon; the default gives about 1.63M edges")
	benchAccounts = flag.Int("accounts", 61_605, "accounts in the generated graph")
	benchShares   = flag.Bool("sweep", false, "measure refreshes after many shares of new steps, not only 0.1%")
)

// workload is an engine that holds one horizon of a generated stream, and the rest of that stream.
type workload struct {
	*Engine
	next func() (step.Record, bool)
}

func newWorkload(b *testing.B, model snapshot.Model, beta float64) workload {
	params := votes.Params{Tau: 24 * hour, HalfLife: 24 * hour, Horizon: 7 * 24 * hour}
	next, stop := iter.Pull(synth.Week(*benchAccounts, *benchSteps, 1).Steps())
	b.Cleanup(stop)
	w := workload{New(Spec{Model: model, Params: params, Beta: beta}), next}
	w.feed(*benchSteps + *benchSteps/100) // a little past the horizon, so that expiry is running
	return w
}

func (w workload) feed(steps int) {
	for range steps {
		r, _ := w.next()
		w.Apply(votes.Change{Vote: w.spec.Params.Cast(&r)})
		w.Advance(r.TargetTime)
	}
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }

// BenchmarkRefresh compares a refresh with a solve from scratch, from the same
// votes in memory, and checks that they agree. Each round is three refreshes
// in a row, so that most follow a refresh, as in service, and then the solve.
func BenchmarkRefresh(b *testing.B) {
	shares := []float64{0.001}
	if *benchShares {
		shares = []float64{0.00001, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1}
	}
	for _, model := range []snapshot.Model{snapshot.Forecast, snapshot.Live} {
		for _, beta := range []float64{0.05, 0} {
			b.Run(fmt.Sprintf("%s/beta=%v", model, beta), func(b *testing.B) {
				w := newWorkload(b, model, beta)
				for _, share := range shares {
					b.Run(fmt.Sprintf("new=%.3g%%", 100*share), func(b *testing.B) { w.compare(b, share) })
				}
			})
		}
	}
}

func (w workload) compare(b *testing.B, share float64) {
	choice := Choice{K: 200}
	w.Solve(choice)
	var refreshes, solves, reused []float64
	var set seedset.Set
	for b.Loop() {
		runtime.GC()
		for range 3 {
			w.feed(int(share * float64(*benchSteps)))
			next, work := w.Solve(choice)
			set, refreshes = next, append(refreshes, next.RefreshSeconds)
			reused = append(reused, float64(work.Reused)/float64(work.Reused+work.Recomputed))
		}
		w.Forget()
		runtime.GC()
		scratch, _ := w.Solve(choice)
		solves = append(solves, scratch.RefreshSeconds)
		if !slices.Equal(set.IDs(), scratch.IDs()) || math.Abs(set.Spread/scratch.Spread-1) > 1e-12 {
			b.Fatalf("a refresh gave %v, and a solve from scratch %v", set.Seeds, scratch.Seeds)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(refreshes), "refresh-ms")
	b.ReportMetric(1000*median(solves), "scratch-ms")
	b.ReportMetric(median(solves)/median(refreshes), "times-faster")
	b.ReportMetric(100*median(reused), "%-reused")
	b.ReportMetric(float64(set.Edges), "edges")
	b.ReportMetric(float64(set.EdgesKept), "edges-kept")
}
