package groups

import (
	"iter"
	"slices"
)

// group counts some accounts that reshares join, and that no pair joins to the rest.
type group struct {
	accounts, sources, resharers, pairs int32
	fringe                              int32 // the accounts that are in only one pair
	passing                             int32 // the pairs whose resharer is one of those
}

// inward reports whether the group is no tree, and most of its resharing is by accounts that do more than that in it.
// A real audience is mostly passers-by.
func (g group) inward() bool { return g.pairs >= g.accounts && 2*g.passing < g.pairs }

// tight reports whether it has hardly any fringe, or no origin. Even a forum has both.
func (g group) tight() bool { return 10*g.fringe <= g.accounts || g.resharers == g.accounts }

// Closed finds the members of closed groups, in order, among n accounts. The pairs are of a source and its resharer, and are distinct.
//
// A closed group is cut off from the rest, and inward, unless that is what the stream is like: a tight one has under half of the stream's
// fringe. Any other has under a tenth of that and under half of the sources, and all those together have under half of the fringe.
// None is closed if that would leave hardly any source.
func Closed(n int, pairs iter.Seq2[uint32, uint32]) []uint32 { return find(n, pairs, group.inward) }

// Clubs finds, in order, the members of closed groups that are on a cycle of reshares, or downstream of one.
// Fakes can draw a real account into their group by resharing it, but cannot make it reshare them.
func Clubs(n int, pairs iter.Seq2[uint32, uint32]) []uint32 {
	members := Closed(n, pairs)
	if len(members) == 0 {
		return nil
	}
	closed, sources, resharers := make([]bool, n), make([]int32, n), map[uint32][]uint32{}
	for _, u := range members {
		closed[u] = true
	}
	for u, v := range pairs {
		if closed[u] {
			resharers[u] = append(resharers[u], v)
			sources[v]++
		}
	}
	upstream := slices.DeleteFunc(slices.Clone(members), func(u uint32) bool { return sources[u] > 0 })
	for ; len(upstream) > 0; upstream = upstream[1:] {
		for _, v := range resharers[upstream[0]] {
			sources[v]--
			if sources[v] == 0 {
				upstream = append(upstream, v)
			}
		}
	}
	return slices.DeleteFunc(members, func(u uint32) bool { return sources[u] == 0 })
}

// Fans finds, in order, the accounts that reshare only some hubs which nobody else reshares. They and their hubs would be a
// closed group but for what the hubs themselves reshare. There are at least four of them to a hub.
func Fans(n int, pairs iter.Seq2[uint32, uint32]) []uint32 {
	apart := func(yield func(uint32, uint32) bool) { // a source is taken for another account than the one that reshares
		for source, resharer := range pairs {
			if !yield(uint32(n)+source, resharer) {
				return
			}
		}
	}
	members := find(2*n, apart, func(g group) bool { return g.inward() && 5*g.sources <= g.accounts })
	fans, _ := slices.BinarySearch(members, uint32(n))
	return members[:fans]
}

func find(n int, pairs iter.Seq2[uint32, uint32], suspect func(group) bool) (members []uint32) {
	joined, byRoot := count(n, pairs)
	var fringe, looseFringe, sources, closedSources int32
	for _, g := range byRoot {
		fringe += min(g.fringe, 10*g.sources) // or one hit could make the real stream look small
		sources += g.sources
	}
	loose := func(g group) bool { return suspect(g) && !g.tight() && 10*g.fringe < fringe && 2*g.sources < sources }
	for _, g := range byRoot {
		if loose(g) {
			looseFringe += g.fringe
		}
	}
	closed := func(g group) bool {
		return suspect(g) && g.tight() && 2*g.fringe < fringe || loose(g) && 2*looseFringe < fringe
	}
	for _, g := range byRoot {
		if closed(g) {
			closedSources += g.sources
		}
	}
	if closedSources == 0 || sources-closedSources < min(10, closedSources/10) {
		return nil
	}
	for u := range uint32(n) {
		if closed(byRoot[joined.Root(u)]) {
			members = append(members, u)
		}
	}
	return members
}

func count(n int, pairs iter.Seq2[uint32, uint32]) (joined Groups, byRoot []group) {
	joined = New(n)
	resharers, sources := make([]int32, n), make([]int32, n)
	for u, v := range pairs {
		joined.Join(u, v)
		resharers[u]++
		sources[v]++
	}
	byRoot = make([]group, n)
	for u := range uint32(n) {
		g := &byRoot[joined.Root(u)]
		g.accounts++
		g.sources += min(1, resharers[u])
		g.resharers += min(1, sources[u])
		g.pairs += sources[u]
		if resharers[u]+sources[u] == 1 {
			g.fringe++
			g.passing += sources[u]
		}
	}
	return joined, byRoot
}
