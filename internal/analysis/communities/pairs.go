package communities

import (
	"context"
	"iter"
	"math"
	"slices"

	"bellwether/pkg/steplog"
)

// pairs says who has reshared whom. Each list has, again and again, a target, a count, and so many distinct sources.
type pairs [][]uint32

func readPairs(ctx context.Context, steps steplog.Steps) (pairs, error) {
	var lists [steplog.Workers]pairs
	var buffers [steplog.Workers][]uint32
	var listed [steplog.Workers][]uint64 // a bit for each source that the target in hand has listed
	err := steps.ByTarget(ctx, func(worker int, targets iter.Seq[[]steplog.Step]) {
		if listed[worker] == nil {
			listed[worker] = make([]uint64, steps.Accounts().Len()/64+1)
		}
		list, seen := buffers[worker][:0], listed[worker]
		for own := range targets {
			list = append(list, own[0].Target, 0)
			first := len(list)
			for i := range own {
				if u := own[i].Source; seen[u/64]>>(u%64)&1 == 0 {
					seen[u/64] |= 1 << (u % 64)
					list = append(list, u)
				}
			}
			list[first-1] = uint32(len(list) - first)
			for _, u := range list[first:] {
				seen[u/64] = 0
			}
		}
		buffers[worker] = list
		lists[worker] = append(lists[worker], slices.Clone(list))
	})
	return slices.Concat(lists[:]...), err
}

// all yields each target with its sources.
func (p pairs) all(yield func(uint32, []uint32) bool) {
	for _, list := range p {
		for len(list) > 0 {
			end := 2 + list[1]
			if !yield(list[0], list[2:end]) {
				return
			}
			list = list[end:]
		}
	}
}

// degrees counts each account's pairs: as a source, and in all.
func (p pairs) degrees(accounts int) (resharers, ties []uint32) {
	resharers, ties = make([]uint32, accounts), make([]uint32, accounts)
	for target, sources := range p.all {
		ties[target] = uint32(len(sources))
		for _, u := range sources {
			resharers[u]++
		}
	}
	for u, n := range resharers {
		ties[u] += n
	}
	return resharers, ties
}

// within counts each account's resharers that are in its own group.
func (p pairs) within(group []uint32) []uint32 {
	counts := make([]uint32, len(group))
	for target, sources := range p.all {
		for _, u := range sources {
			counts[u] += uint32((uint64(group[u]^group[target]) - 1) >> 63) // 1 if they are equal
		}
	}
	return counts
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

// graph has a node for each of the accounts, in their order, and a tie for each pair.
func (p pairs) graph(accounts, ties []uint32) *graph {
	type place struct{ node, next uint32 }
	g, places := &graph{start: make([]int, len(accounts)+1)}, make([]place, len(ties))
	for node, u := range accounts {
		places[u] = place{uint32(node), uint32(g.start[node])}
		g.start[node+1] = g.start[node] + int(ties[u])
	}
	g.to = make([]uint32, g.start[len(accounts)])
	for target, sources := range p.all {
		a := &places[target]
		own := g.to[a.next:][:len(sources)]
		a.next += uint32(len(sources))
		for i, u := range sources {
			b := &places[u]
			own[i] = b.node
			g.to[b.next] = a.node
			b.next++
		}
	}
	return g.weigh()
}
