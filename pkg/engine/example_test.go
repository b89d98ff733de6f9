package engine_test

import (
	"context"
	"fmt"
	"time"

	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// From steps to seeds.
func Example() {
	noon, day := step.At(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)), duration.Duration(24*time.Hour)
	records := dataset.New(
		step.Record{Source: "ada", Target: "cy", SourceTime: noon, TargetTime: noon},
		step.Record{Source: "ada", Target: "di", SourceTime: noon, TargetTime: noon},
		step.Record{Source: "bo", Target: "ed", SourceTime: noon, TargetTime: noon},
	)
	spec := engine.Spec{Params: voting.Params{Tau: day, HalfLife: day, Horizon: 7 * day}}
	r, _ := engine.Open(context.Background(), spec, engine.Choice{K: 2}, records.Load(spec.Params, false).Steps())
	set := r.Seeds()
	for _, seed := range set.Seeds {
		fmt.Printf("%s has an audience of %d, and is expected to reach %.2f in %v\n", seed.ID, seed.Audience, seed.Gain, set.Model.Ahead)
	}
	// Output:
	// ada has an audience of 2, and is expected to reach 2.07 in 12h
	// bo has an audience of 1, and is expected to reach 0.94 in 12h
}

// An engine that follows a log works out only what is new.
func ExampleEngine() {
	ctx, hour := context.Background(), duration.Duration(time.Hour)
	log := steplog.New(steplog.Options{})
	e, _ := engine.New(engine.Spec{Params: voting.Params{HalfLife: hour, Horizon: 7 * hour}})
	for i, pair := range [][2]string{{"ada", "cy"}, {"bo", "di"}, {"bo", "ed"}} {
		now := step.At(time.Unix(0, 0).Add(time.Duration(i) * time.Minute))
		log.Apply(voting.Change{Vote: voting.Vote{Source: pair[0], Target: pair[1], Time: now, Weight: 1}})
		_ = e.Refresh(ctx, log.Steps())
		set, _, _ := e.Solve(ctx, engine.Choice{K: 2})
		fmt.Println(set.IDs())
	}
	// Output:
	// [ada]
	// [bo ada]
	// [bo ada]
}
