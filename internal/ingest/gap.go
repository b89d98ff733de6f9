package ingest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
)

const waysOn = "With the same settings, run `ingest resume` to keep the stored votes and read on, " +
	"or `ingest rebuild --accept-loss` to keep only what the topic now holds; then start ingest again"

func describeGap(gap stream.Gap) string {
	if gap.Truncated() {
		return fmt.Sprintf("partition %d was truncated: the store has read to offset %d, but the log has lost the last %d of those, from offset %d",
			gap.Partition, gap.Offset, gap.Missing(), gap.Resume)
	}
	return fmt.Sprintf("retention has passed partition %d: the store has read to offset %d and the log starts at %d, so up to %d records were never read",
		gap.Partition, gap.Offset, gap.Resume, gap.Missing())
}

func gapError(topic string, gaps []stream.Gap) error {
	var text strings.Builder
	fmt.Fprintf(&text, "topic %s does not go on from the stored offsets:\n", topic)
	for _, gap := range gaps {
		fmt.Fprintf(&text, "  %s\n", describeGap(gap))
	}
	return errors.New(text.String() + waysOn)
}

func replacedError(topic string, mismatch *votes.MismatchError, stored map[int32]votes.Cursor) error {
	var read int64
	for _, at := range stored {
		read += at.Offset
	}
	what := fmt.Sprintf("topic %s was deleted and made again", topic)
	if mismatch.Setting == "cluster id" {
		what = "these brokers are a different cluster (check --brokers)"
	}
	return fmt.Errorf("%s: the store was built with %s %s, and it is now %s. The %d offsets that the store has read mean nothing here, "+
		"and any records after them were never read.\n%s", what, mismatch.Setting, mismatch.Stored, mismatch.Given, read, waysOn)
}

// removedUntil is the latest time that a step removed by retention can have had:
// none is much later than its Kafka timestamp, and those rise through the log.
func removedUntil(ctx context.Context, reader *stream.Reader, topic stream.Topic, partition int32) (step.Time, error) {
	first, found, err := reader.FirstTime(ctx, topic, partition)
	if now := time.Now(); !found || first.UnixMilli() <= 0 || first.After(now) {
		first = now
	}
	return step.At(first), err
}

// skipGap moves the store across a gap, and marks the partition as partial. It
// returns the latest time that a missing step may have had.
func skipGap(ctx context.Context, store *votes.Store, reader *stream.Reader, topic stream.Topic, gap stream.Gap) (step.Time, error) {
	if gap.Truncated() {
		// The log may also have lost records that were never read.
		now := step.At(time.Now())
		if err := store.MarkPartial(gap.Partition, 0, now); err != nil {
			return now, retry.Permanent(err)
		}
		return now, retry.Permanent(store.Rewind(topic.ClusterID, topic.ID, map[int32]int64{gap.Partition: gap.Resume}))
	}
	until, err := removedUntil(ctx, reader, topic, gap.Partition)
	if err != nil {
		return until, err
	}
	return until, retry.Permanent(store.MarkPartial(gap.Partition, gap.Resume, until))
}
