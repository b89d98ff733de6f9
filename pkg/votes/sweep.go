package votes

import (
	"bytes"
	"errors"
	"strings"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// sweep is one pass over the store, which takes out what erased and purged accounts and deleted posts have left in it.
type sweep struct {
	Deletions int    `json:"deletions"` // as it began: so many it will have done
	Next      []byte `json:"next"`      // the key to go on from
}

var errSliceDone = errors.New("the slice is done")

// sweep does one slice of the sweep under way, or of a new one.
func (t *txn) sweep() error {
	s, read := sweep{Deletions: t.st.Deletions}, 0
	if t.st.Sweep != nil {
		s = *t.st.Sweep
	}
	if err := t.loadPosts(); err != nil {
		return err
	}
	for _, pass := range []struct {
		keys  span
		sweep func(key, value []byte) error
	}{
		{table(tableFollows), t.sweepFollow}, {table(tableJournal), t.sweepNotes}, {table(tableHandles), t.sweepHandle},
		{table(tablePosts), t.sweepPost}, {table(tableEntries), t.sweepBlock},
	} {
		if bytes.Compare(s.Next, pass.keys.upper) >= 0 {
			continue
		} else if bytes.Compare(s.Next, pass.keys.lower) > 0 {
			pass.keys.lower = s.Next
		}
		err := scan(t.db.DB, pass.keys, func(key, value []byte) error {
			if read >= sliceBytes {
				t.st.Sweep = &sweep{s.Deletions, bytes.Clone(key)}
				return errSliceDone
			}
			read += 128 + len(value) // a key costs about as much as that many bytes
			return pass.sweep(key, value)
		})
		if errors.Is(err, errSliceDone) {
			return nil
		} else if err != nil {
			return err
		}
		t.savePosts() // the blocks are swept by what is known of the posts
	}
	t.st.Sweep, t.st.Swept = nil, s.Deletions
	return nil
}

func (t *txn) sweepFollow(key, value []byte) error {
	row, err := decodeFollowRow(value)
	if err == nil && row.standing().follows && t.namesErased(&row) {
		t.countFollow(key, &row, false)
		t.delete(key)
	}
	return err
}

func (t *txn) sweepHandle(key, value []byte) error {
	row, err := decodeHandleRow(value)
	if err == nil && t.standings.Of(row.account).Deletes(row.order.Time) {
		t.delete(key)
	}
	return err
}

// sweepBlock leaves a tombstone for each deleted step, so that an earlier copy cannot take its place.
func (t *txn) sweepBlock(key, block []byte) error {
	number, err := blockNumber(key)
	s := t.blocks.summary(number)
	if err != nil || s == nil {
		return errMalformed
	}
	var v Vote
	r, changed := &t.blocks.reader, false
	for r.start(block); !changed && r.next(); {
		r.vote(&v)
		changed = r.op() == step.OpStep && (t.standings.Judge(&v) == voting.Deleted || t.redact(&v))
	}
	if !changed {
		return r.finish()
	}
	t.release(number)
	w := &t.scratch.rewritten
	w.reset(number)
	for r.start(block); r.next(); {
		op := r.op()
		r.vote(&v)
		deleted := op == step.OpStep && t.standings.Judge(&v) == voting.Deleted
		if err := t.sweepVote(&v, deleted); err != nil {
			return err
		}
		if deleted {
			op, v = opTombstone, tombstone(v.Version())
		}
		if deleted && !s.replaced.has(r.index) {
			t.countVotes(s, -1)
		}
		w.add(op, &v)
	}
	t.set(key, w.bytes)
	t.set(blockKey(tableAccounts, number), w.accounts)
	t.blocks.changed[number] = struct{}{}
	return r.finish()
}

// sweepVote blanks a post whose author is gone. A step that goes may be the post's first, and so show that the text must go too.
func (t *txn) sweepVote(v *Vote, deleted bool) error {
	was := *v
	redacted := t.redact(v)
	if _, known := t.posts[v.Cascade]; !known || !deleted && !redacted {
		return nil
	}
	was.Post, was.Source = strings.Clone(was.Post), strings.Clone(was.Source) // they outlast the block's bytes
	return t.notePost(&was, false)
}
