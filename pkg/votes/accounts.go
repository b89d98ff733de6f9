package votes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Whether a vote counts is never stored: it follows from the standing of its two accounts and its post.
// The feeds hear of new standings at the end of a commit, with the votes that those stop or
// bring back, so that one search of the blocks serves all the accounts of the commit.

func (t *txn) changeStanding(account string, news voting.Standing) error {
	old := t.standings.Of(account)
	row, changed := t.standings.Update(account, news)
	if !changed {
		return nil
	}
	if _, noted := t.before[account]; !noted && !row.OnlyUnhidden() {
		t.before[strings.Clone(account)] = old // the name may be a part of a block
	}
	return t.saveStanding(row)
}

func (t *txn) deletePost(e *Entry) error {
	// A producer may set any timestamp, and one behind the clock must not let steps through.
	row, changed := t.standings.Update(e.Cascade, t.st.Params.Deletion(max(t.st.Clock, t.sent(e))))
	if !changed {
		return nil
	}
	t.st.Deletions++
	t.clockInDoubt = true
	t.posts.known.forget(voting.Cascade(e.Cascade))
	t.frame.notify(step.OpDelete, e.Cascade, row.DeletedUntil, row.Standing)
	return t.saveStanding(row)
}

func standingKey(row voting.Row) []byte {
	key, _ := row.Encode()
	if row.DeletedUntil != 0 {
		return append([]byte{tableDeletions}, key...)
	}
	return append([]byte{tableStandings}, key...)
}

func (t *txn) saveStanding(row voting.Row) error {
	key := standingKey(row)
	if row.Erased {
		stored, err := get(t.batch, key, nil)
		if err != nil {
			return err
		}
		if old, _ := decodeStanding(key, stored); !old.Erased {
			t.st.Erasures++
		}
	}
	if key[0] == tableStandings {
		t.st.AccountChanges++
	}
	_, value := row.Encode()
	t.set(key, value)
	return nil
}

func decodeStanding(key, value []byte) (voting.Row, error) {
	if len(key) > 0 {
		if row, err := voting.ParseRow(slices.Concat(key[1:], value)); err == nil && bytes.Equal(key, standingKey(row)) {
			return row, nil
		}
	}
	return voting.Row{}, errMalformed
}

// collect returns a visitor of standingTables that fills a list.
func collect(rows *[]voting.Row) func(key, value []byte) error {
	return func(key, value []byte) error {
		row, err := decodeStanding(key, value)
		*rows = append(*rows, row)
		return err
	}
}

// mergeInto returns a visitor of standingTables that needs no list. It notes whether some account is hidden.
func mergeInto(standings *voting.Standings, anyHidden *bool) func(key, value []byte) error {
	return func(key, value []byte) error {
		row, err := decodeStanding(key, value)
		if err == nil {
			standings.Merge(row)
			*anyHidden = *anyHidden || row.Removed() && !row.Erased
		}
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

// feedsReach reports whether the feeds are told of a change to a vote. If not, they are told that they lack one.
func (t *txn) feedsReach(v *Vote) bool {
	if v.Time < t.floor {
		t.frame.withhold(v.Time)
	}
	return v.Time >= t.floor
}

// feedsCount reports whether a vote that stands is one that the feeds have, or are to be given.
func (t *txn) feedsCount(v *Vote) bool {
	return t.feedsReach(v) && voting.Judge(t.standingBefore(v.Source), t.standingBefore(v.Target), v.Time) == voting.Counts &&
		!t.standings.DeletesPost(v.Cascade, v.Time)
}

// redact blanks the post of a stored vote if its author is gone, and reports whether it did.
func (t *txn) redact(v *Vote) bool {
	if _, nameless := t.posts.nameless[v.Cascade]; nameless && v.Post != "" {
		v.Post = ""
		return true
	}
	return t.standings.Redact(v)
}

// addToFrame gives the feeds a vote from the tables.
func (t *txn) addToFrame(op step.Op, v *Vote) {
	if t.st.unswept() {
		t.redact(v)
	}
	t.frame.add(op, v)
}

// settleStandings finds what the commit has done to the votes and follows of accounts, and tells the journal and the feeds.
func (t *txn) settleStandings() error {
	if len(t.before) == 0 {
		return nil
	}
	t.clockInDoubt = true
	affected := new(accountFilter)
	for _, account := range slices.Sorted(maps.Keys(t.before)) {
		old, now := t.before[account], t.standings.Of(account)
		if now.Removed() != old.Removed() {
			t.note(note{table: tableStandings, key: numberKey(accountMark(t.st.Seed, account)), was: old.Removed()})
		} else if now.Purge == old.Purge && now.Erased == old.Erased {
			continue
		}
		affected.add(accountHash(account))
		if err := t.learnGivenHandles(account); err != nil {
			return err
		}
	}
	if len(affected.hashes) > 0 {
		if err := cmp.Or(t.announceFollows(affected.hashes), t.announceVotes(affected)); err != nil {
			return err
		}
	}
	for _, account := range slices.Sorted(maps.Keys(t.before)) {
		if t.standings.Of(account).Deletes(step.NoTime) { // even a new handle may be in the names of posts
			t.st.Deletions++
		}
		t.announceStanding(account)
	}
	return nil
}

func (t *txn) announceStanding(account string) {
	old, now := t.before[account], t.standings.Of(account)
	hide, unhide := now.Latest()
	if now.Erased {
		t.frame.notify(step.OpErase, account, 0, now)
		return
	}
	unpurged := now
	unpurged.Purge = old.Purge
	if unpurged != now || hide == (voting.Order{}) {
		t.frame.notify(step.OpPurge, account, now.Purge.Time, now)
	}
	switch {
	case unpurged == old || hide == (voting.Order{}):
	case now.Removed():
		t.frame.notify(step.OpHide, account, hide.Time, now)
	default:
		t.frame.notify(step.OpUnhide, account, unhide.Time, now)
	}
}

// accountFilter is a set of short hashes of accounts.
type accountFilter struct {
	hashes map[uint32]bool
	near   [1 << 16]bool // spares nearly every hash the map
}

func (f *accountFilter) add(hash uint32) {
	if f.hashes == nil {
		f.hashes = map[uint32]bool{}
	}
	f.hashes[hash], f.near[uint16(hash)] = true, true
}

// matches reports whether a row of tableAccounts has one of the hashes.
func (f *accountFilter) matches(row []byte) bool {
	for ; len(row) >= accountBytes; row = row[accountBytes:] {
		if low := binary.LittleEndian.Uint16(row); f.near[low] && f.hashes[uint32(low)|uint32(row[2])<<16] {
			return true
		}
	}
	return false
}

// announceVotes reads six bytes of every stored step, and the blocks that name the affected accounts.
// It also learns their handles, and redacts their posts.
func (t *txn) announceVotes(affected *accountFilter) error {
	if err := t.savePosts(); err != nil {
		return err
	}
	t.saveBlocks()
	var block []byte
	return scan(t.batch, table(tableAccounts), func(key, row []byte) error {
		if !affected.matches(row) {
			return nil
		}
		s, err := t.blocks.summaryAt(key, row, 2*accountBytes)
		if err != nil {
			return err
		}
		block, err = get(t.batch, blockKey(s.table(), s.number), block[:0])
		if err != nil {
			return err
		}
		if s.posts {
			_, err = t.redactPosts(s, block)
			return err
		}
		var failed error
		err = t.scratch.reader.eachVote(block, &s.replaced, func(v *Vote) {
			if affected.hashes[accountHash(v.Source)] || affected.hashes[accountHash(v.Target)] {
				failed = cmp.Or(failed, t.announceVote(v))
			}
		})
		return cmp.Or(err, failed)
	})
}

func (t *txn) announceVote(v *Vote) error {
	if err := t.learnHandles(v); err != nil {
		return err
	}
	source := t.standings.Of(v.Source) // each costs an HMAC if the account is removed
	target := t.standings.Of(v.Target)
	if source.RulesOut(v.Time) { // it may be the first step of its post
		if err := t.noteRemovedStep(*v); err != nil {
			return err
		}
	}
	did := t.feedsCount(v)
	does := v.Time >= t.floor && voting.Judge(source, target, v.Time) == voting.Counts && !t.standings.DeletesPost(v.Cascade, v.Time)
	switch {
	case does && !did:
		t.addToFrame(step.OpStep, v)
	case did && !does && !source.Erased && !target.Erased: // a reader drops those itself
		t.addToFrame(step.OpRetract, v)
	}
	return nil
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
	deletions := t.st.Deletions
	for _, row := range changed {
		if row.Erased || row.Purge != (voting.Order{}) || row.DeletedUntil != 0 {
			t.st.Deletions++
		}
		if err := t.saveStanding(row); err != nil {
			return err
		}
	}
	// Without the names, the feeds cannot be told what has changed, nor the journal which votes count again.
	t.numberCommit()
	t.note(note{table: tableState, key: numberKey(0)})
	if slices.ContainsFunc(changed, unhides) {
		t.forgetCursors()
	}
	if t.st.Deletions > deletions || slices.ContainsFunc(changed, voting.Row.Removed) {
		if err := t.redactAllPosts(); err != nil {
			return err
		}
	}
	return t.findClock()
}

func unhides(row voting.Row) bool {
	_, unhide := row.Latest()
	return unhide != voting.Order{}
}
