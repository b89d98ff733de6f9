package lim

import (
	"cmp"
	"iter"
)

// Forecast says how many accounts each account will reach, most of them strangers to it.
//
// With one, φ only says how far seeds overlap. An account's known audience is
//
//	a(u,v) = min(1, w_v·φ(u,v))        K(u) = Σ_v a(u,v)
//
// It stands for half of the forecast f(u), so the chance of reaching v is
//
//	c(u,v) = a(u,v)·min(1, f(u) / 2K(u))
//
// and the strangers are taken to overlap as the known audiences do:
//
//	gain(u) = f(u) − 2·Σ_v c(u,v)·(1 − Π_{s∈S} (1 − c(s,v)))
//
// That is still monotone and submodular.
type Forecast interface {
	// Reach is f(u). It is never negative.
	Reach(u Account) float64
	// Ranked yields every account whose reach is above zero, and that reach, greatest first.
	Ranked() iter.Seq2[Account, float64]
}

// knownShare is the share of a forecast that the known audience stands for.
const knownShare = 0.5

// audience is a(u,v), for the entry that u's row has for this cell's account.
func (c *cell) audience(entry fixed, perUnit float64) float64 {
	a := c.perEntry * (float64(entry) * perUnit)
	if a > 1 { // min would check for NaN, in the inner loop of a refresh
		return 1
	}
	return a
}

// chance is c(u,v) over a(u,v).
func chance(forecast, known float64) float64 {
	if known <= knownShare*forecast {
		return 1
	}
	return knownShare * forecast / known
}

func (s *Search) forecastGain(r *row) float64 {
	cells, phi, known, shared := s.g.cells.all, r.phi[:len(r.to)], 0.0, 0.0
	for i, v := range r.to {
		c := &cells[v]
		a := c.audience(phi[i], s.perUnit)
		known, shared = known+a, shared+a*c.left
	}
	f := s.forecast.Reach(r.u)
	r.known, r.knownAt = known*s.oneIn, s.g.solve
	return max(0, f-shared*s.oneIn*chance(f, r.known)/knownShare)
}

func (s *Search) forecastCover(r *row) {
	if r.knownAt != s.g.solve {
		s.forecastGain(r)
	}
	s.g.cells.noteChanged(r.to...)
	cells, phi, share := s.g.cells.all, r.phi[:len(r.to)], chance(s.forecast.Reach(r.u), r.known)
	for i, v := range r.to {
		c := &cells[v]
		c.left += (1 - c.left) * share * c.audience(phi[i], s.perUnit)
	}
}

// Share is one account's part in the reach of another.
type Share struct {
	Phi    float64
	Chance float64 // of being reached: φ, or c under a forecast
	Reach  float64 // what it, and those that it stands for in a sample, add to the spread
	Lost   float64 // what the spread loses if another seed reaches it for certain
}

// Shares yields the accounts that u reaches over known edges, in order. The graph must not be used until the loop ends.
func (g *Graph) Shares(q Query, u Account) iter.Seq2[Account, Share] {
	return func(yield func(Account, Share) bool) {
		entries, known, oneIn := g.peek(u).entries(g), 0.0, cmp.Or(q.OneIn, 1)
		if q.Forecast != nil {
			for v, phi := range entries {
				known += min(1, phi*g.weight[v]/q.Unit)
			}
			known = chance(q.Forecast.Reach(u), known*oneIn)
		}
		for v, phi := range entries {
			reach := phi * g.weight[v] / q.Unit
			share := Share{phi, phi, reach, reach}
			if q.Forecast != nil {
				c := known * min(1, reach)
				share = Share{phi, c, c * oneIn, c * oneIn / knownShare}
			}
			if !yield(v, share) {
				return
			}
		}
	}
}
