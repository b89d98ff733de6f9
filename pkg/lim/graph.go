// Package lim picks seeds under the local influence model of Zhou, Han and
// Wang (2015), and picks them again cheaply after the graph has changed.
//
// An account u influences v directly or through one other account,
//
//	φ(u,v) = q(u,v) + Σ_w q(u,w)·q(w,v)                (equation 3.4)
//
// and a set of seeds is worth the weight of the accounts that it reaches,
//
//	σ(S) = Σ_v w_v·(1 − Π_{u∈S} (1 − φ(u,v)))          (equations 3.5 and 3.6)
//
// φ is never built whole. Every account has an upper bound on its gain, and
// only those that lazy evaluation reaches get a row of φ. Setting an account patches
// the bounds and the entries of those rows. Dropping a row on any change would
// not do: the rows belong to hubs, and every change touches a hub.
//
// An edge is kept as a share, and q(u,v) is that times the scale of v. Rows leave the
// last scale out, so scaling all of v's edges at once changes no entry for v.
//
// The package has no I/O, clock or account names. A Graph is not safe for concurrent use.
package lim

import (
	"fmt"
	"slices"
)

// Account numbers an account. Memory follows the greatest number, so keep them dense.
type Account = uint32

// Edge leads into an account.
type Edge struct {
	From     Account
	Strength float64 // q: the chance that the account reshares what From has
}

// Graph holds the edges, and what has been worked out from them. The zero value is empty and ready.
type Graph struct {
	// CountSelf makes φ(u,u) 1, as in the paper. Otherwise it is 0, and a seed
	// is worth only the others it reaches. Set it before the first use.
	CountSelf bool

	in            [][]inEdge // sorted by from
	weight, scale []float64
	edges         int
	spare         []inEdge

	// These follow from the above, and are valid only while indexed.
	indexed bool
	out     [][]outEdge
	bounds  []bound // nil until a search without a forecast needs them
	cache   cache

	clubs      []Account // their members, in order
	knowsClubs bool      // those are current

	effort int // spent on patches since the last query, in the units of rebuildEffort
	budget int // what they may cost before starting afresh is cheaper

	solve  uint32   // counts searches
	queued []uint32 // by account: the last search that queued it
	cells  cells
	covers covers  // in their place, under a forecast
	lowest float64 // the last gain that a search asked for
}

type inEdge struct {
	from  Account
	slot  uint32 // where the same edge is in out[from]
	share float64
}

type outEdge struct {
	to    Account
	share float64
}

// Set gives account v its weight and all of its in-edges, in place of any it
// had. It keeps no reference to in. It panics unless the edges come from
// distinct other accounts and their strengths sum to at most 1.
func (g *Graph) Set(v Account, weight float64, in []Edge) { g.SetScaled(v, weight, 1, in) }

// SetScaled is [Graph.Set] with every strength multiplied by scale. They must sum to at most 1 both with
// and without it. It is much quicker than Set when the scale changes and most of the edges do not.
func (g *Graph) SetScaled(v Account, weight, scale float64, in []Edge) {
	next := g.sorted(v, scale, in)
	last := v
	if len(next) > 0 {
		last = max(v, next[len(next)-1].from)
	}
	g.Grow(int(last) + 1)
	if g.indexed && g.effort > g.budget {
		g.invalidate()
	}
	if g.indexed {
		g.patch(v, weight, scale, next)
	}
	g.edges += len(next) - len(g.in[v])
	g.weight[v], g.scale[v] = weight, scale
	g.cells.noteChanged(v)
	g.knowsClubs = false
	if len(next) < cap(g.in[v])/2 || len(next) > cap(g.in[v]) || len(next) == 0 {
		g.in[v] = nil
	}
	g.in[v] = append(g.in[v][:0], next...)
}

// sorted checks the in-edges of v and returns them in order, in a buffer that the next call reuses.
func (g *Graph) sorted(v Account, scale float64, in []Edge) []inEdge {
	next, sum := g.spare[:0], 0.0
	for _, e := range in {
		if e.From == v || !(e.Strength >= 0) {
			panic(fmt.Sprintf("lim: edge from %d to %d with strength %v", e.From, v, e.Strength))
		}
		next, sum = append(next, inEdge{from: e.From, share: e.Strength}), sum+e.Strength
	}
	ordered := func() bool {
		for i := 1; i < len(next); i++ {
			if next[i-1].from >= next[i].from {
				return false
			}
		}
		return true
	}
	if !ordered() {
		slices.SortFunc(next, func(a, b inEdge) int { return int(int64(a.from) - int64(b.from)) })
		if !ordered() {
			panic(fmt.Sprintf("lim: the edges into %d repeat an account", v))
		}
	}
	if !(scale >= 0) || sum*max(1, scale) > 1+1e-6 {
		panic(fmt.Sprintf("lim: the edges into %d sum to more than 1 (%v, with a scale of %v)", v, sum, scale))
	}
	g.spare = next
	return next
}

// Grow makes room for accounts below n. Set does so as needed; one call ahead of many saves copying.
func (g *Graph) Grow(n int) {
	if n <= len(g.in) {
		return
	}
	g.in = extend(g.in, n)
	g.out = extend(g.out, n)
	g.weight = extend(g.weight, n)
	g.scale = extend(g.scale, n)
	g.queued = extend(g.queued, n)
	g.cells.all = extend(g.cells.all, n)
	g.cache.has = extend(g.cache.has, n/64+1)
	if g.bounds != nil {
		g.bounds = extend(g.bounds, n)
	}
}

// extend lengthens s to n with zeros. Its spare room is an eighth, as these are the big tables.
func extend[T any](s []T, n int) []T {
	if n > cap(s) {
		s = append(make([]T, 0, n+n/8), s...)
	}
	return s[:max(n, len(s))]
}

// Edges is the number of edges.
func (g *Graph) Edges() int { return g.edges }

// Scale multiplies every weight by a power of two, which is exact and leaves φ as it is.
// It lets weights be kept relative to a moment in the past that now and then moves.
func (g *Graph) Scale(factor float64) {
	g.cells.listed = false
	for v := range g.weight {
		g.weight[v] *= factor
	}
	for u := range g.bounds {
		g.bounds[u].oneHop *= factor
		g.bounds[u].gain *= factor
	}
}

// invalidate discards all that was worked out from the edges.
func (g *Graph) invalidate() {
	g.indexed, g.bounds = false, nil
	for i := range g.cache.rows {
		g.cache.rows[i].stale = true
	}
}

// rebuildEffort estimates what [Graph.index] and building the cached rows cost, in nanoseconds.
func (g *Graph) rebuildEffort() int {
	effort := 100_000 + 10*len(g.in) + 15*g.edges // the first is too little to be worth saving
	for i := range g.cache.rows {
		effort += 5 * g.cache.rows[i].paths
	}
	return effort
}

// index readies the graph for a query, by giving it its out-edges.
func (g *Graph) index() {
	g.effort = 0
	if g.indexed {
		return
	}
	g.indexed = true
	degree := make([]uint32, len(g.in))
	for _, in := range g.in {
		for i := range in {
			e := &in[i]
			e.slot = degree[e.from]
			degree[e.from]++
		}
	}
	g.carveOutEdges(degree)
	for v, in := range g.in {
		for _, e := range in {
			g.out[e.from][e.slot] = outEdge{Account(v), e.share}
		}
	}
}

// carveOutEdges cuts the lists from small blocks, each of which is freed once its lists have moved on.
func (g *Graph) carveOutEdges(degree []uint32) {
	const blockSize = 512
	var block []outEdge
	for u, d := range degree {
		switch n := int(d); {
		case n == 0:
			g.out[u] = nil
		case n <= cap(g.out[u]) && n > cap(g.out[u])/2:
			g.out[u] = g.out[u][:n]
		case n > blockSize/16:
			g.out[u] = make([]outEdge, n, n+n/16)
		default:
			if n > len(block) {
				block = make([]outEdge, blockSize)
			}
			g.out[u], block = block[:n:n], block[n:]
		}
	}
}
