package diffusion

import (
	"math"
	"math/bits"
	"slices"
)

// maxCover greedily chooses k accounts, starting with the sentinel if there is
// one. It returns how many samples they cover, and the most that any k could.
func maxCover(batches []*batch, k int, sentinel uint32) (seeds []Seed, covered, best int) {
	q := newBuckets(batches, sentinel)
	choose := func(u uint32) {
		for _, b := range batches {
			covered += b.cover(u)
		}
		seeds = append(seeds, Seed{Account: u})
	}
	best = math.MaxInt
	if sentinel != nobody {
		choose(sentinel)
	}
	for round := uint(0); len(seeds) < k; round++ {
		// No k accounts add more than the k greatest gains. Finding those is slow, so it is done
		// only at powers of two. In between, k times the greatest gain is the bound.
		if bits.OnesCount(round) <= 1 {
			best = min(best, covered+q.sum(k))
		}
		u, gain := q.pop()
		best = min(best, covered+k*gain)
		choose(u)
	}
	return seeds, covered, best
}

// buckets is a lazy greedy's queue for gains that are whole numbers: a list of accounts for each
// last known gain. With package greedy's heap, `bellwether solve` takes a fifth longer on ca-HepTh.
type buckets struct {
	batches    []*batch
	head, next []uint32 // a linked list for each gain
	top, size  int
}

func newBuckets(batches []*batch, except uint32) *buckets {
	gains := make([]uint32, len(batches[0].start)-1)
	for _, b := range batches {
		clear(b.covered)
		for u := range gains {
			gains[u] += b.start[u+1] - b.start[u]
		}
	}
	q := &buckets{batches: batches, head: slices.Repeat([]uint32{nobody}, int(slices.Max(gains))+1), next: gains}
	for u, gain := range slices.Backward(gains) {
		if uint32(u) != except {
			q.push(uint32(u), int(gain))
		}
	}
	return q
}

func (q *buckets) push(u uint32, gain int) {
	q.next[u], q.head[gain] = q.head[gain], u
	q.top, q.size = max(q.top, gain), q.size+1
}

// pop removes the account with the greatest gain. There must be one.
func (q *buckets) pop() (u uint32, gain int) {
	for {
		for q.head[q.top] == nobody {
			q.top--
		}
		u, gain = q.head[q.top], 0
		q.head[q.top], q.size = q.next[u], q.size-1
		for _, b := range q.batches {
			gain += b.gain(u)
		}
		if gain == q.top {
			return u, gain
		}
		q.push(u, gain)
	}
}

// sum adds up the k greatest gains.
func (q *buckets) sum(k int) (sum int) {
	accounts := make([]uint32, min(k, q.size))
	gains := make([]int, min(k, q.size))
	for i := range accounts {
		accounts[i], gains[i] = q.pop()
		sum += gains[i]
	}
	for i, u := range slices.Backward(accounts) {
		q.push(u, gains[i])
	}
	return sum
}
