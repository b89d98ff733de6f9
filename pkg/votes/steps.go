package votes

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// identity returns the keyed hash that a step shares with its copies and its retraction, or 0 for any other record.
// With a hundred million steps stored, a new one is mistaken for a copy once in 10^11.
func (t *txn) identity(r *step.Record) uint64 {
	switch {
	case r.Op != step.OpStep && r.Op != step.OpRetract:
		return 0
	case r.ID != "":
		hash := hashPair(t.st.Seed, r.Target, r.ID)
		return max(1, binary.BigEndian.Uint64(hash[:]))
	}
	b := binary.LittleEndian.AppendUint64(t.scratch.bytes[:0], uint64(r.TargetTime))
	b = binary.LittleEndian.AppendUint64(b, uint64(r.SourceTime))
	t.scratch.bytes = append(appendText(appendText(b, r.Source), r.Target), r.Cascade...)
	return max(1, xxh3.HashSeed(t.scratch.bytes, t.st.Seed))
}

// lookup is an identity, and the blocks where the index has so far said that it may be.
type lookup struct {
	identity uint64
	blocks   []uint64
	post     bool // and not a step
}

// stored is the entry that stands for an identity.
type stored struct {
	block    *summary // nil if there is none
	position int
	op       step.Op
	Vote
}

// find sets old to the entry that stands. Its strings are valid until the next read or append.
func (t *txn) find(l lookup, old *stored) error {
	last := t.index.last()
	blocks, _ := t.index.search(last, last.table, l.identity, append(t.scratch.blocks[:0], l.blocks...)) // it is in memory
	t.scratch.blocks = blocks
	for _, number := range blocks {
		s := t.blocks.summary(number)
		if s == nil || s.posts != l.post {
			continue
		}
		row, err := t.readBlock(tableIdentities, number)
		if err != nil {
			return err
		}
		for i := range min(len(row)/identityBytes, blockEntries) {
			if binary.LittleEndian.Uint64(row[identityBytes*i:]) == l.identity && !s.replaced.has(i) {
				old.block, old.position = s, i
				return t.readEntry(old)
			}
		}
	}
	return nil
}

func (t *txn) readEntry(e *stored) error {
	block, err := t.readBlock(e.block.table(), e.block.number)
	if err != nil {
		return err
	}
	r := &t.blocks.reader
	for r.start(block); r.next(); {
		if r.index == e.position {
			e.op = r.op()
			r.vote(&e.Vote)
			return r.finish()
		}
	}
	return errMalformed
}

// offer stores an entry unless a greater version stands. The outcome says what stood before:
// Accepted for nothing that matters, and otherwise Duplicate or Retracted.
func (t *txn) offer(l lookup, op step.Op, v *Vote) (outcome Outcome, stands bool, err error) {
	var old stored
	if err := t.find(l, &old); err != nil {
		return 0, false, err
	}
	var was uint64
	if old.block != nil {
		version := versionOf(old.op, &old.Vote)
		stands = versionOf(op, v).Supersedes(version)
		if !stands && old.op == opTombstone && version.Content == math.MaxUint32 {
			return Retracted, false, nil
		} else if !stands {
			return Duplicate, false, nil
		}
		if old.op == step.OpStep && old.Time >= t.st.floor() {
			outcome = Duplicate
		}
		was = old.block.number
		t.markReplaced(&old)
	}
	t.index.put(l.identity, was, t.appendEntry(l.identity, op, v))
	return outcome, true, nil
}

func (t *txn) markReplaced(old *stored) {
	t.blocks.replace(old.block, old.position)
	if old.op != step.OpStep {
		return
	}
	t.countVotes(old.block, -1)
	t.note(note{table: tableEntries, key: numberKey(uint64(placeOf(old.block.number, old.position)))})
	t.clockInDoubt = t.clockInDoubt || old.Time == t.st.Clock
	if t.feedsCount(&old.Vote) {
		t.addToFrame(step.OpRetract, &old.Vote)
	}
}

func (t *txn) step(e *Entry, l lookup) (Outcome, error) {
	if e.Source == e.Target {
		return Self, nil
	}
	op, vote := step.OpStep, t.st.Params.Cast(&e.Record)
	verdict := t.standings.Judge(&vote)
	if verdict != voting.Counts {
		if err := t.learnHandles(&vote); err != nil {
			return 0, err
		}
	}
	if vote.Time >= t.st.KeptFrom {
		if err := t.notePost(&vote, verdict); err != nil {
			return 0, err
		}
	}
	if verdict == voting.Deleted {
		op, vote = opTombstone, tombstone(vote.Version())
	}
	t.standings.Redact(&vote)
	outcome, stands, err := Late, false, error(nil)
	if vote.Time >= t.st.KeptFrom {
		outcome, stands, err = t.offer(l, op, &vote)
	} else if op == step.OpStep {
		t.st.Lost = max(t.st.Lost, vote.Time)
		t.frame.withhold(vote.Time)
	}
	if stands && op == step.OpStep && t.feedsReach(&vote) && (len(t.before) == 0 && verdict == voting.Counts || t.feedsCount(&vote)) {
		t.feedLastVote(&vote)
	}
	switch {
	case verdict == voting.Deleted:
		return Erased, err
	case verdict == voting.Hidden:
		return Hidden, err
	case vote.Time < t.st.floor():
		t.st.LatestLate = max(t.st.LatestLate, vote.Time)
		return Late, err
	case stands:
		t.advanceClock(&vote)
	}
	return outcome, err
}

func (t *txn) retract(e *Entry, l lookup) error {
	// A producer may set any timestamp, and one behind the clock must not let the step through.
	vote := tombstone(t.st.Params.Retraction(max(t.st.Clock, t.sent(e))))
	_, _, err := t.offer(l, opTombstone, &vote)
	return err
}

// sent is Kafka's timestamp or, if the producer set none, the present.
func (t *txn) sent(e *Entry) step.Time {
	if e.Timestamp > 0 {
		return e.Timestamp
	}
	return step.At(t.now)
}
