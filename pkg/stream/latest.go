package stream

import (
	"bytes"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Latest reads a compacted topic to its present end and returns the last value
// of each key. A topic that does not exist has none.
func (c Cluster) Latest(ctx context.Context, topic string) (map[string][]byte, error) {
	values := map[string][]byte{}
	err := c.scan(ctx, topic, func(r *kgo.Record) {
		if r.Value == nil {
			delete(values, string(r.Key))
		} else {
			values[string(r.Key)] = bytes.Clone(r.Value)
		}
	})
	return values, c.about(topic, err)
}

func (c Cluster) scan(ctx context.Context, topic string, visit func(*kgo.Record)) error {
	client, err := c.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), kgo.FetchMaxBytes(4<<20))
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	starts, err := listed(admin.ListStartOffsets(ctx, topic))
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	} else if err != nil {
		return err
	}
	ends, err := listed(admin.ListCommittedOffsets(ctx, topic))
	if err != nil {
		return err
	}
	for p, start := range starts {
		if start >= ends[p] {
			delete(ends, p)
		}
	}
	for len(ends) > 0 {
		poll, cancel := context.WithTimeout(ctx, patience)
		fetches := client.PollFetches(poll)
		cancel()
		if err := fetches.Err(); err != nil {
			return err
		}
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				visit(r)
			}
			if r.Offset+1 >= ends[r.Partition] {
				delete(ends, r.Partition)
			}
		}
	}
	return nil
}

// listed flattens the answer about one topic to an offset for each partition.
func listed(answer kadm.ListedOffsets, err error) (map[int32]int64, error) {
	if err == nil {
		err = answer.Error()
	}
	offsets := map[int32]int64{}
	answer.Each(func(o kadm.ListedOffset) { offsets[o.Partition] = o.Offset })
	return offsets, err
}
