package lim

import (
	"iter"
	"slices"
)

// fixed is a value of φ in units of 2⁻⁶². Integers add and subtract exactly, so
// a row that has been patched for a year equals one built now, bit for bit.
type fixed = int64

const one fixed = 1 << 62

// path is the chance that an item crosses two edges. Rounding down keeps the bounds valid.
func path(first, second float64) fixed { return fixed(first * second * float64(one)) }

// row is φ(u,v) over the scale of v, for one account u and every other v that it reaches.
type row struct {
	u     Account
	to    []Account // sorted
	phi   []fixed
	zeros int // entries that patches have brought to nothing

	claims  []float64 // x(u,v) for each entry, under a forecast
	divided uint32    // the search that they are of

	paths   int // summed to build it, which measures the cost of doing so again
	pending []delta
	stale   bool   // so much has changed that building it again is cheaper
	used    uint32 // the last solve that read it
	changed int    // entries recomputed since
}

type delta struct {
	to Account
	by fixed
}

func (r *row) note(to Account, by fixed) {
	if to != r.u {
		r.pending = append(r.pending, delta{to, by})
	}
}

// update makes the row current. It only reads the graph.
func (r *row) update(g *Graph, s *scratch) {
	s.sums.grow(len(g.in))
	if r.stale {
		r.build(g, &s.sums)
		r.changed = len(r.to)
	} else if len(r.pending) > 0 {
		r.changed += r.apply(s)
	}
	if cap(r.to) > 2*len(r.to)+16 { // its account has lost most of its audience
		r.to = slices.Clone(r.to)
		r.phi = slices.Clone(r.phi)
		r.pending, r.claims = nil, nil
	}
}

// build computes the row afresh by equation 3.4.
func (r *row) build(g *Graph, sums *sums) {
	r.paths = 1 + len(g.out[r.u])
	for _, first := range g.out[r.u] {
		r.paths += len(g.out[first.to])
	}
	sums.dense = r.paths > len(sums.value)/4
	sums.addPaths(g, g.out[r.u])
	sums.value[r.u] = 0 // a path that returns to u is no influence
	to, phi := sums.drain()
	r.to, r.phi = append(r.to[:0], to...), append(r.phi[:0], phi...)
	r.zeros, r.pending, r.stale = 0, r.pending[:0], false
}

// apply folds the pending deltas in, and returns how many entries they changed.
func (r *row) apply(c *scratch) int {
	for _, d := range r.pending {
		c.sums.add(d.to, d.by)
	}
	r.pending = r.pending[:0]
	to, by := c.sums.drain()

	c.at = c.at[:0]
	fresh, at := 0, 0 // deltas for entries that the row lacks gather at the front
	for i, v := range to {
		at += countBelow(r.to[at:], v)
		if at == len(r.to) || r.to[at] != v {
			to[fresh], by[fresh], c.at = v, by[i], append(c.at, at)
			fresh++
			continue
		}
		if r.phi[at] == 0 {
			r.zeros--
		}
		r.phi[at] += by[i]
		if r.phi[at] == 0 {
			r.zeros++
		}
	}
	r.insert(to[:fresh], by[:fresh], c.at)
	if r.zeros > len(r.to)/4 {
		r.dropZeros()
	}
	return len(to)
}

// countBelow returns how many of some sorted accounts are below v. It is quick when they are few.
func countBelow(sorted []Account, v Account) int {
	const stride = 16
	n := 0
	for n+stride <= len(sorted) && sorted[n+stride-1] < v {
		n += stride
	}
	for n < len(sorted) && sorted[n] < v {
		n++
	}
	return n
}

// insert puts sorted new entries before the old ones at some places. It works from the back, and moves each old one once.
func (r *row) insert(to []Account, phi []fixed, places []int) {
	end := len(r.to)
	r.to, r.phi = extend(r.to, end+len(to)), extend(r.phi, end+len(to))
	for i, v := range slices.Backward(to) {
		at := places[i]
		copy(r.to[at+i+1:], r.to[at:end])
		copy(r.phi[at+i+1:], r.phi[at:end])
		r.to[at+i], r.phi[at+i], end = v, phi[i], at
	}
}

func (r *row) dropZeros() {
	n := 0
	for i, phi := range r.phi {
		if phi != 0 {
			r.to[n], r.phi[n] = r.to[i], phi
			n++
		}
	}
	r.to, r.phi, r.zeros = r.to[:n], r.phi[:n], 0
}

// entries yields each v with φ(u,v) above zero, and that value, in order of v.
func (r *row) entries(g *Graph) iter.Seq2[Account, float64] {
	return func(yield func(Account, float64) bool) {
		self, _ := slices.BinarySearch(r.to, r.u)
		for i := 0; i <= len(r.to); i++ {
			if i == self && g.CountSelf && !yield(r.u, 1) {
				return
			}
			if i < len(r.to) && r.phi[i] != 0 && !yield(r.to[i], float64(r.phi[i])*g.scale[r.to[i]]/float64(one)) {
				return
			}
		}
	}
}
