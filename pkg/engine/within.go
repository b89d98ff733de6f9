package engine

import (
	"context"
	"maps"

	"bellwether/pkg/forecast"
	"bellwether/pkg/steplog"
)

// Within returns the same reader with so much crowding that all accounts together are expected to reach at most a total.
// The seeds stay the same. It serves where the steps are those of a tag, whose own forecast is that total.
func (r *Reader) Within(ctx context.Context, total float64) (*Reader, error) {
	if !r.spec.Model.Learns() {
		return r, nil
	}
	weights := r.choice.Weights[steplog.Accounts]
	var sum float64 // of the seeds' gains before crowding, and of the most that each other account could add
	r.ask(func(q question) {
		solution, _ := q.choose(r.choice)
		sum = solution.Spread
		for _, seed := range solution.Seeds {
			sum -= q.forecast().Reach(seed.Account)
		}
	})
	for account := range uint32(r.steps.Accounts().Len()) {
		if r.tally.Degree(account).Resharers > 0 {
			sum += weights.Reach(r.tally.Signals(account))
		}
	}
	if weights.Spread(sum) <= total {
		return r, nil
	}
	const mostCrowding = 1e6 // that weights can hold
	values := weights.Map()
	values["crowding"] = min(mostCrowding, 1/total-1/sum)
	crowded, err := forecast.ParseWeights(values)
	if err != nil {
		return nil, err
	}
	choice := r.choice
	choice.Weights = maps.Clone(choice.Weights)
	choice.Weights[steplog.Accounts] = crowded
	return r.turnedTo(ctx, choice)
}
