package rings

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// A reshare is the first time that an account reshared a post. For a step without a cascade, its source stands for
// whatever that account had just posted, and a step over two windows after the last is the reshare of another post.
// So no reshare is ever near two reshares by one account.

// posts numbers what was reshared: first the cascades, as in [steplog.Step], and then the accounts.
type posts struct {
	cascades uint32
	window   step.Time
}

func (p posts) of(s *steplog.Step) uint32 {
	if s.Post == 0 {
		return p.cascades + s.Source
	}
	return s.Post
}

// repeats reports whether a step of a post adds nothing to the same account's reshare of it some time before.
func (p posts) repeats(post uint32, before step.Time) bool {
	return post < p.cascades || before <= 2*p.window
}

// span is a range of places in an index.
type span struct{ from, to int32 }

func (s span) len() int { return int(s.to - s.from) }

// index holds the reshares that have another of their post within the window. Only those can show a ring.
type index struct {
	posts
	listing
	start    []int32 // account u's reshares are at places[start[u]:start[u+1]]
	places   []int32
	reshares []int32 // by account: how many it made, the lone ones too
	total    int     // their sum
}

// listing is some reshares, by post and then time.
type listing struct {
	accounts []uint32
	near     []span // those within the window, itself included, counted from its own place
	tied     []bool // it came at the same time as the one before
}

// around returns the reshares within the window of one, itself included.
func (x *index) around(place int32) span {
	return span{place + x.near[place].from, place + x.near[place].to}
}

// of returns the places of an account's reshares, in ascending order.
func (x *index) of(u uint32) []int32 { return x.places[x.start[u]:x.start[u+1]] }

// has reports whether one of the reshares in a span is by u.
func (x *index) has(s span, u uint32) bool {
	places := x.of(u)
	i, _ := slices.BinarySearch(places, s.from)
	return i < len(places) && places[i] < s.to
}

// with counts the accounts that made at least so many reshares.
func (x *index) with(reshares int) (accounts int) {
	for _, n := range x.reshares {
		if int(n) >= reshares {
			accounts++
		}
	}
	return accounts
}

// inParallel shares n jobs among goroutines, each of which first calls start. It stops short if ctx ends.
func inParallel(ctx context.Context, n int, start func() (do func(job int))) {
	var next atomic.Int64
	var working sync.WaitGroup
	for range min(n, steplog.Workers, runtime.GOMAXPROCS(0)) {
		working.Go(func() {
			do := start()
			for job := int(next.Add(1) - 1); job < n && ctx.Err() == nil; job = int(next.Add(1) - 1) {
				do(job)
			}
		})
	}
	working.Wait()
}

// newIndex sorts the steps a part at a time, so that it never holds a copy of them all.
func newIndex(ctx context.Context, steps steplog.Steps, window step.Time) *index {
	accounts := steps.Accounts().Len()
	x := &index{posts: posts{uint32(steps.Len(steplog.Posts)), window}, start: make([]int32, accounts+1), reshares: make([]int32, accounts)}
	parts, next := x.divide(steps)
	sorters := make(chan *sorter, steplog.Workers)
	inParallel(ctx, len(parts), func() func(int) {
		s := &sorter{posts: x.posts, steps: steps, next: next, seen: make([]seen, accounts)}
		sorters <- s
		return func(n int) { s.sort(&parts[n]) }
	})
	close(sorters)
	for s := range sorters {
		for u, seen := range s.seen {
			x.reshares[u] += seen.reshares
			x.total += int(seen.reshares)
		}
	}
	x.accounts = gather(parts, func(p *part) *[]uint32 { return &p.accounts })
	x.near = gather(parts, func(p *part) *[]span { return &p.near })
	x.tied = gather(parts, func(p *part) *[]bool { return &p.tied })
	for _, u := range x.accounts {
		x.start[u]++
	}
	for u := range accounts {
		x.start[u+1] += x.start[u]
	}
	x.places = make([]int32, len(x.accounts))
	for i, u := range slices.Backward(x.accounts) {
		x.start[u]--
		x.places[x.start[u]] = int32(i)
	}
	return x
}

// gather takes one list from each part, and joins them.
func gather[T any](parts []part, list func(*part) *[]T) []T {
	lists := make([][]T, len(parts))
	for i := range parts {
		lists[i] = *list(&parts[i])
		*list(&parts[i]) = nil
	}
	return slices.Concat(lists...)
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
	for s := range steps.All() {
		post := p.of(&s)
		block := &blocks[post/blockPosts]
		block.first = min(block.first, s.Time)
		block.last = max(block.last, s.Time)
		starts[post]++
		total++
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
	steps  steplog.Steps
	next   []int32 // by post: where its next step goes in sorted
	seen   []seen  // by account
	sorted []arrival
	listing
}

type arrival struct {
	time    step.Time
	account uint32
}

type seen struct {
	reshares int32
	place    int32 // of its latest, among the reshares of that post
}

func (s *sorter) sort(p *part) {
	s.sorted = slices.Grow(s.sorted[:0], int(p.steps))[:p.steps]
	for x := range s.steps.Between(p.first-1, p.last).All() {
		if post := s.of(&x); post-p.from < p.to-p.from {
			s.sorted[s.next[post]] = arrival{x.Time, x.Target}
			s.next[post]++
		}
	}
	s.listing = listing{s.accounts[:0], s.near[:0], s.tied[:0]}
	from := int32(0)
	for post := p.from; post < p.to; post++ {
		if to := s.next[post]; to > from {
			s.list(s.firstOfEach(post, s.sorted[from:to]))
			from = to
		}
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
	kept := steps[:0]
	for _, r := range steps {
		seen := &s.seen[r.account]
		if int(seen.place) < len(kept) && kept[seen.place].account == r.account && s.repeats(post, r.time-kept[seen.place].time) {
			continue
		}
		seen.place = int32(len(kept))
		seen.reshares++
		kept = append(kept, r)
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
