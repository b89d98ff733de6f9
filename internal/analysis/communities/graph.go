package communities

import "slices"

// graph is undirected. The order of a node's neighbours is arbitrary, so nothing may depend on it.
type graph struct {
	start  []int // node u's neighbours are to[start[u]:start[u+1]]
	to     []uint32
	weight []uint32  // nil if all are 1; a neighbour may then be listed twice
	degree []float64 // the weight of each node's ties, and twice that of those inside it
	inside []float64 // twice the weight of those inside it; nil for none
	total  float64   // the sum of the degrees
}

func (g *graph) nodes() int { return len(g.start) - 1 }

func (g *graph) neighbours(u uint32) []uint32 { return g.to[g.start[u]:g.start[u+1]] }

// weigh sets the degrees of a graph whose weights are all 1.
func (g *graph) weigh() *graph {
	g.degree = make([]float64, g.nodes())
	for u := range g.degree {
		g.degree[u] = float64(g.start[u+1] - g.start[u])
	}
	g.total = float64(len(g.to))
	return g
}

// linked counts the nodes that have a tie to another.
func (g *graph) linked() (n int) {
	for u := range g.nodes() {
		n += min(1, g.start[u+1]-g.start[u])
	}
	return n
}

// core returns the graph of the first nodes, as many as have at most so many ties among them. Its weights must all be 1.
func (g *graph) core(ties int) *graph {
	n := uint32(0)
	for ; int(n) < g.nodes() && ties > 0; n++ {
		for _, v := range g.neighbours(n) {
			ties -= int((uint64(v) - uint64(n)) >> 63) // 1 if v is before n
		}
	}
	core := &graph{start: make([]int, n+1)}
	for u := range n {
		for _, v := range g.neighbours(u) {
			if v < n {
				core.to = append(core.to, v)
			}
		}
		core.start[u+1] = len(core.to)
	}
	return core.weigh()
}

// weights adds up the ties of some nodes by the group at their other end.
type weights struct {
	toward []uint32 // by group
	groups []uint32 // those with any
}

func (w *weights) add(g *graph, u uint32, group []uint32) {
	n := len(w.groups)
	neighbours := g.neighbours(u)
	groups := slices.Grow(w.groups, len(neighbours))[:n+len(neighbours)]
	// With the look-ups in a loop of their own, their cache misses overlap.
	found := groups[n:]
	for i, v := range neighbours {
		found[i] = group[v]
	}
	for i, in := range found {
		weight := uint32(1)
		if g.weight != nil {
			weight = g.weight[g.start[u]+i]
		}
		groups[n] = in
		n += int((uint64(w.toward[in]) - 1) >> 63) // 1 at a group's first tie
		w.toward[in] += weight
	}
	w.groups = groups[:n]
}

func (w *weights) reset() {
	for _, in := range w.groups {
		w.toward[in] = 0
	}
	w.groups = w.groups[:0]
}

// merge returns the graph with one node for each group. It renumbers the groups from 0, in place.
func (g *graph) merge(group []uint32) *graph {
	// Each group's members form a list, which is linked through next.
	numbers, next := make([]uint32, len(group)), make([]uint32, len(group))
	var firsts, lasts []uint32
	for u, old := range group {
		if numbers[old] == 0 {
			firsts = append(firsts, uint32(u))
			lasts = append(lasts, uint32(u))
			numbers[old] = uint32(len(firsts))
		}
		in := numbers[old] - 1
		next[lasts[in]] = uint32(u)
		lasts[in] = uint32(u)
		group[u] = in
	}
	n := len(firsts)
	merged := &graph{start: make([]int, n+1), weight: []uint32{}, degree: make([]float64, n), inside: make([]float64, n), total: g.total}
	w := weights{toward: make([]uint32, n)}
	for in, u := range firsts {
		for ; ; u = next[u] {
			w.add(g, u, group)
			merged.degree[in] += g.degree[u]
			if g.inside != nil {
				merged.inside[in] += g.inside[u]
			}
			if u == lasts[in] {
				break
			}
		}
		merged.inside[in] += float64(w.toward[in])
		for _, other := range w.groups {
			if int(other) != in {
				merged.to = append(merged.to, other)
				merged.weight = append(merged.weight, w.toward[other])
			}
		}
		merged.start[in+1] = len(merged.to)
		w.reset()
	}
	return merged
}

// modularity is that of the partition in which each node of a merged graph is a community of its own.
func (g *graph) modularity() (q float64) {
	for u, degree := range g.degree {
		q += g.inside[u]/g.total - degree*degree/(g.total*g.total)
	}
	return q
}
