package send

import (
	"context"

	"golang.org/x/sync/errgroup"

	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// batchSize is the most items that wait for a write, and the most in one.
const batchSize = 8192

// Pipe runs produce, and meanwhile passes what it puts to write, in order.
// Each write takes all that has gathered during the one before, so a busy
// producer gets large batches and a slow one waits for no timer. Put blocks
// while writing is behind. What was put before produce fails is still written.
func Pipe[T any](ctx context.Context, produce func(ctx context.Context, put func(T) error) error, write func(context.Context, []T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan T, batchSize)
	group.Go(func() error {
		var batch []T
		for item := range queue {
			batch = append(batch[:0], item)
			for len(queue) > 0 && len(batch) < batchSize {
				batch = append(batch, <-queue)
			}
			if err := write(ctx, batch); err != nil {
				return err
			}
		}
		return nil
	})
	err := produce(ctx, func(item T) error {
		select {
		case queue <- item:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	close(queue)
	if failed := group.Wait(); failed != nil {
		return failed
	}
	return err
}

// Message is a record as it goes on the topic.
func Message(record *step.Record) stream.Message {
	key := record.Key()
	both := record.AppendJSON(append(make([]byte, 0, 160), key...))
	return stream.Message{Key: both[:len(key):len(key)], Value: both[len(key):]}
}
