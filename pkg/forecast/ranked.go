package forecast

import (
	"cmp"
	"iter"
	"slices"

	"bellwether/internal/greedy"
)

// block is some subjects in a ranking. Until it is opened, only a bound on their forecasts is known.
type block struct {
	first uint32              // the first subject
	reach *[blockSize]float64 // of those not yet yielded; nil until it is opened
	best  uint32
	value float64 // of the best, or the bound
}

// Ranked yields the subjects whose forecast is above zero, greatest first. Of two that tie, the one that
// compares smaller comes first. It looks only into the blocks that could hold the next. The tally must not change meanwhile.
func (t *Tally) Ranked(w Weights, compare func(a, b uint32) int) iter.Seq2[uint32, float64] {
	return func(yield func(uint32, float64) bool) {
		queue := greedy.New(func(b block) float64 { return b.value }, func(a, b block) int {
			if a.reach == nil || b.reach == nil {
				return cmp.Compare(count(a.reach != nil), count(b.reach != nil))
			}
			return compare(a.best, b.best)
		})
		reach := w.at(&t.now)
		for i := 0; !t.ranked && i < len(t.peaks); i++ {
			t.open(uint32(i*blockSize), reach)
		}
		t.ranked = true
		for i := range t.peaks {
			if bound := reach(&t.peaks[i]); bound > 0 {
				queue.Add(block{first: uint32(i * blockSize), value: bound}, bound)
			}
		}
		for b, _, found := queue.Pop(0); found; b, _, found = queue.Pop(0) {
			if b.reach == nil {
				b.reach = t.open(b.first, reach)
			} else if b.reach[b.best-b.first] = 0; !yield(b.best, b.value) {
				return
			}
			if b.findBest(compare); b.value > 0 {
				queue.Add(b, b.value)
			}
		}
	}
}

// open returns the forecasts of a block, and lowers its peak to what its signals now are.
func (t *Tally) open(first uint32, reach func(*Signals) float64) *[blockSize]float64 {
	var values [blockSize]float64
	var peak Signals
	for i := range values {
		if s := t.at(first + uint32(i)); s.resharers > 0 || s.Signals[ownCurrent] != 0 {
			values[i] = reach(&s.Signals)
			for j, x := range &s.Signals {
				peak[j] = greater(peak[j], x)
			}
		}
	}
	t.peaks[first/blockSize] = peak
	return &values
}

func (b *block) findBest(compare func(a, b uint32) int) {
	most := slices.Max(b.reach[:])
	b.value = 0
	for i, value := range b.reach {
		if id := b.first + uint32(i); value > 0 && greedy.Tied(value, most) && (b.value == 0 || compare(id, b.best) < 0) {
			b.best, b.value = id, value
		}
	}
}

// Top returns the first n subjects that [Tally.Ranked] yields.
func (t *Tally) Top(w Weights, n int, compare func(a, b uint32) int) (top []uint32) {
	for id := range t.Ranked(w, compare) {
		if top = append(top, id); len(top) >= n {
			break
		}
	}
	return top[:min(n, len(top))]
}
