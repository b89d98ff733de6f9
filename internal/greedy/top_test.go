package greedy

import (
	"cmp"
	"slices"
	"testing"
)

func TestTopBreaksTiesDespiteNoise(t *testing.T) {
	tenth := 0.1
	values := []float64{0.3, 0, tenth + 0.2, 5, 0.3, 1e-300}
	backwards := func(a, b uint32) int { return cmp.Compare(b, a) }
	for k, want := range map[int][]uint32{0: nil, 2: {3, 4}, 9: {3, 4, 2, 0, 5}} {
		if got := Top(values, k, backwards); !slices.Equal(got, want) {
			t.Errorf("top %d: got %v; want %v", k, got, want)
		}
	}
}
