package stream

import (
	"bytes"
	"context"
	"errors"
	"maps"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Latest reads a compacted topic to its present end and returns the last value
// of each key. A topic that does not exist has none.
func (c Cluster) Latest(ctx context.Context, name string) (map[string][]byte, error) {
	reader, err := c.Reader(name, 64<<20)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	values := map[string][]byte{}
	topic, err := reader.Describe(ctx)
	if errors.Is(err, ErrNoTopic) {
		return values, nil
	} else if err != nil {
		return nil, err
	}
	_, err = reader.ReadToEnd(ctx, topic, nil, func(r *kgo.Record) error {
		if r.Value == nil {
			delete(values, string(r.Key))
		} else {
			values[string(r.Key)] = bytes.Clone(r.Value)
		}
		return nil
	})
	return values, err
}

// Last returns the last records of each partition, about n in all.
func (r *Reader) Last(ctx context.Context, n int) (records []*kgo.Record, err error) {
	topic, err := r.Describe(ctx)
	if err != nil {
		return nil, err
	}
	from := map[int32]Cursor{}
	for p, log := range topic.Partitions {
		// A transaction's marker takes an offset too.
		from[int32(p)] = Cursor{Offset: log.End - int64(max(2, n/len(topic.Partitions)))}
	}
	_, err = r.ReadToEnd(ctx, topic, from, func(record *kgo.Record) error {
		records = append(records, new(*record))
		return nil
	})
	return records, err
}

// ReadToEnd visits the records up to the end of the topic as it was described, and
// returns where it stopped. A partition without a usable cursor is read from its start.
func (r *Reader) ReadToEnd(ctx context.Context, topic Topic, from map[int32]Cursor, visit func(*kgo.Record) error) (map[int32]Cursor, error) {
	reached, unread := map[int32]Cursor{}, map[int32]Cursor{}
	for i, log := range topic.Partitions {
		p := int32(i)
		reached[p] = from[p]
		if from[p].Offset < log.Start || from[p].Offset > log.End {
			reached[p] = Cursor{Offset: log.Start}
		}
		if reached[p].Offset < log.End {
			unread[p] = reached[p]
		}
	}
	if len(unread) == 0 {
		return reached, nil
	}
	return reached, r.Read(ctx, topic, maps.Clone(unread), func(b *Batch) error {
		for _, record := range b.Records {
			if err := visit(record); err != nil {
				return err
			}
		}
		reached[b.Partition] = b.Next
		if b.Next.Offset >= min(b.End, topic.Partitions[b.Partition].End) {
			delete(unread, b.Partition)
		}
		if len(unread) == 0 {
			return ErrEnough
		}
		return nil
	})
}
