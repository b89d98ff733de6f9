package study

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"bellwether/internal/reach"
)

// Report sets the trials beside the paper's claims.
func (v *Voting) Report() *Report {
	in, out := v.Trials[0], v.Trials[1]
	return &Report{
		Title: "Seeds from votes: " + v.Name,
		Settings: fmt.Sprintf("After Zhou, Han and Wang (2015). τ = %v; GA-IC has p = %v, %d runs and random seed %d. In sample: %d steps. Held out: the first %d choose, and the last %d score.",
			v.Tau, gaICProbability, v.Runs, v.Seed, in.Learned, out.Learned, out.Scored),
		Sections: []Section{v.claims(), {
			Heading: "The methods", Charts: v.curves(unpruned, gaIC, degree, pageRank), Table: v.table(),
			Text: []string{"IS(S) counts an account again for each seed and cascade that reaches it, and so rewards overlap. Distinct accounts do not."},
		}, {
			Heading: "Pruning", Charts: append(v.curves(0, 1, 2, 3), v.times()),
			Text: []string{"Time is CPU time from votes to seeds, with nothing cached: the median of three. Reading the file and counting votes are left out."},
		}},
		Data: v.data(),
	}
}

func zhouIS(r reach.Count) int   { return r.IS }
func distinct(r reach.Count) int { return r.Accounts }

var scores = []struct {
	name string
	of   func(reach.Count) int
}{{"IS(S)", zhouIS}, {"accounts", distinct}}

// change writes by how much a figure exceeds a base.
func change(figure, base float64) string {
	if base == 0 {
		return none
	}
	return fmt.Sprintf("%+.1f%%", 100*(figure/base-1))
}

// scoreCells gives a cell for each score in each trial.
func (v *Voting) scoreCells(cell func(t Trial, of func(reach.Count) int) string) (cells []string) {
	for _, s := range scores {
		for _, t := range v.Trials {
			cells = append(cells, cell(t, s.of))
		}
	}
	return cells
}

var scoreHeadings = []string{"IS(S) in sample", "IS(S) held out", "Accounts in sample", "Accounts held out"}

func (v *Voting) claims() Section {
	table, picks := Table{slices.Concat([]string{fmt.Sprint("At k = ", v.K), "Paper"}, scoreHeadings, []string{"CPU time"})}, v.Trials[0].Picks
	row := func(name, paper string, pick, base int) {
		cells := v.scoreCells(func(t Trial, of func(reach.Count) int) string {
			return change(float64(of(t.Picks[pick].Reach[v.K-1])), float64(of(t.Picks[base].Reach[v.K-1])))
		})
		table.Add(slices.Concat([]string{name, paper}, cells, []string{change(picks[pick].Seconds[v.K], picks[base].Seconds[v.K])})...)
	}
	row("GA-LIV against GA-IC", "+40%, and faster", unpruned, gaIC)
	row("GA-LIV against degree", "+168%", unpruned, degree)
	row("GA-LIV against PageRank", "+168%", unpruned, pageRank)
	for i, paper := range []string{"slightly less", "slightly less; time -70%", "much less"} {
		row(fmt.Sprintf("β = %v against 0", betas[i+1]), paper, i+1, unpruned)
	}
	return Section{Heading: "Beside the paper", Table: table, Text: []string{
		"GA-LIV is the paper model, unpruned. The paper describes no held-out data, so its figures belong beside those in sample.",
	}}
}

func (v *Voting) table() Table {
	table := Table{slices.Concat([]string{fmt.Sprint("At k = ", v.K)}, scoreHeadings, []string{"CPU seconds", "Edges kept"})}
	for i, p := range v.Trials[0].Picks {
		cells := v.scoreCells(func(t Trial, of func(reach.Count) int) string { return strconv.Itoa(of(t.Picks[i].Reach[v.K-1])) })
		edges := none
		if i < len(betas) {
			edges = strconv.Itoa(p.Edges)
		}
		table.Add(slices.Concat([]string{p.Method}, cells, []string{fmt.Sprintf("%.3f", p.Seconds[v.K]), edges})...)
	}
	return table
}

func (v *Voting) curves(picks ...int) (charts []Chart) {
	for _, s := range scores {
		for _, t := range v.Trials {
			chart := Chart{Title: s.name + ", " + t.Name, X: "seeds", Y: s.name}
			for _, i := range picks {
				series := Series{Name: t.Picks[i].Method, Colour: i}
				for _, k := range v.sizes(5, 10, 20, 30, 50, 75, 100, 125, 150, 175, 200, 300, 500, 750) {
					series.Points = append(series.Points, Point{X: float64(k), Y: float64(s.of(t.Picks[i].Reach[k-1]))})
				}
				chart.Series = append(chart.Series, series)
			}
			charts = append(charts, chart)
		}
	}
	return charts
}

func (v *Voting) times() Chart {
	chart := Chart{Title: "run time", X: "seeds", Y: "CPU seconds"}
	for i, p := range v.Trials[0].Picks[:len(betas)] {
		series := Series{Name: p.Method, Colour: i}
		for _, k := range slices.Sorted(maps.Keys(p.Seconds)) {
			series.Points = append(series.Points, Point{X: float64(k), Y: p.Seconds[k]})
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func (v *Voting) data() Table {
	table := Table{{"trial", "method", "k", "is", "accounts", "cpu_seconds"}}
	for _, t := range v.Trials {
		for _, p := range t.Picks {
			for i, reach := range p.Reach {
				seconds := ""
				if s, timed := p.Seconds[i+1]; timed {
					seconds = number(s)
				}
				table.Add(t.Name, p.Method, strconv.Itoa(i+1), strconv.Itoa(reach.IS), strconv.Itoa(reach.Accounts), seconds)
			}
		}
	}
	return table
}
