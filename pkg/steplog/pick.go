package steplog

import (
	"iter"
	"runtime"
	"slices"
	"sync"

	"bellwether/internal/parallel"
	"bellwether/pkg/step"
)

var rowLists = sync.Pool{New: func() any { return new([segmentRows]uint16) }}

// withRows lends visit the rows of a segment that are selected.
func (s *Steps) withRows(seg *segment, visit func(rows []uint16)) {
	buffer := rowLists.Get().(*[segmentRows]uint16)
	defer rowLists.Put(buffer)
	visit(s.pick(seg, buffer))
	runtime.KeepAlive(seg) // or its file might be unmapped
}

// scan yields each segment with its selected rows, which are valid until the next.
func (s Steps) scan() iter.Seq2[*segment, []uint16] {
	return func(yield func(*segment, []uint16) bool) {
		more := true
		for _, seg := range s.segments() {
			if more {
				s.withRows(seg, func(rows []uint16) { more = yield(seg, rows) })
			}
		}
	}
}

// picked is like scan, but picks the rows of all the segments first, on several cores. The caller may keep them.
func (s Steps) picked() iter.Seq2[*segment, []uint16] {
	segments := s.segments()
	rows, workers := make([][]uint16, len(segments)), workersFor(segments)
	parallel.All(workers, func(worker int) {
		for n := worker; n < len(segments); n += workers {
			s.withRows(segments[n], func(found []uint16) { rows[n] = slices.Clone(found) })
		}
	})
	return func(yield func(*segment, []uint16) bool) {
		for n := 0; n < len(segments) && yield(segments[n], rows[n]); {
			n++
		}
	}
}

func workersFor(segments []*segment) int {
	return max(1, min(Workers, runtime.GOMAXPROCS(0), len(segments)))
}

// everyRow is the list that picking starts from.
var everyRow = func() (rows [segmentRows]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// spans reports whether any time of a segment, which may be nil, could be selected.
func (s *Steps) spans(seg *segment) bool {
	return seg != nil && (seg.Last == step.NoTime || seg.Last > s.after && seg.First <= s.upTo && s.after < s.upTo)
}

// pick returns the selected rows of a segment, which may lie in buffer.
func (s *Steps) pick(seg *segment, buffer *[segmentRows]uint16) []uint16 {
	if !s.spans(seg) {
		return nil
	}
	rows, timed := everyRow[:len(seg.times)], seg.Last != step.NoTime
	for _, f := range s.filters {
		if f.column == tagList && !timed {
			continue
		}
		if seg.Greatest[f.column] < f.least {
			return nil
		}
		switch whole := len(rows) == len(seg.times); {
		case whole && f.single:
			rows = findValue(seg.columns[f.column], f.least, buffer)
		case whole && f.rare:
			rows = findValues(seg.columns[f.column], f.all(), buffer)
		default:
			rows = keepValues(rows, seg.columns[f.column], f.all(), buffer)
		}
	}
	if timed && (seg.First <= s.after || seg.Last > s.upTo) {
		rows = keepTimes(rows, seg.times, s.after, s.upTo, buffer)
	}
	if seg.Removed == nil {
		return rows
	}
	n := 0
	for _, i := range rows {
		buffer[uint16(n)] = i
		n += int(^seg.Removed[i/64] >> (i % 64) & 1)
	}
	return buffer[:n]
}

// findValue is findValues for one, which needs no look-up.
func findValue(column []uint32, value uint32, buffer *[segmentRows]uint16) []uint16 {
	found := buffer[:0]
	for i := 0; ; i++ {
		skipped := slices.Index(column[i:], value)
		if skipped < 0 {
			return found
		}
		i += skipped
		found = append(found, uint16(i))
	}
}

// findValues is keepValues for a whole column of which few rows pass, where a branch is well predicted.
func findValues(column []uint32, values bitmap, buffer *[segmentRows]uint16) []uint16 {
	n := 0
	for i, value := range column {
		if values[value/64]>>(value%64)&1 != 0 {
			buffer[uint16(n)] = uint16(i)
			n++
		}
	}
	return buffer[:n]
}

func keepValues(rows []uint16, column []uint32, values bitmap, buffer *[segmentRows]uint16) []uint16 {
	n := 0
	for _, i := range rows {
		value := column[i]
		buffer[uint16(n)] = i
		n += int(values[value/64] >> (value % 64) & 1)
	}
	return buffer[:n]
}

func keepTimes(rows []uint16, times []step.Time, after, upTo step.Time, buffer *[segmentRows]uint16) []uint16 {
	n := 0
	for _, i := range rows {
		buffer[uint16(n)] = i
		if uint64(times[i]-after-1) < uint64(upTo-after) {
			n++
		}
	}
	return buffer[:n]
}

// selects is [Steps.pick] for one row. The segment may be nil.
func (s *Steps) selects(seg *segment, i int) bool {
	if seg == nil || i >= len(seg.times) || seg.Removed.has(uint32(i)) {
		return false
	}
	t := seg.times[i]
	if t != step.NoTime && (t <= s.after || t > s.upTo) {
		return false
	}
	return !slices.ContainsFunc(s.filters, func(f filter) bool {
		return (f.column != tagList || t != step.NoTime) && !f.keeps(seg.columns[f.column][i])
	})
}
