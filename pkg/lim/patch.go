package lim

import (
	"cmp"
	"slices"
)

// patch brings the out-edges, bounds and cached rows in line with v's next
// weight, scale and in-edges, and fills in the slots of next.
func (g *Graph) patch(v Account, weight, scale float64, next []inEdge) {
	old, oldWeight, oldScale := g.in[v], g.weight[v], g.scale[v]
	if weight != oldWeight && g.CountSelf && g.bounds != nil {
		raise(&g.bounds[v].gain, weight-oldWeight)
	}
	g.effort += 10 * len(next)
	for len(old) > 0 || len(next) > 0 {
		var u Account
		var before, after float64
		switch {
		case len(next) == 0 || len(old) > 0 && old[0].from < next[0].from:
			u, before = old[0].from, old[0].share
			g.unlink(u, old[0].slot)
			old = old[1:]
		case len(old) == 0 || next[0].from < old[0].from:
			u, after = next[0].from, next[0].share
			next[0].slot = uint32(len(g.out[u]))
			g.out[u] = append(g.out[u], outEdge{v, after})
			next = next[1:]
		default:
			u, before, after = old[0].from, old[0].share, next[0].share
			next[0].slot = old[0].slot
			if before != after {
				g.out[u][old[0].slot].share = after
			}
			old, next = old[1:], next[1:]
		}
		if before != after {
			g.patchPathsTo(u, v, before, after)
		}
		before *= oldScale
		after *= scale
		if before != after {
			g.patchPathsThrough(u, v, before, after)
		}
		if g.bounds != nil && (before != after || weight != oldWeight) {
			g.patchBounds(u, v, after-before, after*weight-before*oldWeight)
		}
	}
}

// unlink removes an out-edge of u by moving the last one into its slot.
func (g *Graph) unlink(u Account, slot uint32) {
	out := g.out[u]
	last := len(out) - 1
	if moved := out[last]; int(slot) != last {
		out[slot] = moved
		in := g.in[moved.to]
		i, _ := findEdge(in, u)
		in[i].slot = slot
	}
	g.out[u] = out[:last]
	if last <= cap(out)/4 {
		g.out[u] = append([]outEdge(nil), out[:last]...)
	}
}

func findEdge(in []inEdge, from Account) (int, bool) {
	return slices.BinarySearchFunc(in, from, func(e inEdge, u Account) int { return cmp.Compare(e.from, u) })
}

// patchPathsTo follows a change in the share of the edge u→v, in the paths u→v and t→u→v.
func (g *Graph) patchPathsTo(u, v Account, before, after float64) {
	if r := g.cache.patchable(u, 1); r != nil {
		r.note(v, path(1, after)-path(1, before))
	}
	for _, e := range g.in[u] {
		if !g.cache.holds(e.from) {
			continue
		}
		if r := g.cache.patchable(e.from, 1); r != nil {
			first := e.share * g.scale[u]
			r.note(v, path(first, after)-path(first, before))
		}
	}
	g.effort += 100 + 10*len(g.in[u])
}

// patchPathsThrough follows a change in q(u,v), in the paths u→v→x.
func (g *Graph) patchPathsThrough(u, v Account, before, after float64) {
	if !g.cache.holds(u) { // which spares most a look at v's out-edges
		return
	}
	if r := g.cache.patchable(u, len(g.out[v])); r != nil {
		for _, e := range g.out[v] {
			r.note(e.to, path(after, e.share)-path(before, e.share))
		}
		g.effort += 10 * len(g.out[v])
	}
}
