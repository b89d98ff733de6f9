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
	spans   []span // by account: its links
	marks   []mark // by account
	sources []uint32
	links   []link   // grouped by source
	taken   []uint32 // by link: the last count that took it

	resets, counts, descents uint32
	total                    Count
	stack                    []span
}

// span is a range of links.
type span struct{ from, to uint32 }

// mark is what the counts have noted about an account.
type mark struct {
	reached  uint32 // the last count that reached it
	visited  uint32 // the last descent that met it
	sorted   uint32 // the last reset after which its links were sorted
	cascades uint32 // a bit for each cascade of those links, which spares most searches
}

// link packs a step's cascade above its target.
type link uint64

func (l link) cascade() uint32 { return uint32(l >> 32) }
func (l link) target() uint32  { return uint32(l) }

func cascadeBit(cascade uint32) uint32 { return 1 << (cascade * 0x9E3779B1 >> 27) }

// NewWindow returns a window of these steps.
func NewWindow(steps []Step) *Window {
	w := new(Window)
	w.Reset(steps)
	return w
}

// Reset puts other steps in the window. Its cost follows their number, however many accounts there are.
func (w *Window) Reset(steps []Step) {
	for _, u := range w.sources {
		w.spans[u] = span{}
	}
	last := uint32(0)
	for _, s := range steps {
		last = max(last, s.Source, s.Target)
	}
	if more := int(last) + 1 - len(w.spans); more > 0 {
		w.spans = append(w.spans, make([]span, more)...)
		w.marks = append(w.marks, make([]mark, more)...)
	}
	// These loops have no branch that depends on memory, so their cache misses overlap.
	spans, sources, n := w.spans, resized(w.sources, len(steps)), 0
	for _, s := range steps {
		sources[n] = s.Source
		n += int((uint64(spans[s.Source].to) - 1) >> 63) // 1 at an account's first step
		spans[s.Source].to++
	}
	next := uint32(0)
	for _, u := range sources[:n] {
		size := spans[u].to
		spans[u] = span{next, next}
		next += size
	}
	links := resized(w.links, len(steps))
	for _, s := range steps {
		links[spans[s.Source].to] = link(s.Cascade)<<32 | link(s.Target)
		spans[s.Source].to++
	}
	w.sources, w.links = sources[:n], links
	w.taken = resized(w.taken, len(steps))
	w.resets++
}

func resized[T any](list []T, n int) []T { return slices.Grow(list[:0], n)[:n] }

// sortedLinks returns an account's links. They are sorted when first needed, as a count meets few of the accounts.
func (w *Window) sortedLinks(u uint32) []link {
	if int(u) >= len(w.spans) {
		return nil
	}
	links := w.links[w.spans[u].from:w.spans[u].to]
	if m := &w.marks[u]; m.sorted != w.resets {
		slices.Sort(links)
		m.sorted, m.cascades = w.resets, 0
		for _, l := range links {
			m.cascades |= cascadeBit(l.cascade())
		}
	}
	return links
}

// linksIn returns an account's links from its first in a cascade on. They may run into later cascades.
func (w *Window) linksIn(u, cascade uint32) span {
	all := w.spans[u]
	if all.from == all.to {
		return span{}
	}
	links := w.sortedLinks(u)
	if w.marks[u].cascades&cascadeBit(cascade) == 0 {
		return span{}
	}
	at, _ := slices.BinarySearch(links, link(cascade)<<32)
	return span{all.from + uint32(at), all.to}
}

// Sources returns the accounts that were reshared. The slice must not be changed.
func (w *Window) Sources() []uint32 { return w.sources }

// Direct returns how many steps have an account as their source.
func (w *Window) Direct(source uint32) int {
	return int(w.spans[source].to - w.spans[source].from)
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
func (w *Window) Begin() {
	w.counts++
	w.total = Count{}
}

// Add adds a seed to the count.
func (w *Window) Add(seed uint32) {
	w.walk(seed, func(i uint32, first bool) {
		if w.taken[i] != w.counts {
			w.taken[i] = w.counts
			w.total.Reshares++
		}
		if a := &w.marks[w.links[i].target()]; a.reached != w.counts {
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
		if v := w.links[i].target(); w.marks[v].reached != w.counts {
			w.marks[v].reached = w.counts
			fresh = append(fresh, v)
		}
	})
	for _, v := range fresh {
		w.marks[v].reached = 0
	}
	return len(fresh)
}

// walk visits each link downstream of a seed. first is false if its cascade has led to the same account before.
func (w *Window) walk(seed uint32, visit func(link uint32, first bool)) {
	cascade := uint32(0)
	for i, l := range w.sortedLinks(seed) {
		at := w.spans[seed].from + uint32(i)
		switch {
		case l.cascade() == 0:
			visit(at, true)
		case l.cascade() != cascade:
			cascade = l.cascade()
			w.descend(seed, cascade, span{at, w.spans[seed].to}, visit)
		}
	}
}

// descend follows one cascade from a seed, whose links in it are the first of start.
func (w *Window) descend(seed, cascade uint32, start span, visit func(uint32, bool)) {
	w.descents++
	w.stack = append(w.stack, start)
	for len(w.stack) > 0 {
		rest := w.stack[len(w.stack)-1]
		w.stack = w.stack[:len(w.stack)-1]
		for i := rest.from; i < rest.to && w.links[i].cascade() == cascade; i++ {
			v := w.links[i].target()
			if v == seed {
				continue
			}
			first := w.marks[v].visited != w.descents
			visit(i, first)
			if first {
				w.marks[v].visited = w.descents
				w.stack = append(w.stack, w.linksIn(v, cascade))
			}
		}
	}
}
