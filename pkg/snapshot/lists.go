package snapshot

import "math/bits"

// lists holds one list for each target. They are most of a seeder's memory, so they have little room
// to spare, and no pointer to each, which the garbage collector would have to follow. The zero value is ready.
type lists[T any] struct {
	places  []place // by target
	classes []class[T]
}

// place is the length of a list, which gives its class, and its slot there.
type place struct{ len, slot uint32 }

// class holds the lists of about one length, in slots with no gaps between them.
type class[T any] struct {
	size   uint32 // of a slot
	shift  int    // a block has 2^shift slots
	blocks [][]T
	owners []uint32 // by slot
}

// classOf returns the class of a length, and the size of its slots. Each doubling of the length has 16 classes.
func classOf(n uint32) (class int, size uint32) {
	const fineBits = 5
	shift := max(0, bits.Len32(n-1)-fineBits)
	steps := (n-1)>>shift + 1
	return shift<<(fineBits-1) + int(steps) - 1, steps << shift
}

func (c *class[T]) at(slot uint32) []T {
	start := slot & (1<<c.shift - 1) * c.size
	return c.blocks[slot>>c.shift][start : start+c.size]
}

// grow makes room for the targets below n.
func (l *lists[T]) grow(n int) {
	if n > cap(l.places) {
		l.places = append(make([]place, 0, n+n/16), l.places...)
	}
	l.places = l.places[:max(n, len(l.places))]
}

func (l *lists[T]) len(target uint32) int { return int(l.places[target].len) }

// of returns a target's list, which is valid until any is set.
func (l *lists[T]) of(target uint32) []T {
	p := l.places[target]
	if p.len == 0 {
		return nil
	}
	n, _ := classOf(p.len)
	return l.classes[n].at(p.slot)[:p.len:p.len]
}

// set copies items into a target's list. They must not lie in any list.
func (l *lists[T]) set(target uint32, items []T) {
	p := &l.places[target]
	was, _ := classOf(p.len)
	n, size := classOf(uint32(len(items)))
	if p.len > 0 && was != n {
		l.free(&l.classes[was], p.slot)
	}
	if len(items) > 0 && was != n {
		l.classes = append(l.classes, make([]class[T], max(0, n+1-len(l.classes)))...)
		p.slot = l.classes[n].add(target, size)
	}
	p.len = uint32(len(items))
	copy(l.of(target), items)
}

func (c *class[T]) add(owner, size uint32) (slot uint32) {
	const blockBits = 10 // a block has about a thousand items, so that a small table stays small
	c.size = size
	c.shift = max(0, blockBits-bits.Len32(size-1))
	slot = uint32(len(c.owners))
	if int(slot>>c.shift) == len(c.blocks) {
		c.blocks = append(c.blocks, make([]T, size<<c.shift))
	}
	c.owners = append(c.owners, owner)
	return slot
}

// free moves the last list of a class into a slot, and lets go of a block that this empties.
func (l *lists[T]) free(c *class[T], slot uint32) {
	last := uint32(len(c.owners) - 1)
	copy(c.at(slot), c.at(last))
	c.owners[slot] = c.owners[last]
	l.places[c.owners[last]].slot = slot
	c.owners = c.owners[:last]
	if last&(1<<c.shift-1) == 0 {
		c.blocks[last>>c.shift] = nil
		c.blocks = c.blocks[:last>>c.shift]
	}
}
