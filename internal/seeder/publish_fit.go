package seeder

import (
	"context"
	"errors"
	"math"
	"slices"

	"bellwether/config"
	"bellwether/pkg/seedset"
	"bellwether/pkg/stream"
)

// maxRecordBytes keeps a record, before compression, below the megabyte that brokers and consumers take by default.
const maxRecordBytes = 900 << 10

// writeFitting halves a record's lists, from n items, until it fits. Only the broker knows the topic's own limit, so it is found by trying.
func (o output) writeFitting(ctx context.Context, n int, first func(n int) stream.Message) error {
	err := stream.ErrTooLarge
	for ; ; n /= 2 {
		if m := first(n); len(m.Value) <= maxRecordBytes {
			err = o.Write(ctx, m)
		}
		if n == 0 || !errors.Is(err, stream.ErrTooLarge) {
			return err
		}
	}
}

// writeAll writes records whole if the topic takes them. Otherwise it writes each again, shortened if need be, so that none holds up the rest.
func writeAll[T any](ctx context.Context, o output, records []T, first func(record T, n int) stream.Message) error {
	var messages []stream.Message
	for _, record := range records {
		messages = append(messages, first(record, math.MaxInt))
	}
	if err := o.Write(ctx, messages...); !errors.Is(err, stream.ErrTooLarge) {
		return err
	}
	for _, record := range records {
		if err := o.writeFitting(ctx, config.MaxK, func(n int) stream.Message { return first(record, n) }); err != nil {
			return err
		}
	}
	return nil
}

// setMessage has up to n items in each list. The spread is that of the seeds that remain.
func setMessage(set *seedset.Set, n int) stream.Message {
	if max(len(set.Seeds), len(set.Left)) <= n {
		return message(set.View, set)
	}
	cut := set.IDs()[min(n, len(set.Seeds)):]
	short := *set.Without(func(id string) bool { return slices.Contains(cut, id) })
	short.Left = head(short.Left, n)
	short.Truncated = true
	return message(set.View, short)
}

// changeMessage has up to n items in each list.
func changeMessage(change *seedset.Change, n int) stream.Message {
	short := *change
	short.Entered = head(change.Entered, n)
	short.Left = head(change.Left, n)
	short.Members = head(change.Members, n)
	short.Truncated = max(len(change.Members), len(change.Left)) > n
	return message(change.View, short)
}

func head[T any](list []T, n int) []T { return list[:min(n, len(list))] }
