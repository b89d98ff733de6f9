package votes

import (
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// A block is up to 256 entries, end to end, so adding one only appends bytes. An entry is
// an op and a vote. A name is spelled once in a block, and later entries point back to it.
// The store and the feed share the encoding, so a block goes from one to the other as it is.
const (
	blockEntries = 256
	blockBytes   = 64 << 10 // a block is full once it has this many
)

// An entry opens with two bytes. One has its op, and which optional fields follow. The other has its length, or 0 if that does not fit.
const (
	opMask    = 1<<3 - 1
	hasWeight = 1 << (iota + 2) // absent means 1
	hasPost
	hasCascade // in place of a post whose name is not known
	hasTags
	hasHandles

	headBytes     = 2
	minEntryBytes = headBytes + 3 // and the time and two empty names
)

// opTombstone marks an entry that only keeps the version of a step that is retracted or deleted.
const opTombstone = step.Op(opMask)

// opPost marks an entry that stands for [step.OpPost], whose number does not fit. It has the text in place of a target.
const opPost = opTombstone - 1

// tombstone packs a version into the fields of a vote.
func tombstone(v voting.Version) Vote {
	return Vote{Time: v.Time, Cascade: uint64(v.Content), Weight: v.Weight}
}

func versionOf(op step.Op, v *Vote) voting.Version {
	if op == opTombstone {
		return voting.Version{Time: v.Time, Content: uint32(v.Cascade), Weight: v.Weight}
	}
	return v.Version()
}

// positions is a set of the entries of one block.
type positions [blockEntries / 64]uint64

var allPositions = positions{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}

func (p *positions) add(i int)      { p[i/64] |= 1 << (i % 64) }
func (p *positions) has(i int) bool { return p[i/64]&(1<<(i%64)) != 0 }

func (p *positions) without(others positions) (rest positions) {
	for i := range p {
		rest[i] = p[i] &^ others[i]
	}
	return rest
}

func (p *positions) append(b []byte) []byte {
	for _, word := range p {
		b = binary.AppendUvarint(b, word)
	}
	return b
}

func (d *decoder) positions() (p positions) {
	for i := range p {
		p[i] = d.uvarint()
	}
	return p
}

// blockWriter encodes one block.
type blockWriter struct {
	bytes   []byte
	entries int
	base    step.Time    // of the first entry; the others are relative to it
	spelled [2048]uint16 // where a name with this hash is, or 0
}

func (w *blockWriter) reset() { *w = blockWriter{bytes: w.bytes[:0]} }

func (w *blockWriter) full() bool {
	return w.entries == blockEntries || w.entries > 1 && len(w.bytes) >= blockBytes
}

func (w *blockWriter) add(op step.Op, v *Vote) {
	start, head := len(w.bytes), byte(op)
	w.bytes = binary.AppendVarint(append(w.bytes, 0, 0), int64(v.Time-w.base))
	w.entries++
	if w.entries == 1 {
		w.base = v.Time
	}
	w.name(v.Source)
	w.name(v.Target)
	if v.Weight != 1 {
		head |= hasWeight
		w.bytes = binary.LittleEndian.AppendUint64(w.bytes, math.Float64bits(v.Weight))
	}
	if v.Post != "" {
		head |= hasPost
		w.name(v.Post)
	} else if v.Cascade != 0 {
		head |= hasCascade
		w.bytes = binary.LittleEndian.AppendUint64(w.bytes, v.Cascade)
	}
	if len(v.Tags) > 0 {
		head |= hasTags
		w.bytes = appendCount(w.bytes, len(v.Tags))
		for _, tag := range v.Tags {
			w.name(tag)
		}
	}
	if v.SourceName != "" || v.TargetName != "" {
		head |= hasHandles
		w.name(v.SourceName)
		w.name(v.TargetName)
	}
	w.bytes[start] = head
	if len(w.bytes)-start <= math.MaxUint8 {
		w.bytes[start+1] = byte(len(w.bytes) - start)
	}
}

// name writes twice the length of s and then s, or one more than twice the place where it did so before.
func (w *blockWriter) name(s string) {
	if len(s) > 2 {
		place := &w.spelled[xxh3.HashString(s)%uint64(len(w.spelled))]
		if *place != 0 && spelledAt(w.bytes, uint64(*place)) == s {
			w.bytes = appendCount(w.bytes, 2*int(*place)+1)
			return
		}
		if len(w.bytes) <= math.MaxUint16 {
			*place = uint16(len(w.bytes))
		}
	}
	w.bytes = append(appendCount(w.bytes, 2*len(s)), s...)
}

// spelledAt returns the name at a place in a block, or "" if there is none.
func spelledAt(block []byte, place uint64) string {
	d := decoder{rest: block[min(place, uint64(len(block))):]}
	return asText(d.bytes(d.uvarint() / 2))
}

// blockReader goes through the entries of a block. The votes' strings share the block's memory.
type blockReader struct {
	decoder // the entry at hand
	block   []byte
	unread  []byte
	base    step.Time
	head    byte
	index   int
	tags    []string // spare room, so that votes share an allocation
}

func (r *blockReader) start(block []byte) {
	*r = blockReader{block: block, unread: block, index: -1, tags: r.tags}
}

// next moves to the next entry, and reports false at the end or after a fault.
func (r *blockReader) next() bool {
	if len(r.unread) < minEntryBytes || r.bad || r.index+1 == blockEntries {
		r.rest = r.unread
		return false
	}
	r.head = r.unread[0]
	length := int(r.unread[1])
	if length == 0 {
		r.rest = r.unread[headBytes:]
		r.fields(new(Vote))
		length = len(r.unread) - len(r.rest)
	}
	if r.bad || length < minEntryBytes || length > len(r.unread) {
		r.fault()
		return false
	}
	r.rest, r.unread = r.unread[headBytes:length], r.unread[length:]
	r.index++
	if r.index == 0 {
		first := r.decoder
		r.base = step.Time(first.varint())
	}
	return true
}

func (r *blockReader) op() step.Op { return step.Op(r.head & opMask) }

// vote decodes the entry at hand.
func (r *blockReader) vote(v *Vote) {
	r.fields(v)
	r.bad = r.bad || len(r.rest) > 0
}

func (r *blockReader) fields(v *Vote) {
	*v = Vote{Time: step.Time(r.varint()), Source: r.name(), Target: r.name(), Weight: 1}
	if r.index > 0 {
		v.Time += r.base
	}
	if r.head&hasWeight != 0 {
		v.Weight = r.weight()
	}
	if r.head&hasPost != 0 {
		v.Post = r.name()
		v.Cascade = voting.Cascade(v.Post)
	} else if r.head&hasCascade != 0 {
		v.Cascade = r.fixed64()
	}
	if r.head&hasTags != 0 {
		n := r.count(1)
		if n > len(r.tags) {
			r.tags = make([]string, max(n, blockEntries))
		}
		v.Tags, r.tags = r.tags[:n:n], r.tags[n:]
		for i := range v.Tags {
			v.Tags[i] = r.name()
		}
	}
	if r.head&hasHandles != 0 {
		v.SourceName = r.name()
		v.TargetName = r.name()
	}
}

func (r *blockReader) name() string {
	n := r.uvarint()
	if n%2 == 1 {
		return spelledAt(r.block, n/2)
	}
	return asText(r.bytes(n / 2))
}

// eachVote visits the steps of a block that are not in skip. The vote is valid only during the call.
func (r *blockReader) eachVote(block []byte, skip *positions, visit func(*Vote)) error {
	var v Vote
	for r.start(block); r.next(); {
		if r.op() == step.OpStep && !skip.has(r.index) {
			r.vote(&v)
			visit(&v)
		}
	}
	return r.finish()
}
