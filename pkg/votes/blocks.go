package votes

import (
	"math"

	"bellwether/pkg/step"
)

// blockBytes is where a block's votes are cut. A key for so many costs nothing,
// and reading them all to find one still costs little.
const blockBytes = 32 << 10

// openBlock is a block of one partition that is being filled.
type openBlock struct {
	key           blockKey
	prints, votes []byte
}

// writeBlocks stores the steps that dropDuplicates has sorted and left.
func (t *txn) writeBlocks(entries []Entry) {
	steps := t.scratch.steps
	if len(steps) == 0 {
		return
	}
	if t.scratch.open == nil {
		t.scratch.open = map[int32]*openBlock{}
	}
	// A straggler gets a block to itself, or it would stretch one over times that
	// later searches ask about. And no block outlives its first vote by much.
	middleHalf := steps[len(steps)*3/4].time - steps[len(steps)/4].time
	width := min(max(4*min(middleHalf, math.MaxInt64/4), 1e6), step.Time(t.st.Params.Horizon.Micros()/8))

	floor := t.st.floor()
	for i := range steps {
		s := &steps[i]
		if s.duplicate || s.time < floor {
			continue
		}
		e := &entries[s.entry]
		b := t.scratch.open[e.Partition]
		if b == nil {
			b = &openBlock{key: blockKey{partition: e.Partition}}
			t.scratch.open[e.Partition] = b
		}
		if len(b.votes) >= blockBytes || s.time-b.key.first > width {
			t.closeBlock(b)
		}
		if len(b.votes) == 0 {
			b.key.first, b.key.last = s.time, 0
		}
		vote := t.st.Params.Cast(&e.Record)
		b.votes = appendVote(b.votes, &vote, b.key.last)
		b.prints = s.append(b.prints)
		b.key.last = s.time
		t.filter.add(s.fingerprint)
	}
	for _, b := range t.scratch.open {
		t.closeBlock(b)
	}
}

func (t *txn) closeBlock(b *openBlock) {
	n := prints(b.prints).len()
	if n == 0 {
		return
	}
	t.st.Sequence++
	b.key.sequence, b.key.class = t.st.Sequence, widthClass(b.key.first, b.key.last)
	t.scratch.bytes = append(appendCount(t.scratch.bytes[:0], n), b.votes...)
	t.set(b.key.in(columnPrints).bytes(), b.prints)
	t.set(b.key.in(columnVotes).bytes(), t.scratch.bytes)
	t.st.count(b.key.partition, n)
	t.frame.addSteps(b.key.partition, t.scratch.bytes)
	b.prints, b.votes = b.prints[:0], b.votes[:0]
}
