package stream

import (
	"bytes"
	"context"
	"errors"
	"maps"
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
	unread := map[int32]Cursor{}
	for p, log := range topic.Partitions {
		unread[int32(p)] = Cursor{Offset: log.Start}
	}
	err = reader.Read(ctx, topic, maps.Clone(unread), func(b *Batch) error {
		for _, r := range b.Records {
			if r.Value == nil {
				delete(values, string(r.Key))
			} else {
				values[string(r.Key)] = bytes.Clone(r.Value)
			}
		}
		if b.Next.Offset >= min(b.End, topic.Partitions[b.Partition].End) {
			delete(unread, b.Partition)
		}
		if len(unread) == 0 {
			return ErrEnough
		}
		return nil
	})
	return values, err
}
