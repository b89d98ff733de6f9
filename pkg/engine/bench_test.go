package engine_test

import (
	"cmp"
	"iter"
	"math"
	"runtime"
	"slices"
	"testing"

	"bellwether/internal/testkit/benchdata"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/engine"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// workload is a log that holds one horizon of a stream, the rest of that stream, and an engine that follows it.
type workload struct {
	*engine.Engine
	log    *steplog.Log
	choice engine.Choice // with weights that a seeder would have learned beside the refreshes
	held   int
	next   func() (step.Record, bool)
	byID   map[string]voting.Vote // the latest votes, for their retractions
	older  map[string]voting.Vote
}

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorkload(b *testing.B, model snapshot.Model, k int) *workload {
	stream := benchdata.Generated(benchdata.AccountsFor(*benchdata.Steps), *benchdata.Steps)
	stream.Steps = benchdata.Shaped(b, stream.Steps)
	if *benchdata.File != "" {
		stream = benchdata.Recorded(b, 0.9)
	}
	next, stop := iter.Pull(stream.Steps)
	b.Cleanup(stop)
	spec := engine.Spec{Model: model, Params: stream.Decay.Params(0), Beta: model.Beta()}
	log := steplog.New(steplog.Options{Params: spec.Params, Weights: model.Weighs()})
	w := &workload{Engine: check(engine.New(spec)), log: log, held: stream.Held, next: next}
	w.feed(b, w.held+w.held/100) // a little past the horizon, so that expiry is running
	w.choice.K = k
	w.choice = w.reader(b).Choice()
	return w
}

// feed does a store's part, and refreshes the engine.
func (w *workload) feed(b *testing.B, records int) {
	const remembered, commit = 120_000, 10_000
	var changes []voting.Change
	for range records {
		r, more := w.next()
		if !more {
			b.Fatal("the file has too few steps for so many rounds")
		}
		if w.byID == nil || len(w.byID) == remembered {
			w.byID, w.older = map[string]voting.Vote{}, w.byID
		}
		vote, known := w.byID[r.ID]
		if !known {
			vote, known = w.older[r.ID]
		}
		if r.Op == step.OpRetract && known {
			changes = append(changes, voting.Change{Op: r.Op, Vote: vote})
		} else if r.Op == step.OpStep && r.Source != r.Target {
			w.byID[r.ID] = w.Spec().Params.Cast(&r)
			changes = append(changes, voting.Change{Vote: w.byID[r.ID]})
		}
		if len(changes) == commit {
			w.log.Apply(changes...)
			changes = changes[:0]
		}
	}
	w.log.Apply(changes...)
	check(0, w.Refresh(b.Context(), w.log.Steps()))
}

func (w *workload) reader(b *testing.B) *engine.Reader { return check(w.Reader(b.Context(), w.choice)) }

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }

// BenchmarkRefresh compares a refresh with a solve from scratch, from the same votes in memory.
func BenchmarkRefresh(b *testing.B) {
	for _, model := range []snapshot.Model{snapshot.Forecast, snapshot.Live} {
		b.Run(string(model), func(b *testing.B) {
			w := newWorkload(b, model, 200)
			b.Run("new=0.1%", func(b *testing.B) { w.compare(b, 0.001) })
			b.Run("new=20", func(b *testing.B) { w.compare(b, 20.5/float64(w.held)) })
		})
	}
}

// BenchmarkQuestions times what a seeder does beside the refreshes, and what it answers on request.
func BenchmarkQuestions(b *testing.B) {
	w, ctx := newWorkload(b, snapshot.Forecast, 50), b.Context()
	for _, kind := range []steplog.Subject{steplog.Posts, steplog.Tags} {
		w.choice.Weights[kind] = check(w.reader(b).Learn(ctx, kind))
	}
	var trender engine.Trender
	check(trender.Trends(ctx, w.reader(b), 100))
	seed := w.reader(b).Seeds().Seeds[0].ID
	for name, ask := range map[string]func(){
		"learn":       func() { check(w.reader(b).Learn(ctx, steplog.Accounts)) },
		"learn posts": func() { check(w.reader(b).Learn(ctx, steplog.Posts)) },
		"learn tags":  func() { check(w.reader(b).Learn(ctx, steplog.Tags)) },
		"trends": func() {
			w.feed(b, 5000)
			check(trender.Trends(ctx, w.reader(b), 100))
		},
		"reader":   func() { w.reader(b) },
		"explain":  func() { check(w.reader(b).Explain(ctx, seed)) },
		"evidence": func() { check(w.reader(b).Evidence(ctx, seed)) },
		"search":   func() { check(w.reader(b).Search(ctx, steplog.Accounts, "ab", 10)) },
		"tag":      func() { check(engine.Open(ctx, w.Spec(), w.choice, w.log.Steps().Tagged(synth.Tags[0]))).Seeds() },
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
	var accounts steplog.Names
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
	solve := func(e *engine.Engine) (seedset.Set, lim.Work) {
		set, work, err := e.Solve(b.Context(), w.choice)
		return check(set, err), work
	}
	solve(w.Engine)
	var refreshes, solves, reused []float64
	var set seedset.Set
	for b.Loop() {
		runtime.GC()
		for range min(5, 1+int(0.1/share)) {
			w.feed(b, int(share*float64(w.held)))
			next, work := solve(w.Engine)
			set, refreshes = next, append(refreshes, next.RefreshSeconds)
			reused = append(reused, float64(work.Reused)/float64(work.Reused+work.Recomputed))
		}
		runtime.GC()
		afresh := check(engine.New(w.Spec()))
		check(0, afresh.Refresh(b.Context(), w.log.Steps()))
		scratch, _ := solve(afresh)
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
