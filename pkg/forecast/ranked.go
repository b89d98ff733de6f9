package forecast

import (
	"cmp"
	"iter"
	"math"

	"bellwether/internal/greedy"
	"bellwether/internal/paged"
)

// fanOut is how many subjects a peak of the lower level covers, and how many of those one of the upper.
const fanOut = paged.PageSize

// node is a subject, at level 0, or a peak, whose value bounds those of the subjects that it covers.
type node struct {
	level int
	index uint32
	value float64
}

// Ranked yields the subjects whose forecast is above zero, greatest first. Of two that tie, the one that
// compares smaller comes first. It looks only under the peaks that could hold the next. The tally must not change meanwhile.
func (t *Tally) Ranked(w Weights, compare func(a, b uint32) int) iter.Seq2[uint32, float64] {
	return func(yield func(uint32, float64) bool) {
		t.findPeaks()
		queue := greedy.New(func(n node) float64 { return n.value }, func(a, b node) int {
			if a.level+b.level > 0 {
				return cmp.Compare(b.level, a.level)
			}
			return compare(a.index, b.index)
		})
		reach := w.at(&t.now)
		offer := func(level int, index uint32, s *Signals) {
			if value := reach(s); value > 0 {
				queue.Add(node{level, index, value}, value)
			}
		}
		for i := range t.peaks[1] {
			offer(2, uint32(i), &t.peaks[1][i])
		}
		for n, _, found := queue.Pop(0); found; n, _, found = queue.Pop(0) {
			if n.level > 0 {
				t.open(n.level, n.index, offer)
			} else if !yield(n.index, n.value) {
				return
			}
		}
	}
}

// open offers what lies directly under a peak, and lowers the peak to what that now is.
func (t *Tally) open(level int, index uint32, offer func(level int, index uint32, s *Signals)) {
	var peak Signals
	page := t.subjects.Page(int(index))
	for i := range uint32(fanOut) {
		var s *Signals
		child := index*fanOut + i
		switch {
		case level == 2 && int(child) < len(t.peaks[0]):
			s = &t.peaks[0][child]
		case level == 1 && page != nil:
			s = &page[i].Signals
		default:
			continue
		}
		offer(level-1, child, s)
		peak.raise(s)
	}
	if !t.frozen {
		t.peaks[level-1][index] = peak
	}
}

func (t *Tally) findPeaks() {
	if t.peaks != nil {
		return
	}
	pages := t.subjects.Len() / fanOut
	t.peaks = &[2][]Signals{make([]Signals, pages), make([]Signals, (pages+fanOut-1)/fanOut)}
	for level, peaks := range t.peaks {
		for i := range uint32(len(peaks)) {
			t.open(level+1, i, func(int, uint32, *Signals) {})
		}
	}
}

// raisePeaks keeps the peaks above a subject at least as high as its signals.
func (t *Tally) raisePeaks(id uint32, s *Signals) {
	for level := 0; t.peaks != nil && level < len(t.peaks); level++ {
		id /= fanOut
		if more := int(id) + 1 - len(t.peaks[level]); more > 0 {
			t.peaks[level] = append(t.peaks[level], make([]Signals, more)...)
		}
		t.peaks[level][id].raise(s)
	}
}

// raise makes each signal at least the other's. None may be negative. It has no branch, which would be hard to predict.
func (s *Signals) raise(other *Signals) {
	for i := range s {
		s[i] = math.Float64frombits(uint64(max(int64(math.Float64bits(s[i])), int64(math.Float64bits(other[i])))))
	}
}
