package engine

import (
	"slices"

	"bellwether/internal/score"
	"bellwether/pkg/step"
)

// MostReshared returns the obvious alternative to the seeds of a choice: its
// pins, and then the accounts with the most reshares, each aged by the half-life.
func (e *Engine) MostReshared(choice Choice) []string {
	e.sync()
	counts := make([]float64, e.names.Len())
	for v := range e.table.Votes(step.NoTime) {
		counts[v.Source] += e.spec.Params.Fade(e.clock - v.Time)
	}
	for _, u := range e.find(slices.Concat(choice.Pin, choice.Exclude)) {
		counts[u] = 0
	}
	accounts := slices.DeleteFunc(slices.Clone(choice.Pin), e.erased)
	for _, u := range score.Top(counts, choice.K-len(accounts), e.names.Compare) {
		accounts = append(accounts, e.names.Name(u))
	}
	return accounts
}

// Reach implements [score.Stream].
func (e *Engine) Reach(from, to step.Time, lists ...[]string) []int {
	e.sync()
	var steps []score.Step
	for v := range e.table.Votes(from) {
		if v.Time <= to {
			steps = append(steps, score.Step{Source: v.Source, Target: v.Target, Cascade: v.Cascade})
		}
	}
	window, reach := score.NewWindow(steps), make([]int, len(lists))
	for i, list := range lists {
		if seeds := e.find(list); len(seeds) > 0 {
			reach[i] = window.Curve(seeds, len(seeds))[len(seeds)-1].Accounts
		}
	}
	return reach
}
