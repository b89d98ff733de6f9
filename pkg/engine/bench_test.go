package engine_test

import (
	"cmp"
	"iter"
	"math"
	"runtime"
	"slices"
	"testing"

	"bellwether/internal/names"
	"bellwether/internal/testkit/benchdata"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// workload is an engine that holds one horizon of a stream, and the rest of that stream.
type workload struct {
	*engine.Engine
	held  int
	next  func() (step.Record, bool)
	clock step.Time
	byID  map[string]voting.Vote // the latest votes, for their retractions
	older map[string]voting.Vote
}

func newWorkload(b *testing.B, model snapshot.Model, beta float64) *workload {
	stream := benchdata.Generated(benchdata.AccountsFor(*benchdata.Steps), *benchdata.Steps)
	if stream.Steps = benchdata.Shaped(b, stream.Steps); *benchdata.File != "" {
		stream = benchdata.Recorded(b, 0.9)
	}
	next, stop := iter.Pull(stream.Steps)
	b.Cleanup(stop)
	spec := engine.Spec{Model: model, Params: stream.Decay.Params(0), Beta: beta}
	w := &workload{Engine: engine.New(spec), held: stream.Held, next: next, clock: step.NoTime}
	w.feed(b, w.held+w.held/100) // a little past the horizon, so that expiry is running
	w.Refresh()
	return w
}

// feed does a store's part, and gives the engine the changes.
func (w *workload) feed(b *testing.B, records int) {
	const remembered = 120_000
	for range records {
		r, more := w.next()
		if !more {
			b.Fatal("the file has too few steps for so many rounds")
		}
		if w.byID == nil || len(w.byID) == remembered {
			w.byID, w.older = map[string]voting.Vote{}, w.byID
		}
		switch {
		case r.Op == step.OpRetract:
			w.Apply(voting.Change{Op: r.Op, Vote: w.byID[r.ID]}, voting.Change{Op: r.Op, Vote: w.older[r.ID]})
		case r.Source != r.Target:
			vote := w.Spec().Params.Cast(&r)
			w.Apply(voting.Change{Vote: vote})
			w.byID[r.ID], w.clock = vote, max(w.clock, r.TargetTime)
		}
	}
	w.Advance(w.clock)
}

// choice asks for 200 seeds, with weights that a seeder would have learned beside the refreshes.
func (w *workload) choice(b *testing.B) engine.Choice {
	return engine.Choice{K: 200, Weights: map[engine.Subject]forecast.Weights{engine.Accounts: w.Learn(b.Context(), engine.Choice{}, engine.Accounts)}}
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }

// BenchmarkRefresh compares a refresh with a solve from scratch, from the same votes in memory.
func BenchmarkRefresh(b *testing.B) {
	for _, model := range []snapshot.Model{snapshot.Forecast, snapshot.Live} {
		b.Run(string(model), func(b *testing.B) {
			w := newWorkload(b, model, 0.05)
			b.Run("new=0.1%", func(b *testing.B) { w.compare(b, 0.001) })
			b.Run("new=20", func(b *testing.B) { w.compare(b, 20.5/float64(w.held)) })
		})
	}
}

// BenchmarkQuestions times what a seeder does beside the refreshes, and what it answers on request.
func BenchmarkQuestions(b *testing.B) {
	w, ctx := newWorkload(b, snapshot.Forecast, 0.05), b.Context()
	choice := w.choice(b)
	choice.K, choice.Weights[engine.Posts], choice.Weights[engine.Tags] = 50, w.Learn(ctx, choice, engine.Posts), w.Learn(ctx, choice, engine.Tags)
	w.Trends(ctx, choice, 1)
	set, _ := w.Solve(choice)
	for name, ask := range map[string]func(){
		"learn":    func() { w.Learn(ctx, choice, engine.Accounts) },
		"trends":   func() { w.Trends(ctx, choice, 20) },
		"explain":  func() { w.Explain(choice, set.Seeds[0].ID) },
		"evidence": func() { w.Evidence(ctx, choice, set.Seeds[0].ID) },
		"search":   func() { w.Search("ab", 10) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ask()
			}
		})
	}
}

// BenchmarkTwoHop is the job of other two-hop solvers: from edges with the probability 1/in-degree to 200 seeds. Run it with -cpu 1.
func BenchmarkTwoHop(b *testing.B) {
	var accounts names.Table
	var columns [][]lim.Edge
	for r := range synth.Week(benchdata.AccountsFor(*benchdata.Steps), *benchdata.Steps, 1).First(*benchdata.Steps) {
		u, v := accounts.Intern(r.Source), accounts.Intern(r.Target)
		columns = append(columns, make([][]lim.Edge, accounts.Len()-len(columns))...)
		columns[v] = append(columns[v], lim.Edge{From: u})
	}
	for v := range columns {
		slices.SortFunc(columns[v], func(a, b lim.Edge) int { return cmp.Compare(a.From, b.From) })
		columns[v] = slices.Compact(columns[v])
		for i := range columns[v] {
			columns[v][i].Strength = 1 / float64(len(columns[v]))
		}
	}
	for b.Loop() {
		g := lim.Graph{CountSelf: true}
		g.Grow(len(columns))
		for v, in := range columns {
			g.Set(uint32(v), 1, in)
		}
		b.ReportMetric(g.Solve(lim.Query{K: 200}).Spread, "spread")
	}
}

// compare times a refresh and a solve from scratch, and checks that they agree.
// Each round is several refreshes in a row, so that most follow a refresh, as in service, and then the solve.
func (w *workload) compare(b *testing.B, share float64) {
	choice := w.choice(b)
	w.Solve(choice)
	var refreshes, solves, reused []float64
	var set seedset.Set
	for b.Loop() {
		runtime.GC()
		for range min(5, 1+int(0.1/share)) {
			w.feed(b, int(share*float64(w.held)))
			next, work := w.Solve(choice)
			set, refreshes = next, append(refreshes, next.RefreshSeconds)
			reused = append(reused, float64(work.Reused)/float64(work.Reused+work.Recomputed))
		}
		runtime.GC()
		w.Forget()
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
