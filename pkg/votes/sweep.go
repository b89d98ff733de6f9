package votes

import (
	"bytes"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// sweep is one pass over the store, which takes out what erased and purged accounts and deleted posts have left in it.
type sweep struct {
	Deletions int    `json:"deletions"` // as it began: so many it will have done
	Next      []byte `json:"next"`      // the key to go on from
}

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
		{table(tablePosts), t.sweepPosts}, {table(tableEntries), t.sweepBlock},
	} {
		if bytes.Compare(s.Next, pass.keys.upper) >= 0 {
			continue
		} else if bytes.Compare(s.Next, pass.keys.lower) > 0 {
			pass.keys.lower = s.Next
		}
		next, err := scanSlice(t.db.DB, pass.keys, func() bool { return read >= sliceBytes }, func(key, value []byte) error {
			read += 128 + len(value) // a key costs about as much as that many bytes
			return pass.sweep(key, value)
		})
		if slices.ContainsFunc(t.posts.held, func(r heldPost) bool { return r.changed }) {
			t.frame = t.feeds.newFrame() // only now, as a write that has a frame is synced
		}
		if err != nil || next != nil {
			t.st.Sweep = &sweep{s.Deletions, next}
			return err
		}
	}
	t.st.Sweep, t.st.Swept = nil, s.Deletions
	return nil
}

func (t *txn) sweepFollow(key, value []byte) error {
	row, err := decodeFollowRow(value)
	if err == nil && row.standing().follows && t.eitherErased(row.source, row.target) {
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

// sweepBlock leaves a tombstone for each deleted step, so that an earlier copy cannot take its place, and
// blanks each post whose author is gone. Such a step may be its post's first, and so show that the text must go too.
func (t *txn) sweepBlock(key, block []byte) error {
	s, err := t.blocks.summaryOf(key)
	if err != nil {
		return err
	}
	return t.rewriteBlock(s, block, func(_ int, op step.Op, v Vote) bool {
		return op == step.OpStep && (t.standings.Judge(&v) == voting.Deleted || t.redact(&v))
	}, func(position int, v *Vote) (step.Op, error) {
		err := t.noteRemovedStep(*v)
		if t.standings.Judge(v) != voting.Deleted {
			v.Post = ""
			return step.OpStep, err
		}
		if !s.replaced.has(position) {
			t.countVotes(s, -1)
		}
		*v = tombstone(v.Version())
		return opTombstone, err
	})
}

// sweepPosts leaves only the times of the entries that are replaced, outdated or over.
func (t *txn) sweepPosts(key, block []byte) error {
	s, err := t.blocks.summaryOf(key)
	if err != nil {
		return err
	}
	err = eachPost(block, &s.replaced, func(i int, r *postRow) {
		if t.postIsOver(r) {
			t.blocks.replace(s, i)
			delete(t.posts.nameless, r.cascade)
		}
	})
	if err != nil {
		return err
	}
	outdated, err := t.redactPosts(s, block)
	if err != nil {
		return err
	}
	return t.rewriteBlock(s, block, func(position int, op step.Op, _ Vote) bool {
		return op == opPost && (s.replaced.has(position) || outdated.has(position))
	}, func(_ int, v *Vote) (step.Op, error) {
		*v = tombstone(voting.Version{Time: v.Time, Weight: 1})
		return opTombstone, nil
	})
}

// rewriteBlock passes the stale entries of a block through mend, which gives their new ops. It writes nothing if there are none.
func (t *txn) rewriteBlock(s *summary, block []byte, stale func(position int, op step.Op, v Vote) bool, mend func(position int, v *Vote) (step.Op, error)) (err error) {
	var v Vote
	var mended positions
	r := &t.scratch.reader
	for r.start(block); r.next(); {
		r.vote(&v)
		if stale(r.index, r.op(), v) {
			mended.add(r.index)
		}
	}
	if err := r.finish(); err != nil || mended == (positions{}) {
		return err
	}
	t.release(s.number)
	w := &t.scratch.rewritten
	w.reset(s.number)
	for r.start(block); r.next(); {
		op := r.op()
		r.vote(&v)
		if mended.has(r.index) {
			op, err = mend(r.index, &v)
			if err != nil {
				return err
			}
		}
		w.add(op, &v)
	}
	t.set(blockKey(s.table(), s.number), w.bytes)
	t.set(blockKey(tableAccounts, s.number), w.accounts)
	t.blocks.changed[s.number] = struct{}{}
	return r.finish()
}
