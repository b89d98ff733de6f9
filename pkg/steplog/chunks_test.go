package steplog_test

import (
	"fmt"
	"slices"
	"testing"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

func TestChunksHoldTheSelectedSteps(t *testing.T) {
	log := steplog.New(steplog.Options{})
	for i := range 70_000 {
		post := fmt.Sprint(i / 9)
		log.Apply(voting.Change{Vote: voting.Vote{Source: fmt.Sprint(i % 7), Target: fmt.Sprint(i % 100), Post: post, Cascade: voting.Cascade(post), Time: step.Time(i)}})
	}
	all := log.Steps()
	for _, steps := range []steplog.Steps{all, all.Between(60_000, 69_000), all.Ignoring("8"), all.Only(steplog.Post)} {
		var got []steplog.Step
		for c := range steps.Chunks() {
			for i, time := range c.Time {
				got = append(got, steplog.Step{Source: c.Source[i], Target: c.Target[i], Post: c.Post[i], Time: time, Weight: 1})
			}
		}
		if want := slices.Collect(steps.All()); !slices.Equal(got, want) {
			t.Errorf("the chunks' %d steps are not the %d selected", len(got), len(want))
		}
	}
}
