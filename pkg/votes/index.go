package votes

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// index says which blocks may hold a copy of a step, in under six bytes a step plus room to grow.
// A key in Pebble for each step would cost three times all the rest of a commit, and a Go map five
// times the memory. It is built from the blocks when first needed, so a crash cannot harm it.
//
// It grows by adding segments, so nothing is ever rehashed. Segments that outgrow
// its share of memory go to a scratch file, which is slower but has no limit.
type index struct {
	segments []*segment // only the last takes entries
	entries  int
	budget   int // bytes of memory

	create  func() (vfs.File, error)
	file    vfs.File
	spilled int64
	buffer  []byte // for what is read from the file
}

// segment is a hash table from identities to a run of up to 65,536 blocks. A bucket
// is one cache line: 16 tags of 16 bits, where 0 is free, and then their 16 blocks.
type segment struct {
	table      []byte // nil once it is in the file
	offset     int64  // in the file
	buckets    uint64
	room       int
	firstBlock uint64
}

const (
	bucketBytes = 64
	bucketSlots = 16
	bucketLoad  = 12 // entries, on average, in a full segment

	minSegmentEntries = 1 << 18
	maxSegmentBytes   = 64 << 20
)

func tagOf(identity uint64) uint16 { return max(1, uint16(identity)) }

func (g *segment) home(identity uint64) uint64 {
	bucket, _ := bits.Mul64(identity, g.buckets)
	return bucket
}

// prefetchedAtOnce is few enough that the buckets are still at hand when they are searched.
const prefetchedAtOnce = 64

// prefetch draws the buckets of some identities into the processor's cache. The waits for memory overlap here, and would not in a search.
func (g *segment) prefetch(identities []uint64) {
	var read byte
	for i := 0; i < len(identities) && g.table != nil; i++ {
		read += g.table[g.home(identities[i])*bucketBytes]
	}
	runtime.KeepAlive(read)
}

// match appends the blocks that a bucket has under a tag, and reports whether it is full.
func (g *segment) match(bucket *[bucketBytes]byte, tag uint16, blocks []uint64) (_ []uint64, full bool) {
	const lows, highs = 0x0001000100010001, 0x8000800080008000
	var equal uint64 // four tags are compared at a time
	for i := 0; i < 2*bucketSlots; i += 8 {
		x := binary.LittleEndian.Uint64(bucket[i:]) ^ uint64(tag)*lows
		equal |= (x - lows) &^ x & highs
	}
	for i := 0; equal != 0 && i < 2*bucketSlots; i += 2 {
		if binary.LittleEndian.Uint16(bucket[i:]) == tag {
			blocks = append(blocks, g.firstBlock+uint64(binary.LittleEndian.Uint16(bucket[2*bucketSlots+i:])))
		}
	}
	return blocks, binary.LittleEndian.Uint16(bucket[2*bucketSlots-2:]) != 0
}

// search appends the blocks that may hold an identity. table is the segment's, or nil to read the file.
func (x *index) search(g *segment, table []byte, identity uint64, blocks []uint64) (_ []uint64, err error) {
	for i, more := g.home(identity), true; more; i++ {
		if i == g.buckets {
			i = 0
		}
		var bucket []byte
		if table != nil {
			bucket = table[i*bucketBytes:]
		} else {
			bucket, err = x.read(g.offset+int64(i*bucketBytes), bucketBytes)
			if err != nil {
				return nil, err
			}
		}
		blocks, more = g.match((*[bucketBytes]byte)(bucket), tagOf(identity), blocks)
	}
	return blocks, nil
}

func (x *index) read(offset int64, n int) ([]byte, error) {
	x.buffer = slices.Grow(x.buffer[:0], n)[:n]
	_, err := x.file.ReadAt(x.buffer, offset)
	return x.buffer, err
}

func (x *index) last() *segment { return x.segments[len(x.segments)-1] }

// searchFull sets found[i] to the blocks that may hold identities[i], in all segments but the last. An identity of 0 is skipped.
func (x *index) searchFull(identities []uint64, found [][]uint64) (err error) {
	const readBytes = 4096 // what a read costs, in bytes that could be copied meanwhile
	for _, g := range x.segments[:len(x.segments)-1] {
		table := g.table
		if size := int(g.buckets * bucketBytes); table == nil && len(identities)*readBytes > size {
			table, err = x.read(g.offset, size)
		}
		for i := 0; i < len(identities) && err == nil; i++ {
			if i%prefetchedAtOnce == 0 {
				g.prefetch(identities[i:min(i+prefetchedAtOnce, len(identities))])
			}
			if identities[i] != 0 {
				found[i], err = x.search(g, table, identities[i], found[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// put notes that an identity is in a block, and no longer in the block was, which may be 0.
func (x *index) put(identity, was, block uint64) {
	g := x.last()
	tag := tagOf(identity)
	for i := g.home(identity); ; i = (i + 1) % g.buckets {
		bucket := (*[bucketBytes]byte)(g.table[i*bucketBytes:])
		for slot := 0; slot < 2*bucketSlots; slot += 2 {
			held, number := binary.LittleEndian.Uint16(bucket[slot:]), bucket[2*bucketSlots+slot:]
			if held == 0 {
				g.room, x.entries = g.room-1, x.entries+1
			} else if held != tag || g.firstBlock+uint64(binary.LittleEndian.Uint16(number)) != was {
				continue
			}
			binary.LittleEndian.PutUint16(bucket[slot:], tag)
			binary.LittleEndian.PutUint16(number, uint16(block-g.firstBlock))
			return
		}
	}
}

// hasRoom reports whether the last segment can take n entries, in blocks from nextBlock on.
func (x *index) hasRoom(n int, nextBlock uint64) bool {
	return len(x.segments) > 0 && x.last().room >= n && nextBlock+uint64(n/2+2)-x.last().firstBlock <= math.MaxUint16
}

// grow starts a segment for at least n entries, and for as many as expected if the memory allows.
func (x *index) grow(n, expected int, firstBlock uint64) error {
	largest := min(x.budget/4, maxSegmentBytes)
	buckets := max(min(max(expected, minSegmentEntries)/bucketLoad, largest/bucketBytes), n/bucketLoad+1)
	held := buckets*bucketBytes + largest // the buffer may come to hold a segment
	for _, g := range slices.Backward(x.segments) {
		held += len(g.table)
		if held > x.budget && g.table != nil {
			if err := x.spill(g); err != nil {
				return err
			}
		}
	}
	x.segments = append(x.segments, &segment{table: make([]byte, buckets*bucketBytes), buckets: uint64(buckets), room: buckets * bucketLoad, firstBlock: firstBlock})
	return nil
}

func (x *index) spill(g *segment) (err error) {
	if x.file == nil {
		x.file, err = x.create()
		if err != nil {
			return err
		}
	}
	n, err := x.file.Write(g.table)
	g.table, g.offset, x.spilled = nil, x.spilled, x.spilled+int64(n)
	return err
}

// drop empties the index.
func (x *index) drop() {
	if x.file != nil {
		_ = x.file.Close() // nothing in it is needed
	}
	*x = index{budget: x.budget, create: x.create}
}

// reserveIndex makes room for n entries, and builds the index first if there is none.
func (t *txn) reserveIndex(n int) error {
	if len(t.index.segments) == 0 {
		if err := t.buildIndex(); err != nil {
			return err
		}
	} else if t.index.hasRoom(n, t.st.Blocks+1) {
		return nil
	}
	for _, b := range t.blocks.open() { // a segment covers only blocks that began after it did
		t.closeBlock(b)
	}
	if t.index.hasRoom(n, t.st.Blocks+1) {
		return nil
	}
	return t.index.grow(n, 3*t.index.entries, t.st.Blocks+1) // every step is looked up in each segment, so they must be few
}

func (t *txn) buildIndex() error {
	x, expected := &t.index, t.blocks.entries()*5/4
	var identities []uint64
	return scan(t.batch, table(tableIdentities), func(key, row []byte) error {
		s, err := t.blocks.summaryAt(key, row, identityBytes)
		if err == nil && !x.hasRoom(blockEntries, s.number) {
			err = x.grow(blockEntries, expected-x.entries, s.number)
		}
		if err != nil {
			return err
		}
		identities = identities[:0]
		for i := range int(s.entries) {
			if !s.replaced.has(i) {
				identities = append(identities, binary.LittleEndian.Uint64(row[identityBytes*i:]))
			}
		}
		x.last().prefetch(identities)
		for _, identity := range identities {
			x.put(identity, 0, s.number)
		}
		return nil
	})
}
