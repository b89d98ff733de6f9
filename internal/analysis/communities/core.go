package communities

import (
	"context"
	"sync/atomic"

	"bellwether/internal/parallel"
)

// coreTies is the most ties that go through the Louvain method whole.
const coreTies = 500_000

// split is [louvain] for a graph whose best connected nodes come first. With more than so many ties, it finds the
// communities of those nodes alone, and then has each node in turn join the one that fits it best.
func split(ctx context.Context, whole *graph, ties int) ([]uint32, *graph) {
	if len(whole.to) <= 2*ties {
		return louvain(ctx, whole, 1)
	}
	of := identity(whole.nodes())
	core, _ := louvain(ctx, whole.core(ties), 1)
	copy(of, core)
	whole.sweep(ctx, of, len(core))
	whole.sweep(ctx, of, 0)
	// Nodes that are far from the core have formed small groups of their own, which may belong to larger ones.
	larger, merged := louvain(ctx, whole.merge(ctx, of), 1)
	for u := range of {
		of[u] = larger[of[u]]
	}
	return of, merged
}

// core returns the graph of the first nodes, as many as have at most so many ties among them. The weights must all be 1.
// Their other ties count as inside them, or a few ties would join two hubs whose audiences have nothing in common.
func (g *graph) core(ties int) *graph {
	n := uint32(0)
	for ; int(n) < g.nodes() && ties > 0; n++ {
		for _, v := range g.neighbours(n) {
			ties -= int((uint64(v) - uint64(n)) >> 63) // 1 if v is before n
		}
	}
	core := &graph{start: make([]int, n+1), degree: g.degree[:n], inside: make([]uint32, n), total: g.total}
	for u := range n {
		for _, v := range g.neighbours(u) {
			if v < n {
				core.to = append(core.to, v)
			}
		}
		core.start[u+1] = len(core.to)
		core.inside[u] = g.degree[u] - uint32(len(core.neighbours(u)))
	}
	return core
}

// sweep moves each node from some one on to its best group. The nodes of a block choose
// at once, on all cores, and then move. So the number of cores changes nothing.
func (g *graph) sweep(ctx context.Context, group []uint32, from int) {
	const blocks = 256
	degree, nodes := sumBy(group, g.degree, g.nodes()), identity(g.nodes())
	chosen, scratch := make([]uint32, g.nodes()), make([][]uint32, workers())
	for i := range scratch {
		scratch[i] = make([]uint32, g.nodes())
	}
	for from < g.nodes() && ctx.Err() == nil {
		to := from + 1
		for to < g.nodes() && g.start[to]-g.start[from] < len(g.to)/blocks {
			to++
		}
		size := min(batch, 1+(to-from)/16)
		var taken atomic.Int64
		parallel.All(len(scratch), func(worker int) {
			w := weights{toward: scratch[worker]}
			for {
				first := from + size*int(taken.Add(1)-1)
				if first >= to {
					return
				}
				own := nodes[first:min(first+size, to)]
				g.fetch(own, group)
				for _, u := range own {
					chosen[u] = g.bestGroup(u, group, degree, 1, &w)
				}
			}
		})
		for _, u := range nodes[from:to] {
			g.move(u, chosen[u], group, degree)
		}
		from = to
	}
}
