package lim

import (
	"cmp"
	"container/heap"
	"math"
)

// MinGain is the gain at or below which greedy stops.
const MinGain = 1e-12

// Query says which seeds to look for.
type Query struct {
	K       int
	Pin     []Account // chosen first, in this order, whatever they gain; they count towards K
	Exclude []Account // never chosen, unless pinned
	// Pull, by account, is a gain that needs no edge and that no other seed can
	// take away. None may be negative, and those past its end are 0.
	Pull []float64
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
	s := g.begin(q)
	var answer Solution
	choose := func(u Account, gain float64) {
		g.row(u).cover(s.left)
		answer.Seeds = append(answer.Seeds, Seed{u, gain})
		answer.Spread += gain
		s.round++
	}
	for _, u := range q.Pin {
		if g.reach[u].solve != s.solve {
			g.reach[u].solve = s.solve
			choose(u, g.gain(u))
		}
	}
	for _, u := range q.Exclude {
		g.reach[u].solve = s.solve
	}
	free := q.K - len(answer.Seeds)
	// By submodularity no choice can add more than the greatest gains, before the search or after it.
	// Before is worth the look when gains are mostly pull, which seeds do not take from one another.
	ceiling := math.Inf(1)
	if len(q.Pull) > 0 {
		ceiling = answer.Spread + g.greatestGains(free)
	}
	for range free {
		best, found := g.best()
		if !found {
			break
		}
		choose(best.u, best.gain)
	}
	answer.Bound = 1
	if ceiling = min(ceiling, answer.Spread+g.greatestGains(free)); ceiling > answer.Spread {
		answer.Bound = max(1-1/math.E, answer.Spread/ceiling)
	}
	answer.Work, g.budget = g.cache.work, g.rebuildEffort()/2
	return answer
}

// greatestGains sums those of the n best candidates, and leaves them in the queue.
func (g *Graph) greatestGains(n int) (sum float64) {
	var taken []candidate
	for len(taken) < n {
		next, found := g.best()
		if !found {
			break
		}
		taken, sum = append(taken, next), sum+next.gain
	}
	g.search.queue.items = append(g.search.queue.items, taken...)
	heap.Init(&g.search.queue)
	return sum
}

// search is the state of one solve. It is kept for its buffers and its hint.
type search struct {
	solve uint32 // counts solves
	round int    // seeds chosen so far
	unit  float64
	pull  []float64
	left  []float64 // w_v·(1 − φ(S,v)): the weight that the seeds have not reached
	queue queue
	// Every candidate whose bound is above cut has been queued. Most never are.
	cut     float64
	nextCut float64 // where to cut if the queue runs low
	lowest  float64 // the last gain that was asked for
}

func (g *Graph) begin(q Query) *search {
	g.Grow(len(q.Pull))
	for _, list := range [][]Account{q.Pin, q.Exclude} {
		for _, u := range list {
			g.Grow(int(u) + 1)
		}
	}
	s := &g.search
	if s.solve++; s.solve == 0 {
		s.solve++
		g.cache.rows, g.reach, g.indexed = nil, nil, false // the old marks would look new
	}
	g.index()
	g.evict()
	g.updateRows()
	g.cache.work = Work{}
	s.round, s.unit, s.pull = 0, cmp.Or(q.Unit, 1), q.Pull
	s.left = extend(s.left, len(g.weight))
	copy(s.left, g.weight)
	s.queue.items, s.queue.compare = s.queue.items[:0], q.Compare
	if q.Compare == nil {
		s.queue.compare = cmp.Compare[Account]
	}
	s.cut, s.nextCut = math.Inf(1), cmp.Or(0.9*s.lowest, math.MaxFloat64)
	return s
}

// gain is what u would add to the seeds so far.
func (g *Graph) gain(u Account) float64 {
	return g.row(u).gain(g.search.left)/g.search.unit + g.search.pullOf(int(u))
}

func (s *search) pullOf(u int) float64 {
	if u < len(s.pull) {
		return s.pull[u]
	}
	return 0
}

// best removes and returns the candidate with the greatest gain, if that exceeds MinGain.
func (g *Graph) best() (candidate, bool) {
	s := &g.search
	for {
		if len(s.queue.items) == 0 || s.queue.items[0].key <= rounded(s.cut) {
			if s.cut <= MinGain {
				return candidate{}, false
			}
			g.admit()
			continue
		}
		top := &s.queue.items[0]
		if top.round == s.round {
			best := *top
			s.lowest = best.gain
			heap.Pop(&s.queue)
			return best, true
		}
		top.gain = g.gain(top.u)
		top.key, top.round = rounded(top.gain), s.round
		heap.Fix(&s.queue, 0)
	}
}

// admit lowers the cut and queues the accounts that are now above it.
func (g *Graph) admit() {
	const slack = 1 + 1e-12 // a bound and a gain sum their terms in different orders
	s := &g.search
	s.cut = max(s.nextCut, MinGain)
	rest, perUnit := 0.0, 1/s.unit
	for u := range g.reach {
		r := &g.reach[u]
		switch bound := slack * (r.bound*perUnit + s.pullOf(u)); {
		case bound <= rest || r.solve == s.solve:
		case bound <= s.cut:
			rest = bound
		default:
			r.solve = s.solve
			s.queue.items = append(s.queue.items, candidate{u: Account(u), key: rounded(bound), round: -1})
		}
	}
	s.nextCut = rest / 4
	heap.Init(&s.queue)
}

// rounded keeps 30 bits of x, about nine digits, so that noise does not swap tied accounts.
func rounded(x float64) float64 {
	const dropped = 52 - 30
	return math.Float64frombits((math.Float64bits(x) + 1<<(dropped-1)) >> dropped << dropped)
}
