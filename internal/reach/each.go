package reach

import (
	"cmp"
	"math/bits"
	"slices"
)

// Each returns what [Window.Of] gives for each seed alone. It stays quick when many
// seeds reach the same large cascades, and it ends any count that was begun.
func (w *Window) Each(seeds []uint32) []int {
	counts := make([]int, len(seeds))
	walked := 0
	for i, seed := range seeds {
		// Seeds seldom share much. Once they have taken every step twice over, they do.
		if walked > 2*len(w.links) {
			w.condense(seeds[i:]).count(seeds[i:], counts[i:])
			break
		}
		counts[i] = w.Of(seed)
		walked += w.total.Reshares
	}
	return counts
}

// condensation is what lies downstream of some seeds, with the accounts that all reach
// one another within a cascade merged into a component. Components lead only to earlier ones.
type condensation struct {
	*Window
	components []component
	members    []uint32 // accounts, by component
	successors []uint32 // components, by component
	entries    []entry

	// The state of the search, which is Gabow's path-based one.
	place  []uint32 // by account: its index in open or, with the bit closed, its component
	open   []uint32 // accounts that are in no component yet
	exits  []uint32 // the components that those lead to
	roots  []component
	frames []span // the links that each account on the path has yet to take
}

const closed = 1 << 31

// component is where a component's members and successors begin.
type component struct{ members, successors uint32 }

// entry is a seed, by its index, in one of its cascades.
type entry struct {
	seed               int
	cascade, component uint32
}

func (w *Window) condense(seeds []uint32) *condensation {
	c := &condensation{Window: w, components: []component{{}}, place: make([]uint32, len(w.marks))}
	for i, seed := range seeds {
		last := uint32(0)
		for _, l := range w.sortedLinks(seed) {
			if l.cascade() != last {
				last = l.cascade()
				c.entries = append(c.entries, entry{seed: i, cascade: last})
			}
		}
	}
	slices.SortFunc(c.entries, func(a, b entry) int { return cmp.Compare(a.cascade, b.cascade) })
	for i, e := range c.entries {
		if i == 0 || e.cascade != c.entries[i-1].cascade {
			w.descents++
		}
		c.search(seeds[e.seed], e.cascade)
		c.entries[i].component = c.place[seeds[e.seed]] &^ closed
	}
	return c
}

// search puts all that an account reaches within a cascade into components.
func (c *condensation) search(from, cascade uint32) {
	if c.marks[from].visited == c.descents {
		return
	}
	path := []uint32{from}
	c.enter(from, cascade)
	for len(path) > 0 {
		u, rest := path[len(path)-1], &c.frames[len(path)-1]
		if rest.from == rest.to || c.links[rest.from].cascade() != cascade {
			path, c.frames = path[:len(path)-1], c.frames[:len(path)-1]
			c.leave(u)
			continue
		}
		v := c.links[rest.from].target()
		switch {
		case c.marks[v].visited != c.descents:
			path = append(path, v)
			c.enter(v, cascade)
			continue // the link is looked at again when v is done
		case c.place[v]&closed != 0:
			c.exits = append(c.exits, c.place[v]&^closed)
		default:
			for c.roots[len(c.roots)-1].members > c.place[v] {
				c.roots = c.roots[:len(c.roots)-1]
			}
		}
		rest.from++
	}
}

func (c *condensation) enter(u, cascade uint32) {
	c.marks[u].visited = c.descents
	c.place[u] = uint32(len(c.open))
	c.roots = append(c.roots, component{uint32(len(c.open)), uint32(len(c.exits))})
	c.open = append(c.open, u)
	c.frames = append(c.frames, c.linksIn(u, cascade))
}

// leave closes a component if u was the first of it to be entered.
func (c *condensation) leave(u uint32) {
	root := c.roots[len(c.roots)-1]
	if root.members != c.place[u] {
		return
	}
	for _, v := range c.open[root.members:] {
		c.place[v] = closed | uint32(len(c.components)-1)
	}
	c.members = append(c.members, c.open[root.members:]...)
	c.successors = append(c.successors, c.exits[root.successors:]...)
	c.components = append(c.components, component{uint32(len(c.members)), uint32(len(c.successors))})
	c.roots, c.open, c.exits = c.roots[:len(c.roots)-1], c.open[:root.members], c.exits[:root.successors]
}

// count takes the seeds 64 at a time, with a bit for each.
func (c *condensation) count(seeds []uint32, counts []int) {
	byComponent, reached := make([]uint64, len(c.components)-1), masks{byAccount: make([]uint64, len(c.marks))}
	for first := 0; first < len(seeds); first += 64 {
		clear(byComponent)
		for _, e := range c.entries {
			if e.seed/64 == first/64 {
				byComponent[e.component] |= 1 << (e.seed % 64)
			}
		}
		c.spread(byComponent, &reached)
		for i, seed := range seeds[first:min(first+64, len(seeds))] {
			links := c.sortedLinks(seed)
			if len(links) > 0 {
				reached.byAccount[seed] &^= 1 << i // a cascade that comes back to a seed does not reach it
			}
			for ; len(links) > 0 && links[0].cascade() == 0; links = links[1:] {
				reached.add(links[0].target(), 1<<i)
			}
		}
		reached.drain(counts[first:])
	}
}

// spread passes each component's bits on to its members, and to all that it leads to.
func (c *condensation) spread(byComponent []uint64, reached *masks) {
	for i, mask := range slices.Backward(byComponent) {
		if mask == 0 {
			continue
		}
		from, to := c.components[i], c.components[i+1]
		for _, next := range c.successors[from.successors:to.successors] {
			byComponent[next] |= mask
		}
		for _, u := range c.members[from.members:to.members] {
			reached.add(u, mask)
		}
	}
}

// masks says which of 64 seeds have reached each account.
type masks struct {
	byAccount []uint64
	accounts  []uint32 // those that any has reached
}

func (m *masks) add(u uint32, mask uint64) {
	if m.byAccount[u] == 0 {
		m.accounts = append(m.accounts, u)
	}
	m.byAccount[u] |= mask
}

// drain adds each seed's accounts to its count, and forgets them. Neighbours mostly have the same mask, so it goes by runs.
func (m *masks) drain(counts []int) {
	for rest := m.accounts; len(rest) > 0; {
		mask, run := m.byAccount[rest[0]], 0
		for ; run < len(rest) && m.byAccount[rest[run]] == mask; run++ {
			m.byAccount[rest[run]] = 0
		}
		for ; mask != 0; mask &= mask - 1 {
			counts[bits.TrailingZeros64(mask)] += run
		}
		rest = rest[run:]
	}
	m.accounts = m.accounts[:0]
}
