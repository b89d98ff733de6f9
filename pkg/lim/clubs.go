package lim

import (
	"slices"

	"bellwether/internal/groups"
)

// clubGain counts all clubs as one audience: only the member with the greatest forecast adds to a set.
// Claims cannot do that, as members that each reshare a few of the others share few resharers.
func (s *Search) clubGain(u Account) float64 {
	reach := s.forecast.Reach(u)
	return reach - (1-repeated)*min(reach, s.ofClubs)
}

// inClub reports whether u is a member of a club, as [groups.Clubs] has it. A sample cannot show that.
func (s *Search) inClub(u Account) bool {
	g := s.g
	if s.oneIn > 1 {
		return false
	}
	if !g.knowsClubs {
		g.clubs = groups.Clubs(len(g.in), g.pairs)
		g.knowsClubs = true
	}
	_, found := slices.BinarySearch(g.clubs, u)
	return found
}

// pairs yields the two ends of each edge.
func (g *Graph) pairs(yield func(from, to Account) bool) {
	for v, in := range g.in {
		for _, e := range in {
			if !yield(e.from, Account(v)) {
				return
			}
		}
	}
}
