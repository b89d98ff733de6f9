package dataset

import (
	"iter"
	"slices"

	"bellwether/pkg/step"
)

const pageRows = 1 << 14

// rowList holds rows in pages, so that it grows without copying them.
type rowList struct {
	pages  [][]row
	len    int
	marked bool // some rows are dropped, and not yet deleted
	mixed  bool // it has held a row that is not a step
}

func (l *rowList) at(i int) *row { return &l.pages[uint(i)/pageRows][uint(i)%pageRows] }

func (l *rowList) append(r *row) {
	if l.len == len(l.pages)*pageRows {
		l.pages = append(l.pages, make([]row, 0, min(l.len, pageRows))) // a small list takes only what it needs
	}
	last := &l.pages[len(l.pages)-1]
	*last = append(*last, *r)
	l.len++
	l.mixed = l.mixed || r.op != step.OpStep
}

// all yields each row with its place.
func (l *rowList) all() iter.Seq2[int, *row] {
	return func(yield func(int, *row) bool) {
		for p, page := range l.pages {
			for i := range page {
				if !yield(p*pageRows+i, &page[i]) {
					return
				}
			}
		}
	}
}

// others yields the rows that are not steps, with their places.
func (l *rowList) others() iter.Seq2[int, *row] {
	return func(yield func(int, *row) bool) {
		for i := 0; l.mixed && i < l.len; i++ {
			if r := l.at(i); r.op != step.OpStep && !yield(i, r) {
				return
			}
		}
	}
}

// drop marks a row for [rowList.deleteDropped].
func (l *rowList) drop(r *row) {
	r.fate = dropped
	l.marked = true
}

func (l *rowList) deleteDropped() {
	if !l.marked {
		return
	}
	l.marked = false
	kept := 0
	for _, r := range l.all() {
		if r.fate != dropped {
			*l.at(kept) = *r
			kept++
		}
	}
	full := kept / pageRows
	if full < len(l.pages) {
		l.pages[full] = l.pages[full][:kept%pageRows]
	}
	l.pages = slices.Delete(l.pages, (kept+pageRows-1)/pageRows, len(l.pages))
	l.len = kept
}
