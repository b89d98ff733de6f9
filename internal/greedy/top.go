package greedy

import (
	"cmp"
	"math"
	"slices"
)

// Top returns the k accounts with the greatest values above zero, best first.
// Values that agree to about seven digits are ties, and go to the account that compares smaller.
func Top(values []float64, k int, compare func(a, b uint32) int) []uint32 {
	order := func(a, b uint32) int {
		if by := cmp.Compare(float32(math.Log2(values[b])), float32(math.Log2(values[a]))); by != 0 {
			return by
		}
		return compare(a, b)
	}
	var top []uint32
	bar := 0.0 // spares most accounts the comparison
	for u, value := range values {
		if value <= bar {
			continue
		}
		at, _ := slices.BinarySearchFunc(top, uint32(u), order)
		if top = slices.Insert(top, at, uint32(u)); len(top) > k {
			bar, top = 0.999*values[top[k]], top[:k]
		}
	}
	return top
}
