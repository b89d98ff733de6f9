package activity

import (
	"math/bits"
	"sync"

	"bellwether/pkg/steplog"
)

// cascades holds steps post by post, so that a walk down a cascade stays within a little memory.
// It gives the counts of a reach.Window, which is arranged by account and is slow on millions of steps.
type cascades struct {
	steps  steplog.Steps
	edges  []edge   // edges[0] stands for none
	bounds []uint32 // by edge: 0, unless it is its source's first in the cascade; then at least the edges downstream of that source

	walker
}

// edge is a step. The walk from a source's first edge, by both links, meets all that is downstream of the source.
type edge struct {
	source, target uint32
	sibling        uint32 // the source's next edge in the cascade
	child          uint32 // the target's first edge in the cascade
}

func newCascades(steps steplog.Steps) *cascades {
	ends := make([]uint32, steps.Len(steplog.Posts))
	for chunk := range steps.Chunks() {
		for _, post := range chunk.Post {
			ends[post]++
		}
	}
	total := uint32(1)
	for post, n := range ends {
		ends[post] = total
		total += n
	}
	edges := make([]edge, total)
	for chunk := range steps.Chunks() {
		for i, post := range chunk.Post {
			edges[ends[post]] = edge{source: chunk.Source[i], target: chunk.Target[i]}
			ends[post]++
		}
	}
	c := &cascades{steps: steps, edges: edges, bounds: make([]uint32, total)}
	c.walker = walker{reach: map[uint32]int{}, starts: map[uint32]*[]uint32{}, visited: newSet(len(edges))}
	for i := uint32(1); i < ends[0]; i++ {
		c.bounds[i] = 1 // a step with no post is a cascade of its own
	}
	var linking sync.WaitGroup
	for worker := range steplog.Workers {
		linking.Go(func() {
			const run = 4096 // posts, so that workers seldom write to one line of the cache
			l := linker{cascades: c}
			for first := 1 + worker*run; first < len(ends); first += steplog.Workers * run {
				for post := first; post < min(first+run, len(ends)); post++ {
					l.link(ends[post-1], ends[post])
				}
			}
		})
	}
	linking.Wait()
	return c
}

// linker fills in the links and bounds of one cascade after another.
type linker struct {
	*cascades
	firsts []uint32 // a hash table of each source's first edge
	below  []uint32 // by edge of the cascade: at least how many the walk from it meets
}

func (l *linker) link(from, to uint32) {
	size := to - from
	if size == 0 {
		return
	}
	if l.linkStar(from, to) {
		return
	}
	l.firsts = append(l.firsts[:0], make([]uint32, 2<<bits.Len32(size))...)
	l.below = append(l.below[:0], make([]uint32, size)...)
	for i := to - 1; i >= from; i-- {
		first := l.firstOf(l.edges[i].source)
		l.edges[i].sibling = *first
		*first = i
	}
	for i := to - 1; i >= from; i-- {
		e := &l.edges[i]
		e.child = *l.firstOf(e.target)
		below := uint32(1)
		if e.sibling != 0 {
			below += l.below[e.sibling-from]
			l.bounds[e.sibling] = 0
		}
		if e.child > i {
			below += l.below[e.child-from]
		} else if e.child != 0 {
			below = size // the target passed the post on earlier, so there may be a cycle
		}
		l.below[i-from] = min(below, size)
		l.bounds[i] = min(below, size)
	}
}

// linkStar links a cascade if it has just one source, as most have.
func (l *linker) linkStar(from, to uint32) bool {
	for i := from + 1; i < to; i++ {
		if l.edges[i].source != l.edges[from].source {
			return false
		}
		l.edges[i-1].sibling = i
	}
	l.bounds[from] = to - from
	return true
}

// firstOf returns an account's slot in the hash table.
func (l *linker) firstOf(account uint32) *uint32 {
	slot := int(uint64(account*0x9E3779B1) * uint64(len(l.firsts)) >> 32)
	for l.firsts[slot] != 0 && l.edges[l.firsts[slot]].source != account {
		slot = (slot + 1) & (len(l.firsts) - 1)
	}
	return &l.firsts[slot]
}
