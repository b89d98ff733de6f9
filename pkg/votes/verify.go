package votes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
)

// Verify reads the whole store, which may be running. It checks every checksum
// and row, and that the tables agree with the counts. A fault is [ErrCorrupt].
func (s *Store) Verify(ctx context.Context) error {
	ctx, cancel := s.within(ctx)
	defer cancel(nil)
	return s.use(func() error {
		err := verify(ctx, s.db.DB)
		if err != nil && ctx.Err() == nil {
			return s.db.fail(err)
		}
		return err
	})
}

// audit is what the tables were found to hold.
type audit struct {
	st       *state
	others   *pebble.Iterator // for the rows that belong with the one at hand
	rows     [256]int64       // by table
	votes    int64
	follows  int64
	erasures int
	reader   blockReader
}

func verify(ctx context.Context, db *pebble.DB) error {
	it, err := db.NewIter(nil)
	if err != nil {
		return err
	}
	defer it.Close()
	var a audit
	a.others, err = it.Clone(pebble.CloneOptions{})
	if err != nil {
		return err
	}
	defer a.others.Close()
	value, err := seek(a.others, stateKey)
	if err == nil {
		a.st, err = decodeState(value)
	}
	if err != nil {
		return err
	}
	err = each(it, everything, func(key, value []byte) error {
		if err := a.row(key, value); err != nil {
			return fmt.Errorf("at key %x: %w", key, err)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	a.rows[tableEntries] += a.rows[tablePosts]
	for _, name := range []byte{tableAccounts, tableIdentities, tableEntries} {
		err = errors.Join(err, tally(fmt.Sprintf("blocks in table %c", name), a.rows[name], a.rows[tableSummaries]))
	}
	return errors.Join(err, tally("votes", a.votes, a.st.Votes), tally("follows", a.follows, a.st.Follows), tally("erasures", a.erasures, a.st.Erasures))
}

func tally[N int | int64](what string, found, want N) error {
	if found != want {
		return fmt.Errorf("%w: %d %s, where there should be %d", errMalformed, found, what, want)
	}
	return nil
}

func (a *audit) row(key, value []byte) error {
	a.rows[key[0]]++
	switch key[0] {
	case tableDeletions, tableStandings:
		row, err := decodeStanding(key, value)
		if row.Erased {
			a.erasures++
		}
		return err
	case tableFollows:
		return a.checkFollow(key, value)
	case tableHandles:
		_, err := decodeHandleRow(value)
		return err
	case tableJournal:
		return eachNote(value, func(note) {})
	case tableSummaries:
		return a.checkBlock(key, value)
	case tableState, tableFollowsOf, tableAccounts, tableIdentities, tablePosts, tableEntries:
		return nil
	}
	return errMalformed
}

func (a *audit) checkFollow(key, value []byte) error {
	row, err := decodeFollowRow(value)
	if err != nil || !row.standing().follows {
		return err
	}
	a.follows++
	_, err = seek(a.others, followsOfKey(accountHash(row.source), key))
	if err == nil {
		_, err = seek(a.others, followsOfKey(accountHash(row.target), key))
	}
	return err
}

func (a *audit) checkBlock(key, value []byte) error {
	s, err := decodeSummary(key, value)
	if err != nil {
		return err
	}
	block, err := seek(a.others, blockKey(s.table(), s.number))
	if err == nil && s.posts {
		err = eachPost(block, &s.replaced, func(int, *postRow) {})
	}
	if err != nil {
		return err
	}
	var v Vote
	var accounts []byte
	found, r := summary{number: s.number, first: s.last, last: s.first, middle: s.middle, replaced: s.replaced, posts: s.posts}, &a.reader
	for r.start(block); r.next(); found.entries++ {
		r.vote(&v)
		if r.op() == step.OpStep && !s.replaced.has(r.index) {
			found.votes++
		}
		found.first, found.last = min(found.first, v.Time), max(found.last, v.Time)
		accounts = appendAccounts(accounts, &v)
	}
	a.votes += int64(found.votes)
	if r.finish() != nil || found != s || s.number > a.st.Blocks {
		return errMalformed
	}
	if row, err := seek(a.others, blockKey(tableAccounts, s.number)); err != nil || !bytes.Equal(row, accounts) {
		return cmp.Or(err, errMalformed)
	}
	if row, err := seek(a.others, blockKey(tableIdentities, s.number)); err != nil || len(row) != identityBytes*int(s.entries) {
		return cmp.Or(err, errMalformed)
	}
	return nil
}
