package votes

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// A frame is an [Update] on the wire, after its length in four bytes. It has the number of changes,
// sections that hold that many, and a tail in JSON. A section is the entries to skip, and a block.
const (
	lengthBytes   = 4
	maxFrameBytes = 64 << 20
)

type tail struct {
	Notices  []notice  `json:"notices,omitempty"`
	Position *Position `json:"position,omitempty"`
}

// notice is a change to the standing of an account or a post.
type notice struct {
	Op       step.Op   `json:"op"`
	Name     string    `json:"name"`
	Time     step.Time `json:"time"`
	Standing []byte    `json:"standing"`
}

// frame builds an update. The methods of a nil frame do nothing.
type frame struct {
	limit       int // bytes, past which it takes no more; 0 for no limit
	changes     int
	stored      []byte // sections that are stored blocks. They go first, as the others may take back their steps.
	sections    []byte
	block       blockWriter
	notices     []notice
	noticeBytes int
	withheld    *step.Time // see [Position]
}

func (f *frame) size() int {
	return len(f.stored) + len(f.sections) + len(f.block.bytes) + f.noticeBytes
}

func (f *frame) overflows() bool { return f.limit > 0 && f.size() > f.limit }

func (f *frame) add(op step.Op, v *Vote) {
	if f == nil || f.overflows() {
		return
	}
	f.block.add(op, v)
	if f.block.full() {
		f.closeBlock()
	}
}

func (f *frame) notify(op step.Op, name string, at step.Time, standing voting.Standing) {
	if f == nil || f.overflows() {
		return
	}
	n := notice{op, name, at, standing.Append(nil)}
	f.notices = append(f.notices, n)
	f.noticeBytes += 128 + 6*len(n.Name) + 2*len(n.Standing) // at most, as JSON
}

func (f *frame) withhold(t step.Time) {
	if f != nil && (f.withheld == nil || t > *f.withheld) {
		f.withheld = new(t)
	}
}

// addBlock adds a stored block, of which n entries are steps that are not in skip.
func (f *frame) addBlock(block []byte, skip *positions, n int) {
	if f != nil && !f.overflows() {
		f.changes += n
		f.stored = appendSection(f.stored, block, skip)
	}
}

func appendSection(b, block []byte, skip *positions) []byte {
	return append(appendCount(skip.append(b), len(block)), block...)
}

func (f *frame) closeBlock() {
	if f.block.entries > 0 {
		f.changes += f.block.entries
		f.sections = appendSection(f.sections, f.block.bytes, &positions{})
		f.block.reset()
	}
}

// finish returns the frame as it goes on the wire, and empties it.
func (f *frame) finish(p *Position) []byte {
	f.closeBlock()
	if p != nil {
		p.Withheld = f.withheld
		f.withheld = nil
	}
	wire := joinFrame(f.changes, f.stored, f.sections, tail{f.notices, p})
	f.changes, f.stored, f.sections = 0, f.stored[:0], f.sections[:0]
	f.notices, f.noticeBytes = nil, 0
	return wire
}

func bareFrame(p *Position) []byte { return joinFrame(0, nil, nil, tail{Position: p}) }

func joinFrame(changes int, stored, sections []byte, t tail) []byte {
	text, _ := json.Marshal(t) // it holds nothing that cannot be written
	count := appendCount(nil, changes)
	length := binary.BigEndian.AppendUint32(nil, uint32(len(count)+len(stored)+len(sections)+len(text)))
	return bytes.Join([][]byte{length, count, stored, sections, text}, nil)
}

// decodeUpdate reads a frame of a topic with so many partitions. It may reuse the memory of spare.
func decodeUpdate(payload []byte, partitions int, spare []Change) (Update, error) {
	d := decoder{rest: payload}
	n := d.count(minEntryBytes)
	changes := slices.Grow(spare[:0], n)
	var r blockReader
	for len(changes) < n && !d.bad {
		skip := d.positions()
		for r.start(d.bytes(d.uvarint())); r.next(); {
			if r.op() == opTombstone || skip.has(r.index) {
				continue
			} else if len(changes) == n {
				d.fault()
				break
			}
			changes = changes[:len(changes)+1]
			c := &changes[len(changes)-1]
			r.vote(&c.Vote)
			c.Op, c.Standing, c.First = r.op(), nil, 0
			if c.Op == opPost {
				post, err := unpackPost(&c.Vote)
				d.bad = d.bad || err != nil
				*c = post.Change(post.cascade, post.until)
			}
			c.Partition = voting.Home(c.Target, partitions)
		}
		d.bad = d.bad || r.finish() != nil
	}
	var t tail
	if d.bad || json.Unmarshal(d.rest, &t) != nil {
		return Update{}, fmt.Errorf("reading the feed: %w", errMalformed)
	}
	for _, n := range t.Notices {
		standing, err := voting.ParseStanding(n.Standing)
		if err != nil {
			return Update{}, fmt.Errorf("reading the feed: %w", err)
		}
		c := Change{Op: n.Op, Partition: voting.Home(n.Name, partitions), Vote: Vote{Target: n.Name, Time: n.Time}, Standing: &standing}
		if n.Op == step.OpDelete {
			c.Post, c.Cascade = n.Name, voting.Cascade(n.Name)
		}
		changes = append(changes, c)
	}
	return Update{changes, t.Position, payload}, nil
}
