package communities

import (
	"context"
	"math"
	"slices"

	"bellwether/pkg/steplog"
)

// pairs says who has reshared whom. The distinct sources of target u are sources[start[u]:start[u+1]].
type pairs struct{ start, sources []uint32 }

func readPairs(ctx context.Context, steps steplog.Steps) (pairs, error) {
	// The steps are dealt into parts by the high bits of their targets, so that each part can be sorted within the processor's cache.
	const partBits = 12
	accounts := steps.Accounts().Len()
	ends, total := make([]int, accounts>>partBits+1), 0
	for c := range steps.ChunksUntil(ctx) {
		for _, u := range c.Target {
			ends[u>>partBits]++
		}
	}
	for part, n := range ends {
		ends[part] = total
		total += n
	}
	sources, targets := make([]uint32, total), make([]uint16, total)
	for c := range steps.ChunksUntil(ctx) {
		for i, u := range c.Target {
			end := &ends[u>>partBits]
			sources[*end], targets[*end] = c.Source[i], uint16(u%(1<<partBits))
			*end++
		}
	}
	p := pairs{start: make([]uint32, 1, len(ends)<<partBits+1), sources: sources[:0]}
	var sorted []uint32
	listed, first := make([]uint64, accounts/64+1), 0
	for _, end := range ends {
		if ctx.Err() != nil {
			return pairs{}, ctx.Err()
		}
		var next [1<<partBits + 1]int
		for _, u := range targets[first:end] {
			next[u+1]++
		}
		for u := range 1 << partBits {
			next[u+1] += next[u]
		}
		sorted = slices.Grow(sorted[:0], end-first)[:end-first]
		for i, u := range targets[first:end] {
			sorted[next[u]] = sources[first+i]
			next[u]++
		}
		from := 0
		for _, to := range next[:1<<partBits] {
			p.add(sorted[from:to], listed)
			from = to
		}
		first = end
	}
	p.start = p.start[:accounts+1]
	return p, nil
}

// add appends the next target. listed has a bit for each source, and is left as clear as it was found.
func (p *pairs) add(sources []uint32, listed []uint64) {
	for _, u := range sources {
		if listed[u/64]>>(u%64)&1 == 0 {
			listed[u/64] |= 1 << (u % 64)
			p.sources = append(p.sources, u)
		}
	}
	for _, u := range sources {
		listed[u/64] = 0
	}
	p.start = append(p.start, uint32(len(p.sources)))
}

// degrees counts each account's pairs: as a source, and in all.
func (p pairs) degrees() (resharers, ties []uint32) {
	resharers, ties = make([]uint32, len(p.start)-1), make([]uint32, len(p.start)-1)
	for _, u := range p.sources {
		resharers[u]++
	}
	for u, n := range resharers {
		ties[u] = n + p.start[u+1] - p.start[u]
	}
	return resharers, ties
}

// byTies lists the accounts that have any ties, those with most first. Equals come in an order that only their names decide.
func byTies(ties []uint32, names *steplog.Names) []uint32 {
	var keys []uint64 // 10 bits for the ties, 22 of a hash of the name, and the account
	for u, n := range ties {
		if n > 0 {
			class := uint64(32 * (31.99 - math.Log2(float64(n))))
			keys = append(keys, class<<54|names.Hash(uint32(u))>>42<<32|uint64(u))
		}
	}
	slices.Sort(keys)
	accounts, first := make([]uint32, len(keys)), 0
	for i, key := range keys {
		accounts[i] = uint32(key)
		if i+1 == len(keys) || keys[i+1]>>32 != key>>32 {
			slices.SortFunc(accounts[first:i+1], names.Compare)
			first = i + 1
		}
	}
	return accounts
}

// graph has a node for each of the accounts, in their order, and a tie for each pair. A node's resharers are its last neighbours.
// It stops short if ctx ends.
func (p pairs) graph(ctx context.Context, accounts, ties []uint32) *graph {
	type place struct{ node, next uint32 }
	g := &graph{start: make([]int, len(accounts)+1), degree: make([]uint32, len(accounts)), total: 2 * float64(len(p.sources))}
	places := make([]place, len(ties))
	for node, u := range accounts {
		places[u] = place{uint32(node), uint32(g.start[node]) + p.start[u+1] - p.start[u]}
		g.degree[node] = ties[u]
		g.start[node+1] = g.start[node] + int(ties[u])
	}
	g.to = make([]uint32, g.start[len(accounts)])
	// Finding where each tie goes, in a loop of its own, lets the cache misses overlap.
	var found []place
	for first := 0; first < len(ties) && !ended(ctx, first); first += batch {
		last := min(first+batch, len(ties))
		found = found[:0]
		for _, u := range p.sources[p.start[first]:p.start[last]] {
			found = append(found, places[u])
			places[u].next++
		}
		for target := first; target < last; target++ {
			node := places[target].node
			for i, source := range found[p.start[target]-p.start[first] : p.start[target+1]-p.start[first]] {
				g.to[g.start[node]+i] = source.node
				g.to[source.next] = node
			}
		}
	}
	return g
}
