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

// louvain returns each node's community, and the graph of those (Blondel et al. 2008). A lower resolution gives larger ones.
// While the graph is too large for gonum, its levels are done here, in linear time. It stops short if ctx ends.
func louvain(ctx context.Context, whole *graph, resolution float64) ([]uint32, *graph) {
	random, of := rand.New(rand.NewPCG(1, 1)), identity(whole.nodes())
	g := whole
	for done := false; !done; {
		group := identity(g.nodes())
		if g.linked() <= gonumNodes {
			group = g.merge(ctx, group).modularize(resolution, random) // merging adds up repeated ties
			done = true
		} else {
			done = !g.moveNodes(ctx, group, resolution, random)
		}
		g = g.merge(ctx, group)
		for u := range of {
			of[u] = group[of[u]]
		}
	}
	// An account that an early level put in a small group may fit another of the final communities better.
	whole.moveNodes(ctx, of, resolution, random)
	return of, whole.merge(ctx, of)
}

func identity(n int) []uint32 {
	numbers := make([]uint32, n)
	for u := range numbers {
		numbers[u] = uint32(u)
	}
	return numbers
}

// moveNodes moves each node to the neighbouring group that raises modularity most, until few move. It reports whether any did.
func (g *graph) moveNodes(ctx context.Context, group []uint32, resolution float64, random *rand.Rand) (moved bool) {
	const maxSweeps = 10
	degree, w := sumBy(group, g.degree, g.nodes()), weights{toward: make([]uint32, g.nodes())}
	order := identity(g.nodes())
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for range maxSweeps {
		moves := 0
		for first := 0; first < len(order) && !ended(ctx, first); first += batch {
			nodes := order[first:min(first+batch, len(order))]
			g.fetch(nodes, group)
			for _, u := range nodes {
				if g.move(u, g.bestGroup(u, group, degree, resolution, &w), group, degree) {
					moves++
				}
			}
		}
		moved = moved || moves > 0
		if moves <= g.nodes()/1000 || ctx.Err() != nil {
			break
		}
	}
	return moved && ctx.Err() == nil
}

// bestGroup returns the one to which a node's ties most exceed what chance would give, from the groups' degrees.
// Of equals it takes the node's own, or else the lowest.
func (g *graph) bestGroup(u uint32, group, degree []uint32, resolution float64, w *weights) uint32 {
	w.add(g, u, group)
	share, own := resolution*float64(g.degree[u])/g.total, group[u]
	best, most := own, float64(w.toward[own])-float64(share*float64(degree[own]-g.degree[u]))
	for _, in := range w.groups {
		gain := float64(w.toward[in]) - float64(share*float64(degree[in]))
		if gain > most || gain == most && best != own && in < best {
			best, most = in, gain
		}
	}
	w.reset()
	return best
}

// move puts a node in a group, and reports whether it was in another.
func (g *graph) move(u, to uint32, group, degree []uint32) bool {
	from := group[u]
	degree[from] -= g.degree[u]
	degree[to] += g.degree[u]
	group[u] = to
	return from != to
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
			tie(u, -1-u, float64(g.inside[u])/2) // gonum drops a node's tie with itself, so that goes to an extra node, which always joins it
		}
	}
	group, linked := identity(g.nodes()), 0.0
	for u, degree := range g.degree {
		if g.start[u] < g.start[u+1] {
			linked += float64(degree)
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
