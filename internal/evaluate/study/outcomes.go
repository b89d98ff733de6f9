package study

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/evaluate/study/traits"
	"bellwether/internal/sheet"
)

// Outcomes can be narrowed down and averaged.
type Outcomes []Outcome

func (all Outcomes) where(keep func(Outcome) bool) (kept Outcomes) {
	for _, o := range all {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

func (all Outcomes) on(graph int) Outcomes {
	return all.where(func(o Outcome) bool { return o.Graph == graph })
}

func (all Outcomes) of(p Process, a Assumption) Outcomes {
	return all.where(func(o Outcome) bool { return o.Process == p && o.Assumption == a })
}

// split groups outcomes by a key, in order of appearance.
func split[Key comparable](all Outcomes, key func(Outcome) Key) (groups []Outcomes) {
	places := map[Key]int{}
	for _, o := range all {
		if _, known := places[key(o)]; !known {
			places[key(o)], groups = len(groups), append(groups, nil)
		}
		groups[places[key(o)]] = append(groups[places[key(o)]], o)
	}
	return groups
}

// estimate averages a measure, giving each graph, process and assumption equal
// weight. The interval is over draws: the outcomes of one share their seeds, and
// to count them apart would overstate the evidence.
func (all Outcomes) estimate(measure func(Outcome) float64) diffusion.Estimate {
	draws := split(all, func(o Outcome) int { return o.Draw })
	means := make([]float64, len(draws))
	for i, draw := range draws {
		cells := split(draw, func(o Outcome) [3]any { return [3]any{o.Graph, o.Process, o.Assumption} })
		for _, cell := range cells {
			for _, o := range cell {
				means[i] += measure(o) / float64(len(cell)*len(cells))
			}
		}
	}
	return diffusion.Mean(means)
}

// across writes an estimate and, as graphs differ far more than draws do, the least and greatest of a single graph.
func (all Outcomes) across(measure func(Outcome) float64, decimals int) string {
	var means []float64
	for _, graph := range split(all, func(o Outcome) int { return o.Graph }) {
		means = append(means, graph.estimate(measure).Mean)
	}
	text := interval(all.estimate(measure), decimals)
	if len(means) > 1 {
		text += fmt.Sprintf(" (%.*f to %.*f)", decimals, slices.Min(means), decimals, slices.Max(means))
	}
	return text
}

func mean(values []float64) float64 { return stat.Mean(values, nil) }

func lost(o Outcome) float64   { return 100 * o.Lost() }
func shared(o Outcome) float64 { return 100 * o.Overlap }

// measures are the columns of every table of outcomes.
var measures = []struct {
	heading, column string
	decimals        int
	of              func(Outcome) float64
}{
	{"Spread", "spread", 0, func(o Outcome) float64 { return o.Spread }},
	{"Lost, %", "lost_percent", 1, lost},
	{"Overlap, %", "overlap_percent", 1, shared},
	{"Degree", "degree", 1, func(o Outcome) float64 { return o.Degree }},
	{"Constraint", "constraint", 3, func(o Outcome) float64 { return o.Constraint }},
	{"Gini of influence", "influence_gini", 2, func(o Outcome) float64 { return o.InfluenceGini }},
	{"Gini of susceptibility", "susceptibility_gini", 2, func(o Outcome) float64 { return o.SusceptibilityGini }},
}

// table has a row for each process and assumption.
func (all Outcomes) table() Table {
	t := Table{{"Seeds chosen by"}}
	for _, m := range measures {
		t[0] = append(t[0], m.heading)
	}
	for _, p := range processes {
		for _, a := range assumptions {
			some := all.of(p, a)
			if len(some) == 0 {
				continue
			}
			row := []string{p.name() + ": " + string(a)}
			for _, m := range measures {
				row = append(row, interval(some.estimate(m.of), m.decimals))
			}
			t.Add(row...)
		}
	}
	return t
}

// data has a row for each outcome, with the graph and true traits that it was measured on.
func (all Outcomes) data(on func(Outcome) (Summary, traits.Correlations)) Table {
	t := Table{{"graph", "regime", "influence_assortativity", "susceptibility_assortativity", "own_correlation", "draw", "process", "assumption", "assumed_regime"}}
	for _, m := range measures {
		t[0] = append(t[0], m.column)
	}
	for _, o := range all {
		g, c := on(o)
		row := []string{
			sheet.Escape(g.Name), string(o.Regime), number(c[0]), number(c[1]), number(c[2]),
			strconv.Itoa(o.Draw + 1), string(o.Process), string(o.Assumption), string(o.AssumedRegime),
		}
		for _, m := range measures {
			row = append(row, number(m.of(o)))
		}
		t.Add(row...)
	}
	return t
}

// curves charts spread against the number of seeds, for each process.
func (all Outcomes) curves(k int, shown ...Assumption) (charts []Chart) {
	for _, p := range processes {
		chart := Chart{Title: p.name(), X: "seeds", Y: "accounts reached"}
		for _, a := range shown {
			series := a.series()
			some := all.of(p, a)
			for i, size := range sizes(k) {
				series.Points = append(series.Points, point(size, some.estimate(func(o Outcome) float64 { return o.Curve[i] })))
			}
			chart.Series = append(chart.Series, series)
		}
		charts = append(charts, chart)
	}
	return charts
}

func (a Assumption) series() Series {
	return Series{Name: string(a), Colour: slices.Index(assumptions, a)}
}

func point(x int, e diffusion.Estimate) Point {
	return Point{X: float64(x), Y: e.Mean, Margin: e.Margin}
}

const none = "–"

func interval(e diffusion.Estimate, decimals int) string {
	switch {
	case math.IsNaN(e.Mean):
		return none
	case math.IsNaN(e.Margin) || e.Margin < 1e-12:
		return fmt.Sprintf("%.*f", decimals, e.Mean)
	}
	return fmt.Sprintf("%.*f ± %.*f", decimals, e.Mean, decimals, e.Margin)
}

// number writes a cell of CSV.
func number(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', 7, 64)
}
