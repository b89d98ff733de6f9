package dataset

import (
	"math/bits"
	"math/rand/v2"
	"runtime"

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

// dropRepeats keeps one copy of each record. Copies of a step without an id have the same time,
// so in a log of those in order of time, as many are, only the rows of one moment are compared.
func (l *Log) dropRepeats() {
	start, moment := 0, step.NoTime
	for i, r := range l.rows.all() {
		if r.op != step.OpStep || r.id != 0 || r.time < moment {
			start = 0
			break
		}
		if r.time > moment {
			if i-start > 1 {
				l.markRepeats(start, i)
			}
			start, moment = i, r.time
		}
	}
	l.markRepeats(start, l.rows.len)
	l.rows.deleteDropped()
	l.slots = nil
}

// seed keeps chosen records from crowding one part of the table of repeats.
var seed = rand.Uint64()

// markRepeats marks all but one copy among the rows from start up to end.
// Its table holds only the rows' places. A map of identities would take more memory than the whole log.
func (l *Log) markRepeats(start, end int) {
	rowBits := bits.Len(uint(end - start))
	l.slots = append(l.slots[:0], make([]uint32, 2<<rowBits)...)
	slots := l.slots // each has some bits of the hash, above the row's place from start plus one
	mask, rowMask := uint64(len(slots)-1), uint32(1<<rowBits-1)
	rowOf := func(slot uint32) *row { return l.rows.at(start + int(slot&rowMask) - 1) }
	var hashes [64]uint64
	for i := start; i < end; i++ {
		if (i-start)%len(hashes) == 0 {
			l.hashAhead(hashes[:min(len(hashes), end-i)], i)
		}
		r, hash := l.rows.at(i), hashes[(i-start)%len(hashes)]
		if r.fate == dropped {
			continue
		}
		at, tag := hash&mask, uint32(hash>>32)&^rowMask
		for slots[at] != 0 && (slots[at]&^rowMask != tag || rowOf(slots[at]).identity() != r.identity()) {
			at = (at + 1) & mask
		}
		if slots[at] != 0 {
			if old := rowOf(slots[at]); l.supersedes(r, old) {
				l.dropCopy(old, r)
			} else {
				l.dropCopy(r, old)
				continue
			}
		}
		slots[at] = tag | uint32(i-start+1)
	}
}

// hashAhead hashes the rows from some place on, and reads their slots, so that the waits for memory overlap.
func (l *Log) hashAhead(hashes []uint64, from int) {
	for i := range hashes {
		hashes[i] = l.rows.at(from + i).identity().hash(seed)
	}
	var read uint32
	for _, hash := range hashes {
		read += l.slots[hash&uint64(len(l.slots)-1)]
	}
	runtime.KeepAlive(read)
}

func (l *Log) dropCopy(lost, stands *row) {
	if lost.fate != toItself {
		l.Repeated++
	}
	if lost.fate == removed {
		l.Removed--
	}
	l.noteSuperseded(lost, stands)
	l.rows.drop(lost)
}
