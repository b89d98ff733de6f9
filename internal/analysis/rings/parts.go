package rings

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// listing is a part of an [index].
type listing struct {
	accounts []uint32
	near     []span // each reshare's window, counted from its own place
	tied     []bool
}

// part is the steps of a range of posts.
type part struct {
	from, to    uint32 // the posts
	steps       int32
	first, last step.Time
	listing
}

// divide splits the posts into parts of about equal steps. It also returns where in its part each post's steps begin.
// Posts are numbered about in order of time, so a part's times spare it most of the log.
func (p posts) divide(steps steplog.Steps) (parts []part, starts []int32) {
	const blockPosts, mostParts, leastSteps = 1024, 16, 1 << 14
	starts = make([]int32, int(p.cascades)+steps.Accounts().Len())
	empty := part{first: math.MaxInt64, last: step.NoTime}
	blocks, total := slices.Repeat([]part{empty}, len(starts)/blockPosts+1), 0
	for c := range steps.Chunks() {
		for i, time := range c.Time {
			post := p.of(c.Post[i], c.Source[i])
			block := &blocks[post/blockPosts]
			block.first = min(block.first, time)
			block.last = max(block.last, time)
			starts[post]++
		}
		total += len(c.Time)
	}
	open := empty
	for post, n := range starts {
		if n > 0 {
			open.first = min(open.first, blocks[post/blockPosts].first)
			open.last = max(open.last, blocks[post/blockPosts].last)
		}
		starts[post] = open.steps
		open.steps += n
		open.to++
		if int(open.steps) >= max(leastSteps, total/mostParts) || post == len(starts)-1 && open.steps > 0 {
			parts = append(parts, open)
			open = part{from: open.to, to: open.to, first: empty.first, last: empty.last}
		}
	}
	return parts, starts
}

// sorter is one goroutine's memory for listing parts.
type sorter struct {
	posts
	steps    steplog.Steps
	next     []int32  // by post: where its next step goes in sorted
	reshares []int32  // by account; the sorters take its repeats off
	seen     []uint64 // a bit for each account that would now repeat itself
	sorted   []arrival
	listing
}

type arrival struct {
	time    step.Time
	account uint32
}

func (s *sorter) sort(p *part) {
	s.sorted = slices.Grow(s.sorted[:0], int(p.steps))[:p.steps]
	for c := range s.steps.Between(p.first-1, p.last).Chunks() {
		for i, time := range c.Time {
			if post := s.of(c.Post[i], c.Source[i]); post-p.from < p.to-p.from {
				s.sorted[s.next[post]] = arrival{time, c.Target[i]}
				s.next[post]++
			}
		}
	}
	s.listing = listing{s.accounts[:0], s.near[:0], s.tied[:0]}
	from := int32(0)
	for post := p.from; post < p.to; post++ {
		if to := s.next[post]; to > from+1 {
			s.list(s.firstOfEach(post, s.sorted[from:to]))
		}
		from = s.next[post]
	}
	p.listing = listing{slices.Clone(s.accounts), slices.Clone(s.near), slices.Clone(s.tied)}
}

// firstOfEach sorts the steps of a post, and drops an account's repeats.
func (s *sorter) firstOfEach(post uint32, steps []arrival) []arrival {
	slices.SortFunc(steps, func(a, b arrival) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		// Tied accounts come in another order each time, or the same ones would be neighbours in every crowd.
		salt := uint64(a.time)
		if post < s.cascades {
			salt += s.steps.Posts().Hash(post - 1)
		}
		names, odd := s.steps.Accounts(), salt*0x9e3779b97f4a7c16+1
		return cmp.Compare(names.Hash(a.account)*odd, names.Hash(b.account)*odd)
	})
	kept, lapsed := steps[:0], 0
	for _, r := range steps {
		for ; post >= s.cascades && lapsed < len(kept) && r.time-kept[lapsed].time > 2*s.window; lapsed++ {
			s.seen[kept[lapsed].account/64] &^= 1 << (kept[lapsed].account % 64)
		}
		if s.seen[r.account/64]>>(r.account%64)&1 != 0 {
			atomic.AddInt32(&s.reshares[r.account], -1)
			continue
		}
		s.seen[r.account/64] |= 1 << (r.account % 64)
		kept = append(kept, r)
	}
	for _, r := range kept[lapsed:] {
		s.seen[r.account/64] = 0
	}
	return kept
}

// list adds those of a post's reshares that are near another.
func (s *sorter) list(reshares []arrival) {
	from, to := 0, 0
	for i, r := range reshares {
		for reshares[from].time < r.time-s.window {
			from++
		}
		for to < len(reshares) && reshares[to].time <= r.time+s.window {
			to++
		}
		if to-from > 1 {
			s.accounts = append(s.accounts, r.account)
			s.near = append(s.near, span{int32(from - i), int32(to - i)})
			s.tied = append(s.tied, i > 0 && reshares[i-1].time == r.time)
		}
	}
}
