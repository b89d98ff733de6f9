package ingest

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/internal/formats/decode"
	"bellwether/pkg/stream"
)

// recalledRecords is more than the decoder's memory holds by default, and takes seconds to read.
const recalledRecords = 2_000_000

// recall decodes the records just before the stored offsets again, once for each partition, and stores nothing.
// A platform's event may draw on an earlier one, and the decoder's memory of those does not outlast the process.
func (g *Ingester) recall(ctx context.Context, topic stream.Topic, stored map[int32]stream.Cursor) error {
	if !decode.DrawsOnEarlierEvents(g.settings.Input.InputFormat) {
		return nil
	}
	from := map[int32]stream.Cursor{}
	topic.Partitions = slices.Clone(topic.Partitions)
	for i := range topic.Partitions {
		p, log := int32(i), &topic.Partitions[i]
		log.End = log.Start
		if !g.recalled[p] && stored[p].Offset > log.Start {
			log.End, from[p] = stored[p].Offset, stream.Cursor{Offset: stored[p].Offset - int64(recalledRecords/len(stored))}
		}
	}
	latest := g.clock.latest()
	_, err := g.input.ReadToEnd(ctx, topic, from, func(r *kgo.Record) (err error) {
		if r.Offset < stored[r.Partition].Offset {
			_, err = g.decoder.Decode(ctx, r, latest)
		}
		return err
	})
	if err != nil {
		return err
	}
	for p := range stored {
		g.recalled[p] = true
	}
	return nil
}
