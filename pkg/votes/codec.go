package votes

import (
	"encoding/binary"
	"math"
	"unsafe"

	"bellwether/pkg/step"
)

// A block is a count and then that many votes. The store and the feed share
// the encoding, so a block goes from one to the other as it is.

// The flags that open a vote say which of its optional fields follow.
const (
	hasWeight = 1 << iota // absent means 1
	hasCascade
	hasTags
	allFlags = hasWeight | hasCascade | hasTags
)

// minVoteBytes is the flags, the time and two empty names.
const minVoteBytes = 4

// appendVote encodes v, with its time as a distance from that of the vote before.
func appendVote(b []byte, v *Vote, before step.Time) []byte {
	flags := len(b)
	b = binary.AppendVarint(append(b, 0), int64(v.Time-before))
	b = appendText(appendText(b, v.Source), v.Target)
	if v.Weight != 1 {
		b[flags] |= hasWeight
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v.Weight))
	}
	if v.Cascade != 0 {
		b[flags] |= hasCascade
		b = binary.LittleEndian.AppendUint64(b, v.Cascade)
	}
	if len(v.Tags) > 0 {
		b[flags] |= hasTags
		b = appendCount(b, len(v.Tags))
		for _, tag := range v.Tags {
			b = appendText(b, tag)
		}
	}
	return b
}

func appendBlock(b []byte, votes ...Vote) []byte {
	b = appendCount(b, len(votes))
	var before step.Time
	for i := range votes {
		b = appendVote(b, &votes[i], before)
		before = votes[i].Time
	}
	return b
}

// decodeBlock reuses the memory of into. The votes' strings share block's.
func decodeBlock(into []Vote, block []byte) ([]Vote, error) {
	d := decoder{rest: block}
	into = into[:0]
	var v Vote
	for range d.count(minVoteBytes) {
		d.vote(&v, v.Time)
		into = append(into, v)
	}
	return into, d.finish()
}

func appendCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendText(b []byte, s string) []byte { return append(appendCount(b, len(s)), s...) }

func appendBool(b []byte, x bool) []byte {
	if x {
		return append(b, 1)
	}
	return append(b, 0)
}

// decoder reads what the append functions wrote. After a fault it gives zeros,
// and finish reports it. Strings share the input's memory.
type decoder struct {
	rest []byte
	bad  bool
	tags []string // spare room, so that votes share an allocation
}

func (d *decoder) fault() { d.rest, d.bad = nil, true }

func (d *decoder) finish() error {
	if d.bad || len(d.rest) > 0 {
		return errMalformed
	}
	return nil
}

func (d *decoder) uvarint() uint64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		x := d.rest[0]
		d.rest = d.rest[1:]
		return uint64(x)
	}
	x, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.fault()
		return 0
	}
	d.rest = d.rest[n:]
	return x
}

func (d *decoder) varint() int64 {
	x := d.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

// upTo reads a number from 0 to limit.
func (d *decoder) upTo(limit int) int {
	x := d.uvarint()
	if x > uint64(limit) {
		d.fault()
		return 0
	}
	return int(x)
}

func (d *decoder) partition() int32 { return int32(d.upTo(math.MaxInt32)) }

// count reads how many items follow, and refuses more than could fit.
func (d *decoder) count(minItemBytes int) int {
	n := d.upTo(len(d.rest))
	if n*minItemBytes > len(d.rest) {
		d.fault()
		return 0
	}
	return n
}

func (d *decoder) fixed64() uint64 {
	if len(d.rest) < 8 {
		d.fault()
		return 0
	}
	x := binary.LittleEndian.Uint64(d.rest)
	d.rest = d.rest[8:]
	return x
}

func (d *decoder) text() string {
	n := d.count(1)
	if n == 0 {
		return ""
	}
	s := unsafe.String(&d.rest[0], n)
	d.rest = d.rest[n:]
	return s
}

func (d *decoder) vote(v *Vote, before step.Time) {
	flags := d.upTo(allFlags)
	v.Time = before + step.Time(d.varint())
	v.Source, v.Target = d.text(), d.text()
	v.Weight, v.Cascade, v.Tags = 1, 0, nil
	if flags&hasWeight != 0 {
		v.Weight = math.Float64frombits(d.fixed64())
		if !(v.Weight >= 0 && v.Weight <= 1) {
			d.fault()
		}
	}
	if flags&hasCascade != 0 {
		v.Cascade = d.fixed64()
	}
	if flags&hasTags != 0 {
		n := d.count(1)
		if n > len(d.tags) {
			d.tags = make([]string, max(n, min(len(d.rest)/32, 4096)))
		}
		v.Tags, d.tags = d.tags[:n:n], d.tags[n:]
		for i := range v.Tags {
			v.Tags[i] = d.text()
		}
	}
}

func (d *decoder) bool() bool { return d.upTo(1) == 1 }
