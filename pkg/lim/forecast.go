package lim

import (
	"cmp"
	"iter"
	"math"
)

// Forecast says how many accounts each account will reach, most of them strangers to it.
//
// With one, φ only says how far seeds overlap. The forecast f(u) is divided among the accounts of u's row, as claims
// x(u,v). A gain is f(u) less what the [Cover] of each account takes from the claim on it. That is monotone and submodular.
//
// A resharer's claim is what it adds to f(u), and the second hop has only a small share. So one more resharer,
// however much it has in common with other seeds, takes little from the claims on the rest.
type Forecast interface {
	// Reach is f(u). It is never negative.
	Reach(u Account) float64
	// Ranked yields every account whose reach is above zero, and that reach, greatest first.
	Ranked() iter.Seq2[Account, float64]
	// Worth is what a resharer is worth whose edge has w_v·q(u,v) = vote, and was given that [Mark].
	Worth(vote float64, marked bool) float64
	// Audience is the sum of the worths of the resharers that count for u.
	Audience(u Account) float64
	// Sources is the most accounts that one resharer counts for.
	Sources() int
}

// Mark returns a strength whose last bit tells a [Forecast] one thing about its edge. That takes no room, and is patched with the edge.
func Mark(strength float64, marked bool) float64 {
	bits := math.Float64bits(strength) &^ 1
	if marked {
		bits |= 1
	}
	return math.Float64frombits(bits)
}

// mostSecondHop is the greatest share of a forecast that goes to the resharers of resharers.
const mostSecondHop = 1.0 / 8

// The three kinds of claim. A busy resharer has more sources than it counts for.
const (
	light = iota
	busy
	secondHop
)

// claim is x(u,v).
type claim struct {
	on    Account
	worth float64
}

// claimsOf returns those of u. With those that they stand for in a sample, they sum to at most its forecast.
//
// The busy resharers that count for u stand for all the busy ones, so all of those share what the light ones leave.
func (s *Search) claimsOf(u Account) []claim {
	if claims, found := s.claims[u]; found {
		return claims
	}
	g, r := s.g, s.g.row(u)
	g.direct = extend(g.direct, len(g.in))
	for _, e := range g.out[u] {
		g.direct[e.to] = e.share
	}
	var sums [3]float64
	votes := 0.0
	s.parts = s.parts[:0]
	for i, v := range r.to {
		var part [3]float64
		perEntry := g.scale[v] * g.weight[v] * s.perUnit / float64(one)
		first := path(1, g.direct[v])
		if vote := float64(first) * perEntry; vote > 0 {
			kind := light
			if len(g.in[v]) > s.forecast.Sources() {
				kind = busy
			}
			part[kind] = s.forecast.Worth(vote, math.Float64bits(g.direct[v])&1 == 1)
			sums[kind] += part[kind]
			votes += vote
		}
		part[secondHop] = float64(r.phi[i]-first) * perEntry
		sums[secondHop] += part[secondHop]
		s.parts = append(s.parts, part)
	}
	for _, e := range g.out[u] {
		g.direct[e.to] = 0
	}

	reach, audience := s.forecast.Reach(u)/s.oneIn, s.forecast.Audience(u)/s.oneIn
	further := min(mostSecondHop, ratio(sums[secondHop], votes+sums[secondHop]))
	perWorth := (1 - further) * ratio(reach, audience)
	perLight := perWorth * min(1, ratio(audience, sums[light]))
	perBusy := perWorth * min(1, ratio(max(0, audience-sums[light]), sums[busy]))
	perSecond := further * ratio(reach, sums[secondHop])
	claims := make([]claim, len(r.to))
	for i, part := range s.parts {
		claims[i] = claim{r.to[i], part[light]*perLight + part[busy]*perBusy + part[secondHop]*perSecond}
	}
	s.claims[u] = claims
	return claims
}

// ratio is 0 where there is nothing to divide by.
func ratio(a, b float64) float64 {
	if b < 1e-200 {
		return 0
	}
	return a / b
}

func (s *Search) forecastGain(u Account) float64 {
	lost := 0.0
	for _, c := range s.claimsOf(u) {
		lost += s.g.cells.covers[c.on].Lost(c.worth)
	}
	return s.forecast.Reach(u) - s.oneIn*lost
}

func (s *Search) forecastCover(u Account) {
	for _, c := range s.claimsOf(u) {
		s.g.cells.covers[c.on].Add(c.worth)
		s.g.cells.noteChanged(c.on)
	}
}

// Share is one account's part in the reach of another.
type Share struct {
	Phi   float64
	Reach float64 // what it, and those that it stands for in a sample, add to the spread
}

// Shares yields the accounts that u reaches over known edges, in order. Under a forecast
// they get at most half of u's, and strangers the rest. The graph must not be used until the loop ends.
func (g *Graph) Shares(q Query, u Account) iter.Seq2[Account, Share] {
	return func(yield func(Account, Share) bool) {
		entries, known, scale := g.peek(u).entries(g), 0.0, cmp.Or(q.OneIn, 1)
		if q.Forecast != nil {
			for v, phi := range entries {
				known += min(1, phi*g.weight[v]/q.Unit)
			}
			if half := q.Forecast.Reach(u) / 2; known*scale > half {
				scale = half / known
			}
		}
		for v, phi := range entries {
			reach := phi * g.weight[v] / q.Unit
			if q.Forecast != nil {
				reach = min(1, reach) * scale
			}
			if !yield(v, Share{phi, reach}) {
				return
			}
		}
	}
}
