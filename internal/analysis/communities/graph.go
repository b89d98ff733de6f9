package communities

import (
	"context"
	"runtime"
	"slices"

	"bellwether/internal/parallel"
	"bellwether/pkg/steplog"
)

// graph is undirected. The order of a node's neighbours is arbitrary, so nothing may depend on it.
type graph struct {
	start  []int // node u's neighbours are to[start[u]:start[u+1]]
	to     []uint32
	weight []uint32 // nil if all are 1; a neighbour may then be listed twice
	degree []uint32 // the weight of each node's ties, and twice that of those inside it
	inside []uint32 // twice the weight of those inside it; nil for none
	total  float64  // the sum of the degrees
}

func (g *graph) nodes() int { return len(g.start) - 1 }

func (g *graph) neighbours(u uint32) []uint32 { return g.to[g.start[u]:g.start[u+1]] }

// linked counts the nodes that have a tie to another.
func (g *graph) linked() (n int) {
	for u := range g.nodes() {
		n += min(1, g.start[u+1]-g.start[u])
	}
	return n
}

// batch is how many nodes are fetched at a time.
const batch = 128

// ended reports whether ctx has, but looks only at every few thousandth node.
func ended(ctx context.Context, node int) bool { return node%(32*batch) == 0 && ctx.Err() != nil }

// fetch draws the groups of some nodes' neighbours into the processor's cache.
// A loop that only reads waits for many cache misses at once, where one that writes waits for each in turn.
func (g *graph) fetch(nodes, group []uint32) {
	var read uint32
	for _, u := range nodes {
		if g.start[u] < g.start[u+1] {
			read += g.to[g.start[u]]
		}
	}
	for _, u := range nodes {
		for _, v := range g.neighbours(u) {
			read += group[v]
		}
	}
	runtime.KeepAlive(read)
}

// weights adds up the ties of some nodes by the group at their other end.
type weights struct {
	toward []uint32 // by group
	groups []uint32 // those with any
}

func (w *weights) add(g *graph, u uint32, group []uint32) {
	toward, groups := w.toward, w.groups
	for i, v := range g.neighbours(u) {
		in, weight := group[v], uint32(1)
		if g.weight != nil {
			weight = g.weight[g.start[u]+i]
		}
		if toward[in] == 0 {
			groups = append(groups, in)
		}
		toward[in] += weight
	}
	w.groups = groups
}

func (w *weights) reset() {
	for _, in := range w.groups {
		w.toward[in] = 0
	}
	w.groups = w.groups[:0]
}

// sumBy adds up the nodes' values by group. It takes nil for zeros.
func sumBy(group, values []uint32, groups int) []uint32 {
	sums := make([]uint32, groups)
	for u, value := range values {
		sums[group[u]] += value
	}
	return sums
}

// renumber numbers the groups from 0, in place. It returns the nodes in order of group, and where each group's end.
func renumber(group []uint32) (members []uint32, ends []int) {
	numbers := make([]uint32, len(group))
	for u, old := range group {
		if numbers[old] == 0 {
			ends = append(ends, 0)
			numbers[old] = uint32(len(ends))
		}
		group[u] = numbers[old] - 1
		ends[group[u]]++
	}
	first := 0
	for in, size := range ends {
		ends[in] = first
		first += size
	}
	members = numbers
	for u, in := range group {
		members[ends[in]] = uint32(u)
		ends[in]++
	}
	return members, ends
}

// merge returns the graph with one node for each group. It renumbers the groups from 0, in place. It stops short if ctx ends.
func (g *graph) merge(ctx context.Context, group []uint32) *graph {
	members, ends := renumber(group)
	n := len(ends)
	merged := &graph{start: make([]int, n+1), degree: sumBy(group, g.degree, n), inside: sumBy(group, g.inside, n), total: g.total}
	// Each worker takes the groups that begin within its share of the nodes.
	workers := workers()
	to, weight := make([][]uint32, workers), make([][]uint32, workers)
	parallel.All(workers, func(worker int) {
		w := weights{toward: make([]uint32, n)}
		for in, end := range ends {
			first := 0
			if in > 0 {
				first = ends[in-1]
			}
			if first*workers/len(members) != worker {
				continue
			}
			for i := first; i < end && !ended(ctx, i); i++ {
				if i%batch == 0 {
					g.fetch(members[i:min(i+batch, len(members))], group)
				}
				w.add(g, members[i], group)
			}
			merged.inside[in] += w.toward[in]
			for _, other := range w.groups {
				if int(other) != in {
					to[worker] = append(to[worker], other)
					weight[worker] = append(weight[worker], w.toward[other])
					merged.start[in+1]++
				}
			}
			w.reset()
		}
	})
	for in := range n {
		merged.start[in+1] += merged.start[in]
	}
	merged.to = slices.Concat(to...)
	merged.weight = slices.Concat(weight...)
	return merged
}

func workers() int { return min(steplog.Workers, runtime.GOMAXPROCS(0)) }

// modularity is that of the partition in which each node of a merged graph is a community of its own.
func (g *graph) modularity() (q float64) {
	for u, degree := range g.degree {
		share := float64(degree) / g.total
		q += float64(g.inside[u])/g.total - share*share
	}
	return q
}
