package votes

import (
	"math/bits"
	"unsafe"

	"bellwether/pkg/step"
)

// knownPost is enough of a [postRow] to tell that a step adds nothing to it.
type knownPost struct {
	cascade        uint64 // 0 in a free slot
	until, first   step.Time
	text           uint32 // a hash
	gone, nameless bool
	authorless     bool // the row names no author, as when the URI does
}

// postCache spares most steps the reading of their post's row. Each post has one slot, and
// drives out any other. No answer depends on what it holds.
type postCache struct {
	slots  []knownPost
	filled int
	budget int // bytes of memory
}

func (c *postCache) neverUsed() bool { return c.slots == nil }

func (c *postCache) slot(cascade uint64) *knownPost {
	i, _ := bits.Mul64(cascade, uint64(len(c.slots)))
	return &c.slots[i]
}

func (c *postCache) get(cascade uint64) (_ knownPost, found bool) {
	if c.neverUsed() {
		return knownPost{}, false
	}
	slot := c.slot(cascade)
	return *slot, slot.cascade == cascade
}

// lacks filters some cascades down to those that it has not got. No branch waits for a slot, so the reads overlap.
func (c *postCache) lacks(cascades []uint64) []uint64 {
	n := 0
	for _, cascade := range cascades {
		cascades[n] = cascade
		if c.slot(cascade).cascade != cascade {
			n++
		}
	}
	return cascades[:n]
}

func (c *postCache) put(p knownPost) {
	if 2*c.filled >= len(c.slots) {
		c.grow()
	}
	slot := c.slot(p.cascade)
	if slot.cascade == 0 {
		c.filled++
	}
	*slot = p
}

// grow doubles the slots, if the budget allows. Then no two posts that had slots of their own come to share one.
func (c *postCache) grow() {
	size := max(1, 2*len(c.slots))
	if size > 1 && size*int(unsafe.Sizeof(knownPost{})) > c.budget {
		return
	}
	old := c.slots
	c.slots = make([]knownPost, size)
	for _, p := range old {
		if p.cascade != 0 {
			*c.slot(p.cascade) = p
		}
	}
}

func (c *postCache) forget(cascade uint64) {
	if _, found := c.get(cascade); found {
		*c.slot(cascade) = knownPost{}
		c.filled--
	}
}

func (c *postCache) forgetIf(test func(*knownPost) bool) {
	for i := range c.slots {
		if p := &c.slots[i]; p.cascade != 0 && test(p) {
			c.forget(p.cascade)
		}
	}
}
