package votes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// tableFollowsOf lists the follows of each account, so that a hide need not read them all.

const followsOfPrefix = 1 + 4 // bytes of a key, before that of the follow

func followsOf(account uint32) span {
	return span{followsOfKey(account, nil), followsOfKey(account, everything.upper)}
}

func followsOfKey(account uint32, follow []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(make([]byte, 0, 1+4+17), tableFollowsOf), account), follow...)
}

// countFollow notes that a follow has begun or ceased to stand.
func (t *txn) countFollow(key []byte, row *followRow, stands bool) {
	for _, account := range [2]string{row.source, row.target} {
		t.followsOf = append(t.followsOf, followsOfChange{accountHash(account), [16]byte(key[1:]), stands})
	}
	if stands {
		t.st.Follows++
	} else {
		t.st.Follows--
	}
}

type followsOfChange struct {
	account uint32
	follow  [16]byte
	stands  bool
}

// saveFollowsOf writes what countFollow has noted, in order.
func (t *txn) saveFollowsOf() {
	slices.SortFunc(t.followsOf, func(a, b followsOfChange) int {
		if a.account != b.account {
			return cmp.Compare(a.account, b.account)
		}
		return bytes.Compare(a.follow[:], b.follow[:])
	})
	for _, c := range t.followsOf {
		if key := append(followsOfKey(c.account, []byte{tableFollows}), c.follow[:]...); c.stands {
			t.set(key, nil)
		} else {
			t.delete(key)
		}
	}
	t.followsOf = nil
}

// announceFollows tells the feeds of the follows that a commit has hidden or brought back.
func (t *txn) announceFollows(affected map[uint32]bool) error {
	for account := range affected {
		err := scan(t.batch, followsOf(account), func(key, _ []byte) error {
			value, err := get(t.batch, key[followsOfPrefix:], nil)
			row, malformed := decodeFollowRow(value)
			source := accountHash(row.source)
			// A follow between two affected accounts is met twice, and told under its source.
			if does := row.counts(t.standings.Of); does != row.counts(t.standingBefore) && !t.eitherErased(row.source, row.target) && (source == account || !affected[source]) {
				t.frame.add(followOp(does), row.vote())
			}
			return cmp.Or(err, malformed)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
