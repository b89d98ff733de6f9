package seeder

import (
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"bellwether/internal/analysis/rings"
	"bellwether/internal/process/memory"
	"bellwether/internal/seeder/cache"
	"bellwether/internal/testkit/benchdata"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// BenchmarkSize does a seeder's work on -steps generated steps, with no broker or ingester, under the default --memory.
// It logs each stage as it ends, so a run that does not fit shows how far it got.
func BenchmarkSize(b *testing.B) {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	limit, err := memory.Limit(0)
	must(err)
	stream := benchdata.Generated(benchdata.AccountsFor(*benchdata.Steps), *benchdata.Steps)
	spec, ctx := engine.Spec{Params: stream.Decay.Params(0)}, b.Context()
	log := steplog.New(steplog.Options{Params: spec.Params, Storage: cache.Dir(b.TempDir())})
	e, err := engine.New(spec)
	must(err)
	const commit = 20
	batches := make(chan []voting.Change, 4)
	go func() {
		var batch []voting.Change
		sent := 0
		for r := range stream.Steps {
			batch = append(batch, voting.Change{Vote: spec.Params.Cast(&r)})
			sent++
			if len(batch) == 4000 || sent == stream.Held || sent > stream.Held && len(batch) == commit {
				select {
				case batches <- batch:
				case <-ctx.Done():
					return
				}
				batch = make([]voting.Change, 0, len(batch))
			}
		}
	}()

	start := time.Now()
	stage := func(name string) {
		self, _ := procfs.Self() // the sizes are 0 where the system does not give them
		status, _ := self.NewStatus()
		b.Logf("%s: %.2f s, then %d MiB of its own and %d MiB mapped", name, time.Since(start).Seconds(), status.RssAnon>>20, status.RssFile>>20)
		start = time.Now()
	}
	choice := engine.Choice{K: 50, Weights: map[steplog.Subject]forecast.Weights{}}
	refresh := func() float64 {
		must(e.Refresh(ctx, log.Steps()))
		set, _, err := e.Solve(ctx, choice)
		must(err)
		return set.RefreshSeconds
	}
	var trender engine.Trender
	trends := func() {
		reader, err := e.Reader(ctx, choice)
		must(err)
		_, err = trender.Trends(ctx, reader, 100)
		must(err)
	}
	must(memory.Within(limit, func() error {
		for held := 0; held < stream.Held; {
			batch := <-batches
			log.Apply(batch...)
			held += len(batch)
		}
		stage("generating and loading")
		must(e.Refresh(ctx, log.Steps()))
		stage("the graph")
		for _, kind := range steplog.Subjects {
			choice.Weights[kind], err = new(engine.Lessons).Learn(ctx, spec, kind, e.Steps(choice))
			must(err)
		}
		stage("learning")
		var seconds []float64
		for range 21 {
			log.Apply(<-batches...)
			seconds = append(seconds, refresh())
		}
		b.Logf("a refresh after %d steps: %.1f ms", commit, 1000*slices.Sorted(slices.Values(seconds))[10])
		stage("refreshes")
		trends()
		stage("the first trends")
		for range 5000 / commit {
			log.Apply(<-batches...)
		}
		refresh()
		trends()
		stage("a set and trends after 5,000 steps")
		_, err := rings.Find(ctx, e.Steps(choice), rings.Options{})
		stage("rings")
		refresh() // the engine and the trends stay in memory meanwhile
		trends()
		return err
	}))
}
