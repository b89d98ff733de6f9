package lim

// idleSolves is how long a row that no solve reads is still patched.
const idleSolves = 32

// cache holds the rows of φ that recent solves have needed.
type cache struct {
	rows  []row
	paths int // over all rows
	work  Work

	sums sums
	to   []Account // buffers of row.apply
	by   []fixed
}

// Work counts the entries of φ in the rows that one solve read.
type Work struct {
	Reused     int // taken from the cache as they were
	Recomputed int // patched, or built afresh
}

// row returns the current row of u. It is valid until the next call.
func (g *Graph) row(u Account) *row {
	c := &g.cache
	if g.reach[u].row == 0 {
		c.rows = append(c.rows, row{u: u, spoiled: true})
		g.reach[u].row = uint32(len(c.rows))
	}
	r := &c.rows[g.reach[u].row-1]
	if r.used == g.search.solve && !r.spoiled {
		return r
	}
	r.used = g.search.solve
	changed := 0
	if r.spoiled {
		c.paths -= r.paths
		r.build(g)
		c.paths += r.paths
		changed = len(r.to)
	} else if len(r.pending) > 0 {
		changed = min(r.apply(c), len(r.to))
	}
	c.work.Recomputed += changed
	c.work.Reused += len(r.to) - changed
	return r
}

// evict drops the rows of accounts that have fallen out of the running.
func (g *Graph) evict() {
	c := &g.cache
	kept := c.rows[:0]
	for _, r := range c.rows {
		if g.search.solve-r.used > idleSolves {
			g.reach[r.u].row = 0
			c.paths -= r.paths
			continue
		}
		kept = append(kept, r)
		g.reach[r.u].row = uint32(len(kept))
	}
	clear(c.rows[len(kept):])
	c.rows = kept
}
