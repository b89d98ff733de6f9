package ingest

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

const (
	// rejectsWait is the longest that the rejects topic may hold up a commit.
	rejectsWait = 2 * time.Second
	// A record up to this size fits any topic. Larger ones go singly, to be cut down if need be.
	smallReject = 4 << 10
)

// reject is a refused record.
type reject struct {
	step.Refusal
	partition  int32
	offset     int64
	key, value []byte
	withheld   bool // the key and the value were left out
}

// message copies at most limit bytes each of the key and the value. The
// headers say where the whole record is.
func (r *reject) message(topic string, limit int) stream.Message {
	m := stream.Message{Key: r.key[:min(len(r.key), limit)], Value: r.value[:min(len(r.value), limit)], Headers: []stream.Header{
		{Key: "reason", Value: []byte(r.Reason)},
		{Key: "topic", Value: []byte(topic)},
		{Key: "partition", Value: strconv.AppendInt(nil, int64(r.partition), 10)},
		{Key: "offset", Value: strconv.AppendInt(nil, r.offset, 10)},
		{Key: "detail", Value: []byte(r.Detail)},
	}}
	if max(len(r.key), len(r.value)) > limit {
		m.Headers = append(m.Headers, stream.Header{Key: "cut_from", Value: strconv.AppendInt(nil, int64(len(r.value)), 10)})
	}
	if r.withheld {
		m.Headers = append(m.Headers, stream.Header{Key: "withheld", Value: []byte("it may name an erased account")})
	}
	return m
}

// redactRejects takes out of the batch's refused records whatever may name an
// account that the store or the batch erases.
func (g *Ingester) redactRejects(b *batch) error {
	erasing := map[string]bool{}
	for i := range b.entries {
		if b.entries[i].Op == step.OpErase {
			erasing[b.entries[i].Account] = true
		}
	}
	status, err := g.store.Status()
	if err != nil || status.Erasures+len(erasing) == 0 {
		return retry.Permanent(err)
	}
	erased := func(account string) bool { return erasing[account] || g.store.Erased(account) }
	for i := range b.rejects {
		r := &b.rejects[i]
		if mayName(asString(r.key), erased) || mayName(asString(r.value), erased) {
			r.key, r.value, r.withheld = nil, nil, true
		}
		if mayName(r.Detail, erased) {
			r.Detail = "withheld"
		}
	}
	return nil
}

// copyRejectsNow tries to copy the batch's refused records before it is committed.
// It returns those that are left for [Ingester.copyRejectsLater].
func (g *Ingester) copyRejectsNow(ctx context.Context, b *batch) (uncopied []reject, err error) {
	if len(b.rejects) == 0 {
		return nil, nil
	}
	if err := g.redactRejects(b); err != nil {
		return nil, err
	}
	g.warnings.refusals.Do(func() {
		r := b.rejects[0]
		g.log.Warn("refusing records; the rejects topic and the metrics have them all",
			"reason", r.Reason, "detail", r.Detail, "partition", r.partition, "offset", r.offset)
	})
	if g.rejectsFailing.Load() {
		return b.rejects, nil
	}
	brief, cancel := context.WithTimeout(ctx, rejectsWait)
	defer cancel()
	if g.writeRejects(brief, b.rejects) == nil {
		return nil, nil
	}
	g.rejectsFailing.Store(ctx.Err() == nil)
	return b.rejects, ctx.Err()
}

// copyRejectsLater reads again the stretches of the input whose refused records
// could not be copied at the time, and copies them.
func (g *Ingester) copyRejectsLater(ctx context.Context) error {
	policy := retry.Policy{MaxPause: 5 * time.Second, Failed: func(err error, _ time.Duration) {
		g.warnings.rejects.Do(func() {
			g.log.Warn("refused records wait to be copied to the rejects topic; `ingest status` shows where they are", "cause", err)
		})
	}}
	for retry.Sleep(ctx, time.Second) {
		n, err := readNotes(g.store)
		if err != nil {
			return err
		}
		for partition, span := range n.Uncopied {
			err := policy.Do(ctx, func() error { return g.copySpan(ctx, partition, &span) })
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		g.rejectsFailing.Store(false)
	}
	return nil
}

// copySpan copies the refused records of a span, whose start it moves as it goes.
func (g *Ingester) copySpan(ctx context.Context, partition int32, span *Span) error {
	topic, err := g.input.Describe(ctx)
	if err != nil {
		return err
	}
	var log stream.Partition // a topic that was replaced may have fewer
	if int(partition) < len(topic.Partitions) {
		log = topic.Partitions[partition]
	}
	if span.First < log.Start {
		g.log.Error("retention removed refused records before they could be copied", "partition", partition, "first", span.First, "last", min(span.Last, log.Start-1))
		span.First = log.Start
	}
	if last := min(span.Last, log.End-1); span.First <= last {
		decoder, b := batcher{decoder: g.rejectsDecoder, router: &router{homes: 1}}, newBatch()
		err = g.input.Read(ctx, topic, map[int32]stream.Cursor{partition: {Offset: span.First}}, func(in *stream.Batch) error {
			defer b.reset()
			for _, r := range in.Records {
				if err := decoder.add(ctx, b, r, g.clock.latest()); err != nil {
					return err
				}
			}
			b.addOversize(in)
			b.rejects = slices.DeleteFunc(b.rejects, func(r reject) bool { return r.offset > last })
			if err := g.redactRejects(b); err != nil {
				return err
			}
			if err := g.writeRejects(ctx, b.rejects); err != nil {
				return err
			}
			if span.First = in.Next.Offset; span.First > last {
				return stream.ErrEnough
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return g.changeNotes(func(n *notes) { // more may have been noted meanwhile
		if now := n.Uncopied[partition]; now.Last > span.Last {
			n.Uncopied[partition] = Span{span.Last + 1, now.Last}
		} else {
			delete(n.Uncopied, partition)
		}
	})
}

// rejectsRetention bounds how long a copy can name an account that is erased after it was made.
const rejectsRetention = 7 * 24 * time.Hour

// ensureRejectsTopic creates the topic so that a copy is not kept for longer than its original.
func (g *Ingester) ensureRejectsTopic(ctx context.Context) error {
	return g.rejects.EnsureTopic(ctx, stream.TopicSpec{Like: g.settings.Topic, Retention: min(rejectsRetention, g.retention)})
}

func (g *Ingester) writeRejects(ctx context.Context, rejects []reject) error {
	if err := g.ensureRejectsTopic(ctx); err != nil {
		return err
	}
	var small []stream.Message
	for _, r := range rejects {
		if len(r.key)+len(r.value) <= smallReject {
			small = append(small, r.message(g.settings.Topic, smallReject))
		} else if err := g.writeLargeReject(ctx, r); err != nil {
			return err
		}
	}
	return g.rejects.Write(ctx, small...)
}

func (g *Ingester) writeLargeReject(ctx context.Context, r reject) error {
	for limit := 1_000_000; ; limit /= 4 {
		err := g.rejects.Write(ctx, r.message(g.settings.Topic, limit))
		if !errors.Is(err, stream.ErrTooLarge) || limit == 0 {
			return err
		}
	}
}
