package lim

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// idleSolves is how long a row that no solve reads is still patched.
const idleSolves = 128

// maxThreads bounds the scratch space, which takes up to 28 bytes an account for each.
const maxThreads = 4

// cache holds the rows of φ that recent solves have needed.
type cache struct {
	rows    []row
	place   map[Account]int // of each account's row
	has     []uint64        // a bit for each account with a row; unlike the map, it stays in the processor's cache
	work    Work
	scratch [maxThreads]scratch // the first is the caller's
}

// scratch is what one thread needs to bring a row up to date.
type scratch struct {
	sums      sums
	at        []int     // where new entries go
	direct    []float64 // by account: the share of its edge from the one that is being valued, and otherwise 0
	resharers []resharer
}

// Work counts the entries of φ in the rows that one solve read.
type Work struct {
	Reused     int // taken from the cache as they were
	Recomputed int // patched, or built afresh
}

func (c *cache) holds(u Account) bool { return c.has[u/64]&(1<<(u%64)) != 0 }

// find returns nil for an account that has no row.
func (c *cache) find(u Account) *row {
	if !c.holds(u) {
		return nil
	}
	return &c.rows[c.place[u]]
}

func (c *cache) add(r row) *row {
	if c.place == nil {
		c.place = map[Account]int{}
	}
	c.has[r.u/64] |= 1 << (r.u % 64)
	c.place[r.u] = len(c.rows)
	c.rows = append(c.rows, r)
	return &c.rows[len(c.rows)-1]
}

// row returns the current row of u. It is valid until the next call.
func (g *Graph) row(u Account) *row {
	c := &g.cache
	g.Grow(int(u) + 1)
	r := c.find(u)
	if r == nil {
		r = c.add(row{u: u, stale: true})
	}
	if r.used != g.solve {
		r.update(g, &c.scratch[0])
		changed := min(r.changed, len(r.to))
		c.work.Recomputed += changed
		c.work.Reused += len(r.to) - changed
		r.used, r.changed = g.solve, 0
	}
	return r
}

// patchable returns the row of u, if it has one and n more deltas are worth noting in it.
func (c *cache) patchable(u Account, n int) *row {
	r := c.find(u)
	if r == nil {
		return nil
	}
	r.stale = r.stale || len(r.pending)+n > 64+r.paths/4
	if r.stale {
		return nil
	}
	return r
}

// updateRows brings the rows that the last solve read up to date, on several threads. This one will read nearly the same.
func (s *Search) updateRows() {
	const rowsPerThread = 32
	g, c := s.g, &s.g.cache
	var next atomic.Int64
	var working sync.WaitGroup
	for i := range min(len(c.rows)/rowsPerThread, runtime.GOMAXPROCS(0), maxThreads) {
		working.Go(func() {
			for n := next.Add(1); int(n) <= len(c.rows); n = next.Add(1) {
				if r := &c.rows[n-1]; r.used == g.solve-1 {
					r.update(g, &c.scratch[i])
					s.divide(r, &c.scratch[i])
				}
			}
		})
	}
	working.Wait()
}

// evict drops the rows of accounts that have fallen out of the running. One that would have to be built again goes at once.
func (g *Graph) evict() {
	c := &g.cache
	all := c.rows
	c.rows = all[:0]
	for _, r := range all {
		if idle := g.solve - r.used; idle <= 1 || idle <= idleSolves && !r.stale {
			c.add(r)
		} else {
			c.has[r.u/64] &^= 1 << (r.u % 64)
			delete(c.place, r.u)
		}
	}
	clear(all[len(c.rows):])
}
