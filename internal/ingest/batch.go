package ingest

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/internal/formats/registry"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
)

// A batch is full at either of these.
const (
	batchEntries = 32 << 10
	batchBytes   = 8 << 20
)

// batch is what one commit carries.
type batch struct {
	entries   []votes.Entry
	forwarded []forwarded
	rejects   []reject
	removals  []removal
	reached   map[source]position
	unsent    map[int32]int64 // see [notes]

	refused map[step.Reason]int
	ignored int // sound events that are not reshares
	bytes   int // of records, which the batch keeps in memory
}

// source is a partition of the input topic, or of the repartition topic.
type source struct {
	partition   int32
	repartition bool
}

// position is how far a batch reaches in one source.
type position struct {
	stream.Cursor
	end int64 // of the partition, when it was fetched
}

func newBatch() *batch {
	return &batch{reached: map[source]position{}, unsent: map[int32]int64{}, refused: map[step.Reason]int{}}
}

func (b *batch) isFull() bool {
	return len(b.entries)+len(b.forwarded)+4*len(b.rejects) >= batchEntries || b.bytes >= batchBytes
}

// reset empties the batch, and keeps the memory of its largest part.
func (b *batch) reset() {
	entries := b.entries
	clear(entries)
	*b = *newBatch()
	b.entries = entries[:0]
}

// batcher decodes records into batches.
type batcher struct {
	decoder *registry.Decoder
	steps   step.Decoder // for forwarded records, which are in our own form whatever the input's
	router  *router
}

// asString returns the bytes as a string without copying them. A reader never reuses
// a record's bytes, and the store keeps nothing of a commit.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// add takes in one record of the input topic. No step may be later than latest.
// It fails, and takes in nothing, if the record's schema cannot be fetched for now.
func (d *batcher) add(ctx context.Context, b *batch, r *kgo.Record, latest step.Time) error {
	entry := votes.Entry{Partition: r.Partition, Offset: r.Offset, Timestamp: step.At(r.Timestamp)}
	if entry.Timestamp > 0 { // otherwise the producer set none
		latest = min(latest, step.Latest(r.Timestamp))
	}
	outcomes, err := d.decoder.Decode(ctx, r, latest)
	if err != nil {
		return err
	}
	b.bytes += len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		b.bytes += len(h.Key) + len(h.Value)
	}
	var first *step.Refusal
	for i := range outcomes {
		if err := outcomes[i].Err; err == nil {
			entry.Record = outcomes[i].Record
			d.router.route(b, &entry)
			if r.Offset >= d.router.reread[r.Partition] {
				b.addRemoval(&entry)
			}
		} else if refusal, ok := errors.AsType[*step.Refusal](err); !ok {
			b.ignored++
		} else if r.Offset >= d.router.reread[r.Partition] {
			b.refused[refusal.Reason]++
			if first == nil {
				first = refusal
			}
		}
	}
	if first != nil { // a page with several bad events is copied once
		b.rejects = append(b.rejects, reject{Refusal: *first, origin: origin{r.Partition, r.Offset}, key: r.Key, value: r.Value})
	}
	return nil
}

// addForwarded takes in one record of the repartition topic.
func (d *batcher) addForwarded(b *batch, r *kgo.Record) {
	b.bytes += len(r.Key) + len(r.Value)
	if entry, ok := d.router.decode(&d.steps, asString(r.Key), asString(r.Value)); ok {
		b.entries = append(b.entries, entry)
	} else {
		b.ignored++
	}
}

// addOversize refuses a whole batch of Kafka's, if it was too large to be opened.
func (b *batch) addOversize(in *stream.Batch) {
	if in.Oversize == nil {
		return
	}
	refusal := step.Refusal{Reason: step.TooLarge, Detail: fmt.Sprintf(
		"this batch of %d records, copied as Kafka stores it, needs more than a sixteenth of --memory once decompressed; "+
			"to count them, raise that and run `ingest rebuild`", in.Oversize.Records)}
	b.refused[step.TooLarge] += in.Oversize.Records
	b.rejects = append(b.rejects, reject{Refusal: refusal, origin: origin{in.Partition, in.Oversize.Offset}, value: in.Oversize.Raw})
	b.bytes += len(in.Oversize.Raw)
}
