package votes

import (
	"bytes"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
)

// rows is the follows and ids that one commit touches. They are read before it
// and written after it in the order of their keys, which costs Pebble far less
// than the random order of the entries.
type rows struct {
	sorted []slot
	of     []*slot // by the index of the entry
}

// slot holds one row, encoded.
type slot struct {
	key     hashKey
	entry   int32
	changed bool
	value   []byte // nil if absent
}

func (r *slot) set(value []byte) { r.value, r.changed = value, true }

func (t *txn) readRows(entries []Entry) error {
	rs := &t.scratch.rows
	rs.sorted = rs.sorted[:0]
	for i := range entries {
		switch e := &entries[i]; {
		case e.Op == step.OpFollow || e.Op == step.OpUnfollow:
			rs.sorted = append(rs.sorted, slot{key: newHashKey(tableFollows, t.st.Seed, e.Source, e.Target), entry: int32(i)})
		case e.Op == step.OpRetract || e.Op == step.OpStep && e.ID != "":
			rs.sorted = append(rs.sorted, slot{key: newHashKey(tableIDs, t.st.Seed, e.Target, e.ID), entry: int32(i)})
		}
	}
	if len(rs.sorted) == 0 {
		return nil
	}
	slices.SortFunc(rs.sorted, func(a, b slot) int { return bytes.Compare(a.key[:], b.key[:]) })
	rs.of = slices.Grow(rs.of[:0], len(entries))[:len(entries)]

	it, err := t.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return err
	}
	defer it.Close()
	var shared *slot // by all the entries with its key
	for i := range rs.sorted {
		if r := &rs.sorted[i]; shared == nil || r.key != shared.key {
			if shared = r; it.SeekPrefixGE(r.key[:]) {
				r.value = append([]byte{}, it.Value()...)
			}
			if err := it.Error(); err != nil {
				return err
			}
		}
		rs.of[rs.sorted[i].entry] = shared
	}
	return nil
}

func (t *txn) writeRows() {
	for i := range t.scratch.rows.sorted {
		if r := &t.scratch.rows.sorted[i]; r.changed {
			t.set(r.key[:], r.value)
		}
	}
}
