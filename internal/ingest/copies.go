package ingest

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
)

// copyWait is the longest that a [copyTopic] may hold up a commit.
const copyWait = 2 * time.Second

// copyTopic is a topic that gets something for certain records of the input, at least once. It is written before their
// offsets are stored. If it cannot be, the stream goes on: the store notes the offsets, and they are read again later.
type copyTopic struct {
	*stream.Writer
	what     string        // it holds, for the log
	keeps    time.Duration // the retention that it is made with
	origins  func(*batch) []origin
	write    func(context.Context, *batch) error
	uncopied func(*notes) map[int32]Span

	failing  atomic.Bool // so commits do not wait for it
	warnings rate.Sometimes
}

// origin is where a record is in the input.
type origin struct {
	partition int32
	offset    int64
}

func (g *Ingester) copyTopics() []*copyTopic { return []*copyTopic{&g.rejects, &g.removals} }

func (g *Ingester) ensure(ctx context.Context, c *copyTopic) error {
	return c.EnsureTopic(ctx, stream.TopicSpec{Like: g.settings.Topic, Retention: c.keeps})
}

func (g *Ingester) copyBatch(ctx context.Context, c *copyTopic, b *batch) error {
	if err := g.ensure(ctx, c); err != nil {
		return err
	}
	return c.write(ctx, b)
}

// copyNow tries to write a batch's share before it is committed. It returns what is left for [Ingester.copyLater].
func (g *Ingester) copyNow(ctx context.Context, c *copyTopic, b *batch) []origin {
	origins := c.origins(b)
	if len(origins) == 0 || c.failing.Load() {
		return origins
	}
	brief, cancel := context.WithTimeout(ctx, copyWait)
	defer cancel()
	if g.copyBatch(brief, c, b) == nil {
		return nil
	}
	c.failing.Store(ctx.Err() == nil)
	return origins
}

// copyLater reads again the stretches of the input whose share could not be written at the time.
func (g *Ingester) copyLater(ctx context.Context, c *copyTopic) error {
	policy := retry.Policy{MaxPause: 5 * time.Second, Failed: func(err error, _ time.Duration) {
		c.warnings.Do(func() {
			g.log.Warn(c.what+" wait to be copied to their topic; `ingest status` shows where they are", "cause", err)
		})
	}}
	for retry.Sleep(ctx, time.Second) {
		n, err := readNotes(g.store)
		if err != nil {
			return err
		}
		for partition, span := range c.uncopied(n) {
			err := policy.Do(ctx, func() error { return g.copySpan(ctx, c, partition, &span) })
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		c.failing.Store(false)
	}
	return nil
}

// copySpan moves the start of the span as it goes.
func (g *Ingester) copySpan(ctx context.Context, c *copyTopic, partition int32, span *Span) error {
	topic, err := g.input.Describe(ctx)
	if err != nil {
		return err
	}
	var log stream.Partition // a topic that was replaced may have fewer
	if int(partition) < len(topic.Partitions) {
		log = topic.Partitions[partition]
	}
	if span.First < log.Start {
		g.log.Error("retention removed "+c.what+" before they could be copied", "partition", partition, "first", span.First, "last", min(span.Last, log.Start-1))
		span.First = log.Start
	}
	if last := min(span.Last, log.End-1); span.First <= last {
		err = g.input.Read(ctx, topic, map[int32]stream.Cursor{partition: {Offset: span.First}}, func(in *stream.Batch) error {
			b, err := g.decodeAgain(ctx, in, last)
			if err == nil {
				err = g.copyBatch(ctx, c, b)
			}
			if err != nil {
				return err
			}
			span.First = in.Next.Offset
			if span.First > last {
				return stream.ErrEnough
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return g.changeNotes(func(n *notes) { // more may have been noted meanwhile
		if now := c.uncopied(n)[partition]; now.Last > span.Last {
			c.uncopied(n)[partition] = Span{span.Last + 1, now.Last}
		} else {
			delete(c.uncopied(n), partition)
		}
	})
}

// decodeAgain makes a batch of the fetched records up to an offset.
func (g *Ingester) decodeAgain(ctx context.Context, in *stream.Batch, last int64) (*batch, error) {
	g.rereading.Lock()
	defer g.rereading.Unlock()
	decoder, b := batcher{decoder: g.rereadDecoder, router: &router{homes: 1}}, newBatch()
	for _, r := range in.Records {
		if r.Offset > last {
			break
		}
		if err := decoder.add(ctx, b, r, g.clock.latest()); err != nil {
			return nil, err
		}
	}
	b.addOversize(in)
	b.rejects = slices.DeleteFunc(b.rejects, func(r reject) bool { return r.offset > last })
	return b, g.redactRejects(b)
}
