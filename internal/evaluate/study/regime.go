package study

import (
	"context"
	"errors"
	"math"
	"slices"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/evaluate/study/traits"
	"bellwether/pkg/dataset"
	"bellwether/pkg/engine"
)

// Regime asks Aral and Dhillon's question of real steps. It measures the three
// correlations of the traits that a model learns, and what ignoring those traits would lose.
type Regime struct {
	Settings
	Graph Summary

	Learned  traits.Correlations    // these name the regime
	Chance   [2]traits.Correlations // 19 times in 20, shuffled traits give correlations between these
	Ranked   traits.Correlations
	PerEdge  traits.Correlations // with influence divided among the account's edges
	Outcomes Outcomes
}

// shuffles is chosen so that the least and greatest of that many results form a 95% range.
const shuffles = 39

// Steps is how often Run reports progress.
func (r *Regime) Steps() int { return 1 + r.Draws*len(processes) }

// Run learns traits from the steps that count under spec, and studies them on the pairs of those steps.
func (r *Regime) Run(ctx context.Context, name string, data *dataset.Set, spec engine.Spec, progress func()) error {
	floor := spec.Params.Floor(data.Clock)
	held := slices.DeleteFunc(slices.Clone(data.Steps), func(s dataset.Step) bool { return s.Time < floor })
	g, accounts := pairs(&dataset.Set{Names: data.Names, Steps: held})
	reader, err := engine.Open(ctx, spec, engine.Choice{}, data.Log(spec.Params))
	if err != nil {
		return err
	}
	learned, err := reader.Traits(ctx)
	if err != nil {
		return err
	}
	all := traits.Traits{Influence: make([]float64, data.Names.Len()), Susceptibility: make([]float64, data.Names.Len())}
	for _, t := range learned {
		all.Influence[t.Account], all.Susceptibility[t.Account] = t.Influence, t.Susceptibility
	}
	return r.study(ctx, Graph{name, g}, traits.Traits{Influence: pick(all.Influence, accounts), Susceptibility: pick(all.Susceptibility, accounts)}, progress)
}

func (r *Regime) study(ctx context.Context, g Graph, learned traits.Traits, progress func()) error {
	if err := r.Fits(g); err != nil {
		return err
	}
	x := newExperiment(g.Graph, r.Settings, 200_000)
	divided := perEdge(g.Graph, learned)
	r.Graph = x.summary(g.Name)
	r.Learned = x.network.Correlations(learned)
	r.Ranked = x.network.Correlations(learned.Ranks())
	r.PerEdge = x.network.Correlations(divided)
	if slices.ContainsFunc(r.Learned[:], math.IsNaN) {
		return errors.New("every account has the same influence or the same susceptibility, so there is no correlation to measure; it takes more steps")
	}
	r.shuffle(ctx, x, learned)
	progress()
	for _, p := range processes {
		if err := r.compare(ctx, x, p, divided, progress); err != nil {
			return err
		}
	}
	return nil
}

// perEdge divides each account's influence among its edges. What is learned is
// an account's whole influence, and to put all of it on each edge would count a hub's audience twice.
func perEdge(g *diffusion.Graph, t traits.Traits) traits.Traits {
	shares := make([]float64, g.Accounts())
	for e := range g.All {
		shares[e.Source]++
	}
	for u, edges := range shares {
		shares[u] = t.Influence[u] / max(1, edges)
	}
	return traits.Traits{Influence: shares, Susceptibility: t.Susceptibility}
}

func (r *Regime) shuffle(ctx context.Context, x *experiment, t traits.Traits) {
	t = traits.Traits{Influence: slices.Clone(t.Influence), Susceptibility: slices.Clone(t.Susceptibility)}
	r.Chance = [2]traits.Correlations{{1, 1, 1}, {-1, -1, -1}}
	for n := 0; n < shuffles && ctx.Err() == nil; n++ {
		for _, values := range [][]float64{t.Influence, t.Susceptibility} {
			x.random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		}
		for i, c := range x.network.Correlations(t) {
			r.Chance[0][i], r.Chance[1][i] = min(r.Chance[0][i], c), max(r.Chance[1][i], c)
		}
	}
}

// compare takes the traits for the truth. They are fixed, so draws differ only in the random numbers of the solver, the simulator and the random baseline.
func (r *Regime) compare(ctx context.Context, x *experiment, p Process, t traits.Traits, progress func()) error {
	var last []seedSet
	for draw := range r.Draws {
		truth, err := x.solve(ctx, p, Truth, x.probabilities(p, t))
		if err != nil {
			return err
		}
		clear(x.fixedBaselines)
		baselines, err := x.baselines(ctx, p)
		if err != nil {
			return err
		}
		outcomes, err := x.simulate(ctx, Outcome{Draw: draw, Process: p, Regime: r.Learned.Regime()}, t, slices.Concat([]seedSet{truth}, baselines, last))
		if err != nil {
			return err
		}
		r.Outcomes, last = append(r.Outcomes, outcomes...), []seedSet{{assumption: Repeat, seeds: truth.seeds}}
		progress()
	}
	return nil
}
