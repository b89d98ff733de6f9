package votes

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

const (
	pieceBytes = 256 << 10
	// A snapshot keeps old files on disk, so a reader has this long to take each piece.
	piecePatience = 30 * time.Second
)

// snapshot turns the store, as it stood at one moment, into frames. It leaves out what the reader
// has held since a cursor, and takes back what has been replaced since.
type snapshot struct {
	frame
	st        *state
	standings *voting.Standings
	judging   bool                 // the standings rule out some of what is stored
	nameless  map[uint64]step.Time // posts whose steps may still have a name that is gone

	claimed, resumed homes
	past             *past // nil if no partition is resumed

	it, lookups *pebble.Iterator
	reader      blockReader
	read        int // bytes, since the last piece
	emit        func([]byte) error
}

func (s *Store) readSnapshot(ctx context.Context, sub *subscriber, from Resume, pieces chan<- []byte) error {
	// With no txn under way, the iterator ends exactly where the frames begin.
	// A Pebble snapshot would do too, but compactions would keep erased names for it.
	s.writing.Lock()
	header, position := s.feeds.subscribe(sub)
	snap := snapshot{st: s.state.Load(), standings: new(voting.Standings), nameless: map[uint64]step.Time{}}
	loadErr := (&txn{Store: s, st: snap.st}).loadPosts()
	maps.Copy(snap.nameless, s.posts.nameless)
	it, err := s.db.NewIter(nil)
	s.writing.Unlock()
	if err != nil {
		return err
	}
	defer it.Close()
	if loadErr != nil {
		return s.db.fail(loadErr)
	}
	snap.it = it
	snap.emit = func(wire []byte) error {
		select {
		case pieces <- wire:
		case <-time.After(piecePatience):
			sub.end(ErrFeedSlow)
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
	err = snap.resume(header, from, budget(s.options.Memory).feed())
	if err == nil {
		err = snap.sendHeader(header)
	}
	if err == nil && len(header.Claims) > 0 {
		err = snap.sendTables()
	}
	if err == nil {
		return snap.emit(snap.finish(position))
	}
	if ctx.Err() == nil {
		return s.db.fail(err)
	}
	return err
}

// resume works out which partitions can go on from the reader's cursor.
func (snap *snapshot) resume(header Header, from Resume, limit int64) (err error) {
	snap.claimed = claimedHomes(header.Partitions, header.Claims)
	held := slices.DeleteFunc(slices.Clone(snap.claimed.Claimed), func(id int32) bool { return !slices.Contains(from.Partitions, id) })
	if c, ok := snap.st.resumable(from.Cursor); ok && len(held) > 0 {
		snap.past, err = readPast(snap.it, c, snap.st.Seed, limit)
	}
	if snap.past != nil {
		snap.resumed = homes{header.Partitions, held}
	}
	return err
}

func (snap *snapshot) resumesAll() bool {
	return len(snap.resumed.Claimed) == len(snap.claimed.Claimed)
}

// held reports whether the reader has a vote or a follow that counts now, given that it stood at the cursor.
func (snap *snapshot) held(v *Vote) bool {
	return snap.past != nil && snap.resumed.has(v.Target) && !snap.past.hid(v)
}

func (snap *snapshot) sendHeader(header Header) error {
	snap.judging = snap.st.unswept()
	if err := each(snap.it, standingTables, mergeInto(snap.standings, &snap.judging)); err != nil {
		return err
	}
	header.Standings, header.Resumed = snap.standings, snap.resumed.Claimed
	wire, err := encodeHeader(header)
	if err != nil {
		return err
	}
	return snap.emit(wire)
}

func (snap *snapshot) sendTables() (err error) {
	snap.lookups, err = snap.it.Clone(pebble.CloneOptions{IterOptions: &pebble.IterOptions{}})
	if err != nil {
		return err
	}
	defer snap.lookups.Close()
	snap.withholdExpired()
	if err := snap.sendPosts(); err != nil {
		return err
	}
	if err := snap.send(table(tableSummaries), snap.addStoredBlock); err != nil {
		return err
	}
	if snap.past != nil {
		if err := snap.sendChangedRows(); err != nil || snap.resumesAll() {
			return err
		}
	}
	if err := snap.send(table(tableFollows), snap.addFollow); err != nil {
		return err
	}
	return snap.send(table(tableHandles), snap.addHandle)
}

// withholdExpired tells of the blocks that are gone. A reader that returns may hold votes of theirs that were replaced since.
func (snap *snapshot) withholdExpired() {
	switch floor := snap.st.floor(); {
	case floor == step.NoTime:
	case snap.past != nil && len(snap.past.replaced) > 0:
		snap.withhold(floor - 1)
	case snap.st.Lost != step.NoTime:
		snap.withhold(min(snap.st.Lost, floor-1))
	}
}

func (snap *snapshot) send(keys span, add func(key, value []byte) error) error {
	return each(snap.it, keys, func(key, value []byte) error {
		if err := add(key, value); err != nil {
			return err
		}
		return snap.sendPiece(len(key) + len(value))
	})
}

// sendPiece notes that so many bytes were read, and sends the frame if it is time. The reader must hear something even while little is kept.
func (snap *snapshot) sendPiece(read int) error {
	snap.read += read
	if snap.size() < pieceBytes && snap.read < 16*pieceBytes {
		return nil
	}
	snap.read = 0
	return snap.emit(snap.finish(nil))
}

// sendPosts sends those that have not expired, or only those of them that are new since the cursor.
func (snap *snapshot) sendPosts() error {
	var tail place
	if snap.resumesAll() {
		tail = snap.past.postTail
	}
	floor := snap.st.floor()
	return snap.send(span{blockKey(tablePosts, tail.block()), table(tablePosts).upper}, func(key, block []byte) error {
		key = append([]byte{tableSummaries}, key[1:]...)
		value, err := seek(snap.lookups, key)
		s, malformed := decodeSummary(key, value)
		if err := cmp.Or(err, malformed); err != nil || s.last < floor {
			return err
		}
		return eachPost(block, &s.replaced, func(position int, r *postRow) {
			if r.until < floor || placeOf(s.number, position) < tail || r.deleted(snap.standings) {
				return
			}
			if snap.st.unswept() {
				r.Post = snap.standings.Redacted(r.Post)
			}
			if r.Nameless {
				snap.nameless[r.cascade] = r.until
			}
			r.addTo(&snap.frame)
		})
	})
}

// unchanged reports whether the reader has all that counts of a block.
func (snap *snapshot) unchanged(s *summary) (bool, error) {
	p := snap.past
	if !snap.resumesAll() || placeOf(s.number, int(s.entries)) > p.tail || p.replaced[s.number] != (positions{}) {
		return false, nil
	} else if len(p.returned.hashes) == 0 {
		return true, nil
	}
	accounts, err := seek(snap.lookups, blockKey(tableAccounts, s.number))
	snap.read += len(accounts)
	return !p.returned.matches(accounts), err
}

func (snap *snapshot) addStoredBlock(key, value []byte) error {
	s, err := decodeSummary(key, value)
	if err != nil || s.posts {
		return err
	}
	floor := snap.st.floor()
	if s.first < floor {
		snap.withhold(min(s.last, floor-1))
	}
	if s.last < floor {
		return nil
	}
	gone, tail := s.replaced, place(0) // as of the cursor
	if snap.past != nil {
		gone, tail = gone.without(snap.past.replaced[s.number]), snap.past.tail
	}
	if unchanged, err := snap.unchanged(&s); err != nil || unchanged || s.votes == 0 && gone == s.replaced {
		return err
	}
	block, err := seek(snap.lookups, blockKey(tableEntries, s.number))
	if err != nil {
		return err
	}
	snap.read += len(block)
	skip, kept := s.replaced, int(s.votes)
	if s.first < floor || snap.judging || !snap.claimed.all() || s.number <= tail.block() {
		err = snap.reader.eachVote(block, &gone, func(v *Vote) {
			i := snap.reader.index
			counts := v.Time >= floor && snap.claimed.has(v.Target) && (!snap.judging || snap.standings.Judge(v) == voting.Counts)
			held := counts && placeOf(s.number, i) < tail && snap.held(v)
			switch stands := !s.replaced.has(i); {
			case !stands && held:
				snap.addVote(step.OpRetract, v)
			case stands && (held || !counts):
				skip.add(i)
				kept--
			}
		})
	}
	switch {
	case err != nil || kept == 0:
		return err
	case 2*kept >= int(s.entries) && !snap.st.unswept():
		snap.addBlock(block, &skip, kept)
		return nil
	}
	return snap.reader.eachVote(block, &skip, func(v *Vote) { snap.addVote(step.OpStep, v) }) // so that what is skipped stays here
}

func (snap *snapshot) addVote(op step.Op, v *Vote) {
	if _, nameless := snap.nameless[v.Cascade]; nameless || snap.standings.Redact(v) {
		v.Post = ""
	}
	snap.add(op, v)
}

// sendChangedRows sends the follows of resumed partitions, and the handles, that are not as they were at the cursor.
func (snap *snapshot) sendChangedRows() error {
	rows := snap.past.rows
	for account := range snap.past.returned.hashes {
		err := each(snap.it, followsOf(account), func(key, _ []byte) error {
			snap.past.add(note{table: tableFollows, key: string(key[followsOfPrefix:]), was: true})
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		value, err := find(snap.lookups, []byte(key))
		switch n := rows[key]; {
		case err != nil || value == nil: // a sweep has deleted it
		case n.table == tableFollows:
			err = snap.addChangedFollow(n, value)
		case snap.resumesAll():
			err = snap.addHandle(nil, value)
		}
		if err := cmp.Or(err, snap.sendPiece(128+len(value))); err != nil {
			return err
		}
	}
	return nil
}

func (snap *snapshot) addChangedFollow(n note, value []byte) error {
	row, err := decodeFollowRow(value)
	does := row.standing().follows
	if !does {
		row.source, row.target = n.source, n.target
	}
	if err == nil && snap.resumed.has(row.target) && row.counts(snap.standings.Of) && does != (n.was && snap.held(row.vote())) {
		snap.add(followOp(does), row.vote())
	}
	return err
}

func (snap *snapshot) addFollow(_, value []byte) error {
	row, err := decodeFollowRow(value)
	resumed := snap.past != nil && snap.resumed.has(row.target)
	if err == nil && row.standing().follows && snap.claimed.has(row.target) && !resumed && row.counts(snap.standings.Of) {
		snap.add(step.OpFollow, row.vote())
	}
	return err
}

func (snap *snapshot) addHandle(_, value []byte) error {
	row, err := decodeHandleRow(value)
	if err == nil && !snap.standings.Of(row.account).Deletes(row.order.Time) {
		snap.add(step.OpName, row.vote())
	}
	return err
}
