package groups

import (
	"iter"
	"slices"
)

// group counts some accounts that reshares join.
type group struct {
	accounts int32
	fringe   int32 // those in only one pair
	sources  int32 // those that are reshared
	mutual   int32 // those that both reshare and are reshared
}

func (g group) closed() bool { return g.accounts >= 3 && 10*g.fringe <= g.accounts }

// account is what the pairs say of one.
type account struct {
	partner            uint32 // in its latest pair
	reshares, reshared bool
	several            bool // it has had more than one partner
}

func (a *account) meet(partner uint32) {
	a.several = a.several || (a.reshares || a.reshared) && partner != a.partner
	a.partner = partner
}

// Closed finds the members of closed groups, in order, among n accounts. The pairs are of a source and its resharer, and may repeat.
//
// A closed group is three or more accounts that no pair joins to the rest, and of which at most a tenth are in only one
// pair. A real audience has a far wider fringe. A club is a closed group in which at least half both reshare and are reshared.
// If closed groups have over three quarters of the accounts, that is what the stream is like, and none is returned.
func Closed(n int, pairs iter.Seq2[uint32, uint32]) (members, ofClubs []uint32) {
	return find(n, pairs, group.closed)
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
	members, _ := find(2*n, apart, func(g group) bool { return g.closed() && 5*g.sources <= g.accounts })
	fans, _ := slices.BinarySearch(members, uint32(n))
	return members[:fans]
}

func find(n int, pairs iter.Seq2[uint32, uint32], wanted func(group) bool) (members, ofClubs []uint32) {
	joined, accounts := New(n), make([]account, n)
	for u, v := range pairs {
		joined.Join(u, v)
		accounts[u].meet(v)
		accounts[v].meet(u)
		accounts[u].reshared, accounts[v].reshares = true, true
	}
	byRoot := make([]group, n)
	for u, a := range accounts {
		if !a.reshares && !a.reshared {
			continue
		}
		g := &byRoot[joined.Root(uint32(u))]
		g.accounts++
		if a.reshared {
			g.sources++
		}
		if a.reshares && a.reshared {
			g.mutual++
		} else if !a.several {
			g.fringe++
		}
	}
	all := 0
	for u := range uint32(n) {
		all += int(byRoot[u].accounts)
		if g := byRoot[joined.Root(u)]; wanted(g) {
			members = append(members, u)
			if 2*g.mutual >= g.accounts {
				ofClubs = append(ofClubs, u)
			}
		}
	}
	if 4*len(members) > 3*all {
		return nil, nil
	}
	return members, ofClubs
}
