package lim

import "math"

// bound is what lets a search without a forecast pass over most accounts.
type bound struct {
	oneHop float64 // at least Σ_v q(u,v)·w_v
	gain   float64 // at least the account's gain, whatever else is chosen
}

// findBounds works them out in two passes over the edges, unless patches have kept them current.
func (g *Graph) findBounds() {
	if g.bounds != nil {
		return
	}
	g.bounds = make([]bound, len(g.in))
	for v, in := range g.in {
		for _, e := range in {
			g.bounds[e.from].oneHop += e.share * g.scale[v] * g.weight[v]
		}
	}
	for v, in := range g.in {
		b := &g.bounds[v]
		b.gain += b.oneHop
		if g.CountSelf {
			b.gain += g.weight[v]
		}
		for _, e := range in {
			g.bounds[e.from].gain += e.share * g.scale[v] * b.oneHop
		}
	}
}

// patchBounds follows a change in q(u,v), and one in q(u,v)·w_v, along every path that uses the edge.
func (g *Graph) patchBounds(u, v Account, strength, worth float64) {
	b := &g.bounds[u]
	was := b.oneHop
	raise(&b.oneHop, worth)
	worth = b.oneHop - was // with its rounding slack, which a later patch of the same path will subtract
	raise(&b.gain, worth)
	raise(&b.gain, strength*g.bounds[v].oneHop)
	for _, e := range g.in[u] {
		raise(&g.bounds[e.from].gain, e.share*g.scale[u]*worth)
	}
	g.effort += 80 + 5*len(g.in[u])
}

// raise adds delta to an upper bound, and a little more than rounding can have
// lost. A bound that is too high costs an evaluation; one too low, the answer.
func raise(bound *float64, delta float64) {
	*bound += delta + 0x1p-50*(math.Abs(*bound)+math.Abs(delta))
}
