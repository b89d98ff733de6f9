package backtest

import (
	"slices"

	"bellwether/internal/greedy"
	"bellwether/pkg/dataset"
)

// PageRank picks by rank on the reversed edges, so that a reshare passes rank to its source.
func PageRank(data *dataset.Set, k int) []uint32 {
	return greedy.Top(pageRanks(edges(data.Steps, data.Follows), data.Names.Len()), k, data.Names.Compare)
}

// pageRanks returns the ranks times some constant. It passes on only rank that has not been passed on yet, of
// which little is left after a few rounds. Gonum's, which a test compares it with, took half of a backtest's time.
func pageRanks(all []edge, accounts int) []float64 {
	const jump, negligible = 0.15, 1e-11 // the first is Zhou's d
	ranks := make([]float64, accounts)
	var lists [][]edge // by target
	for from, i := 0, 0; i < len(all); i++ {
		ranks[all[i].source()], ranks[all[i].target()] = 1, 1
		if i+1 == len(all) || all[i+1].target() != all[i].target() {
			lists = append(lists, all[from:i+1])
			from = i + 1
		}
	}
	unpassed := slices.Clone(ranks)
	for passing := true; passing; {
		passing = false
		for _, list := range lists {
			v := list[0].target()
			if unpassed[v] < negligible {
				continue
			}
			share := (1 - jump) * unpassed[v] / float64(len(list))
			unpassed[v], passing = 0, true
			for _, e := range list {
				ranks[e.source()] += share
				unpassed[e.source()] += share
			}
		}
	}
	return ranks
}
