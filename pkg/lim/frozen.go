package lim

import "slices"

// Frozen is the weights and edges of a graph at one moment, in little room. It never changes.
type Frozen struct {
	countSelf bool
	lowest    float64
	accounts  int
	columns   []frozenColumn // of the accounts that have a weight or an edge
	edges     []inEdge
}

type frozenColumn struct {
	v             Account
	edges         uint32
	weight, scale float64
}

// Freeze returns the graph as it is now.
func (g *Graph) Freeze() *Frozen {
	f := &Frozen{countSelf: g.CountSelf, lowest: g.lowest, accounts: len(g.in), edges: make([]inEdge, 0, g.edges)}
	for v, in := range g.in {
		if len(in) > 0 || g.weight[v] != 0 {
			f.columns = append(f.columns, frozenColumn{Account(v), uint32(len(in)), g.weight[v], g.scale[v]})
			f.edges = append(f.edges, in...)
		}
	}
	return f
}

// Graph returns a new one with the same weights and edges.
func (f *Frozen) Graph() *Graph {
	g := &Graph{CountSelf: f.countSelf, edges: len(f.edges), lowest: f.lowest}
	g.Grow(f.accounts)
	edges := slices.Clone(f.edges)
	for _, c := range f.columns {
		g.in[c.v] = edges[:c.edges:c.edges]
		g.weight[c.v], g.scale[c.v] = c.weight, c.scale
		edges = edges[c.edges:]
	}
	return g
}
