package votes

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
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
	st      *state
	prints  *pebble.Iterator
	votes   map[int32]int64
	follows int64
	erased  erased
	orphans int // blocks of fingerprints, less blocks of votes
	block   []Vote
}

func verify(ctx context.Context, db *pebble.DB) error {
	it, err := db.NewIter(nil)
	if err != nil {
		return err
	}
	defer it.Close()
	a := audit{votes: map[int32]int64{}}
	if a.prints, err = it.Clone(pebble.CloneOptions{}); err != nil {
		return err
	}
	defer a.prints.Close()
	if a.st, err = decodeState(find(a.prints, stateKey)); err != nil {
		return errors.Join(a.prints.Error(), err)
	}
	err = each(it, span{}, func(key, value []byte) error {
		if err := a.row(key, value); err != nil {
			return fmt.Errorf("at key %x: %w", key, err)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	for id, p := range a.st.Partitions {
		err = errors.Join(err, tally(fmt.Sprint("votes in partition ", id), a.votes[id], p.Votes))
	}
	return errors.Join(err, tally("follows", a.follows, a.st.Follows), tally("erasures", a.erased.len(), a.st.Erasures),
		tally("blocks without their votes", a.orphans, 0))
}

// find returns the value of key, or nil.
func find(it *pebble.Iterator, key []byte) []byte {
	if it.SeekGE(key) && bytes.Equal(it.Key(), key) {
		return it.Value()
	}
	return nil
}

func tally[N int | int64](what string, found, want N) error {
	if found != want {
		return fmt.Errorf("%w: %d %s, where there should be %d", errMalformed, found, what, want)
	}
	return nil
}

func (a *audit) row(key, value []byte) error {
	switch {
	case bytes.Equal(key, stateKey):
		return nil
	case bytes.HasPrefix(key, []byte{tableErasures}):
		return a.erased.load(key, value)
	case bytes.HasPrefix(key, []byte{tableFollows}):
		row, err := decodeFollowRow(value)
		if row.standing().follows {
			a.follows++
		}
		return err
	case bytes.HasPrefix(key, []byte{tableIDs}):
		row, err := decodeIDRow(value)
		if row.kind == idVote {
			a.votes[row.partition]++
		}
		return err
	}
	k, err := decodeBlockKey(key)
	if err != nil {
		return err
	}
	if k.column == columnPrints {
		a.orphans++
		return nil
	}
	a.orphans--
	return a.checkBlock(k, value)
}

func (a *audit) checkBlock(key blockKey, value []byte) (err error) {
	if a.block, err = decodeBlock(a.block, value); err != nil {
		return err
	}
	a.votes[key.partition] += int64(len(a.block))
	p := prints(find(a.prints, key.in(columnPrints).bytes()))
	if err := a.prints.Error(); err != nil {
		return err
	}
	if _, known := a.st.Partitions[key.partition]; !known || len(p) != len(a.block)*printBytes || key.last > a.st.Clock {
		return errMalformed
	}
	for i, v := range a.block {
		if v.Time != p.at(i).time || v.Time < key.first || v.Time > key.last || i > 0 && !p.at(i-1).before(p.at(i)) {
			return errMalformed
		}
	}
	return nil
}
