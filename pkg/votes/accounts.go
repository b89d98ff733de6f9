package votes

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Whether a vote counts is never stored: it follows from the standing of its two accounts.
// The feeds hear of new standings at the end of a commit, with the votes that those stop or
// bring back, so that one search of the blocks serves all the accounts of the commit.

func (t *txn) changeStanding(e *Entry) {
	old := t.standings.Of(e.Account)
	row, changed := t.standings.Update(e.Account, voting.StandingOf(&e.Record, voting.OrderOf(&e.Record, t.sent(e), e.Offset)))
	if !changed {
		return
	}
	t.saveStanding(row)
	if e.Op == step.OpErase || e.Op == step.OpPurge {
		t.st.Deletions++
	}
	if _, noted := t.before[e.Account]; !noted && !row.OnlyUnhidden() {
		t.before[e.Account] = old
	}
}

func standingKey(row voting.Row) []byte {
	key, _ := row.Encode()
	return append([]byte{tableStandings}, key...)
}

func (t *txn) saveStanding(row voting.Row) {
	_, value := row.Encode()
	t.set(standingKey(row), value)
	if t.st.AccountChanges++; row.Erased { // such a row never changes again
		t.st.Erasures++
	}
}

func decodeStanding(key, value []byte) (voting.Row, error) {
	if len(key) > 0 && key[0] == tableStandings {
		if row, err := voting.ParseRow(slices.Concat(key[1:], value)); err == nil && bytes.Equal(key, standingKey(row)) {
			return row, nil
		}
	}
	return voting.Row{}, errMalformed
}

// collect returns a visitor of tableStandings that fills a list.
func collect(rows *[]voting.Row) func(key, value []byte) error {
	return func(key, value []byte) error {
		row, err := decodeStanding(key, value)
		*rows = append(*rows, row)
		return err
	}
}

// standingBefore is an account's standing as the feeds know it.
func (t *txn) standingBefore(account string) voting.Standing {
	if old, changed := t.before[account]; changed {
		return old
	}
	return t.standings.Of(account)
}

// feedsCount reports whether a vote that stands is one that the feeds have, or are to be given.
func (t *txn) feedsCount(v *Vote) bool {
	return v.Time >= t.floor && voting.Judge(t.standingBefore(v.Source), t.standingBefore(v.Target), v.Time) == voting.Counts
}

// addToFrame gives the feeds a vote from the tables. It first blanks a post that still names an erased account.
func (t *txn) addToFrame(op step.Op, v *Vote) {
	if t.st.unswept() {
		t.standings.Redact(v)
	}
	t.frame.add(op, v)
}

// announceStandings tells the feeds what the commit has done to accounts.
func (t *txn) announceStandings() error {
	t.clockInDoubt = t.clockInDoubt || len(t.before) > 0
	if t.frame == nil {
		return nil
	}
	affected := map[uint32]bool{}
	for _, account := range slices.Sorted(maps.Keys(t.before)) {
		old, now := t.before[account], t.standings.Of(account)
		if now.Erased { // a reader drops its votes without being given them
			t.frame.notify(notice{step.OpErase, account, 0, now})
			continue
		}
		if now.Purge != old.Purge || now.Removed() != old.Removed() {
			affected[accountHash(account)] = true
		}
		if now.Purge != old.Purge {
			t.frame.notify(notice{step.OpPurge, account, now.Purge.Time, now})
		}
		switch {
		case now.Hide == old.Hide && now.Unhide == old.Unhide:
		case now.Removed():
			t.frame.notify(notice{step.OpHide, account, now.Hide.Time, now})
		default:
			t.frame.notify(notice{step.OpUnhide, account, now.Unhide.Time, now})
		}
	}
	if len(affected) == 0 {
		return nil
	}
	if err := t.announceFollows(affected); err != nil {
		return err
	}
	return t.announceVotes(affected)
}

// announceVotes reads six bytes of every stored step, and the blocks that name the affected accounts.
func (t *txn) announceVotes(affected map[uint32]bool) error {
	var near [1 << 16]bool // spares nearly every hash the map
	for hash := range affected {
		near[uint16(hash)] = true
	}
	t.saveBlocks()
	return scan(t.batch, table(tableAccounts), func(key, row []byte) error {
		for rest := row; len(rest) >= accountBytes; rest = rest[accountBytes:] {
			if low := binary.LittleEndian.Uint16(rest); !near[low] || !affected[uint32(low)|uint32(rest[2])<<16] {
				continue
			}
			s, err := t.blocks.summaryAt(key, row, 2*accountBytes)
			if err != nil {
				return err
			}
			return t.eachVote(s, func(v *Vote) {
				switch did, does := t.feedsCount(v), v.Time >= t.floor && t.standings.Judge(v) == voting.Counts; {
				case does && !did:
					t.addToFrame(step.OpStep, v)
				case did && !does:
					t.addToFrame(step.OpRetract, v)
				}
			})
		}
		return nil
	})
}

// Erased reports whether the account has been erased.
func (s *Store) Erased(account string) bool { return s.standings.Erased(account) }

// AccountRows visits the erasures, hides and purges, which must outlive the log and the backups. The rows hold no name.
func (s *Store) AccountRows(visit func(key, value []byte) error) error {
	return s.use(func() error {
		return scan(s.db.DB, table(tableStandings), func(key, value []byte) error {
			if row, err := decodeStanding(key, value); err != nil || row.OnlyUnhidden() {
				return err
			}
			return visit(key, value)
		})
	})
}

// MergeAccountRows takes in what [Store.AccountRows] gave, of any store and in any
// order, and skips malformed rows. If any of them is news, the feeds end.
func (s *Store) MergeAccountRows(encoded [][2][]byte) error {
	var rows []voting.Row
	for _, pair := range encoded {
		if row, err := decodeStanding(pair[0], pair[1]); err == nil {
			rows = append(rows, row)
		}
	}
	return s.write(pebble.Sync, func(t *txn) error { return t.mergeStandings(rows) })
}

func (t *txn) mergeStandings(rows []voting.Row) error {
	changed := t.standings.Merge(rows...)
	if len(changed) == 0 {
		return nil
	}
	for _, row := range changed {
		if t.saveStanding(row); row.Erased || row.Purge != (voting.Order{}) {
			t.st.Deletions++
		}
	}
	t.st.newCursor() // without the names, the feeds cannot be told what has changed
	return t.findClock()
}
