package seeder

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"bellwether/internal/seeder/history"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

func TestSetsMadeWhileScoringPausedAreScored(t *testing.T) {
	store, err := history.Open(t.TempDir(), func(string) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	v := &view{findings: new(findings)}
	v.history, err = store.View("all")
	if err != nil {
		t.Fatal(err)
	}
	params := voting.Params{Tau: duration.Off, HalfLife: duration.Duration(12 * time.Hour), Horizon: duration.Duration(84 * time.Hour)}
	log, start := steplog.New(steplog.Options{Params: params}), time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)
	var mirror steplog.Mirror
	// refresh gives an account some resharers at an hour, and makes a set in which ada is the seed.
	refresh := func(hour int, source string, resharers int) {
		at := start.Add(time.Duration(hour) * time.Hour)
		for i := range resharers {
			log.Apply(voting.Change{Vote: voting.Vote{Source: source, Target: fmt.Sprint(hour, "-", i), Time: step.At(at)}})
		}
		set := &seedset.Set{
			Schema: seedset.Schema, Version: at.UnixMicro(), AsOf: at,
			Model: seedset.Model{K: 1, Params: params}, Seeds: []seedset.Seed{{ID: "ada"}},
		}
		v.graph = &graph{shared: &sharedEngine{spec: engine.Spec{Params: params}}, set: set, steps: log.Steps(), counted: mirror.Follow(log.Steps())}
		v.history.Add(set)
	}
	refresh(0, "ada", 9)
	if err := v.runRounds(t.Context()); err != nil {
		t.Fatal(err)
	}
	refresh(3, "ada", 2)
	refresh(8, "ada", 3)
	refresh(9, "bo", 50)
	refresh(1000, "ada", 1)
	if err := v.runRounds(t.Context()); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range v.findings.rounds.Finished {
		got = append(got, fmt.Sprintf("%v: %d to %d", r.From.Sub(start).Hours(), r.Seeds, r.Count))
	}
	if want := []string{"0: 2 to 2", "3: 3 to 3", "8: 0 to 0", "9: 0 to 0"}; !slices.Equal(got, want) {
		t.Errorf("the seeds and their rivals reached %q; want %q", got, want)
	}
}
