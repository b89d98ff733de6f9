package votes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// followRow is the last record of each partition on one pair. Offsets order the
// records within a partition, and timestamps the partitions, so that the result
// does not depend on which partition is read first. A pair that has been
// unfollowed keeps its row, without the names, to outrank older records.
type followRow struct {
	source, target string
	records        []followRecord
}

type followRecord struct {
	partition int32
	follows   bool
	offset    int64
	timestamp step.Time
	// newest is the latest timestamp of the pair in the partition. A record past it
	// is not a replay, whatever its offset: the log was cut short or made again.
	newest step.Time
}

// standing returns the record that counts, or the zero record if there is none.
func (r *followRow) standing() followRecord {
	if len(r.records) == 0 {
		return followRecord{}
	}
	return slices.MaxFunc(r.records, func(a, b followRecord) int {
		return cmp.Or(cmp.Compare(a.timestamp, b.timestamp), cmp.Compare(a.partition, b.partition))
	})
}

// update takes in a record, and reports false if it is a replay.
func (r *followRow) update(e *Entry) bool {
	w := followRecord{e.Partition, e.Op == step.OpFollow, e.Offset, e.Timestamp, e.Timestamp}
	i := slices.IndexFunc(r.records, func(old followRecord) bool { return old.partition == e.Partition })
	switch {
	case i < 0:
		r.records = append(r.records, w)
	case e.Offset > r.records[i].offset || e.Timestamp > r.records[i].newest:
		w.newest = max(w.newest, r.records[i].newest)
		r.records[i] = w
	default:
		return false
	}
	return true
}

func (r *followRow) vote() *Vote { return &Vote{Source: r.source, Target: r.target, Weight: 1} }

func (r *followRow) encode() []byte {
	b := appendCount(appendText(appendText(nil, r.source), r.target), len(r.records))
	for _, w := range r.records {
		b = appendBool(appendCount(b, int(w.partition)), w.follows)
		b = binary.AppendVarint(b, w.offset)
		b = binary.AppendVarint(b, int64(w.timestamp))
		b = binary.AppendVarint(b, int64(w.newest-w.timestamp))
	}
	return b
}

func decodeFollowRow(value []byte) (followRow, error) {
	if value == nil {
		return followRow{}, nil
	}
	d := decoder{rest: value}
	r := followRow{source: d.text(), target: d.text()}
	for range d.count(5) {
		w := followRecord{partition: d.partition(), follows: d.bool(), offset: d.varint(), timestamp: step.Time(d.varint())}
		w.newest = w.timestamp + step.Time(d.varint())
		r.records = append(r.records, w)
	}
	return r, d.finish()
}

// counts reports whether a follow that stands is in force.
func (r *followRow) counts(standing func(account string) voting.Standing) bool {
	return !standing(r.source).Removed() && !standing(r.target).Removed()
}

func (t *txn) eitherErased(source, target string) bool {
	return t.standings.Erased(source) || t.standings.Erased(target)
}

// pendingFollow is a follow or an unfollow of the commit under way.
type pendingFollow struct {
	hash [16]byte
	*Entry
}

// follow only notes the entry. Pebble reads and writes rows several times faster in the order of their keys.
func (t *txn) follow(e *Entry) Outcome {
	switch {
	case e.Source == e.Target:
		return Self
	case t.eitherErased(e.Source, e.Target):
		return Erased
	}
	t.follows = append(t.follows, pendingFollow{hashPair(t.st.Seed, e.Source, e.Target), e})
	if e.Op == step.OpUnfollow {
		return Unfollow
	}
	return Follow
}

func (t *txn) applyFollows() error {
	if len(t.follows) == 0 {
		return nil
	}
	slices.SortStableFunc(t.follows, func(a, b pendingFollow) int { return bytes.Compare(a.hash[:], b.hash[:]) })
	it, err := t.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return err
	}
	defer it.Close()
	for rest := t.follows; len(rest) > 0; {
		key := append([]byte{tableFollows}, rest[0].hash[:]...)
		var value []byte
		n := 1
		for n < len(rest) && rest[n].hash == rest[0].hash {
			n++
		}
		if it.SeekPrefixGE(key) {
			value = it.Value()
		}
		row, err := decodeFollowRow(value)
		if err := cmp.Or(it.Error(), err); err != nil {
			return err
		}
		t.updateFollow(key, &row, rest[:n])
		rest = rest[n:]
	}
	t.saveFollowsOf()
	return nil
}

// updateFollow applies the records of one pair.
func (t *txn) updateFollow(key []byte, row *followRow, records []pendingFollow) {
	did, changed := row.standing().follows, false
	for _, r := range records {
		changed = row.update(r.Entry) || changed
	}
	does := row.standing().follows
	row.source, row.target = records[0].Source, records[0].Target
	if does != did {
		n := note{table: tableFollows, key: asText(key), was: did}
		if did {
			n.source, n.target = row.source, row.target
		}
		t.note(n)
		t.countFollow(key, row, does)
		if row.counts(t.standingBefore) {
			t.frame.add(followOp(does), row.vote())
		}
	}
	if !does {
		row.source, row.target = "", ""
	}
	if changed {
		t.set(key, row.encode())
	}
}

func followOp(follows bool) step.Op {
	if follows {
		return step.OpFollow
	}
	return step.OpUnfollow
}
