package votes

import (
	"encoding/binary"

	"bellwether/pkg/step"
)

// Copies of a step with an id may differ in time and come by any partition, and
// a retraction names neither. So such a step is a row of its own, found by a
// hash of its target and id, and not a part of a block.

type idKind uint8

const (
	idAbsent    idKind = iota // never stored
	idVote                    // the step has come and counts
	idErased                  // it has come, and named an erased account
	idRetracted               // it has come, and so has its retraction
	idAwaited                 // only its retraction has come
)

// idRow is what is known of one id. It lasts until the floor passes its time.
type idRow struct {
	kind idKind
	Vote // only the Time, unless the kind is idVote

	partition int32
}

func (r *idRow) encode() []byte {
	b := append(make([]byte, 0, 32+len(r.Source)+len(r.Target)), byte(r.kind))
	if r.kind != idVote {
		return binary.AppendVarint(b, int64(r.Time))
	}
	return appendVote(appendCount(b, int(r.partition)), &r.Vote, 0)
}

func decodeIDRow(value []byte) (r idRow, err error) {
	if value == nil {
		return r, nil
	}
	d := decoder{rest: value}
	switch r.kind = idKind(d.upTo(int(idAwaited))); r.kind {
	case idAbsent:
		d.fault()
	case idVote:
		r.partition = d.partition()
		d.vote(&r.Vote, 0)
	default:
		r.Time = step.Time(d.varint())
	}
	return r, d.finish()
}

// standing is the row's kind, or idAbsent if it only awaits the sweep.
func (r *idRow) standing(st *state) idKind {
	if r.Time < st.floor() {
		return idAbsent
	}
	return r.kind
}

func (t *txn) replaceID(at *slot, old, row *idRow) {
	if old.kind == idVote {
		t.st.count(old.partition, -1)
	}
	if row.kind == idVote {
		t.st.count(row.partition, 1)
	}
	at.set(row.encode())
}

func (t *txn) stepWithID(e *Entry, at *slot) (Outcome, error) {
	old, err := decodeIDRow(at.value)
	if err != nil {
		return 0, err
	}
	row, outcome := idRow{Vote: Vote{Time: e.TargetTime}}, Accepted
	switch kind := old.standing(t.st); {
	case kind == idAwaited:
		row.kind, row.Time, outcome = idRetracted, max(old.Time, e.TargetTime), Retracted
	case kind != idAbsent:
		return Duplicate, nil
	case t.erased.either(e.Source, e.Target):
		row.kind, outcome = idErased, Erased
	default:
		row = idRow{idVote, t.st.Params.Cast(&e.Record), e.Partition}
		t.frame.add(step.OpStep, e.Partition, &row.Vote)
	}
	t.st.Clock = max(t.st.Clock, e.TargetTime)
	t.replaceID(at, &old, &row)
	return outcome, nil
}

func (t *txn) retract(e *Entry, at *slot) error {
	old, err := decodeIDRow(at.value)
	if err != nil {
		return err
	}
	// In a backfill the clock may be far behind the step, but the timestamp is not.
	row := idRow{kind: idRetracted, Vote: Vote{Time: max(t.st.Clock, e.Timestamp)}}
	kind := old.standing(t.st)
	if kind == idAbsent || kind == idAwaited {
		row.kind = idAwaited
	}
	if kind != idAbsent {
		row.Time = max(row.Time, old.Time)
	}
	if kind == idVote && !t.erased.either(old.Source, old.Target) {
		t.frame.add(step.OpRetract, old.partition, &old.Vote)
	}
	t.replaceID(at, &old, &row)
	return nil
}
