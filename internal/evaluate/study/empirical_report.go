package study

import (
	"fmt"
	"slices"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/evaluate/study/traits"
	"bellwether/internal/render"
)

func (s Settings) describe() string {
	return fmt.Sprintf("k = %d, %d draws, ε = %v, a mean probability of %v under independent cascade, random seed %d.",
		s.K, s.Draws, s.Epsilon, s.Mean, s.Seed)
}

// Report sets the outcomes beside the paper's.
func (e *Empirical) Report() *Report {
	r := &Report{
		Title: "Seeds under empirical influence models", Settings: "After Aral and Dhillon (2018). " + e.describe(),
		Sections: []Section{e.claims(), e.byGraph(), e.byRegime()}, Data: e.data(),
	}
	for i, g := range e.Graphs {
		r.Sections = append(r.Sections, Section{
			Heading: g.Name,
			Text: []string{fmt.Sprintf("%d accounts and %d edges, with a mean degree of %.1f and a mean constraint of %.3f.",
				g.Accounts, g.Edges, g.Degree, g.Constraint)},
			Charts: e.Outcomes.on(i).curves(e.K, Truth, Random, Constant, InverseDegree, WrongRegime),
			Table:  e.Outcomes.on(i).table(),
		})
	}
	r.Sections = append(r.Sections, e.signs())
	return r
}

// claims has a row for each figure that the paper gives, and for the controls.
func (e *Empirical) claims() Section {
	// An empty assumption stands for a process's heuristic.
	const heuristic Assumption = ""
	t := Table{{"Measure", "Paper", "Here, its threshold", "Here, our threshold"}}
	row := func(name, paper string, measure func(Outcome) float64, decimals int, ic, lt bool, assumed ...Assumption) {
		cells := []string{name, paper}
		for _, threshold := range []Process{PaperLT, LT} {
			cells = append(cells, e.Outcomes.where(func(o Outcome) bool {
				return (ic && o.Process == IC || lt && o.Process == threshold) &&
					(slices.Contains(assumed, o.Assumption) || slices.Contains(assumed, heuristic) && o.Assumption == o.Process.heuristic())
			}).across(measure, decimals))
		}
		t.Add(cells...)
	}
	for _, m := range []struct {
		name    string
		measure func(Outcome) float64
		paper   [5]string
	}{
		{"Spread lost, %", lost, [...]string{"21.7 ± 2.5", "17.2 ± 5.7", "12.5 ± 4.3", "34.0 ± 4.7", "23.1 ± 4.2"}},
		{"Seed overlap, %", shared, [...]string{"19.8 ± 2.3", "11.0 ± 2.1", "15.4 ± 2.8", "21.0 ± 4.5", "32.0 ± 4.9"}},
	} {
		row(m.name+": the four below", m.paper[0], m.measure, 1, true, true, Random, heuristic)
		row("· cascade, random", m.paper[1], m.measure, 1, true, false, Random)
		row("· cascade, constant", m.paper[2], m.measure, 1, true, false, heuristic)
		row("· threshold, random", m.paper[3], m.measure, 1, false, true, Random)
		row("· threshold, inverse degree", m.paper[4], m.measure, 1, false, true, heuristic)
		for _, a := range []Assumption{WrongRegime, Redrawn, Repeat} {
			row(m.name+": "+string(a), none, m.measure, 1, true, true, a)
		}
	}
	degree := func(o Outcome) float64 { return o.Truth.Degree / o.Degree }
	constraint := func(o Outcome) float64 { return o.Truth.Constraint / o.Constraint }
	row("Degree, true seeds ÷ heuristic's", "below 1", degree, 2, true, true, heuristic)
	row("Degree, true seeds ÷ random's", "about 1", degree, 2, true, true, Random)
	row("Constraint, true seeds ÷ heuristic's", "above 1", constraint, 2, true, true, heuristic)
	row("Constraint, true seeds ÷ random's", "about 1", constraint, 2, true, true, Random)
	return Section{Heading: "Beside the paper", Table: t, Text: append([]string{
		"Seeds chosen under each assumption are simulated under the true traits, and compared with the seeds chosen knowing them.",
		"The paper's linear threshold cancels susceptibility; ours keeps it. Independent cascade is the same in both columns.",
		"Our intervals are 95%, over draws; brackets give the range over graphs.",
	}, e.failures()...)}
}

// failures names the regimes that a graph could not give.
func (e *Empirical) failures() (notes []string) {
	for i, g := range e.Graphs {
		for _, regime := range traits.Regimes {
			if _, attained := e.correlations(i, regime); attained < e.Draws {
				notes = append(notes, fmt.Sprintf("%s could not be given the signs of %s in %d of %d draws, which are left out.",
					render.Printable(g.Name), regime, e.Draws-attained, e.Draws))
			}
		}
	}
	return notes
}

func (e *Empirical) correlations(graph int, regime traits.Regime) (draws [3][]float64, attained int) {
	for _, l := range e.Labellings {
		if l.Graph != graph || l.Regime != regime {
			continue
		}
		for i, r := range l.Correlations {
			draws[i] = append(draws[i], r)
		}
		if l.Attained() {
			attained++
		}
	}
	return draws, attained
}

// dots charts lost spread and overlap in each category, for each process.
func dots(categories []string, in func(category int) Outcomes) (charts []Chart) {
	groups := make([]Outcomes, len(categories))
	for i := range groups {
		groups[i] = in(i)
	}
	for _, m := range measures[1:3] {
		for _, p := range processes {
			chart := Chart{Title: p.name(), Y: m.heading, Categories: categories}
			for _, a := range assumptions[1:] {
				series := a.series()
				for i, group := range groups {
					series.Points = append(series.Points, point(i, group.of(p, a).estimate(m.of)))
				}
				chart.Series = append(chart.Series, series)
			}
			charts = append(charts, chart)
		}
	}
	return charts
}

func (e *Empirical) byGraph() Section {
	var names []string
	for _, g := range e.Graphs {
		names = append(names, fmt.Sprintf("%.24s", g.Name))
	}
	return Section{Heading: "By graph", Charts: dots(names, e.Outcomes.on), Text: []string{
		"Two controls set the scale. Solving the truth again shows what the solver's own luck loses and changes. " +
			"Another draw of the right regime shows what knowing the regime is worth without knowing each account.",
		"The truth is solved again in one regime a draw, so the spread and traits in its rows below are those of another mix of regimes.",
	}}
}

func (e *Empirical) byRegime() Section {
	var names []string
	for _, regime := range traits.Regimes {
		names = append(names, string(regime))
	}
	in := func(i int) Outcomes {
		return e.Outcomes.where(func(o Outcome) bool { return o.Regime == traits.Regimes[i] && o.Assumption != Repeat })
	}
	charts := dots(names, in)
	for i := range charts {
		charts[i].Series = charts[i].Series[:len(charts[i].Series)-1] // the repeats are too few to split up
	}
	return Section{Heading: "By true regime", Charts: charts, Text: []string{
		"Influence is assortative (A) or disassortative (D), then susceptibility, and the two are complements (C) or substitutes (S). " +
			"Under the paper's threshold only the first letter matters, so AAS and DDS stand for the rest.",
	}}
}

var correlationNames = []string{"Influence between neighbours", "Susceptibility between neighbours", "The two within an account"}

func (e *Empirical) signs() Section {
	t := Table{slices.Concat([]string{"Graph", "Regime"}, correlationNames, []string{"Draws with the right signs"})}
	for i, g := range e.Graphs {
		for _, regime := range traits.Regimes {
			draws, attained := e.correlations(i, regime)
			row := []string{g.Name, string(regime)}
			for _, rs := range draws {
				row = append(row, interval(diffusion.Mean(rs), 2))
			}
			t.Add(append(row, fmt.Sprintf("%d of %d", attained, e.Draws))...)
		}
	}
	return Section{Heading: "The correlations that were drawn", Table: t, Text: []string{
		"Pearson's correlations of the values, not of the labels. A draw with a wrong sign has no part in any other figure.",
	}}
}

func (e *Empirical) data() Table {
	return e.Outcomes.data(func(o Outcome) (Summary, traits.Correlations) {
		return e.Graphs[o.Graph], e.Labellings[(o.Graph*e.Draws+o.Draw)*len(traits.Regimes)+slices.Index(traits.Regimes, o.Regime)].Correlations
	})
}
