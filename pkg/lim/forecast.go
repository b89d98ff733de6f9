package lim

import (
	"cmp"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Forecast says how many accounts each account will reach, most of them strangers to it.
//
// With one, φ only says how far seeds overlap. The forecast f(u) is divided among the accounts of u's row, as claims
// x(u,v). A gain is f(u) less what the [Cover] of each account takes from the claim on it. That is monotone and submodular.
//
// A resharer's claim is what it adds to f(u), and the second hop has only a small share. So one more resharer,
// however much it has in common with other seeds, takes little from the claims on the rest.
//
// All methods but Ranked may be called from several goroutines at once.
type Forecast interface {
	// Reach is f(u). It is never negative.
	Reach(u Account) float64
	// Ranked yields every account whose reach is above zero, and that reach, greatest first.
	Ranked() iter.Seq2[Account, float64]
	// Audience returns the sum of the worths of the resharers that count for u. It also returns
	// what a resharer is worth whose edge has w_v·q(u,v) = vote, and was given that [Mark].
	Audience(u Account) (sum float64, worth func(vote float64, marked bool) float64)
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

// The two kinds of resharer. A busy one has more sources than it counts for.
const (
	light = iota
	busy
)

// resharer is an entry of a row that has an edge of its own.
type resharer struct {
	entry, kind uint32
	worth       float64
}

// divide works out the claims of a current row, unless this search has. With those that they stand
// for in a sample, they sum to at most the forecast. It only reads the graph.
//
// The busy resharers that count for u stand for all the busy ones, so all of those share what the light ones leave.
func (s *Search) divide(r *row, c *scratch) {
	g := s.g
	if s.forecast == nil || r.divided == g.solve {
		return
	}
	r.divided = g.solve
	r.claims = extend(r.claims[:0], len(r.to))
	c.direct = extend(c.direct, len(g.in))
	for _, e := range g.out[r.u] {
		c.direct[e.to] = e.share
	}
	audience, worth := s.forecast.Audience(r.u)
	var worths [2]float64 // by kind
	var secondHop float64
	resharers, mostLight, unit := c.resharers[:0], s.forecast.Sources(), s.perUnit/float64(one)
	for i, v := range r.to {
		share, perEntry := c.direct[v], g.scale[v]*g.weight[v]*unit
		first := path(1, share)
		r.claims[i] = float64(r.phi[i]-first) * perEntry
		secondHop += r.claims[i]
		if vote := float64(first) * perEntry; vote > 0 {
			x := resharer{entry: uint32(i), worth: worth(vote, math.Float64bits(share)&1 == 1)}
			if len(g.in[v]) > mostLight {
				x.kind = busy
			}
			worths[x.kind] += x.worth
			resharers = append(resharers, x)
		}
	}
	for _, e := range g.out[r.u] {
		c.direct[e.to] = 0
	}
	c.resharers = resharers

	reach := s.forecast.Reach(r.u) / s.oneIn
	audience /= s.oneIn
	// The second hop is valued like resharers of middling age. As a share of the forecast, it would grow with each new resharer, out of overlap's sight.
	further := min(mostSecondHop, ratio(2*worth(0.5, false)*secondHop, reach))
	perWorth := (1 - further) * ratio(reach, audience)
	perKind := [2]float64{
		light: perWorth * min(1, ratio(audience, worths[light])),
		busy:  perWorth * min(1, ratio(max(0, audience-worths[light]), worths[busy])),
	}
	floats.Scale(further*ratio(reach, secondHop), r.claims)
	for _, x := range resharers {
		r.claims[x.entry] += x.worth * perKind[x.kind]
	}
}

// claimed returns the row of u with its claims. It is valid until the next call.
func (s *Search) claimed(u Account) *row {
	r := s.g.row(u)
	s.divide(r, &s.g.cache.scratch[0])
	return r
}

// ratio is 0 where there is nothing to divide by.
func ratio(a, b float64) float64 {
	if b < 1e-200 {
		return 0
	}
	return a / b
}

func (s *Search) forecastGain(u Account) float64 {
	if s.inClub(u) {
		return s.clubGain(u)
	}
	r, covers, lost := s.claimed(u), &s.g.covers, 0.0
	for i, v := range r.to {
		lost += covers.all[covers.places[v]].Lost(r.claims[i])
	}
	return s.forecast.Reach(u) - s.oneIn*lost
}

func (s *Search) forecastCover(u Account) {
	if s.inClub(u) {
		s.ofClubs = max(s.ofClubs, s.forecast.Reach(u))
		return
	}
	r := s.claimed(u)
	for i, v := range r.to {
		s.g.covers.add(v, r.claims[i])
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
