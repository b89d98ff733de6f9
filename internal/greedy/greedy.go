// Package greedy is the lazy greedy search of Leskovec et al. (2007), for any
// gain that never rises as more items are chosen.
//
// A gain worked out earlier is then an upper bound, so only the item on top of
// the queue needs working out again. If it stays on top, it is the best.
package greedy

import (
	"container/heap"
	"iter"
	"math"
	"slices"
)

// Queue holds the items not yet chosen. Gains that agree to about nine digits
// are ties, so that rounding errors do not decide the order.
type Queue[T any] struct {
	gain  func(T) float64
	heap  candidates[T]
	round int // counts the calls of Expire
}

// New returns an empty queue. gain gives what an item would add to those
// chosen so far. Of two tied items, the one that compares smaller wins.
func New[T any](gain func(T) float64, compare func(a, b T) int) *Queue[T] {
	return &Queue[T]{gain: gain, heap: candidates[T]{compare: compare}}
}

// Add queues an item whose gain is at most bound.
func (q *Queue[T]) Add(item T, bound float64) {
	if n := len(q.heap.items); n == cap(q.heap.items) {
		q.heap.items = slices.Grow(q.heap.items, n) // append alone would copy a long queue five times over
	}
	q.heap.items = append(q.heap.items, candidate[T]{item: item, round: -1, key: rounded(bound)})
	heap.Fix(&q.heap, len(q.heap.items)-1)
}

// Pop removes the item with the greatest gain, if that is above floor. A caller
// that chooses the item must then call [Queue.Expire].
func (q *Queue[T]) Pop(floor float64) (item T, gain float64, found bool) {
	for len(q.heap.items) > 0 && q.heap.items[0].key > rounded(floor) {
		top := &q.heap.items[0]
		if top.round == q.round {
			item, gain = top.item, top.gain
			heap.Pop(&q.heap)
			return item, gain, true
		}
		top.gain = q.gain(top.item)
		top.key, top.round = rounded(top.gain), q.round
		heap.Fix(&q.heap, 0)
	}
	return item, 0, false
}

// Expire marks every gain as out of date, because an item has been chosen.
func (q *Queue[T]) Expire() { q.round++ }

// Choose yields up to k items with gains above floor, best first. The body of
// the loop must record each as chosen, so that later gains leave out its share.
func (q *Queue[T]) Choose(k int, floor float64) iter.Seq2[T, float64] {
	return func(yield func(T, float64) bool) {
		for range k {
			item, gain, found := q.Pop(floor)
			q.Expire()
			if !found || !yield(item, gain) {
				return
			}
		}
	}
}

// rounded keeps 30 bits of x, which is about nine digits.
func rounded(x float64) float64 { return keep(x, 30) }

func keep(x float64, bits int) float64 {
	dropped := 52 - bits
	return math.Float64frombits((math.Float64bits(x) + 1<<(dropped-1)) >> dropped << dropped)
}

type candidate[T any] struct {
	item  T
	round int // when gain was worked out; -1 while key is only a bound
	gain  float64
	key   float64 // the gain, rounded
}

// candidates is a [heap.Interface] with the greatest key on top.
type candidates[T any] struct {
	items   []candidate[T]
	compare func(a, b T) int
}

func (c *candidates[T]) Len() int      { return len(c.items) }
func (c *candidates[T]) Swap(i, j int) { c.items[i], c.items[j] = c.items[j], c.items[i] }
func (c *candidates[T]) Push(x any)    { c.items = append(c.items, x.(candidate[T])) }

// Pop returns nothing, which saves an allocation: the caller has read the top already.
func (c *candidates[T]) Pop() any {
	c.items = c.items[:len(c.items)-1]
	return nil
}

func (c *candidates[T]) Less(i, j int) bool {
	a, b := &c.items[i], &c.items[j]
	if a.key != b.key {
		return a.key > b.key
	}
	return c.compare(a.item, b.item) < 0
}
