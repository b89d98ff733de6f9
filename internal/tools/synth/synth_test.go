package synth_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"bellwether/internal/analysis/rings"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

func TestSeedFixesTheSteps(t *testing.T) {
	first := func(seed uint64) []step.Record { return slices.Collect(synth.Week(100, 500, seed).First(500)) }
	if !reflect.DeepEqual(first(1), first(1)) || reflect.DeepEqual(first(1), first(2)) {
		t.Error("the steps must follow from the seed, and differ between seeds")
	}
}

func TestShape(t *testing.T) {
	const n = 50_000
	stream := synth.Week(5000, n, 1)
	type holder struct{ cascade, account string }
	depth, deepest, last := map[holder]int{}, 0, step.NoTime
	all, leaders := map[string]int{}, map[string]bool{}
	recent, i := map[string]int{}, 0
	for r := range stream.First(n) {
		if r.TargetTime < last || r.SourceTime >= r.TargetTime || r.Source == r.Target {
			t.Fatalf("out of order, or a self-step: %+v", r)
		}
		last = r.TargetTime
		depth[holder{r.Cascade, r.Target}] = depth[holder{r.Cascade, r.Source}] + 1
		deepest = max(deepest, depth[holder{r.Cascade, r.Target}])
		all[r.Source]++
		recent[r.Source]++
		i++
		if i%(n/10) == 0 {
			leaders[slices.MaxFunc(slices.Sorted(maps.Keys(recent)), func(a, b string) int { return recent[a] - recent[b] })] = true
			clear(recent)
		}
	}
	top := slices.Max(slices.Collect(maps.Values(all)))
	span := last.UTC().Sub(stream.Start)
	if deepest < 4 || top < 50*n/5000 || len(leaders) < 3 || (span-7*24*time.Hour).Abs() > 12*time.Hour {
		t.Errorf("depth %d, top account %d steps, %d leaders over %v; want deep, skewed, changing and a week long",
			deepest, top, len(leaders), span)
	}
}

func TestScenesShowEachFeature(t *testing.T) {
	const halfLife = 20 * time.Second
	made := synth.Stream{Accounts: 20_000, Seed: 1, Start: time.Unix(1e9, 0), Rate: 400, Fashion: 6 * halfLife, Scenes: true}
	data := dataset.New(slices.Collect(made.First(50_000))...)
	params := voting.Params{Tau: duration.Off, HalfLife: duration.Duration(halfLife), Horizon: duration.Off}
	steps := data.Load(params, false).Steps()
	r, err := engine.Open(t.Context(), engine.Spec{Params: params}, engine.Choice{}, steps)
	if err != nil {
		t.Fatal(err)
	}
	trends, _ := new(engine.Trender).Trends(t.Context(), r, 5)
	if len(trends.Rising.Posts) == 0 || len(trends.Rising.Tags) == 0 || len(trends.Rising.Accounts) == 0 || trends.Posts[0].Carriers[0].Name == "" {
		t.Errorf("the trends are %+v", trends)
	}
	found, err := rings.Find(t.Context(), steps, rings.Options{})
	if err != nil || len(found.Rings) != 1 || len(found.Rings[0].Accounts) != 24 {
		t.Errorf("%d rings with %d accounts; want the planted one: %v", len(found.Rings), found.Coordinated, err)
	}
}
