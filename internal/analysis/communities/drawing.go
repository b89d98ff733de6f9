package communities

import (
	"cmp"
	"slices"

	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// Drawing is a part of the graph that is small enough to draw.
type Drawing struct {
	Nodes []Node
	Edges []Edge
}

// Node is an account.
type Node struct {
	ID        string
	Name      string // its handle, if it has one
	Community int
	Camp      int
	Resharers int // distinct, in the whole graph
	Rank      int // 0 unless it is a seed
	Gain      float64
}

func (p *Partition) node(u uint32) Node {
	c := p.of[u]
	return Node{ID: p.name(u), Name: p.steps.Handle(u), Community: int(c), Camp: int(p.campOf[c-1]) + 1, Resharers: int(p.resharers[u])}
}

// Edge counts the times that Target reshared Source. Both are places in Drawing.Nodes.
type Edge struct{ Source, Target, Steps int }

// Drawing returns up to n accounts and every edge between them: the seeds
// first, then those with the most ties, whether as source or as resharer.
func (p *Partition) Drawing(seeds []seedset.Seed, n int) Drawing {
	var d Drawing
	var drawn []uint32
	places := map[uint32]int{}
	add := func(u uint32, seed seedset.Seed) {
		if _, twice := places[u]; !twice && len(drawn) < n && !p.isErased(u) {
			places[u] = len(drawn)
			drawn = append(drawn, u)
			node := p.node(u)
			node.Rank, node.Gain = seed.Rank, seed.Gain
			d.Nodes = append(d.Nodes, node)
		}
	}
	for _, seed := range seeds {
		if u, found := p.find(seed.ID); found {
			add(u, seed)
		}
	}
	for _, u := range p.top(p.all(), n, p.ties) {
		add(u, seedset.Seed{})
	}
	steps := map[Edge]int{}
	for s := range p.steps.Only(steplog.Target, drawn...).Only(steplog.Source, drawn...).All() {
		steps[Edge{Source: places[s.Source], Target: places[s.Target]}]++
	}
	for e, n := range steps {
		d.Edges = append(d.Edges, Edge{e.Source, e.Target, n})
	}
	slices.SortFunc(d.Edges, func(a, b Edge) int { return cmp.Or(a.Source-b.Source, a.Target-b.Target) })
	return d
}
