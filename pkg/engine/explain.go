package engine

import (
	"context"
	"errors"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
)

// listed is the length of each list in an [Explanation].
const listed = 24

// Explanation says why an account is a seed, or why not. Reach and gains are in the unit of the spread.
type Explanation struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	Rank int    `json:"rank,omitempty"` // absent unless it is a seed
	// Gain is what a seed adds to those ranked above it, or what another account would add in the last seed's place.
	Gain      float64 `json:"gain"`
	Parts     []Part  `json:"parts"`     // they sum to the gain
	Shortfall float64 `json:"shortfall"` // how far the gain is below the last seed's; 0 for a seed
	Excluded  bool    `json:"excluded,omitempty"`

	Reach     float64 `json:"reach"` // its spread alone: the sum of the next three
	Own       float64 `json:"own"`   // over no known edge: strangers under forecast, and itself under paper
	FirstHop  float64 `json:"first_hop"`
	SecondHop float64 `json:"second_hop"`

	Influence      float64 `json:"influence"` // see [Trait]
	Susceptibility float64 `json:"susceptibility"`

	Audience int       `json:"audience"` // distinct accounts that reshared it within the last half-life
	Reaches  []Reached `json:"reaches"`  // the known accounts that it reaches most
	Overlaps []Overlap `json:"overlaps"` // the seeds it shares most with
	Links    []Link    `json:"links"`    // the edges that lead to Reaches
}

// Reached is one account's part in another's reach.
type Reached struct {
	ID    string  `json:"id"`
	Name  string  `json:"name,omitempty"`
	Phi   float64 `json:"phi"`
	Reach float64 `json:"reach"`
}

// Overlap is the reach that an account and a seed both claim, as their known audiences show it.
type Overlap struct {
	ID     string  `json:"id"`
	Name   string  `json:"name,omitempty"`
	Rank   int     `json:"rank"`
	Shared float64 `json:"shared"`
}

// Link is an edge with its strength q.
type Link struct {
	Source   string  `json:"source"`
	Target   string  `json:"target"`
	Strength float64 `json:"strength"`
}

// ErrUnknown is the error for an account, a post or a tag that no step which counts names.
var ErrUnknown = errors.New("no step within the horizon names it")

// Explain reports on an account against the seeds.
func (r *Reader) Explain(ctx context.Context, account string) (x Explanation, err error) {
	number, found := r.steps.Find(steplog.Accounts, account)
	if !found || !r.known(number) || r.steps.Removed(account) {
		return x, ErrUnknown
	}
	seeds := r.Seeds().Seeds
	r.ask(func(q question) { x = q.explain(account, seeds) })
	x.Susceptibility = r.normalise(snapshot.Pairs{}).Susceptibility
	err = r.columns(ctx, r.steps.Only(steplog.Target, number), func(_ uint32, c *snapshot.Column) { x.Susceptibility = c.Susceptibility })
	if err == nil && r.oneIn > 1 && len(x.Reaches) < listed {
		x.Reaches, x.Links, err = r.nearby(ctx, number)
	}
	return x, err
}

// nearby finds whom an account reaches when a sample has too few of them: among its latest resharers, and theirs.
func (r *Reader) nearby(ctx context.Context, account uint32) ([]Reached, []Link, error) {
	accounts := []uint32{account}
	for range 2 {
		sources := slices.Clone(accounts)
		for x := range r.Steps().Only(steplog.Source, sources...).Newest(4 * listed).All() {
			accounts = append(accounts, x.Target)
		}
	}
	local := r.state
	local.startGraph(1)
	err := r.columns(ctx, r.steps.Only(steplog.Target, accounts...), func(target uint32, c *snapshot.Column) {
		local.graph.set(target, c, r.aged(c.Latest))
	})
	reached, links := local.question(r.choice, local.graph).neighbourhood(local.graph.node(account), listed)
	return reached, links, err
}

func (q question) explain(account string, seeds []seedset.Seed) Explanation {
	choice := q.choice
	u, _ := q.find(account)
	x := Explanation{
		ID: account, Name: q.handle(u), Excluded: slices.Contains(choice.Exclude, account),
		Influence: q.influence(u), Overlaps: []Overlap{}, Parts: []Part{},
	}
	x.Audience, _ = q.tally.Audience(q.graph.accounts[u])
	q.splitReach(&x, u)
	overlaps := q.shared(u, seeds)

	var above []string
	for i, seed := range seeds {
		if seed.ID == account {
			x.Rank, x.Gain = seed.Rank, seed.Gain
			continue
		}
		if shared := overlaps[i]; shared > 0 {
			x.Overlaps = append(x.Overlaps, Overlap{seed.ID, seed.Name, seed.Rank, shared})
		}
		if seed.Rank < choice.K {
			above = append(above, seed.ID)
		}
	}
	x.Overlaps = greedy.First(slices.Values(x.Overlaps), listed, greedy.Falling(func(o Overlap) float64 { return o.Shared }, func(a, b Overlap) int { return a.Rank - b.Rank }))
	if x.Rank == 0 {
		x.Gain = q.lastGain(append(above, account))
		if len(seeds) == choice.K && choice.K > 0 {
			x.Shortfall = max(0, seeds[choice.K-1].Gain-x.Gain)
		}
	}
	for _, part := range append(q.parts(u, &x), Part{Name: "overlap with other seeds", Gain: x.Gain - x.Reach}) {
		if max(part.Gain, -part.Gain) > 1e-12*x.Reach { // less is rounding error
			x.Parts = append(x.Parts, part)
		}
	}
	x.Reaches, x.Links = q.neighbourhood(u, listed)
	return x
}

// lastGain is what the last of some accounts adds to the others.
func (q question) lastGain(accounts []string) float64 {
	_, seeds := q.choose(Choice{K: len(accounts), Pin: accounts})
	return spreadOf(seeds[min(len(seeds), len(accounts)-1):])
}

// splitReach fills in an account's reach, and the paths that it takes.
func (q question) splitReach(x *Explanation, u uint32) {
	alone := q.graph.Begin(q.query(lim.Query{})).Gain(u)
	x.Reach = q.spread(alone)
	scale, known := x.Reach/max(alone, lim.MinGain), 0.0
	direct := make([]float64, len(q.graph.accounts))
	for v, strength := range q.graph.Out(u) {
		direct[v] = strength
	}
	for v, share := range q.graph.Shares(q.query(lim.Query{}), u) {
		if v != u {
			known += scale * share.Reach
			x.FirstHop += scale * share.Reach * direct[v] / share.Phi
		}
	}
	significant := func(rest float64) float64 {
		if rest > 1e-12*x.Reach { // less is rounding error
			return rest
		}
		return 0
	}
	x.Own, x.SecondHop = significant(x.Reach-known), significant(known-x.FirstHop)
}

// shared returns σ({u}) + σ({s}) − σ({u,s}) before crowding, for each seed s.
func (q question) shared(u uint32, seeds []seedset.Seed) []float64 {
	search := q.graph.Begin(q.query(lim.Query{}))
	nodes, shared := make([]lim.Account, len(seeds)), make([]float64, len(seeds))
	for i, seed := range seeds {
		nodes[i], _ = q.find(seed.ID)
		shared[i] = search.Gain(nodes[i])
	}
	search.Choose(u)
	for i, s := range nodes {
		shared[i] -= search.Gain(s)
	}
	return shared
}

// neighbourhood returns the n accounts that u reaches most, and for each the edges of its strongest paths from u.
func (q question) neighbourhood(u uint32, n int) ([]Reached, []Link) {
	type entry struct {
		v uint32
		lim.Share
	}
	entries := func(yield func(entry) bool) {
		for v, share := range q.graph.Shares(q.query(lim.Query{}), u) {
			if v != u && !yield(entry{v, share}) {
				return
			}
		}
	}
	reached, links := []Reached{}, []Link{}
	link := func(from, to uint32, strength float64) {
		if l := (Link{q.id(from), q.id(to), strength}); strength > 0 && !slices.Contains(links, l) {
			links = append(links, l)
		}
	}
	for _, x := range greedy.First(entries, n, greedy.Falling(func(x entry) float64 { return x.Reach }, func(a, b entry) int { return q.compare(a.v, b.v) })) {
		id := q.id(x.v)
		reached = append(reached, Reached{id, q.handle(x.v), x.Phi, x.Reach})
		link(u, x.v, q.graph.Strength(u, x.v))
		var via uint32
		var first, second float64
		for w, strength := range q.graph.In(x.v) {
			direct := q.graph.Strength(u, w)
			if path := float32(direct * strength); path > float32(first*second) || path > 0 && path == float32(first*second) && q.compare(w, via) < 0 {
				via, first, second = w, direct, strength
			}
		}
		link(u, via, first)
		link(via, x.v, second)
	}
	return reached, links
}
