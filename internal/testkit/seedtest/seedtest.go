// Package seedtest has what tests of the running services share: steps to send,
// the set that those should give, and a consumer of the output topic.
package seedtest

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/dataset"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Steps returns n synthetic steps in order of time, over about a week. Every third has an id.
func Steps(n int) []step.Record {
	steps := slices.Collect(synth.Week(max(n/8, 100), n, 1).First(n))
	for i := 0; i < n; i += 3 {
		steps[i].ID = "event-" + strconv.Itoa(i)
	}
	return steps
}

// Retract returns the retraction of a step that has an id.
func Retract(r step.Record) step.Record {
	return step.Record{Op: step.OpRetract, Target: r.Target, ID: r.ID}
}

// Erase returns the erasure of an account.
func Erase(account string) step.Record { return step.Record{Op: step.OpErase, Account: account} }

// Rank solves from scratch as `bellwether rank` does, with no process or file, and with the model's weights if it has any.
func Rank(records []step.Record, model seedset.Model) *seedset.Set {
	spec := engine.Spec{Model: snapshot.Model(model.Name), Params: model.Params, Beta: model.Beta, Ahead: model.Ahead}
	choice := engine.Choice{K: model.K}
	if weights, err := forecast.ParseWeights(model.Weights); err == nil {
		choice.Weights = map[steplog.Subject]forecast.Weights{steplog.Accounts: weights}
	}
	r, err := engine.Open(context.Background(), spec, choice, dataset.New(records...).Load(spec.Params, true).Steps())
	if err != nil {
		panic(err) // a set has named settings that no engine takes
	}
	return new(r.Seeds())
}

// Differ says how two sets differ as answers, rounding aside, or returns nil.
func Differ(got, want *seedset.Set) error {
	if got == nil {
		return fmt.Errorf("there is no set, want one of %d steps", want.Steps)
	}
	outline := func(s *seedset.Set) string {
		return fmt.Sprintf("%+v as of %s, %d steps, %d accounts, %d edges, %d kept, seeds %q",
			s.Model, s.AsOf.Format(time.RFC3339Nano), s.Steps, s.Accounts, s.Edges, s.EdgesKept, s.IDs())
	}
	if outline(got) != outline(want) {
		return fmt.Errorf("the set is\n\t%s\nwant\n\t%s", outline(got), outline(want))
	}
	for i, seed := range got.Seeds {
		if gain := want.Seeds[i].Gain; !(math.Abs(seed.Gain-gain) <= 1e-9*want.Spread) {
			return fmt.Errorf("the gain of %s is %v, want %v", seed.ID, seed.Gain, gain)
		}
	}
	return nil
}

// Await waits until check returns nil, and fails the test with its last error if it never does.
func Await(t testing.TB, check func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Since(start) > kafkatest.Patience {
			t.Fatalf("gave up waiting: %v", err)
		}
	}
}
