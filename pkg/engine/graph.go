package engine

import (
	"slices"
	"sync/atomic"

	"bellwether/internal/paged"
	"bellwether/pkg/lim"
	"bellwether/pkg/snapshot"
)

// graph numbers afresh the accounts that it has edges for. Those of a sample are few, and its tables stay small.
type graph struct {
	*lim.Graph
	nodes    paged.Array[lim.Account] // by account, plus one
	accounts []uint32                 // by node
	kept     paged.Array[uint32]      // by node: the edges into it that survive pruning
	edges    []lim.Edge               // a buffer
	marks    bool                     // the edges say whether their pairs are repeated, which a forecast needs
}

// node returns that of an account, and gives it one if need be.
func (g *graph) node(account uint32) lim.Account {
	if g.nodes.At(account) == 0 {
		g.accounts = append(g.accounts, account)
		*g.nodes.Edit(account) = lim.Account(len(g.accounts))
	}
	return g.nodes.At(account) - 1
}

// set gives an account its column, and returns how many more edges survive pruning.
func (g *graph) set(account uint32, c *snapshot.Column, aged float64) (more int) {
	g.edges = g.edges[:0]
	for _, edge := range c.Edges {
		if g.marks {
			edge.Share = lim.Mark(edge.Share, edge.Repeated)
		}
		g.edges = append(g.edges, lim.Edge{From: g.node(edge.Source), Strength: edge.Share})
	}
	v := g.node(account)
	g.SetScaled(v, c.Weight*aged, c.PerShare*c.Susceptibility, g.edges)
	kept := g.kept.Edit(v)
	more = len(c.Edges) - int(*kept)
	*kept = uint32(len(c.Edges))
	return more
}

// graphs lends questions a graph each, since a search writes in it. They are never given a column.
type graphs struct {
	frozen   *lim.Frozen
	nodes    paged.Array[lim.Account]
	accounts []uint32
	idle     atomic.Pointer[graph] // one that no question is using, with the rows of φ that earlier ones built
}

func (g *graph) freeze() *graphs {
	return &graphs{frozen: g.Freeze(), nodes: g.nodes.Clone(), accounts: slices.Clip(g.accounts)}
}

func (gs *graphs) lend(use func(*graph)) {
	g := gs.idle.Swap(nil)
	if g == nil {
		g = &graph{Graph: gs.frozen.Graph(), nodes: gs.nodes.Clone(), accounts: gs.accounts}
	}
	use(g)
	gs.idle.Store(g)
}
