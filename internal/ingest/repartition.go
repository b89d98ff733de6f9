package ingest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// newRouter brings the store in line with the topics and the group as they now
// are, and returns the router for a session. route.go has the invariant that it keeps.
func (g *Ingester) newRouter(ctx context.Context, topic stream.Topic, partitions []int32, shared bool) (*router, error) {
	n, err := readNotes(g.store)
	if err != nil {
		return nil, err
	}
	r := &router{
		homes: len(topic.Partitions), shared: shared,
		erased: g.store.Erased, inputID: inputIDOf(topic, g.settings.Input),
	}
	// An ingester that is alone again still reads the topic, for the records that it forwarded and did not store.
	layout := ""
	if shared || n.Layout != "" {
		r.repartition, err = g.repartition.Describe(ctx)
		if err == nil {
			layout = fmt.Sprintln(r.repartition.ID, len(r.repartition.Partitions), r.inputID)
		} else if !absent(err) || n.Layout != "" && errors.Is(err, stream.ErrDenied) {
			return nil, fmt.Errorf("forwarding records between ingesters: %w", err)
		}
	}
	forwardedAreLost := n.Layout != "" && n.Layout != layout
	if forwardedAreLost || n.Partitions != len(topic.Partitions) {
		err := g.changeNotes(func(n *notes) {
			for p, at := range g.store.Cursors() {
				if at.Offset > 0 {
					n.Unsent[p] = 0
				}
			}
			n.Partitions = len(topic.Partitions)
		})
		if err != nil {
			return nil, err
		}
	}
	if shared || forwardedAreLost {
		if err := g.rewindToUnsent(ctx, topic, partitions); err != nil {
			return nil, err
		}
	}
	return r, g.changeNotes(func(n *notes) {
		if n.Layout != layout {
			n.Layout = layout
			clear(n.Cursors)
		}
		r.reread = n.Reread
	})
}

// rewindToUnsent moves each partition back to its first record that was not forwarded.
func (g *Ingester) rewindToUnsent(ctx context.Context, topic stream.Topic, partitions []int32) error {
	n, err := readNotes(g.store)
	if err != nil {
		return err
	}
	stored, from := g.store.Cursors(), map[int32]int64{}
	for _, p := range partitions {
		first, noted := n.Unsent[p]
		if !noted {
			continue
		}
		from[p] = min(stored[p].Offset, max(first, topic.Partitions[p].Start))
		if first < from[p] && first < stored[p].Offset {
			if _, err := skipGap(ctx, g.store, g.input.Reader, topic, stream.Gap{Partition: p, Offset: first, Resume: from[p]}); err != nil {
				return err
			}
		}
	}
	if len(from) == 0 {
		return nil
	}
	g.log.Info("reading partitions again, to forward the records that belong with other ingesters", "from", from)
	g.store.SetClaims(0, nil) // a feed's offsets must not go back
	err = g.changeNotes(func(n *notes) {
		for p := range from {
			n.Reread[p] = max(n.Reread[p], stored[p].Offset)
		}
	})
	if err != nil {
		return err
	}
	if err := g.store.Rewind(topic.ClusterID, topic.ID, from); err != nil {
		return retry.Permanent(err)
	}
	return g.changeNotes(func(n *notes) {
		for p := range from {
			delete(n.Unsent, p)
		}
	})
}

// repartitionCursors returns where to read the repartition topic from, for the given homes.
func (g *Ingester) repartitionCursors(ctx context.Context, r *router, homes []int32) (map[int32]stream.Cursor, error) {
	n, err := readNotes(g.store)
	if err != nil {
		return nil, err
	}
	from := map[int32]stream.Cursor{}
	if len(r.repartition.Partitions) > 0 {
		for _, home := range homes {
			p := r.partitionFor(home)
			from[p] = n.Cursors[p]
			if from[p].Offset == 0 {
				from[p] = stream.Cursor{Epoch: -1}
			}
		}
	}
	gaps, err := g.repartition.Gaps(ctx, r.repartition, from)
	if err != nil {
		return nil, err
	}
	for _, gap := range gaps {
		until, err := g.forwardedLostUntil(ctx, r.repartition, gap)
		if err != nil {
			return nil, err
		}
		for _, home := range homes {
			if r.partitionFor(home) == gap.Partition {
				if err := g.store.MarkPartial(home, 0, until); err != nil {
					return nil, retry.Permanent(err)
				}
			}
		}
		from[gap.Partition] = stream.Cursor{Offset: gap.Resume, Epoch: -1}
	}
	return from, g.changeNotes(func(n *notes) {
		maps.Copy(n.Cursors, from)
		n.Sent, n.Received = map[int32]int64{}, map[int32]int64{}
		for p, log := range r.repartition.Partitions { // all that this ingester sent before now is below these
			n.Sent[int32(p)] = log.End
		}
		for p, at := range from {
			n.Received[p] = at.Offset
		}
	})
}

// forwardedLostUntil is the latest time that a step in a gap of the repartition topic may have had.
func (g *Ingester) forwardedLostUntil(ctx context.Context, topic stream.Topic, gap stream.Gap) (step.Time, error) {
	if gap.Truncated() {
		return step.At(time.Now()), nil
	}
	until, err := removedUntil(ctx, g.repartition.Reader, topic, gap.Partition)
	// This topic may be empty for weeks, so its oldest record says less than its retention does.
	if keeps, _, err := g.repartition.Retention(ctx); err == nil && keeps != stream.Forever {
		until = min(until, step.At(time.Now().Add(-keeps)))
	}
	return until, err
}
