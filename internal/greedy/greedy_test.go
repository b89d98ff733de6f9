package greedy_test

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"bellwether/internal/greedy"
)

// The items are sets of bits, and a gain is the number of bits not yet covered.
func TestLazyGreedyEqualsPlainGreedy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		sets := make([]uint16, random.IntN(20))
		for i := range sets {
			sets[i] = uint16(random.Uint32()) >> random.IntN(16) << random.IntN(16)
		}
		k := random.IntN(9)
		var covered uint16
		gain := func(i int) float64 { return float64(bits.OnesCount16(sets[i] &^ covered)) }
		gains := func() (all []float64) {
			for i := range sets {
				all = append(all, gain(i))
			}
			return append(all, 0)
		}
		q := greedy.New(gain, cmp.Compare[int])
		for i := range sets {
			q.Add(i, gain(i)+float64(i%3))
		}
		chosen := 0
		for i, got := range q.Choose(k, 0) {
			all := gains()
			if best := slices.Max(all); got != best || i != slices.Index(all, best) {
				t.Fatalf("chose %d with a gain of %v from %v", i, got, all)
			}
			covered, chosen = covered|sets[i], chosen+1
		}
		if chosen < k && slices.Max(gains()) > 0 {
			t.Fatalf("stopped after %d of %d with gains left: %v", chosen, k, gains())
		}
	}
}

func TestRoundingErrorsDoNotBreakTies(t *testing.T) {
	gains := map[string]float64{"a": 0.3, "b": 0.30000000000000004}
	q := greedy.New(func(s string) float64 { return gains[s] }, cmp.Compare[string])
	q.Add("b", 1)
	q.Add("a", 1)
	if first, _, _ := q.Pop(0); first != "a" {
		t.Errorf("got %q first", first)
	}
}
