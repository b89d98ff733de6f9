package rings

import (
	"context"
	"slices"
	"sync"

	"bellwether/internal/parallel"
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

func (p posts) of(cascade, source uint32) uint32 {
	if cascade == 0 {
		return p.cascades + source
	}
	return cascade
}

// span is a range of places in an index.
type span struct{ from, to int32 }

func (s span) len() int { return int(s.to - s.from) }

// window is the reshares of a post that are near the one at some place, itself included.
type window struct {
	span
	place int32
}

// nearest cuts a window down to n reshares on either side.
func (w window) nearest(n int32) span { return span{max(w.from, w.place-n), min(w.to, w.place+n+1)} }

// index holds the reshares that have another of their post within the window. Only those can show a ring.
type index struct {
	posts
	accounts []uint32 // by place; the places are in order of post, and then of time
	tied     []bool   // by place: it came at the same time as the one before
	start    []int32  // account u's reshares are windows[start[u]:start[u+1]]
	windows  []window
	reshares []int32 // by account: how many it made, the lone ones too
	total    int     // their sum
}

// of returns an account's reshares, in order of place.
func (x *index) of(u uint32) []window { return x.windows[x.start[u]:x.start[u+1]] }

// find returns the reshare by u in a span, if there is one.
func (x *index) find(s span, u uint32) (window, bool) {
	own := x.of(u)
	i, _ := slices.BinarySearchFunc(own, s.from, func(w window, place int32) int { return int(w.place - place) })
	if i == len(own) || own[i].place >= s.to {
		return window{}, false
	}
	return own[i], true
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

// newIndex sorts the steps a part at a time, so that it never holds a copy of them all.
func newIndex(ctx context.Context, steps steplog.Steps, near step.Time) *index {
	accounts := steps.Accounts().Len()
	x := &index{posts: posts{uint32(steps.Len(steplog.Posts)), near}, start: make([]int32, accounts+1), reshares: make([]int32, accounts)}
	var counting sync.WaitGroup
	counting.Go(func() {
		for c := range steps.ChunksUntil(ctx) {
			for _, u := range c.Target {
				x.reshares[u]++
			}
		}
	})
	parts, next := x.divide(steps)
	counting.Wait()
	parallel.Jobs(ctx, steplog.Workers, len(parts), func(int) func(int) {
		s := &sorter{posts: x.posts, steps: steps, next: next, reshares: x.reshares, seen: make([]uint64, accounts/64+1)}
		return func(n int) { s.sort(&parts[n]) }
	})
	for _, p := range parts {
		for _, u := range p.accounts {
			x.start[u+1]++
		}
	}
	for u, n := range x.reshares {
		x.start[u+1] += x.start[u]
		x.total += int(n)
	}
	size, free := x.start[accounts], slices.Clone(x.start)
	x.accounts = make([]uint32, 0, size)
	x.tied = make([]bool, 0, size)
	x.windows = make([]window, size)
	for n, p := range parts {
		first := int32(len(x.accounts))
		for i, u := range p.accounts {
			place := first + int32(i)
			x.windows[free[u]] = window{span{place + p.near[i].from, place + p.near[i].to}, place}
			free[u]++
		}
		x.accounts = append(x.accounts, p.accounts...)
		x.tied = append(x.tied, p.tied...)
		parts[n] = part{}
	}
	return x
}
