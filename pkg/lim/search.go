package lim

import "cmp"

// Search values accounts against a growing set of seeds, for a caller that chooses them by its own rule.
// It is valid until the graph is next changed or queried.
type Search struct {
	g        *Graph
	perUnit  float64
	oneIn    float64
	forecast Forecast
	ofClubs  float64 // the greatest forecast of a seed that is in a club
}

// Begin starts a search with no seeds. Of the query it reads only Forecast, OneIn and Unit.
func (g *Graph) Begin(q Query) *Search {
	g.solve++
	if g.solve == 0 {
		g.solve++
		g.cache = cache{has: make([]uint64, len(g.cache.has))} // the old marks would look new
		clear(g.queued)
	}
	g.index()
	g.evict()
	g.cache.work = Work{}
	s := g.search(q)
	s.updateRows()
	return s
}

func (g *Graph) search(q Query) *Search {
	s := &Search{g: g, perUnit: 1 / cmp.Or(q.Unit, 1), oneIn: cmp.Or(q.OneIn, 1), forecast: q.Forecast}
	s.Restart()
	return s
}

// Restart takes out all the seeds. That is quicker than a new search.
func (s *Search) Restart() {
	if s.forecast == nil {
		s.g.resetCells()
		return
	}
	s.g.covers.reset(len(s.g.in))
	s.ofClubs = 0
}

// Gain is what u would add to the seeds so far.
func (s *Search) Gain(u Account) float64 {
	if s.forecast != nil {
		return s.forecastGain(u)
	}
	return s.gain(s.g.row(u))
}

// Choose adds u to the seeds. It must not be one already.
func (s *Search) Choose(u Account) {
	if s.forecast != nil {
		s.forecastCover(u)
	} else {
		s.cover(s.g.row(u))
	}
}

// gain is equation 3.8 summed over v. It includes the candidate's own term, which equation 3.10 leaves out.
func (s *Search) gain(r *row) float64 {
	cells, to, phi := s.g.cells.all, r.to, r.phi
	term := func(i int) float64 { return cells[to[i]].left * (cells[to[i]].perEntry * float64(phi[i])) }
	var a, b, c, d float64 // four sums, so that no addition waits for the last
	for ; len(to) >= 4 && len(phi) >= 4; to, phi = to[4:], phi[4:] {
		a, b, c, d = a+term(0), b+term(1), c+term(2), d+term(3)
	}
	for i := range to {
		a += term(i)
	}
	if s.g.CountSelf {
		a += cells[r.u].left
	}
	return (a + b + c + d) * s.perUnit
}

// cover adds the row's account to S, by equation 3.5.
func (s *Search) cover(r *row) {
	const roundingError = 1e-15
	cells, phi := s.g.cells.all, r.phi[:len(r.to)]
	for i, v := range r.to {
		c := &cells[v]
		if missed := 1 - c.perEntry*float64(phi[i]); missed > roundingError {
			c.left *= missed
		} else {
			c.left = 0
		}
	}
	s.g.cells.noteChanged(r.to...)
	if s.g.CountSelf {
		s.g.cells.noteChanged(r.u)
		cells[r.u].left = 0
	}
}
