package diffusion

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
)

// A sample is a reverse-reachable set (Borgs et al. 2014): the accounts from
// which live edges lead to one root. The share of samples that hold a seed
// estimates the share of accounts that the seeds reach.

const (
	nobody = math.MaxUint32 // in place of an account
	// maxMembers bounds the total size of the samples, and with it memory, to about 2 GiB.
	maxMembers = 1 << 28
)

// ErrTooLarge is returned when the guarantee would take too much memory.
var ErrTooLarge = errors.New("the guarantee needs over 2 GiB of samples on this graph; raise epsilon")

// sampler draws batches of samples.
type sampler struct {
	Options
	skips   *skipTable
	workers workers[*reverseSearch]
	rng     *rng
	order   []uint32 // the accounts, in any order
	// sentinel is an account that is sure to be a seed, or nobody. A sample
	// that meets it is covered whatever else it holds, and so is cut short.
	sentinel uint32
	members  atomic.Int64
}

func newSampler(g *Graph, o Options) *sampler {
	s := &sampler{
		Options: o, skips: newSkipTable(g, o.Model), workers: newWorkers(o.Threads, func() *reverseSearch { return newReverseSearch(g.Accounts()) }),
		rng: newRNG(o.Seed), order: make([]uint32, g.Accounts()), sentinel: nobody,
	}
	for v := range s.order {
		s.order[v] = uint32(v)
	}
	return s
}

// batch is a number of samples, indexed by account.
type batch struct {
	start   []uint32
	samples []uint32 // those that hold u are from start[u] up to start[u+1]
	covered []uint8  // 1 for a sample that holds a seed
}

// draw makes a batch that is independent of all others, in multiples of [lanes].
//
// Every account is a root equally often, and the remainder are drawn without
// replacement. That takes out much of the noise, and Chernoff's bounds hold as
// they do for independent roots (Hoeffding 1963, theorem 4).
func (s *sampler) draw(ctx context.Context, size int) (*batch, error) {
	n := len(s.order)
	even := size - size%n
	for i := range size % n {
		j := i + s.rng.IntN(n-i)
		s.order[i], s.order[j] = s.order[j], s.order[i]
	}
	seed := s.rng.Uint64()
	chunks := make([][]member, size/lanes)
	err := s.workers.each(ctx, len(chunks), func(f *reverseSearch, c int) {
		if s.members.Load() > maxMembers {
			return
		}
		var roots [lanes]uint32
		for lane := range roots {
			if i := c*lanes + lane; i < even {
				roots[lane] = uint32(i) % uint32(n)
			} else {
				roots[lane] = s.order[i-even]
			}
		}
		f.rng.state = splitMix(subseed(seed, c))
		chunks[c] = slices.Clone(f.run(s, &roots))
		s.members.Add(int64(len(chunks[c])))
		s.done(lanes)
	})
	if err != nil {
		return nil, err
	}
	if s.members.Load() > maxMembers {
		return nil, ErrTooLarge
	}
	return index(n, chunks), nil
}

func index(accounts int, chunks [][]member) *batch {
	b := &batch{start: make([]uint32, accounts+1), covered: make([]uint8, len(chunks)*lanes)}
	for _, chunk := range chunks {
		for _, m := range chunk {
			b.start[m.account()]++
		}
	}
	accumulate(b.start)
	b.samples = make([]uint32, b.start[accounts])
	for c, chunk := range chunks {
		for _, m := range chunk {
			b.start[m.account()]--
			b.samples[b.start[m.account()]] = uint32(c)*lanes + m.lane()
		}
	}
	return b
}

func (b *batch) holding(u uint32) []uint32 { return b.samples[b.start[u]:b.start[u+1]] }

// gain counts the samples that hold u and no seed.
func (b *batch) gain(u uint32) int {
	gain := len(b.holding(u))
	for _, i := range b.holding(u) {
		gain -= int(b.covered[i])
	}
	return gain
}

// cover makes u a seed, and returns its gain.
func (b *batch) cover(u uint32) int {
	gain := b.gain(u)
	for _, i := range b.holding(u) {
		b.covered[i] = 1
	}
	return gain
}
