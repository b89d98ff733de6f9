package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// rawBatch is a record batch as Kafka stores it. Its header is read here, and
// the rest by franz-go, which also checks the sum over both.
type rawBatch []byte

const batchHeaderSize = 61

// batches splits a fetched stretch of log, less the cut-off batch that may end it.
func batches(log []byte) iter.Seq[rawBatch] {
	return func(yield func(rawBatch) bool) {
		for len(log) > 17 {
			size := 12 + int(binary.BigEndian.Uint32(log[8:]))
			if size <= 17 || size > len(log) || !yield(rawBatch(log[:size])) {
				return
			}
			log = log[size:]
		}
	}
}

// legacy reports a message set from before Kafka 0.11, whose only offset is its last.
func (b rawBatch) legacy() bool { return b[16] < 2 || len(b) < batchHeaderSize }

// field reads a number from the header, or 0 from a legacy message set.
func (b rawBatch) field(at, size int) (n int64) {
	if b.legacy() {
		return 0
	}
	for _, c := range b[at : at+size] {
		n = n<<8 | int64(c)
	}
	return n
}

func (b rawBatch) offset() int64         { return int64(binary.BigEndian.Uint64(b)) }
func (b rawBatch) transactional() bool   { return b.field(21, 2)&0x10 != 0 }
func (b rawBatch) control() bool         { return b.field(21, 2)&0x20 != 0 }
func (b rawBatch) latestTime() time.Time { return time.UnixMilli(b.field(35, 8)) }
func (b rawBatch) producer() int64       { return b.field(43, 8) }
func (b rawBatch) count() int            { return int(b.field(57, 4)) }

func (b rawBatch) next() Cursor {
	if b.legacy() {
		return Cursor{Offset: b.offset() + 1, Epoch: -1}
	}
	return Cursor{Offset: b.offset() + b.field(23, 4) + 1, Epoch: int32(b.field(12, 4))}
}

// aborts holds, for each producer, where its aborted transactions begin.
type aborts map[int64][]int64

func newAborts(answer *kmsg.FetchResponseTopicPartition) aborts {
	a := aborts{}
	for _, t := range answer.AbortedTransactions {
		a[t.ProducerID] = append(a[t.ProducerID], t.FirstOffset)
	}
	for _, starts := range a {
		slices.Sort(starts)
	}
	return a
}

// covers reports whether the batch is part of an aborted transaction. It must see every batch, in order.
func (a aborts) covers(b rawBatch) bool {
	if !b.transactional() {
		return false
	}
	starts := a[b.producer()]
	if len(starts) == 0 || b.offset() < starts[0] {
		return false
	}
	if b.control() { // a producer has one transaction open, so this ends it
		a[b.producer()] = starts[1:]
	}
	return true
}

// parser opens fetched batches.
type parser struct {
	*Reader
	decompressor kgo.Decompressor
	pools        []kgo.Pool
	cursors      map[int32]Cursor
	records      []kgo.Record
}

func newParser(r *Reader, from map[int32]Cursor) *parser {
	// The client's decompressor is the only one that has its limit.
	p := &parser{Reader: r, decompressor: r.client.OptValue(kgo.WithDecompressor).(kgo.Decompressor), cursors: maps.Clone(from)}
	p.pools = []kgo.Pool{p}
	return p
}

// GetRecords implements [kgo.PoolRecords] with one slice, as one batch is open at a time.
func (p *parser) GetRecords(n int) []kgo.Record {
	clear(p.records)
	p.records = slices.Grow(p.records[:0], n)[:n]
	return p.records[:n:n]
}

// PutRecords implements [kgo.PoolRecords].
func (*parser) PutRecords([]kgo.Record) {}

func (p *parser) parse(answers []kmsg.FetchResponseTopicPartition, deliver func(*Batch) error) error {
	for i := range answers {
		answer := &answers[i]
		aborted := newAborts(answer)
		for raw := range batches(answer.RecordBatches) {
			batch := Batch{Partition: answer.Partition, Next: raw.next(), End: answer.LastStableOffset, More: true}
			if err := p.open(raw, &batch); err != nil {
				return fmt.Errorf("the batch at offset %d of %s partition %d is damaged: %w", raw.offset(), p.topic, batch.Partition, err)
			}
			if aborted.covers(raw) {
				batch.Records, batch.Oversize = nil, nil
			}
			p.cursors[batch.Partition] = batch.Next
			if err := deliver(&batch); err != nil {
				return err
			}
		}
		last := Batch{Partition: answer.Partition, Next: p.cursors[answer.Partition], End: answer.LastStableOffset, More: i < len(answers)-1}
		if err := deliver(&last); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) open(raw rawBatch, into *Batch) error {
	if raw.count() <= p.batchSize/int(unsafe.Sizeof(kgo.Record{})) {
		options := kgo.ProcessFetchPartitionOpts{Offset: p.cursors[into.Partition].Offset, Topic: p.topic, Partition: into.Partition, Pools: p.pools}
		answer := kmsg.FetchResponseTopicPartition{Partition: into.Partition, RecordBatches: raw}
		opened, next := kgo.ProcessFetchPartition(options, &answer, p.decompressor, nil)
		if opened.Err == nil && next != into.Next.Offset {
			return fmt.Errorf("its records end at offset %d, not %d", next, into.Next.Offset)
		}
		into.Records = opened.Records
		if !errors.Is(opened.Err, kgo.ErrMaxDecompress) {
			return opened.Err
		}
	}
	into.Oversize = &Oversize{Offset: raw.offset(), Records: raw.count(), Raw: raw}
	return nil
}
