package dataset

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// identity is what makes two records copies.
type identity struct {
	time, sourceTime            step.Time
	source, target, cascade, id uint32
	op                          step.Op
}

func (r *row) identity() identity {
	switch {
	case r.id != 0 && r.fate != toItself:
		return identity{op: r.op, target: r.target, id: r.id}
	case r.op.OnAccount(): // with its handle or its reason
		return identity{op: r.op, target: r.target, time: r.time, cascade: r.targetName, id: r.sourceName}
	}
	return identity{r.time, r.sourceTime, r.source, r.target, r.cascade, r.id, r.op}
}

func (id identity) hash(seed uint64) uint64 {
	mix := func(h, word uint64) uint64 {
		high, low := bits.Mul64(h^word, 0x9e3779b97f4a7c15)
		return high ^ low
	}
	h := mix(mix(seed+uint64(id.op), uint64(id.time)), uint64(id.sourceTime))
	return mix(mix(h, uint64(id.source)<<32|uint64(id.target)), uint64(id.cascade)<<32|uint64(id.id))
}

// supersedes reports whether a row takes the place of an earlier copy.
func (l *Log) supersedes(r, old *row) bool {
	switch {
	case r.op != step.OpStep:
		return r.op != step.OpRetract && r.op != step.OpErase && r.time == 0 // its place is all that dates it
	case *r == *old:
		return false
	}
	return l.version(r).Supersedes(l.version(old))
}

func (l *Log) version(r *row) voting.Version {
	record := l.record(r)
	vote := voting.Vote{Source: record.Source, Time: r.time, Weight: -float64(record.Delay()), Cascade: voting.Cascade(record.Cascade), Tags: record.Tags}
	return vote.Version()
}

// dropRepeats keeps one copy of each record. Copies of a step without an id have the same time, so a
// log of those in order of time, as many are, is taken in blocks whose tables stay in the processor's cache.
func (l *Log) dropRepeats() {
	const blockRows = 4096
	starts, last := []int{0}, step.NoTime
	for i := range l.rows {
		r := &l.rows[i]
		if r.op != step.OpStep || r.id != 0 || r.time < last {
			starts = starts[:1]
			break
		}
		if r.time > last && i-starts[len(starts)-1] >= blockRows {
			starts = append(starts, i)
		}
		last = r.time
	}
	end := len(l.rows)
	for _, start := range slices.Backward(starts) {
		l.markRepeats(l.rows[start:end])
		end = start
	}
	l.deleteDropped()
}

func (l *Log) deleteDropped() {
	l.rows = slices.DeleteFunc(l.rows, func(r row) bool { return r.fate == dropped })
}

// markRepeats keeps only row numbers in its table. A map of identities would take more memory than the whole log.
func (l *Log) markRepeats(rows []row) {
	rowBits := bits.Len(uint(len(rows)))
	slots := make([]uint32, 2<<rowBits) // some bits of the hash above the row's number plus one
	mask, rowMask, seed := uint64(len(slots)-1), uint32(1<<rowBits-1), rand.Uint64()
	for i := range rows {
		r := &rows[i]
		id := r.identity()
		hash := id.hash(seed)
		at, tag := hash&mask, uint32(hash>>32)&^rowMask
		for slots[at] != 0 && (slots[at]&^rowMask != tag || rows[slots[at]&rowMask-1].identity() != id) {
			at = (at + 1) & mask
		}
		if slots[at] != 0 {
			if r.fate != toItself {
				l.Repeated++
			}
			old := &rows[slots[at]&rowMask-1]
			if !l.supersedes(r, old) {
				l.noteSuperseded(r, old)
				r.fate = dropped
				continue
			}
			l.noteSuperseded(old, r)
			old.fate = dropped
		}
		slots[at] = tag | uint32(i+1)
	}
}
