package lim

import (
	"cmp"
	"iter"
	"math"

	"bellwether/internal/greedy"
)

// MinGain is the gain at or below which greedy stops.
const MinGain = 1e-12

// Query says which seeds to look for.
type Query struct {
	K       int
	Pin     []Account // chosen first, in this order, whatever they gain; they count towards K
	Exclude []Account // never chosen, unless pinned
	// Forecast, if set, says how far each account reaches, and φ then only says how far they overlap.
	Forecast Forecast
	// OneIn, under a forecast, says that the graph has the in-edges of only one account in so many. Zero means 1.
	OneIn float64
	// Unit is the weight that counts as 1 in gains. Zero means 1.
	Unit float64
	// Compare breaks ties: the smaller account wins. Nil compares the numbers.
	Compare func(a, b Account) int
}

// Seed is a chosen account and what it added to those before it.
type Seed struct {
	Account Account
	Gain    float64
}

// Solution is the answer to a [Query].
type Solution struct {
	Seeds  []Seed
	Spread float64 // σ(S), the sum of the gains
	Bound  float64 // Spread is at least this share of the best that K seeds can have
	Work   Work
}

// Solve runs the paper's algorithm 3 with lazy evaluation. Gains that agree to
// about nine digits are ties. The answer depends on the graph alone, never on
// the calls that built it or on earlier queries.
func (g *Graph) Solve(q Query) Solution {
	s := g.Begin(q)
	c := candidates{Search: s, queue: greedy.New(s.Gain, cmp.Compare[Account]), cut: math.Inf(1)}
	if q.Compare != nil {
		c.queue = greedy.New(s.Gain, q.Compare)
	}
	var answer Solution
	choose := func(u Account, gain float64) {
		s.Choose(u)
		c.queue.Expire()
		answer.Seeds = append(answer.Seeds, Seed{u, gain})
		answer.Spread += gain
	}
	for _, u := range q.Pin {
		if c.take(u) {
			choose(u, s.Gain(u))
		}
	}
	for _, u := range q.Exclude {
		c.take(u)
	}
	// By submodularity no choice can add more than the greatest gains, before the search or after it.
	free, ceiling := q.K-len(answer.Seeds), math.Inf(1)
	if q.Forecast != nil {
		var stop func()
		c.ranked, stop = iter.Pull2(q.Forecast.Ranked())
		defer stop()
		ceiling = answer.Spread + c.greatestForecasts(free)
	}
	for range free {
		u, gain, found := c.best()
		if !found {
			break
		}
		choose(u, gain)
	}
	if q.Forecast == nil {
		ceiling = answer.Spread + c.greatestGains(free)
	}
	answer.Bound = 1
	if ceiling > answer.Spread {
		answer.Bound = max(1-1/math.E, answer.Spread/ceiling)
	}
	answer.Work, g.budget = g.cache.work, g.rebuildEffort()
	return answer
}

// candidates feeds the queue of one solve. Most accounts have too low a bound ever to enter it.
type candidates struct {
	*Search
	queue  *greedy.Queue[Account]
	cut    float64                         // every candidate whose bound is above it has been queued
	rest   float64                         // the greatest bound below the cut
	ranked func() (Account, float64, bool) // the forecasts not yet queued, falling
}

// take marks an account as no longer waiting to be queued, and reports whether it was.
func (c *candidates) take(u Account) bool {
	c.g.Grow(int(u) + 1)
	waiting := c.g.queued[u] != c.g.solve
	c.g.queued[u] = c.g.solve
	return waiting
}

// best removes and returns the candidate with the greatest gain, if that exceeds MinGain.
func (c *candidates) best() (Account, float64, bool) {
	for {
		u, gain, found := c.queue.Pop(c.cut)
		switch {
		case found:
			c.g.lowest = gain
			return u, gain, true
		case c.cut <= MinGain:
			return 0, 0, false
		case c.ranked != nil:
			c.admitNext()
		default:
			c.admitByBound()
		}
	}
}

// greatestGains sums those of the n best candidates, which it uses up.
func (c *candidates) greatestGains(n int) (sum float64) {
	for range n {
		_, gain, _ := c.best()
		sum += gain
	}
	return sum
}

// greatestForecasts queues the n candidates with the greatest forecasts, and sums those.
func (c *candidates) greatestForecasts(n int) (sum float64) {
	for range n {
		sum += c.admitNext()
	}
	return sum
}

// admitNext queues the candidate with the greatest forecast of those left, and returns that forecast.
func (c *candidates) admitNext() float64 {
	for {
		u, reach, more := c.ranked()
		c.cut = max(reach, MinGain)
		if !more || reach <= MinGain {
			return 0
		}
		if c.take(u) {
			c.queue.Add(u, reach)
			return reach
		}
	}
}

// admitByBound lowers the cut and queues the accounts that are now above it.
func (c *candidates) admitByBound() {
	const slack = 1 + 1e-12 // a bound and a gain sum their terms in different orders
	g, next := c.g, c.rest/4
	if math.IsInf(c.cut, 1) { // the last solve's least gain is a good guess at this one's
		next = cmp.Or(0.9*g.lowest, math.MaxFloat64)
	}
	c.cut, c.rest = max(next, MinGain), 0
	g.findBounds()
	for u := range g.bounds {
		switch bound := slack * g.bounds[u].gain * c.perUnit; {
		case bound <= c.rest || g.queued[u] == g.solve:
		case bound <= c.cut:
			c.rest = bound
		default:
			g.queued[u] = g.solve
			c.queue.Add(Account(u), bound)
		}
	}
}
