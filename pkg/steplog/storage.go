package steplog

import (
	"bytes"
	"encoding/gob"
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"bellwether/internal/parallel"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Storage keeps the parts of a log that no longer change, such as in mapped files.
type Storage interface {
	// Put returns a block with the same bytes. If it fails, the log keeps them on the heap.
	Put(data []byte) (*Block, error)
	// Get returns a block that was put. It must fail unless the bytes are as they were.
	Get(name string) (*Block, error)
}

// Block is some bytes in a storage. They must stay valid for as long as the Block is reachable, and be aligned to eight.
type Block struct {
	Name  string
	Bytes []byte
}

// unstored marks what a storage has refused, so that only a checkpoint tries again.
var unstored = new(Block)

// store moves the segments and chunks that have filled up, or changed, to the storage.
func (l *Log) store() {
	if l.options.Storage == nil {
		return
	}
	put := func(data []byte) *Block {
		block, err := l.options.Storage.Put(data)
		if err != nil {
			return unstored
		}
		return block
	}
	for t := range l.tables {
		table := &l.tables[t]
		for i, seg := range table.segments {
			if seg.block == nil && len(seg.times) == segmentRows {
				table.own()
				table.segments[i] = new(*seg)
				table.segments[i].lieIn(put(seg.encode()), segmentRows)
			}
		}
	}
	for d := range l.dictionaries {
		names := &l.dictionaries[d]
		for i, c := range names.chunks {
			if c.block == nil {
				names.chunks = slices.Clone(names.chunks)
				names.chunks[i] = new(*c)
				names.chunks[i].lieIn(put(c.encode()), chunkNames)
			}
		}
	}
}

func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(*new(T))))
}

// take cuts n items from the front of some bytes.
func take[T any](data *[]byte, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	items := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData((*data)[:size]))), n)
	*data = (*data)[size:]
	return items
}

func (s *segment) encode() []byte {
	parts := [][]byte{bytesOf(s.times)}
	for c, column := range s.columns {
		if s.Greatest[c] != 0 {
			parts = append(parts, bytesOf(column))
		}
	}
	return slices.Concat(parts...)
}

// lieIn makes the segment read its rows from a block.
func (s *segment) lieIn(block *Block, rows int) {
	s.block = block
	if block == unstored {
		return
	}
	data := block.Bytes
	s.times = take[step.Time](&data, rows)
	for c := range s.columns {
		s.columns[c] = zeros[:rows:rows]
		if s.Greatest[c] != 0 {
			s.columns[c] = take[uint32](&data, rows)
		}
	}
}

func (c *chunk) encode() []byte { return slices.Concat(bytesOf(c.keys), bytesOf(c.ends), c.text) }

func (c *chunk) lieIn(block *Block, names int) {
	c.block = block
	if block == unstored {
		return
	}
	data := block.Bytes
	c.keys = take[uint64](&data, names)
	c.ends = take[uint32](&data, names)
	c.text = slices.Clip(data)
}

// checkpointFormat changes with any change to what a checkpoint or a block holds, or to how a tag is made canonical.
const checkpointFormat = 2

type checkpoint struct {
	Kind         kind
	Lost         step.Time
	Dropped      int
	Next         [tableCount]int
	Tables       [tableCount][]storedSegment
	Dictionaries [dictionaryCount][]stored
}

// kind is what must be equal for a log to take over another's checkpoint.
type kind struct {
	Format  int
	Params  voting.Params
	Weights bool
}

func (o Options) kind() kind { return kind{checkpointFormat, o.Params, o.Weights} }

type stored struct {
	Block string
	Items int
}

type storedSegment struct {
	Stored  stored
	Summary summary
}

// Checkpoint reclaims, and puts all that the log holds in its storage. It returns what [Restore] needs, and the blocks that this names.
func (l *Log) Checkpoint() (state []byte, blocks []*Block, err error) {
	l.Reclaim()
	keep := func(block *Block, encode func() []byte, items int) stored {
		if err == nil && (block == nil || block == unstored) {
			block, err = l.options.Storage.Put(encode())
		}
		if err != nil {
			return stored{}
		}
		blocks = append(blocks, block)
		return stored{block.Name, items}
	}
	c := checkpoint{Kind: l.options.kind(), Lost: l.lost, Dropped: l.dropped}
	for t, table := range l.tables {
		c.Next[t] = table.next
		for _, seg := range table.segments {
			c.Tables[t] = append(c.Tables[t], storedSegment{keep(seg.block, seg.encode, len(seg.times)), seg.summary})
		}
	}
	for d := range l.dictionaries {
		names := &l.dictionaries[d]
		for _, part := range append(slices.Clip(names.chunks), &names.head) {
			if len(part.keys) > 0 {
				c.Dictionaries[d] = append(c.Dictionaries[d], keep(part.block, part.encode, len(part.keys)))
			}
		}
	}
	var encoded bytes.Buffer
	err = errors.Join(err, gob.NewEncoder(&encoded).Encode(c))
	return encoded.Bytes(), blocks, err
}

// Restore returns the log that made a checkpoint. It fails if that was of another format or other options, or if a block is missing.
func Restore(o Options, state []byte) (*Log, error) {
	l := New(o)
	var c checkpoint
	if err := gob.NewDecoder(bytes.NewReader(state)).Decode(&c); err != nil {
		return nil, err
	}
	if c.Kind != l.options.kind() {
		return nil, errors.New("the checkpoint is of another format, or of other settings")
	}
	l.lost, l.dropped, l.clockStale = c.Lost, c.Dropped, true
	var errs [2]error
	parallel.All(2, func(i int) {
		errs[i] = []func(*checkpoint) error{l.restoreTables, l.restoreDictionaries}[i](&c)
	})
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for t := range l.tables {
		if t != stepTable || l.dictionaries[texts].Len() > 0 {
			for r := range l.tables[t].rows() {
				l.label(t, &r)
			}
		}
	}
	return l, nil
}

// get returns a block. One that is not full comes as a copy on the heap, since it will grow.
func (l *Log) get(s stored, full int) (*Block, error) {
	block, err := l.options.Storage.Get(s.Block)
	if err != nil || s.Items == full {
		return block, err
	}
	aligned := bytesOf(make([]uint64, len(block.Bytes)/8+1))
	return &Block{Bytes: aligned[:copy(aligned, block.Bytes)]}, nil
}

func (l *Log) restoreTables(c *checkpoint) error {
	for t, segments := range c.Tables {
		l.tables[t].next = c.Next[t]
		for _, s := range segments {
			block, err := l.get(s.Stored, segmentRows)
			if err != nil {
				return err
			}
			seg := &segment{summary: s.Summary}
			seg.lieIn(block, s.Stored.Items)
			if s.Stored.Items < segmentRows {
				seg.block = nil
			}
			l.tables[t].segments = append(l.tables[t].segments, seg)
		}
	}
	return nil
}

func (l *Log) restoreDictionaries(c *checkpoint) error {
	for d, chunks := range c.Dictionaries {
		names := &l.dictionaries[d]
		for _, s := range chunks {
			block, err := l.get(s, chunkNames)
			if err != nil {
				return err
			}
			part := new(chunk)
			part.lieIn(block, s.Items)
			if s.Items == chunkNames {
				names.chunks = append(names.chunks, part)
			} else {
				names.head = chunk{keys: part.keys, ends: part.ends, text: part.text}
			}
		}
		names.slots = make([]atomic.Uint64, 16+names.Len()*3/2)
		for number := range uint32(names.Len()) {
			if key := names.Hash(number); key != 0 {
				names.put(slotHash(key)<<32 | uint64(number+1))
			}
		}
	}
	return nil
}
