package steplog

import (
	"iter"
	"math"
	"slices"
	"unsafe"

	"bellwether/pkg/step"
)

// Step is a step, or a follow, with its text replaced by numbers.
type Step struct {
	Source, Target uint32    // in [Steps.Accounts]
	Post           uint32    // in [Steps.Posts], plus one; 0 for none
	Tags           uint32    // a list, for [Steps.TagsOf]; 0 for none
	Time           step.Time // step.NoTime for a follow
	Weight         float64   // 1 unless the log keeps weights
}

// Column names a field of a [Step] that a selection can go by.
type Column int

// The columns.
const (
	Source Column = iota
	Target
	Post
	tagList
	sourceText // the handle of the source, or the text of a post
	targetText
	weightLow // the halves of a weight's bits, in which 1 is stored as 0
	weightHigh
	columnCount
)

// row is one entry of a table. Two steps are the same if their rows are equal.
type row struct {
	time   step.Time
	values [columnCount]uint32
}

var plainWeight = math.Float64bits(1)

func (r *row) setWeight(weight float64) {
	bits := math.Float64bits(weight) ^ plainWeight
	r.values[weightLow] = uint32(bits)
	r.values[weightHigh] = uint32(bits >> 32)
}

const segmentRows = 1 << 16

// segment is some rows, in order of arrival. A reader's segments never change: the
// writer appends to its own copy of the last one, and replaces any that loses a row.
type segment struct {
	summary
	times   []step.Time
	columns [columnCount][]uint32
	block   *Block // that the above lie in, once the segment is in a storage
}

// summary is what is known of a segment without reading its columns.
type summary struct {
	Number      int // rises along a table
	First, Last step.Time
	Greatest    [columnCount]uint32
	Removed     bitmap // nil if no row is
	Gone        int    // how many are
}

func (s *segment) row(i int) row {
	r := row{time: s.times[i]}
	for c := range r.values {
		r.values[c] = s.columns[c][i]
	}
	return r
}

func (s *segment) step(i uint16) Step {
	x := Step{s.columns[Source][i], s.columns[Target][i], s.columns[Post][i], s.columns[tagList][i], s.times[i], 1}
	if s.Greatest[weightLow]|s.Greatest[weightHigh] != 0 {
		x.Weight = math.Float64frombits(uint64(s.columns[weightHigh][i])<<32 | uint64(s.columns[weightLow][i]) ^ plainWeight)
	}
	return x
}

// gather appends the steps of some rows, without the columns that are left out. It goes column by column,
// so that the waits for memory of many rows overlap.
func (s *segment) gather(steps []Step, rows []uint16, leftOut *[columnCount]bool) []Step {
	steps = slices.Grow(steps, len(rows))[:len(steps)+len(rows)]
	added, times := steps[len(steps)-len(rows):], s.times
	for k, i := range rows {
		added[k] = Step{Time: times[i], Weight: 1}
	}
	for c, offset := range [...]uintptr{
		Source: unsafe.Offsetof(Step{}.Source), Target: unsafe.Offsetof(Step{}.Target), Post: unsafe.Offsetof(Step{}.Post), tagList: unsafe.Offsetof(Step{}.Tags),
	} {
		if column := s.columns[c]; !leftOut[c] && s.Greatest[c] != 0 {
			for k, i := range rows {
				*(*uint32)(unsafe.Add(unsafe.Pointer(&added[k]), offset)) = column[i]
			}
		}
	}
	for k := 0; k < len(rows) && s.Greatest[weightLow]|s.Greatest[weightHigh] != 0; k++ {
		added[k].Weight = s.step(rows[k]).Weight
	}
	return steps
}

// zeros stands in for a column that holds nothing else.
var zeros [segmentRows]uint32

func (s *segment) append(r *row) {
	n := len(s.times)
	if n == cap(s.times) {
		s.times = append(make([]step.Time, 0, min(segmentRows, max(64, 16*n))), s.times...)
	}
	s.times = append(s.times, r.time)
	s.First = min(s.First, r.time)
	s.Last = max(s.Last, r.time)
	for c, value := range r.values {
		column := &s.columns[c]
		if value|s.Greatest[c] == 0 {
			*column = zeros[: n+1 : n+1]
			continue
		}
		if n == cap(*column) {
			*column = append(make([]uint32, 0, cap(s.times)), *column...)
		}
		*column = append(*column, value)
		s.Greatest[c] = max(s.Greatest[c], value)
	}
}

// table is the segments of one kind of row.
type table struct {
	segments []*segment
	next     int  // the number of the next segment
	shared   bool // a reader has the slice and its last segment
}

// own readies the table for a change.
func (t *table) own() {
	if !t.shared {
		return
	}
	t.shared = false
	t.segments = slices.Clone(t.segments)
	if last := len(t.segments) - 1; last >= 0 {
		t.segments[last] = new(*t.segments[last])
	}
}

func (t *table) append(r *row) {
	t.own()
	if len(t.segments) == 0 || len(t.segments[len(t.segments)-1].times) == segmentRows {
		t.segments = append(t.segments, &segment{summary: summary{Number: t.next, First: r.time, Last: r.time}})
		t.next++
	}
	t.segments[len(t.segments)-1].append(r)
}

// len counts the removed rows too.
func (t *table) len() (n int) {
	for _, s := range t.segments {
		n += len(s.times)
	}
	return n
}

// rows yields those that have not been removed.
func (t *table) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		for _, s := range t.segments {
			for i := range s.times {
				if !s.Removed.has(uint32(i)) && !yield(s.row(i)) {
					return
				}
			}
		}
	}
}

// remove takes out the rows that pass a test, of those that pick lists in each segment.
func (t *table) remove(pick func(*segment) []uint16, test func(row) bool) {
	t.own()
	for n, s := range t.segments {
		edited := s
		for _, i := range pick(s) {
			if !test(s.row(int(i))) {
				continue
			}
			if edited == s {
				edited = new(*s)
				edited.Removed = newBitmap(segmentRows)
				copy(edited.Removed, s.Removed)
			}
			edited.Removed.add(uint32(i))
			edited.Gone++
		}
		t.segments[n] = edited
	}
}

// bitmap is a set of small numbers.
type bitmap []uint64

func newBitmap(size int, members ...uint32) bitmap {
	b := make(bitmap, size/64+1)
	for _, member := range members {
		b.add(member)
	}
	return b
}

func (b bitmap) add(i uint32) { b[i/64] |= 1 << (i % 64) }

func (b bitmap) has(i uint32) bool { return int(i/64) < len(b) && b[i/64]>>(i%64)&1 != 0 }
