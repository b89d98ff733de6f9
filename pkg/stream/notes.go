package stream

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// GroupNotes returns what the members of a group gave to [Member.Mirror], or nothing if it cannot be had.
// Until ctx ends, it waits for them to read what the topic holds now.
func (c Cluster) GroupNotes(ctx context.Context, group, topic string) (notes []string) {
	client, err := c.Client()
	if err != nil {
		return nil
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	var ends kadm.ListedOffsets
	for {
		offsets, err := admin.FetchOffsets(ctx, group)
		if err != nil || len(offsets[topic]) == 0 {
			return notes
		}
		if ends == nil {
			ends, _ = admin.ListCommittedOffsets(ctx, topic) // without them, there is nothing to wait for
		}
		notes = notes[:0]
		behind := false
		for p, at := range offsets[topic] {
			notes = append(notes, at.Metadata)
			behind = behind || at.At < ends[topic][p].Offset
		}
		if !behind {
			return notes
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return notes
		}
	}
}
