package votes

import (
	"encoding/binary"
	"math/bits"

	"github.com/cockroachdb/pebble/v2"
	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
)

// The first byte of a key names its table. No key holds an account's name,
// because Pebble copies keys into files that no compaction rewrites.
const (
	tableErasures = 'e' // + the hash's key + the hash
	tableFollows  = 'f' // + a hash of source and target
	tableIDs      = 'i' // + a hash of target and id
	tableState    = 'm'
	tableBlocks   = 'p' // + the rest of a blockKey
)

// Each block of steps without an id is stored as two values, in the same order.
const (
	columnPrints = 'k' // what tells a duplicate
	columnVotes  = 'v' // what the feed carries
)

var stateKey = []byte{tableState}

// span is the keys from lower up to, and not including, upper.
type span struct{ lower, upper []byte }

var everything = span{[]byte{0}, []byte{0xff}}

func table(name byte) span { return span{[]byte{name}, []byte{name + 1}} }

func column(partition int32, name byte) span {
	return span{appendColumn(nil, partition, name), appendColumn(nil, partition, name+1)}
}

func appendColumn(b []byte, partition int32, name byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(b, tableBlocks), uint32(partition)), name)
}

// hashKey is the key of a follow or of a step with an id.
type hashKey [1 + 16]byte

func newHashKey(table byte, seed uint64, a, b string) hashKey {
	var room [128]byte
	sum := xxh3.Hash128Seed(append(appendText(room[:0], a), b...), seed).Bytes()
	key := hashKey{table}
	copy(key[1:], sum[:])
	return key
}

// blockKey names a block. Buckets of one fixed width would hold a single step
// of a sparse stream or millions of a dense one, so a block covers whatever
// stretch of time its votes do. Blocks sort by the class of that width and then
// by their last time: within a class, those that have expired come first, and
// those that may hold a given time are neighbours.
type blockKey struct {
	partition   int32
	column      byte
	class       uint8
	last, first step.Time
	sequence    uint64
}

const blockKeyBytes = 1 + 4 + 1 + 1 + 3*8

// widthClass is the least c with last − first < 4^c.
func widthClass(first, last step.Time) uint8 { return uint8(bits.Len64(uint64(last-first))+1) / 2 }

// reaches reports whether a block of this class that ends at k.last could start as early as t.
func (k blockKey) reaches(t step.Time) bool { return t >= k.last || widthClass(t, k.last) <= k.class }

// from is the least key of k's class that ends at or after t.
func (k blockKey) from(t step.Time) blockKey {
	k.last, k.first, k.sequence = t, step.NoTime, 0
	return k
}

func (k blockKey) nextClass() blockKey {
	k.class++
	return k.from(step.NoTime)
}

func (k blockKey) in(column byte) blockKey {
	k.column = column
	return k
}

const signBit = 1 << 63 // flipped, so that times before 1970 sort first

func (k blockKey) bytes() []byte {
	b := append(appendColumn(make([]byte, 0, blockKeyBytes), k.partition, k.column), k.class)
	b = binary.BigEndian.AppendUint64(b, uint64(k.last)^signBit)
	b = binary.BigEndian.AppendUint64(b, uint64(k.first)^signBit)
	return binary.BigEndian.AppendUint64(b, k.sequence)
}

func decodeBlockKey(b []byte) (blockKey, error) {
	if len(b) != blockKeyBytes || b[0] != tableBlocks {
		return blockKey{}, errMalformed
	}
	k := blockKey{
		partition: int32(binary.BigEndian.Uint32(b[1:])),
		column:    b[5],
		class:     b[6],
		last:      step.Time(binary.BigEndian.Uint64(b[7:]) ^ signBit),
		first:     step.Time(binary.BigEndian.Uint64(b[15:]) ^ signBit),
		sequence:  binary.BigEndian.Uint64(b[23:]),
	}
	if k.first > k.last || k.class != widthClass(k.first, k.last) {
		return blockKey{}, errMalformed
	}
	return k, nil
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
func scan(db *pebble.DB, s span, visit func(key, value []byte) error) error {
	it, err := db.NewIter(nil)
	if err != nil {
		return err
	}
	defer it.Close()
	return each(it, s, visit)
}
