package votes

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// upgrade takes over a store of format 2, which only lacks some tables.
func (s *Store) upgrade() error {
	s.options.Log.Info("marking the store as of the new format, which earlier releases cannot read", "dir", s.dir.path, "format", Format)
	if err := s.dir.markAsCurrent(); err != nil {
		return errors.Join(explain(s.dir.path, err), s.closeDatabase())
	}
	return s.write(pebble.Sync, (*txn).upgrade)
}

// upgrade also teaches the standings the handles of removed accounts, which format 2 did not.
func (t *txn) upgrade() error {
	if t.st.Format == Format {
		return nil
	}
	t.st.Format = Format
	t.st.Tail = placeOf(t.st.Blocks+1, 0)
	t.numberCommit()
	if t.st.Deletions > 0 {
		t.st.Deletions++ // it left the names of a purged account's posts
	}
	t.before = map[string]voting.Standing{}
	err := scan(t.db.DB, table(tableHandles), func(_, value []byte) error {
		row, err := decodeHandleRow(value)
		return cmp.Or(err, t.learnHandles(row.vote()))
	})
	for i := 0; i < len(t.blocks.summaries) && err == nil; i++ {
		var failed error
		err = t.eachVote(&t.blocks.summaries[i], func(v *Vote) { failed = cmp.Or(failed, t.learnHandles(v)) })
		err = cmp.Or(err, failed)
	}
	return err
}

// Format 1 has the same follows, erasures and hashes as later formats, and keeps its steps in two
// other tables. A migration writes a new database beside the old one, which it only reads.
const (
	format1IDs    = 'i' // + a hash of target and id: a kind, and a vote or a time
	format1Blocks = 'p' // + a partition + a column + a span of time
	format1Column = 5   // its place in the key

	format1Prints = 'k' // a time and an identity for each vote
	format1Votes  = 'v'
)

// The kinds of row in format1IDs.
const (
	format1Vote = 1 + iota
	format1Erased
	format1Retracted
	format1Awaited
)

// migrate fills the new store s from a database of format 1.
func (s *Store) migrate(old *pebble.DB) error {
	value, err := get(old, stateKey, nil)
	var was struct {
		state
		Partitions map[int32]struct {
			partition
			Votes int64 `json:"votes"`
		} `json:"partitions"`
	}
	if err != nil || json.Unmarshal(value, &was) != nil {
		return cmp.Or(err, errMalformed)
	}
	if err := s.carryOver(old); err != nil {
		return err
	}
	m := migration{old: old, earliest: was.Clock}
	if err := cmp.Or(s.copyRows(old, table(format1Blocks), m.block), s.copyRows(old, table(format1IDs), m.id)); err != nil {
		return err
	}
	return s.write(pebble.Sync, func(t *txn) error {
		t.st.ClusterID, t.st.TopicID = was.ClusterID, was.TopicID
		var votes int64
		for id, p := range was.Partitions {
			t.st.Partitions[id], votes = p.partition, votes+p.Votes
		}
		// Format 1 did not note what it dropped behind its floor. So the latest dropped vote is estimated to lie as far
		// before the floor as the earliest kept one lies after it.
		if floor := was.floor(); floor != step.NoTime && m.votes == 0 {
			t.st.Lost = floor - 1
		} else if floor != step.NoTime {
			t.st.Lost = floor - 1 - max(0, m.earliest-floor)
		}
		return cmp.Or(tally("votes", m.votes, votes), t.findClock())
	})
}

type migration struct {
	old      *pebble.DB
	votes    int64
	earliest step.Time
	prints   []byte
}

func (m *migration) add(t *txn, identity uint64, v *Vote) {
	m.votes, m.earliest = m.votes+1, min(m.earliest, v.Time)
	op := step.OpStep
	if t.standings.Judge(v) == voting.Deleted {
		op = opTombstone
		*v = tombstone(v.Version())
	}
	t.appendEntry(max(1, identity), op, v)
}

func (m *migration) block(t *txn, key, value []byte) (err error) {
	if len(key) <= format1Column || key[format1Column] != format1Votes {
		return nil
	}
	printsKey := append([]byte{}, key...)
	printsKey[format1Column] = format1Prints
	m.prints, err = get(m.old, printsKey, m.prints[:0])
	if err != nil {
		return err
	}
	d, prints := decoder{rest: value}, decoder{rest: m.prints}
	var before step.Time
	for range d.count(1) {
		v := d.format1Vote(before)
		before, _ = v.Time, prints.fixed64()
		m.add(t, prints.fixed64(), &v)
	}
	return cmp.Or(d.finish(), prints.finish())
}

func (m *migration) id(t *txn, key, value []byte) error {
	if len(key) != 1+16 {
		return errMalformed
	}
	d, identity := decoder{rest: value}, max(1, binary.BigEndian.Uint64(key[1:]))
	switch d.upTo(format1Awaited) {
	case format1Vote:
		d.partition()
		m.add(t, identity, new(d.format1Vote(0)))
	case format1Erased:
		t.appendEntry(identity, opTombstone, new(tombstone(voting.Version{Time: step.Time(d.varint()), Content: math.MaxUint32 - 1})))
	case format1Retracted, format1Awaited:
		t.appendEntry(identity, opTombstone, new(tombstone(t.st.Params.Retraction(step.Time(d.varint())))))
	default:
		d.fault()
	}
	return d.finish()
}

// format1Vote reads flags, the time since the vote before, two names, and what the flags promise.
func (d *decoder) format1Vote(before step.Time) Vote {
	const hasWeight, hasCascade, hasTags = 1, 2, 4
	flags := d.upTo(hasWeight | hasCascade | hasTags)
	v := Vote{Time: before + step.Time(d.varint()), Source: d.text(), Target: d.text(), Weight: 1}
	if flags&hasWeight != 0 {
		v.Weight = d.weight()
	}
	if flags&hasCascade != 0 {
		v.Cascade = d.fixed64()
	}
	if flags&hasTags != 0 {
		for range d.count(1) {
			v.Tags = append(v.Tags, d.text())
		}
	}
	return v
}
