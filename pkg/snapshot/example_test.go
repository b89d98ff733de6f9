package snapshot_test

import (
	"context"
	"fmt"

	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

func Example() {
	ctx, log := context.Background(), steplog.New(steplog.Options{Weights: true})
	table := snapshot.New(snapshot.Options{Sums: true})
	normaliser := snapshot.Normaliser{Model: snapshot.Paper, Params: log.Steps().Params(), Beta: 0.3}
	show := func(changes []snapshot.Change) {
		for _, c := range changes {
			names, column := log.Steps().Accounts(), normaliser.Column(c.Pairs)
			for _, e := range column.Edges {
				fmt.Printf("p(%s,%s) = %.2f\n", names.Name(e.Source), names.Name(c.Target), e.Share*column.PerShare)
			}
		}
	}
	reshare := func(source, target string) voting.Change {
		return voting.Change{Vote: voting.Vote{Source: source, Target: target, Time: 1, Weight: 1}}
	}
	log.Apply(reshare("ada", "cy"), reshare("ada", "di"), voting.Change{Op: step.OpFollow, Vote: voting.Vote{Source: "bo", Target: "cy"}})
	_ = table.Load(ctx, log.Steps().WithFollows(), show)

	fmt.Println("one more vote changes one account, and prunes its weak edge:")
	log.Apply(reshare("ada", "cy"))
	_ = table.Follow(ctx, log.Steps().WithFollows(), show)
	// Output:
	// p(ada,cy) = 0.67
	// p(bo,cy) = 0.33
	// p(ada,di) = 1.00
	// one more vote changes one account, and prunes its weak edge:
	// p(ada,cy) = 0.75
}
