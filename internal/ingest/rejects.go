package ingest

import (
	"context"
	"errors"
	"strconv"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// A record up to this size fits any topic. Larger ones go singly, to be cut down if need be.
const smallReject = 4 << 10

// reject is a refused record.
type reject struct {
	step.Refusal
	origin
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
	if len(b.rejects) == 0 {
		return nil
	}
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

func (g *Ingester) logRejects(b *batch) {
	if len(b.rejects) > 0 {
		g.warnings.refusals.Do(func() {
			r := b.rejects[0]
			g.log.Warn("refusing records; the rejects topic and the metrics have them all",
				"reason", r.Reason, "detail", r.Detail, "partition", r.partition, "offset", r.offset)
		})
	}
}

func (b *batch) rejectOrigins() (origins []origin) {
	for _, r := range b.rejects {
		origins = append(origins, r.origin)
	}
	return origins
}

// rejectsRetention bounds how long a copy can name an account that is erased after it was made.
const rejectsRetention = 7 * 24 * time.Hour

func (g *Ingester) writeRejects(ctx context.Context, b *batch) error {
	var small []stream.Message
	for _, r := range b.rejects {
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
