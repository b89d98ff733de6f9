package steplog

import (
	"cmp"
	"context"
	"iter"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"

	"bellwether/internal/greedy"
	"bellwether/internal/parallel"
)

// Workers is the most goroutines that [Steps.ByTarget] uses.
const Workers = 4

// batchSteps is about how many steps are put in order at a time, so that they stay in the processor's cache.
const batchSteps = 1 << 16

// ByTarget gives visit all the steps of each target together, in order of arrival, which makes any count of distinct
// resharers a plain sum. Visit gets a batch of targets at a time, and may change their steps but not keep them.
// Calls with different workers, which are numbered from 0, may run at once. It takes two bytes of memory for each step.
func (s Steps) ByTarget(ctx context.Context, visit func(worker int, targets iter.Seq[[]Step])) error {
	g := grouping{segments: s.segments(), leftOut: s.leftOut, accounts: s.values(Target)}
	workers := g.deal(s)
	var next atomic.Int64
	parallel.All(workers, func(worker int) {
		var b batch
		for n := next.Add(1) - 1; n < 1<<g.shift && ctx.Err() == nil; n = next.Add(1) - 1 {
			visit(worker, runs(b.load(&g, int(n))))
		}
	})
	runtime.KeepAlive(g.segments) // or their files might be unmapped
	return ctx.Err()
}

// grouping is the selected rows, dealt into batches by their targets.
type grouping struct {
	segments []*segment
	leftOut  [columnCount]bool
	accounts int
	shift    int // there are 2^shift batches
	// For each segment, its selected rows in order of batch, and where each batch's end.
	rows [][]uint16
	ends [][]uint32
}

// Targets are dealt in runs of 64, so that whatever is kept for each is read in runs too.
const runBits = 6

func (g *grouping) batchOf(target uint32) uint32 { return target >> runBits & (1<<g.shift - 1) }

// placeOf numbers the targets of one batch densely.
func (g *grouping) placeOf(target uint32) uint32 {
	return target>>(runBits+g.shift)<<runBits | target&(1<<runBits-1)
}

// deal returns how many workers the rows are worth.
func (g *grouping) deal(s Steps) (workers int) {
	total := 0
	for _, rows := range s.picked() {
		g.rows = append(g.rows, rows)
		total += len(rows)
	}
	g.ends = make([][]uint32, len(g.segments))
	workers = workersFor(g.segments)
	const mostShift = 10 // beyond it, too few rows of a batch would share a page of memory
	g.shift = min(mostShift, bits.Len(uint(total/batchSteps)))
	parallel.All(workers, func(worker int) {
		var rows []uint16
		var keys []uint32
		for n := worker; n < len(g.segments); n += workers {
			targets := g.segments[n].columns[Target]
			rows = append(rows[:0], g.rows[n]...)
			g.ends[n] = make([]uint32, 1<<g.shift+1)
			keys = keys[:0]
			for _, i := range rows {
				keys = append(keys, g.batchOf(targets[i]))
			}
			greedy.CountingSort(rows, g.rows[n], keys, g.ends[n])
		}
	})
	return min(workers, 1<<g.shift)
}

// batch is one worker's memory.
type batch struct {
	given, sorted []Step
	keys, ends    []uint32
}

// load returns the steps of the nth batch, in order of target.
func (b *batch) load(g *grouping, n int) []Step {
	b.given = b.given[:0]
	for i, seg := range g.segments {
		rows := g.rows[i][:g.ends[i][n]]
		if n > 0 {
			rows = rows[g.ends[i][n-1]:]
		}
		b.given = seg.gather(b.given, rows, &g.leftOut)
	}
	places := int(g.placeOf(uint32(g.accounts))) + 1<<runBits
	if 256*len(b.given) < places {
		slices.SortStableFunc(b.given, func(x, y Step) int { return cmp.Compare(x.Target, y.Target) })
		return b.given
	}
	b.ends = append(b.ends[:0], make([]uint32, places+1)...)
	b.sorted = slices.Grow(b.sorted[:0], len(b.given))[:len(b.given)]
	b.keys = b.keys[:0]
	for i := range b.given {
		b.keys = append(b.keys, g.placeOf(b.given[i].Target))
	}
	greedy.CountingSort(b.given, b.sorted, b.keys, b.ends)
	return b.sorted
}

// runs yields the steps that have one target.
func runs(steps []Step) iter.Seq[[]Step] {
	return func(yield func([]Step) bool) {
		for rest := steps; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Target == rest[0].Target {
				n++
			}
			if !yield(rest[:n:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
