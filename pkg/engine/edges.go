package engine

import (
	"cmp"
	"context"

	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
)

// Trait is what the model has learned about one account.
type Trait struct {
	Account uint32 // its number in the log
	// Influence is its forecast if the model has one, and otherwise the sum of the strengths of its edges.
	Influence      float64
	Susceptibility float64
}

// Traits returns those of every account that a vote names.
func (r *Reader) Traits(ctx context.Context) (traits []Trait, err error) {
	susceptibility := map[uint32]float64{}
	err = r.columns(ctx, r.steps, func(target uint32, c *snapshot.Column) { susceptibility[target] = c.Susceptibility })
	idle := r.normalise(snapshot.Pairs{}).Susceptibility
	r.ask(func(q question) {
		for account := range uint32(r.steps.Accounts().Len()) {
			if r.known(account) {
				traits = append(traits, Trait{account, q.influence(q.graph.node(account)), cmp.Or(susceptibility[account], idle)})
			}
		}
	})
	return traits, err
}

// columns works out from the log, with no sampling, those of the targets of some steps. Calls of visit do not overlap.
func (r *Reader) columns(ctx context.Context, steps steplog.Steps, visit func(target uint32, c *snapshot.Column)) error {
	n := r.spec.normaliser()
	return snapshot.Pass(ctx, r.spec.pairs(), steps.Ignoring(r.choice.Ignore...), func(changes []snapshot.Change) {
		for i := range changes {
			visit(changes[i].Target, new(n.Column(changes[i].Pairs)))
		}
	})
}

func (r *Reader) normalise(pairs snapshot.Pairs) snapshot.Column {
	return r.spec.normaliser().Column(pairs)
}

func (q question) influence(u uint32) (sum float64) {
	if f := q.forecast(); f != nil {
		return q.spread(f.Reach(u))
	}
	for _, strength := range q.graph.Out(u) {
		sum += strength
	}
	return sum
}

// Neighbourhood returns the edges that lead from each seed to the n accounts that it reaches most.
func (r *Reader) Neighbourhood(n int) (all []Link) {
	seeds, seen := r.Seeds().Seeds, map[Link]bool{}
	r.ask(func(q question) {
		for _, seed := range seeds {
			u, _ := q.find(seed.ID)
			_, links := q.neighbourhood(u, n)
			for _, link := range links {
				if !seen[link] {
					seen[link] = true
					all = append(all, link)
				}
			}
		}
	})
	return all
}

// Edge is an edge of the normalised, pruned graph.
type Edge struct {
	Source, Target string
	P              float64
}

// Edges visits every edge of the graph, also where the seeds go by a sample of it, in no fixed order.
func (r *Reader) Edges(ctx context.Context, visit func(Edge)) error {
	names := r.steps.Accounts()
	return r.columns(ctx, r.steps, func(target uint32, c *snapshot.Column) {
		for _, in := range c.Edges {
			visit(Edge{names.Name(in.Source), names.Name(target), in.Share * c.PerShare})
		}
	})
}
