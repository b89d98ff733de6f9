package steplog

import (
	"iter"
	"math/bits"

	"bellwether/pkg/step"
)

// Continues reports whether s is of the same log as old, at the same moment or a later one, so that [Steps.Since] can
// compare them. It is false for the zero Steps, and once the log has numbered its steps afresh.
func (s Steps) Continues(old Steps) bool {
	return s.moment != nil && old.moment != nil && s.numbering == old.numbering && s.serial >= old.serial
}

// Since yields the steps that s has and old lacks, with 1, and those that old has and s lacks, with −1.
// s must continue old, and may differ from it only in its moment and its times. The cost follows the difference.
// Ask old for the names and tags of a step that has gone.
func (s Steps) Since(old Steps) iter.Seq2[Step, int] {
	return func(yield func(Step, int) bool) {
		for was, is := range s.matched(old) {
			for i := range s.doubtful(old, was, is) {
				before, now := old.selects(was, i), s.selects(is, i)
				if now && !before && !yield(is.step(uint16(i)), 1) || before && !now && !yield(was.step(uint16(i)), -1) {
					return
				}
			}
		}
	}
}

// Far reports whether s and old, which it continues, differ in so many steps that starting afresh beats [Steps.Since].
// It goes by whole segments, and is only a guide.
func (s Steps) Far(old Steps) bool {
	held, changed := 0, 0
	for was, is := range s.matched(old) {
		before, now := old.share(was), s.share(is)
		held += now
		changed += max(before-now, now-before)
	}
	return changed > held/4+segmentRows
}

// share is about how many rows of a segment, which may be nil, lie within the selection's times.
func (s *Steps) share(seg *segment) int {
	if !s.spans(seg) {
		return 0
	}
	return len(seg.times) - seg.Gone
}

// Same reports whether s continues old and has the same steps.
func (s Steps) Same(old Steps) bool {
	if !s.Continues(old) {
		return false
	}
	for range s.Since(old) {
		return false
	}
	return true
}

// matched yields each segment as it was and as it is. One of the two may be nil.
func (s Steps) matched(old Steps) iter.Seq2[*segment, *segment] {
	return func(yield func(was, is *segment) bool) {
		for _, t := range []int{stepTable, followTable} {
			before, now := old.tables[t].segments, s.tables[t].segments
			for (t == stepTable || s.follows) && len(before)+len(now) > 0 {
				var was, is *segment
				if len(before) > 0 && (len(now) == 0 || before[0].Number <= now[0].Number) {
					was, before = before[0], before[1:]
				}
				if len(now) > 0 && (was == nil || now[0].Number == was.Number) {
					is, now = now[0], now[1:]
				}
				if !yield(was, is) {
					return
				}
			}
		}
	}
}

// doubtful yields the rows of a segment that may have come into the selection or left it.
func (s Steps) doubtful(old Steps, was, is *segment) iter.Seq[int] {
	return func(yield func(int) bool) {
		if was == is && s.after == old.after && s.upTo == old.upTo || !old.spans(was) && !s.spans(is) {
			return
		}
		var marks [segmentRows / 64]uint64
		if !s.markDoubtful(marks[:], old, was, is) {
			return
		}
		for word, rest := range marks {
			for ; rest != 0; rest &= rest - 1 {
				if !yield(64*word + bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}

// markDoubtful reports whether it may have marked any.
func (s Steps) markDoubtful(marks bitmap, old Steps, was, is *segment) (marked bool) {
	before, now := orEmpty(was), orEmpty(is)
	for i := min(len(before.times), len(now.times)); i < max(len(before.times), len(now.times)); i++ {
		marks.add(uint32(i))
		marked = true
	}
	for i := 0; now.Gone != before.Gone && i < min(len(marks), len(now.Removed)); i++ {
		changed := now.Removed[i]
		if before.Removed != nil {
			changed ^= before.Removed[i]
		}
		marks[i] |= changed
		marked = true
	}
	for _, ends := range [][2]step.Time{{old.after, s.after}, {old.upTo, s.upTo}} {
		after, upTo := min(ends[0], ends[1]), max(ends[0], ends[1])
		if after == upTo || before.Last <= after || before.First > upTo {
			continue
		}
		for i, t := range before.times {
			if uint64(t-after-1) < uint64(upTo-after) {
				marks.add(uint32(i))
			}
		}
		marked = true
	}
	return marked
}

var noSegment segment

func orEmpty(s *segment) *segment {
	if s == nil {
		return &noSegment
	}
	return s
}
