package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
)

// MaxOffers is the most candidates that a plan chooses among.
const MaxOffers = 10_000

// PlanNote says what a plan's figures are, and what they are not.
const PlanNote = "This forecasts the reach that these accounts have on their own. It cannot know what paying them changes."

// Offer is an account that can be had for a cost.
type Offer struct {
	ID   string  `json:"id"`
	Cost float64 `json:"cost"`
}

// Plan is the best set that was found within a budget.
type Plan struct {
	seedset.Set
	Seeds   []PricedSeed `json:"seeds"`
	Budget  float64      `json:"budget"`
	Cost    float64      `json:"cost"`
	Curve   []PlanPoint  `json:"curve"`   // what each tenth of the budget would buy
	Unknown []string     `json:"unknown"` // offers that no step of the view names
	Note    string       `json:"note"`
}

// PricedSeed is a seed with its cost.
type PricedSeed struct {
	seedset.Seed
	Cost float64 `json:"cost"`
}

// PlanPoint is the plan for a smaller budget.
type PlanPoint struct {
	Budget float64 `json:"budget"`
	Cost   float64 `json:"cost"`
	Spread float64 `json:"spread"`
}

// CheckOffers says what is wrong with the input of a plan, if anything.
func CheckOffers(offers []Offer, budget float64) error {
	const most = 1e15 // far from where sums of costs overflow
	if !(budget > 0 && budget <= most) {
		return fmt.Errorf("the budget is %v; it must be a number above 0", budget)
	}
	if len(offers) == 0 || len(offers) > MaxOffers {
		return fmt.Errorf("there are %d candidates; there must be from 1 to %d", len(offers), MaxOffers)
	}
	costs := map[string]float64{}
	for _, o := range offers {
		switch cost, listed := costs[o.ID]; {
		case o.ID == "":
			return errors.New("a candidate has no id")
		case !(o.Cost >= 0 && o.Cost <= most):
			return fmt.Errorf("the cost of %q is %v; it must be a number, 0 or more", o.ID, o.Cost)
		case listed && cost != o.Cost:
			return fmt.Errorf("%q is listed twice, at %v and at %v", o.ID, cost, o.Cost)
		}
		costs[o.ID] = o.Cost
	}
	return nil
}

// Plan chooses among the offers, by the cost-aware lazy greedy of Leskovec et al. (2007). Of the choice, K and Pin do not apply.
func (r *Reader) Plan(ctx context.Context, offers []Offer, budget float64) (plan Plan, err error) {
	if err := CheckOffers(offers, budget); err != nil {
		return Plan{}, err
	}
	offers = slices.Clone(offers)
	listed := make([]string, len(offers))
	for i, o := range offers {
		listed[i] = o.ID
	}
	for i, id := range r.Resolve(listed...) {
		offers[i].ID = id
	}
	r.ask(func(q question) { plan, err = q.plan(ctx, offers, budget) })
	return plan, err
}

func (q question) plan(ctx context.Context, offers []Offer, budget float64) (Plan, error) {
	plan := Plan{Seeds: []PricedSeed{}, Budget: budget, Unknown: []string{}, Note: PlanNote}
	search := q.graph.Begin(q.query(lim.Query{}))
	p, seen := planner{question: q, search: search, costs: map[uint32]float64{}}, map[string]bool{}
	for _, o := range offers {
		u, known := q.find(o.ID)
		switch {
		case seen[o.ID]:
		case !known:
			plan.Unknown = append(plan.Unknown, o.ID)
		case !slices.Contains(q.choice.Exclude, o.ID):
			p.alone = append(p.alone, lim.Seed{Account: u, Gain: search.Gain(u)})
			p.costs[u] = o.Cost
		}
		seen[o.ID] = true
	}
	if len(plan.Unknown) == len(seen) {
		return Plan{}, fmt.Errorf("no step of the view names any of the candidates, such as %q", plan.Unknown[0])
	}
	slices.SortFunc(p.alone, func(a, b lim.Seed) int {
		return cmp.Or(cmp.Compare(float32(b.Gain), float32(a.Gain)), q.compare(a.Account, b.Account))
	})
	var best basket
	for tenths := 1.0; tenths <= 10; tenths++ {
		if ctx.Err() != nil {
			return Plan{}, ctx.Err()
		}
		best = p.improve(best, budget*tenths/10)
		plan.Curve = append(plan.Curve, PlanPoint{budget * tenths / 10, best.cost, q.spread(best.gain)})
	}
	plan.Set, plan.Cost = q.set(q.seeds(best.seeds)), best.cost
	plan.Model.K, plan.Bound = len(best.seeds), min(1, (best.gain+lim.MinGain)/(p.ceiling(budget)+lim.MinGain))
	for i, seed := range plan.Set.Seeds {
		plan.Seeds = append(plan.Seeds, PricedSeed{seed, p.costs[best.seeds[i].Account]})
	}
	return plan, nil
}

type planner struct {
	question
	search *lim.Search
	alone  []lim.Seed // each candidate's gain with no other seed, falling
	costs  map[uint32]float64
}

// basket is some seeds with their sums.
type basket struct {
	seeds      []lim.Seed
	gain, cost float64
}

// improve returns the best of a basket and several new ones. Going by gain for the cost can spend so much on small
// bargains that a large account no longer fits, so it also goes by gain alone, and starts from each of the largest that was left out.
func (p planner) improve(best basket, budget float64) basket {
	const starts = 8
	baskets := []basket{p.fill(budget, p.cost), p.fill(budget, func(uint32) float64 { return 1 })}
	tried := 0
	for _, first := range p.alone {
		if tried == starts || p.costs[first.Account] > budget || first.Gain <= lim.MinGain {
			continue
		}
		tried++
		if !slices.ContainsFunc(baskets[0].seeds, func(seed lim.Seed) bool { return seed.Account == first.Account }) {
			baskets = append(baskets, p.fill(budget, p.cost, first))
		}
	}
	for _, b := range baskets {
		if float32(b.gain) > float32(best.gain) || float32(b.gain) == float32(best.gain) && b.cost < best.cost {
			best = b
		}
	}
	return best
}

// cost is never quite 0, so that a free account has a ratio.
func (p planner) cost(u uint32) float64 { return max(p.costs[u], 1e-100) }

// fill takes the first seeds, and then whoever adds most for the price and still fits.
func (p planner) fill(budget float64, price func(uint32) float64, first ...lim.Seed) (b basket) {
	p.search.Restart()
	take := func(u uint32, gain float64) {
		p.search.Choose(u)
		b = basket{append(b.seeds, lim.Seed{Account: u, Gain: gain}), b.gain + gain, b.cost + p.costs[u]}
	}
	for _, seed := range first {
		take(seed.Account, seed.Gain)
	}
	queue := greedy.New(func(u uint32) float64 {
		if b.cost+p.costs[u] > budget*(1+1e-12) { // costs such as 0.1 do not sum exactly
			return 0
		}
		if gain := p.search.Gain(u); gain > lim.MinGain {
			return gain / price(u)
		}
		return 0
	}, p.compare)
	for _, seed := range p.alone {
		if !slices.Contains(first, seed) {
			queue.Add(seed.Account, seed.Gain/price(seed.Account))
		}
	}
	for u, ratio := range queue.Choose(math.MaxInt, 0) {
		take(u, ratio*price(u))
	}
	return b
}

// ceiling is what the budget would buy if accounts did not overlap, and a part of one could be had. No plan does better.
func (p planner) ceiling(budget float64) (sum float64) {
	left := budget
	dearer := func(a, b lim.Seed) int { return cmp.Compare(b.Gain/p.cost(b.Account), a.Gain/p.cost(a.Account)) }
	for _, seed := range slices.SortedStableFunc(slices.Values(p.alone), dearer) {
		if cost := p.cost(seed.Account); cost <= budget {
			sum, left = sum+seed.Gain*min(1, left/cost), max(0, left-cost)
		}
	}
	return sum
}
