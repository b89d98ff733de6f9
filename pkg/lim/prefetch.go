package lim

import "runtime"

// Patching and building rows spend most of their time waiting for memory, one
// miss after another. These short loops read ahead, so that the waits overlap.

// prefetchOut reads a word from each cache line at the start of the lists that the edges lead to.
func (g *Graph) prefetchOut(edges []outEdge) {
	var read Account
	for _, e := range edges {
		out := g.out[e.to]
		for i := 0; i < min(len(out), 24); i += 4 {
			read += out[i].to
		}
	}
	runtime.KeepAlive(read)
}

// prefetchSources reads what [Graph.patch] needs of the accounts that the edges come from.
func (g *Graph) prefetchSources(old, next []inEdge) {
	var read Account
	for _, e := range old {
		read += g.out[e.from][e.slot].to
	}
	for _, e := range next {
		read += g.reach[e.from].row + Account(g.oneHop[e.from]) + Account(len(g.out[e.from]))
		if in := g.in[e.from]; len(in) > 0 {
			read += in[0].from + in[len(in)-1].from
		}
	}
	runtime.KeepAlive(read)
}
