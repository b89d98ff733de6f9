package votes

import (
	"cmp"
	"encoding/binary"
	"slices"

	"bellwether/pkg/step"
)

// followRow is the last word of each partition on one pair. Offsets order the
// records within a partition, and timestamps the partitions, so that the result
// does not depend on which partition is read first. A pair that has been
// unfollowed keeps its row, without the names, to outrank older records.
type followRow struct {
	source, target string
	words          []word
}

type word struct {
	partition int32
	follows   bool
	offset    int64
	timestamp step.Time
	// newest is the latest timestamp of the pair in the partition. A record past it
	// is not a replay, whatever its offset: the log was cut short or made again.
	newest step.Time
}

// standing returns the word that counts, which says nothing if there is none.
func (r *followRow) standing() word {
	if len(r.words) == 0 {
		return word{}
	}
	return slices.MaxFunc(r.words, func(a, b word) int {
		return cmp.Or(cmp.Compare(a.timestamp, b.timestamp), cmp.Compare(a.partition, b.partition))
	})
}

// hear takes in a record, and reports false if it is a replay.
func (r *followRow) hear(e *Entry) bool {
	w := word{e.Partition, e.Op == step.OpFollow, e.Offset, e.Timestamp, e.Timestamp}
	i := slices.IndexFunc(r.words, func(old word) bool { return old.partition == e.Partition })
	switch {
	case i < 0:
		r.words = append(r.words, w)
	case e.Offset > r.words[i].offset || e.Timestamp > r.words[i].newest:
		w.newest = max(w.newest, r.words[i].newest)
		r.words[i] = w
	default:
		return false
	}
	return true
}

func (r *followRow) vote() *Vote { return &Vote{Source: r.source, Target: r.target} }

func (r *followRow) encode() []byte {
	b := appendCount(appendText(appendText(nil, r.source), r.target), len(r.words))
	for _, w := range r.words {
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
		w := word{partition: d.partition(), follows: d.bool(), offset: d.varint(), timestamp: step.Time(d.varint())}
		w.newest = w.timestamp + step.Time(d.varint())
		r.words = append(r.words, w)
	}
	return r, d.finish()
}

func (t *txn) follow(e *Entry, at *slot) (Outcome, error) {
	outcome := Follow
	switch {
	case e.Source == e.Target:
		return Self, nil
	case t.erased.either(e.Source, e.Target):
		return Erased, nil
	case e.Op == step.OpUnfollow:
		outcome = Unfollow
	}
	row, err := decodeFollowRow(at.value)
	was := row.standing()
	if err != nil || !row.hear(e) {
		return outcome, err
	}
	now := row.standing()
	row.source, row.target = e.Source, e.Target
	// A follow that passes to another partition leaves the first, as in a new snapshot.
	if was.follows != now.follows || was.partition != now.partition {
		if was.follows {
			t.st.Follows--
			t.frame.add(step.OpUnfollow, was.partition, row.vote())
		}
		if now.follows {
			t.st.Follows++
			t.frame.add(step.OpFollow, now.partition, row.vote())
		}
	}
	if !now.follows {
		row.source, row.target = "", ""
	}
	at.set(row.encode())
	return outcome, nil
}
