package greedy

import (
	"cmp"
	"iter"
	"slices"
)

// First returns the first n items in an order, without keeping or sorting the rest. The order must have no ties.
func First[T any](items iter.Seq[T], n int, order func(a, b T) int) []T {
	best, full := []T{}, false
	trim := func() {
		slices.SortFunc(best, order)
		best = best[:min(n, len(best))]
	}
	for x := range items {
		if n <= 0 || full && order(x, best[n-1]) >= 0 {
			continue
		}
		best = append(best, x)
		if len(best) >= 2*n {
			trim()
			full = true
		}
	}
	trim()
	return best
}

// Falling orders items by a value, the greatest first. Values that agree to about seven digits
// are ties, so that rounding errors do not decide the order. They go to the item that compares smaller.
func Falling[T any](value func(T) float64, compare func(a, b T) int) func(a, b T) int {
	return func(a, b T) int {
		if by := cmp.Compare(keep(value(b), 23), keep(value(a), 23)); by != 0 {
			return by
		}
		return compare(a, b)
	}
}

// Top returns the places of the n greatest values above zero, in the order of [Falling].
func Top[T float64 | uint32](values []T, n int, compare func(a, b uint32) int) []uint32 {
	positive := func(yield func(uint32) bool) {
		for i, value := range values {
			if value > 0 && !yield(uint32(i)) {
				return
			}
		}
	}
	return First(positive, n, Falling(func(i uint32) float64 { return float64(values[i]) }, compare))
}
