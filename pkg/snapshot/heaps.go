package snapshot

import (
	"math/bits"
	"math/rand/v2"
)

// heaps holds the heap of each account in each cascade. It is not a map so that
// the place of a key can be fetched ahead, and found once to read and write it.
type heaps struct {
	slots []slot // open addressing with linear probing
	used  int
}

// slot is empty if its key is 0.
type slot struct {
	key uint64
	heap
}

func (b ballot) key() uint64 { return uint64(b.source)<<32 | uint64(b.cascade) }

// scatter keeps anyone from naming cascades so that they collide. No answer depends on it.
var scatter = rand.Uint64()

func (h *heaps) home(key uint64) int {
	const golden = 0x9E3779B97F4A7C15
	high, low := bits.Mul64(key^scatter, golden)
	i, _ := bits.Mul64((high^low)*golden, uint64(len(h.slots)))
	return int(i)
}

func (h *heaps) after(i int) int {
	if i++; i == len(h.slots) {
		return 0
	}
	return i
}

// find returns the place of a key, giving it one if need be.
func (h *heaps) find(key uint64) int {
	if 5*h.used >= 4*len(h.slots) {
		h.resize()
	}
	i := h.home(key)
	for h.slots[i].key != key && h.slots[i].key != 0 {
		i = h.after(i)
	}
	if h.slots[i].key == 0 {
		h.slots[i].key = key
		h.used++
	}
	return i
}

// resize keeps the order of the keys, so it writes the new slots from first to last.
func (h *heaps) resize() {
	old := h.slots
	h.slots = make([]slot, 16+h.used*8/5)
	for _, s := range old {
		if s.key == 0 {
			continue
		}
		i := h.home(s.key)
		for h.slots[i].key != 0 {
			i = h.after(i)
		}
		h.slots[i] = s
	}
}

// vacate empties a slot and pulls back the entries that had probed past it.
func (h *heaps) vacate(hole int) {
	for i := h.after(hole); h.slots[i].key != 0; i = h.after(i) {
		if home := h.home(h.slots[i].key); uint(i-home) >= uint(i-hole) { // distances wrap round alike
			h.slots[hole], hole = h.slots[i], i
		}
	}
	h.slots[hole] = slot{}
	h.used--
}
