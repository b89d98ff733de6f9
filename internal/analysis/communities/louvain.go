package communities

import (
	"context"
	"math/rand/v2"
	"slices"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
)

// gonumNodes is the largest graph that goes to gonum's Louvain, whose time grows with the square
// of a community's size. BenchmarkLouvain shows what that costs on a whole graph.
const gonumNodes = 500

const (
	coreTies    = 500_000 // a graph with more is split by its core
	sweeps      = 10      // the most times that a level goes over its nodes
	largeSweeps = 2       // the same, for a whole graph that has a core
)

// louvain returns each node's community, and the graph of those (Blondel et al. 2008). A lower resolution gives larger ones.
// While the graph is too large for gonum, its levels are done here, in linear time. It stops short if ctx ends.
func louvain(ctx context.Context, whole *graph, resolution float64) ([]uint32, *graph) {
	random, of := rand.New(rand.NewPCG(1, 1)), identity(whole.nodes())
	g := whole
	for done := false; !done; {
		group := identity(g.nodes())
		if g.linked() <= gonumNodes {
			group = g.merge(group).modularize(resolution, random) // merging adds up repeated ties
			done = true
		} else {
			done = !g.moveNodes(ctx, group, resolution, random.Perm(g.nodes()), sweeps)
		}
		g = g.merge(group)
		for u := range of {
			of[u] = group[of[u]]
		}
	}
	// An account that an early level put in a small group may fit another of the final communities better.
	whole.moveNodes(ctx, of, resolution, random.Perm(whole.nodes()), sweeps)
	return of, whole.merge(of)
}

// split is [louvain] for a graph whose best connected nodes come first. With more than so many ties, it finds the
// communities of those nodes alone, and then has each node in turn join the one that fits it best.
func split(ctx context.Context, whole *graph, ties int) ([]uint32, *graph) {
	if len(whole.to) <= 2*ties {
		return louvain(ctx, whole, 1)
	}
	of, order := identity(whole.nodes()), make([]int, whole.nodes())
	core, _ := louvain(ctx, whole.core(ties), 1)
	copy(of, core)
	for i := range order {
		order[i] = (len(core) + i) % len(order)
	}
	whole.moveNodes(ctx, of, 1, order, largeSweeps)
	// Nodes that are far from the core have formed small groups of their own, which may belong to larger ones.
	larger, merged := louvain(ctx, whole.merge(of), 1)
	for u := range of {
		of[u] = larger[of[u]]
	}
	return of, merged
}

func identity(n int) []uint32 {
	numbers := make([]uint32, n)
	for u := range numbers {
		numbers[u] = uint32(u)
	}
	return numbers
}

// moveNodes moves each node in some order to the neighbouring group that raises modularity most, until few move.
// It reports whether any did.
func (g *graph) moveNodes(ctx context.Context, group []uint32, resolution float64, order []int, sweeps int) (moved bool) {
	degree, w := make([]float64, g.nodes()), weights{toward: make([]uint32, g.nodes())}
	for u, in := range group {
		degree[in] += g.degree[u]
	}
	for range sweeps {
		moves := 0
		for _, u := range order {
			w.add(g, uint32(u), group)
			own := group[u]
			degree[own] -= g.degree[u]
			gain := func(in uint32) float64 {
				return float64(float64(w.toward[in])*g.total) - float64(resolution*g.degree[u]*degree[in])
			}
			best, most := own, gain(own)
			for _, in := range w.groups {
				if gain := gain(in); gain > most || gain == most && best != own && in < best {
					best, most = in, gain
				}
			}
			w.reset()
			degree[best] += g.degree[u]
			if best != own {
				group[u], moved = best, true
				moves++
			}
		}
		if moves <= g.nodes()/1000 || ctx.Err() != nil {
			break
		}
	}
	return moved && ctx.Err() == nil
}

// modularize groups the nodes of a merged graph with gonum.
func (g *graph) modularize(resolution float64, random *rand.Rand) []uint32 {
	undirected := inOrder{simple.NewWeightedUndirectedGraph(0, 0)}
	tie := func(a, b int, weight float64) {
		undirected.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(a), T: simple.Node(b), W: weight})
	}
	for u := range g.nodes() {
		for i := g.start[u]; i < g.start[u+1]; i++ {
			tie(u, int(g.to[i]), float64(g.weight[i]))
		}
		if g.inside[u] > 0 && g.start[u] < g.start[u+1] {
			tie(u, -1-u, g.inside[u]/2) // gonum drops a node's tie with itself, so that goes to an extra node, which always joins it
		}
	}
	group, linked := identity(g.nodes()), 0.0
	for u, degree := range g.degree {
		if g.start[u] < g.start[u+1] {
			linked += degree
		}
	}
	if linked == 0 {
		return group
	}
	// The ratio makes up for the weight of the nodes that were left out.
	for _, members := range community.Modularize(undirected, resolution*linked/g.total, random).Communities() {
		members = slices.DeleteFunc(members, func(n gonum.Node) bool { return n.ID() < 0 })
		for _, n := range members {
			group[n.ID()] = uint32(members[0].ID())
		}
	}
	return group
}

// inOrder lists a node's neighbours by number, not in a map's order, so that every run gives the same communities.
type inOrder struct {
	*simple.WeightedUndirectedGraph
}

func (g inOrder) From(id int64) gonum.Nodes {
	nodes := gonum.NodesOf(g.WeightedUndirectedGraph.From(id))
	slices.SortFunc(nodes, func(a, b gonum.Node) int { return int(a.ID() - b.ID()) })
	return iterator.NewOrderedNodes(nodes)
}
