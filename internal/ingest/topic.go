package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
)

// topicClient reads and writes one topic. It connects only when it is used.
type topicClient struct {
	*stream.Reader
	writer *stream.Writer
}

func newTopicClient(cluster stream.Cluster, name string, batchLimit int) (c topicClient, err error) {
	c.writer, err = cluster.Writer(name)
	if err == nil {
		c.Reader, err = cluster.Reader(name, batchLimit)
	}
	return c, err
}

func (c topicClient) close() {
	if c.Reader != nil {
		c.Close()
		c.writer.Close()
	}
}

// create makes the topic unless it exists, and waits for it to have leaders.
func (c topicClient) create(ctx context.Context, spec stream.TopicSpec) (topic stream.Topic, err error) {
	if err := c.writer.EnsureTopic(ctx, spec); err != nil {
		return topic, err
	}
	err = retry.Policy{Limit: 5 * time.Second}.Do(ctx, func() (err error) {
		topic, err = c.Describe(ctx)
		return err
	})
	return topic, err
}

// latest returns the topic's last few records.
func (c *topicClient) latest(ctx context.Context) ([]*kgo.Record, error) { return c.Last(ctx, 100) }

// absent reports that a topic does not exist, or may not: a user without rights on it is not told.
func absent(err error) bool {
	return errors.Is(err, stream.ErrNoTopic) || errors.Is(err, stream.ErrDenied)
}
