package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"bellwether/pkg/snapshot"
	"bellwether/pkg/voting"
)

func TestPlansAreNearlyAsGoodAsBruteForce(t *testing.T) {
	const cases = 60
	best := 0
	for seed := range uint64(cases) {
		random := rand.New(rand.NewPCG(seed, 0))
		w, choice := busyWalk(Spec{Model: snapshot.Models[seed%2], Params: ageing}), withGiven(Choice{K: 1})
		r := w.reader(choice)
		var offers []Offer
		for _, u := range random.Perm(12)[:8] {
			offers = append(offers, Offer{fmt.Sprint("a", u), float64(random.IntN(20))})
		}
		budget, most := float64(5+random.IntN(40)), 0.0
		for subset := range 1 << len(offers) {
			var ids []string
			cost := 0.0
			for i, o := range offers {
				if subset>>i&1 == 1 {
					ids, cost = append(ids, o.ID), cost+o.Cost
				}
			}
			if cost <= budget {
				most = max(most, r.Evaluate(ids, 0).Spread)
			}
		}
		plan, err := r.Plan(t.Context(), offers, budget)
		worth := r.Evaluate(plan.IDs(), 0).Spread
		if err != nil || plan.Cost > budget || !near(plan.Spread, worth) || !near(plan.Curve[9].Spread, worth) || worth < max(0.9, plan.Bound-1e-9)*most {
			t.Errorf("seed %d: %+v is worth %v, and the best %v: %v", seed, plan, worth, most, err)
		}
		if near(worth, most) {
			best++
		}
	}
	t.Logf("%d of %d plans are the best there is", best, cases)
	if best < cases*9/10 {
		t.Fail()
	}
}

func TestBadOffersAreNamed(t *testing.T) {
	r := opened(daily, Choice{}, []voting.Vote{{Source: "a", Target: "b", Time: 1}})
	for want, offers := range map[string][]Offer{
		"0 candidates": nil, `the cost of "a" is -1`: {{"a", -1}}, "is NaN": {{"a", math.NaN()}},
		"listed twice": {{"a", 1}, {"a", 2}}, `such as "x"`: {{"x", 1}},
	} {
		if _, err := r.Plan(t.Context(), offers, 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v; want %q", offers, err, want)
		}
	}
}
