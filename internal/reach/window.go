// Package reach counts the accounts that some accounts really reached: those downstream
// of them within cascades. Forecasts learn from this count, and are scored by it.
package reach

import "slices"

// Step is a reshare between numbered accounts.
type Step struct {
	Source, Target uint32
	Cascade        uint32 // 0 for none, which makes the step a cascade of its own
}

// Count is what lies downstream of some seeds.
type Count struct {
	Accounts int `json:"accounts"` // distinct; a seed counts only if another reaches it
	Reshares int `json:"reshares"` // distinct steps
	IS       int `json:"is"`       // Zhou's IS(S): accounts, counted again for each seed and cascade
}

// Plus adds two counts.
func (c Count) Plus(other Count) Count {
	return Count{c.Accounts + other.Accounts, c.Reshares + other.Reshares, c.IS + other.IS}
}

// Window holds the steps of some span of time. Paths may take them in any order.
// The zero value is empty. It is not safe for concurrent use.
type Window struct {
	accounts []account
	sources  []uint32
	links    []link   // grouped by source, and sorted
	taken    []uint32 // by link: the last count that took it

	counts, descents uint32
	total            Count
	stack            []uint32
}

type account struct {
	from, to uint32 // its links
	cascades uint64 // a bit for each cascade that it is a source in, which spares most searches
	reached  uint32 // the last count that reached it
	visited  uint32 // the last descent that met it
}

// link packs a step's cascade above its target.
type link uint64

func (l link) cascade() uint32 { return uint32(l >> 32) }
func (l link) target() uint32  { return uint32(l) }

func cascadeBit(cascade uint32) uint64 { return 1 << (cascade * 0x9E3779B1 >> 26) }

// NewWindow returns a window of these steps.
func NewWindow(steps []Step) *Window {
	w := new(Window)
	w.Reset(steps)
	return w
}

// Reset puts other steps in the window. Its cost follows their number, however many accounts there are.
func (w *Window) Reset(steps []Step) {
	for _, u := range w.sources {
		w.accounts[u].from, w.accounts[u].to, w.accounts[u].cascades = 0, 0, 0
	}
	n := 0
	for _, s := range steps {
		n = max(n, int(s.Source)+1, int(s.Target)+1)
	}
	w.accounts, w.sources = append(w.accounts, make([]account, max(0, n-len(w.accounts)))...), w.sources[:0]
	for _, s := range steps {
		a := &w.accounts[s.Source]
		if a.to++; a.to == 1 {
			w.sources = append(w.sources, s.Source)
		}
		a.cascades |= cascadeBit(s.Cascade)
	}
	next := uint32(0)
	for _, u := range w.sources {
		a := &w.accounts[u]
		a.from, a.to, next = next, next, next+a.to
	}
	w.links, w.taken = slices.Grow(w.links[:0], len(steps))[:len(steps)], slices.Grow(w.taken[:0], len(steps))[:len(steps)]
	for _, s := range steps {
		a := &w.accounts[s.Source]
		w.links[a.to] = link(s.Cascade)<<32 | link(s.Target)
		a.to++
	}
	for _, u := range w.sources {
		slices.Sort(w.links[w.accounts[u].from:w.accounts[u].to])
	}
}

// Sources returns the accounts that were reshared. The slice must not be changed.
func (w *Window) Sources() []uint32 { return w.sources }

// Direct returns how many steps have an account as their source.
func (w *Window) Direct(source uint32) int {
	return int(w.accounts[source].to - w.accounts[source].from)
}

// Of counts the distinct accounts that distinct seeds reach together.
func (w *Window) Of(seeds ...uint32) int {
	w.Begin()
	for _, u := range seeds {
		w.Add(u)
	}
	return w.total.Accounts
}

// Curve returns the count of the first seed, of the first two, and so on up to k. The seeds must be distinct.
func (w *Window) Curve(seeds []uint32, k int) []Count {
	w.Begin()
	curve := make([]Count, k)
	for i := range curve {
		if i < len(seeds) {
			w.Add(seeds[i])
		}
		curve[i] = w.total
	}
	return curve
}

// Begin starts a count with no seeds.
func (w *Window) Begin() { w.counts, w.total = w.counts+1, Count{} }

// Add adds a seed to the count.
func (w *Window) Add(seed uint32) {
	w.walk(seed, func(i uint32, first bool) {
		if w.taken[i] != w.counts {
			w.taken[i] = w.counts
			w.total.Reshares++
		}
		if a := &w.accounts[w.links[i].target()]; a.reached != w.counts {
			a.reached = w.counts
			w.total.Accounts++
		}
		if first {
			w.total.IS++
		}
	})
}

// Gain is how many accounts a seed would add to the count.
func (w *Window) Gain(seed uint32) int {
	var fresh []uint32
	w.walk(seed, func(i uint32, _ bool) {
		if v := w.links[i].target(); w.accounts[v].reached != w.counts {
			w.accounts[v].reached, fresh = w.counts, append(fresh, v)
		}
	})
	for _, v := range fresh {
		w.accounts[v].reached = 0
	}
	return len(fresh)
}

// walk visits each link downstream of a seed. first is false if its cascade has led to the same account before.
func (w *Window) walk(seed uint32, visit func(link uint32, first bool)) {
	if int(seed) >= len(w.accounts) {
		return
	}
	cascade := uint32(0)
	for i := w.accounts[seed].from; i < w.accounts[seed].to; i++ {
		switch next := w.links[i].cascade(); {
		case next == 0:
			visit(i, true)
		case next != cascade:
			cascade = next
			w.descend(seed, cascade, i, visit)
		}
	}
}

// descend follows one cascade from a seed, whose first link in it is at start.
func (w *Window) descend(seed, cascade, start uint32, visit func(uint32, bool)) {
	w.descents++
	for u := seed; ; {
		for i := start; i < w.accounts[u].to && w.links[i].cascade() == cascade; i++ {
			v := w.links[i].target()
			if v == seed {
				continue
			}
			a := &w.accounts[v]
			visit(i, a.visited != w.descents)
			if a.visited != w.descents && a.cascades&cascadeBit(cascade) != 0 {
				w.stack = append(w.stack, v)
			}
			a.visited = w.descents
		}
		if len(w.stack) == 0 {
			return
		}
		u, w.stack = w.stack[len(w.stack)-1], w.stack[:len(w.stack)-1]
		a := &w.accounts[u]
		at, _ := slices.BinarySearch(w.links[a.from:a.to], link(cascade)<<32)
		start = a.from + uint32(at)
	}
}
