package study

import (
	"context"
	"fmt"
	"slices"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/evaluate/study/traits"
)

// Graph is a named graph. Its probabilities play no part.
type Graph struct {
	Name string
	*diffusion.Graph
}

// Empirical is Aral and Dhillon's experiment. It gives a graph traits in each
// regime, and sets the seeds chosen with those traits against seeds chosen without.
type Empirical struct {
	Settings
	Graphs     []Summary
	Labellings []Labelling
	Outcomes   Outcomes
}

// Summary describes a graph. Degree and Constraint are means over its accounts.
type Summary struct {
	Name               string
	Accounts, Edges    int
	Degree, Constraint float64
}

func (x *experiment) summary(name string) Summary {
	return Summary{name, x.graph.Accounts(), x.graph.Edges(), mean(x.degrees), mean(x.constraints)}
}

// Labelling is one attempt to put a graph in a regime.
type Labelling struct {
	Graph, Draw  int
	Regime       traits.Regime
	Correlations traits.Correlations
}

// Attained reports whether the signs came out as meant. If not, the labelling has no outcomes.
func (l Labelling) Attained() bool { return l.Correlations.Regime() == l.Regime }

// paperRegimes stand for all eight under [PaperLT], where only the first letter matters.
var paperRegimes = []traits.Regime{"AAS", "DDS"}

// Steps is how often Add reports progress for a graph.
func (e *Empirical) Steps() int { return e.Draws * len(processes) }

// Add runs the experiment on a graph. Its results do not depend on the graphs before it.
func (e *Empirical) Add(ctx context.Context, g Graph, progress func()) error {
	if err := e.Fits(g); err != nil {
		return err
	}
	x := newExperiment(g.Graph, e.Settings, 50_000)
	last := map[Process][]seedSet{} // the true seeds of the draw before
	for draw := range e.Draws {
		drawn := map[traits.Regime]traits.Traits{}
		for _, regime := range traits.Regimes {
			t, c := x.network.Draw(regime, x.random)
			l := Labelling{len(e.Graphs), draw, regime, c}
			e.Labellings = append(e.Labellings, l)
			if l.Attained() {
				drawn[regime] = t
			}
		}
		for _, p := range processes {
			trueSets, err := x.trueSets(ctx, p, drawn)
			if err == nil {
				err = e.compare(ctx, x, Outcome{Graph: len(e.Graphs), Draw: draw, Process: p}, drawn, trueSets, last[p])
			}
			if err != nil {
				return fmt.Errorf("%s: %w", g.Name, err)
			}
			last[p] = trueSets
			progress()
		}
	}
	e.Graphs = append(e.Graphs, x.summary(g.Name))
	return nil
}

// Fits checks that there are seeds to choose between.
func (s Settings) Fits(g Graph) error {
	if s.K >= g.Accounts() {
		return fmt.Errorf("%s has %d accounts, so k must be less than that; it is %d", g.Name, g.Accounts(), s.K)
	}
	return nil
}

// trueSets chooses seeds with each regime's traits.
func (x *experiment) trueSets(ctx context.Context, p Process, drawn map[traits.Regime]traits.Traits) (trueSets []seedSet, err error) {
	for _, regime := range traits.Regimes {
		t, attained := drawn[regime]
		if !attained || p == PaperLT && !slices.Contains(paperRegimes, regime) {
			continue
		}
		truth, err := x.solve(ctx, p, Truth, x.probabilities(p, t))
		if err != nil {
			return nil, err
		}
		truth.regime = regime
		trueSets = append(trueSets, truth)
	}
	return trueSets, nil
}

// compare takes each regime in turn as the true one.
func (e *Empirical) compare(ctx context.Context, x *experiment, base Outcome, drawn map[traits.Regime]traits.Traits, trueSets, last []seedSet) error {
	baselines, err := x.baselines(ctx, base.Process)
	if err != nil {
		return err
	}
	for i, truth := range trueSets {
		sets := append([]seedSet{truth}, baselines...)
		for _, other := range trueSets {
			if other.regime != truth.regime {
				sets = append(sets, seedSet{assumption: WrongRegime, regime: other.regime, seeds: other.seeds})
			}
		}
		for _, earlier := range last {
			if earlier.regime == truth.regime {
				sets = append(sets, seedSet{assumption: Redrawn, regime: truth.regime, seeds: earlier.seeds})
			}
		}
		if i == base.Draw%len(trueSets) { // one regime a draw is enough to show the solver's noise
			repeat, err := x.solve(ctx, base.Process, Repeat, x.probabilities(base.Process, drawn[truth.regime]))
			if err != nil {
				return err
			}
			repeat.regime = truth.regime
			sets = append(sets, repeat)
		}
		base.Regime = truth.regime
		outcomes, err := x.simulate(ctx, base, drawn[truth.regime], sets)
		if err != nil {
			return err
		}
		e.Outcomes = append(e.Outcomes, outcomes...)
	}
	return nil
}
