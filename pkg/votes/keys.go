package votes

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/zeebo/xxh3"
)

// The first byte of a key names its table. No key holds an account's name,
// because Pebble copies keys into files that no compaction rewrites.
const (
	tableDeletions = 'd' // + the hash of a post's name
	tableStandings = 'e' // + a keyed digest of the account
	tableFollows   = 'f' // + a hash of source and target
	tableFollowsOf = 'g' // + a hash of either account + the key of a follow that stands
	tableJournal   = 'j' // + the number of a commit
	tableState     = 'm'
	tableHandles   = 'n' // + a hash of the account

	// A block is a row in each of these, under its number.
	tableAccounts   = 'a' // two hashes for each entry, to find the votes of an account
	tableIdentities = 'k' // a hash for each entry, to find the copies of a step
	tableSummaries  = 's'
	tableEntries    = 'v' // what the feed carries
	tablePosts      = 't' // in place of tableEntries, for a block of posts
)

var (
	standingTables = span{[]byte{tableDeletions}, []byte{tableStandings + 1}}
	stateKey       = []byte{tableState}
	blockTables    = []byte{tableAccounts, tableIdentities, tableSummaries, tablePosts, tableEntries}
)

// span is the keys from lower up to, and not including, upper.
type span struct{ lower, upper []byte }

var everything = span{[]byte{0}, []byte{0xff}}

func table(name byte) span { return span{[]byte{name}, []byte{name + 1}} }

func blockKey(table byte, number uint64) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 9), table), number)
}

func blockNumber(key []byte) (uint64, error) {
	if len(key) != 9 {
		return 0, errMalformed
	}
	return binary.BigEndian.Uint64(key[1:]), nil
}

func hashPair(seed uint64, a, b string) [16]byte {
	var room [192]byte
	return xxh3.Hash128Seed(append(appendText(room[:0], a), b...), seed).Bytes()
}

func hashKey(table byte, seed uint64, a, b string) []byte {
	hash := hashPair(seed, a, b)
	return append([]byte{table}, hash[:]...)
}

// each calls visit for the keys of s in order. They are valid only during the call.
func each(it *pebble.Iterator, s span, visit func(key, value []byte) error) error {
	it.SetBounds(s.lower, s.upper)
	for ok := it.First(); ok; ok = it.Next() {
		value, err := it.ValueAndErr()
		if err == nil {
			err = visit(it.Key(), value)
		}
		if err != nil {
			return err
		}
	}
	return it.Error()
}

// scan is each on an iterator of its own.
func scan(r pebble.Reader, s span, visit func(key, value []byte) error) error {
	it, err := r.NewIter(nil)
	if err != nil {
		return err
	}
	defer it.Close()
	return each(it, s, visit)
}

var errSliceDone = errors.New("the slice is done")

// scanSlice is scan until done reports true. It returns the key to go on from, or nil at the end.
func scanSlice(r pebble.Reader, s span, done func() bool, visit func(key, value []byte) error) (next []byte, err error) {
	err = scan(r, s, func(key, value []byte) error {
		if done() {
			next = bytes.Clone(key)
			return errSliceDone
		}
		return visit(key, value)
	})
	if errors.Is(err, errSliceDone) {
		err = nil
	}
	return next, err
}

// get appends the value of key to dst, or nothing if there is none.
func get(r pebble.Reader, key, dst []byte) ([]byte, error) {
	value, closer, err := r.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return dst, nil
	} else if err != nil {
		return nil, err
	}
	defer closer.Close()
	return append(dst, value...), nil
}

// find returns the value of a key, or nil if there is none. It is valid until the iterator moves.
func find(it *pebble.Iterator, key []byte) ([]byte, error) {
	if it.SeekGE(key) && string(it.Key()) == string(key) {
		return it.ValueAndErr()
	}
	return nil, it.Error()
}

// seek is find for a key that must be there.
func seek(it *pebble.Iterator, key []byte) ([]byte, error) {
	value, err := find(it, key)
	if err == nil && (!it.Valid() || string(it.Key()) != string(key)) {
		return nil, errMalformed
	}
	return value, err
}
