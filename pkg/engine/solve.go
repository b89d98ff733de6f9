package engine

import (
	"slices"
	"time"

	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// question is a state turned to one choice, with a graph that it alone is using.
type question struct {
	*state
	objective
	graph  *graph
	choice Choice
}

func (s *state) question(choice Choice, g *graph) question {
	if s.spec.Model.Learns() {
		return question{s, &expectedReach{s, g, choice.Weights[steplog.Accounts], s.spec.scale()}, g, choice}
	}
	return question{s, knownReach{}, g, choice}
}

func (q question) query(query lim.Query) lim.Query {
	query.Forecast = q.forecast()
	query.OneIn = float64(q.oneIn)
	query.Unit = q.aged(q.steps.Clock())
	query.Compare = q.compare
	return query
}

// find returns the node of an account, if a vote that counts names it.
func (q question) find(account string) (lim.Account, bool) {
	number, found := q.steps.Find(steplog.Accounts, account)
	if !found || !q.known(number) || q.steps.Removed(account) {
		return 0, false
	}
	return q.graph.node(number), true
}

func (q question) findAll(accounts []string) (nodes []lim.Account) {
	for _, account := range accounts {
		if u, known := q.find(account); known {
			nodes = append(nodes, u)
		}
	}
	return nodes
}

func (q question) id(u lim.Account) string     { return q.steps.Accounts().Name(q.graph.accounts[u]) }
func (q question) handle(u lim.Account) string { return q.steps.Handle(q.graph.accounts[u]) }

func (q question) compare(a, b lim.Account) int {
	return q.steps.Accounts().Compare(q.graph.accounts[a], q.graph.accounts[b])
}

func (q question) solve() (seedset.Set, lim.Work) {
	solution, seeds := q.choose(q.choice)
	set := q.set(seeds)
	set.Bound = solution.Bound
	return set, solution.Work
}

// set returns some seeds as a set.
func (q question) set(seeds []seedset.Seed) seedset.Set {
	set := seedset.Set{
		Schema: seedset.Schema, ComputedAt: time.Now().UTC(), AsOf: asOf(q.steps),
		Model: q.spec.Describe(q.choice.K),
		Steps: q.size.steps, Accounts: q.size.accounts, Edges: q.size.edges, EdgesKept: min(q.size.edges, q.size.kept*int(q.oneIn)),
		Spread: spreadOf(seeds), Seeds: seeds,
	}
	set.Model.Weights = q.learned()
	set.Range = q.interval(set.Spread)
	return set
}

// asOf is the clock of some steps, or the zero time if the stream has had none.
func asOf(steps steplog.Steps) time.Time {
	if steps.Clock() == step.NoTime {
		return time.Time{}
	}
	return steps.Clock().UTC()
}

func spreadOf(seeds []seedset.Seed) (spread float64) {
	for _, seed := range seeds {
		spread += seed.Gain
	}
	return spread
}

// choose runs the search for a choice's K, pins and exclusions. A pin that no vote names is no seed.
func (q question) choose(choice Choice) (lim.Solution, []seedset.Seed) {
	pins := q.findAll(choice.Pin)
	solution := q.graph.Solve(q.query(lim.Query{K: choice.K, Pin: pins, Exclude: q.findAll(choice.Exclude)}))
	seeds := q.seeds(solution.Seeds)
	for i := range seeds {
		seeds[i].Pinned = i < len(pins) && slices.Contains(pins, solution.Seeds[i].Account)
	}
	return solution, seeds
}

// seeds names what a search chose, and puts its gains in the model's unit.
func (q question) seeds(chosen []lim.Seed) []seedset.Seed {
	seeds, sum := make([]seedset.Seed, len(chosen)), 0.0
	for i, c := range chosen {
		seeds[i] = seedset.Seed{Rank: i + 1, ID: q.id(c.Account), Name: q.handle(c.Account), Gain: q.gainAfter(sum, c.Gain)}
		seeds[i].Audience, _ = q.tally.Audience(q.graph.accounts[c.Account])
		sum += c.Gain
	}
	return seeds
}

// gainAfter is what a gain of the search adds to the spread of seeds whose gains have this sum.
func (q question) gainAfter(sum, gain float64) float64 {
	if q.spread(sum+gain) == sum+gain {
		return gain // a subtraction would round a small gain away
	}
	return q.spread(sum+gain) - q.spread(sum)
}
