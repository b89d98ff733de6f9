package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
)

// session reads the assigned partitions from the stored offsets until something
// goes wrong or ctx ends. It never returns nil.
func (g *Ingester) session(ctx context.Context, a stream.Assignment) error {
	topic, err := g.describe(ctx)
	if err != nil {
		return err
	}
	if a.Err != nil {
		return fmt.Errorf("group %s: %w", g.settings.Group, a.Err)
	}
	count := len(topic.Partitions)
	if len(a.Partitions) > 0 && int(slices.Max(a.Partitions)) >= count {
		return errors.New("a broker has yet to learn of the new partitions")
	}
	if err := g.checkClock(); err != nil {
		return err
	}
	// A lone ingester may not have been assigned newly added partitions yet, so the group is asked for its members.
	alone := len(a.Partitions) == count
	if !alone {
		alone, err = g.member.Alone(ctx)
		if err != nil {
			return fmt.Errorf("group %s: %w", g.settings.Group, err)
		}
	}
	if !g.accountsLoaded {
		if err := g.loadAccounts(ctx); err != nil {
			return err
		}
		g.accountsLoaded = true
	}
	if err := g.checkGaps(ctx, topic, a.Partitions); err != nil {
		return err
	}
	g.hold(a.Partitions)
	r, err := g.newRouter(ctx, topic, a.Partitions, !alone && len(a.Partitions) > 0)
	if err != nil {
		return err
	}
	repartition, err := g.repartitionCursors(ctx, r, a.Partitions)
	if err != nil {
		return err
	}
	input := cursors(g.store.Cursors(), a.Partitions)
	if err := g.recall(ctx, topic, input); err != nil {
		return err
	}
	claims := map[int32]votes.Claim{}
	for _, p := range a.Partitions {
		claims[p] = votes.Claim{Generation: a.Generation}
	}
	g.health.claim(topic, r.repartition, sources(input, repartition))
	g.health.publishLag(g.store)
	g.store.SetClaims(count, claims)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return g.watchTopics(ctx, r, len(input) == 0) })
	if len(input) > 0 {
		group.Go(func() error { return g.runPipeline(ctx, topic, r, input, repartition) })
	}
	return group.Wait()
}

// describe also checks that the topic is the one that the store was built from.
func (g *Ingester) describe(ctx context.Context) (stream.Topic, error) {
	topic, err := g.input.Describe(ctx)
	if errors.Is(err, stream.ErrNoTopic) {
		return topic, fmt.Errorf("%w (create it, or start a producer that does, such as `bellwether send`)", err)
	} else if err != nil {
		return topic, err
	}
	err = g.store.Bind(topic.ClusterID, topic.ID)
	if mismatch, ok := errors.AsType[*votes.MismatchError](err); ok {
		err = replacedError(g.settings.Topic, mismatch, g.store.Cursors())
	}
	return topic, retry.Permanent(err)
}

// errTopicsChanged ends a session that has done nothing wrong.
var errTopicsChanged = errors.New("the topics have changed")

// watchTopics returns when the input has more partitions, even if none of them comes
// to this ingester, or when a peer has created the repartition topic.
func (g *Ingester) watchTopics(ctx context.Context, r *router, idle bool) error {
	for {
		if idle {
			g.health.advance(nil)
		}
		if !retry.Sleep(ctx, time.Second) {
			return ctx.Err()
		}
		now, err := g.input.PartitionCount(ctx)
		if err != nil {
			return err
		} else if now != r.homes {
			return fmt.Errorf("%w: %s has gone from %d to %d partitions", errTopicsChanged, g.settings.Topic, r.homes, now)
		}
		if !r.shared {
			continue
		}
		if now, err := g.repartition.PartitionCount(ctx); err == nil && now != len(r.repartition.Partitions) {
			return fmt.Errorf("%w: %s has %d partitions", errTopicsChanged, g.settings.RepartitionTopic(), now)
		}
	}
}

// checkGaps makes sure that the log goes on from each stored offset. A gap in a
// partition that this ingester has held all along is fatal, for those steps are lost.
// One that it has gained, or is reading again, goes on from what the log has left.
func (g *Ingester) checkGaps(ctx context.Context, topic stream.Topic, partitions []int32) error {
	n, err := readNotes(g.store)
	if err != nil {
		return err
	}
	stored := g.store.Cursors()
	gaps, err := g.input.Gaps(ctx, topic, cursors(stored, partitions))
	if err != nil {
		return err
	}
	var lost []stream.Gap
	for _, gap := range gaps {
		rereading := !gap.Truncated() && gap.Resume <= n.Reread[gap.Partition]
		if _, read := stored[gap.Partition]; read && g.held[gap.Partition] && !rereading {
			lost = append(lost, gap)
		}
	}
	if len(lost) > 0 {
		return retry.Permanent(gapError(g.settings.Topic, lost))
	}
	for _, gap := range gaps {
		until, err := skipGap(ctx, g.store, g.input.Reader, topic, gap)
		if err != nil {
			return err
		}
		g.log.Warn("the log cannot give this store all of a partition: it is partial until the horizon passes missing_until",
			"partition", gap.Partition, "stored_offset", gap.Offset, "reading_from", gap.Resume, "missing_until", until)
	}
	if err := g.markCompacted(ctx, topic, partitions); err != nil {
		return err
	}
	// A partition has an offset from the start, so that retention cannot pass it unseen.
	zeros := map[int32]int64{}
	for _, p := range partitions {
		zeros[p] = 0
	}
	_, err = g.write(nil, zeros, func(*notes) {})
	return err
}

// markCompacted marks the partitions gained from a compacted topic, whose log has gaps all through.
func (g *Ingester) markCompacted(ctx context.Context, topic stream.Topic, partitions []int32) error {
	stored := g.store.Cursors()
	gained := slices.DeleteFunc(slices.Clone(partitions), func(p int32) bool { return g.held[p] || stored[p].Offset == topic.Partitions[p].End })
	if len(gained) == 0 {
		return nil
	}
	if _, compacted, _ := g.input.Retention(ctx); !compacted {
		return ctx.Err()
	}
	g.log.Warn("partitions gained from a compacted topic are partial for one horizon", "partitions", gained)
	for _, p := range gained {
		if err := g.store.MarkPartial(p, 0, step.At(time.Now())); err != nil {
			return retry.Permanent(err)
		}
	}
	return nil
}

func cursors(stored map[int32]votes.Cursor, partitions []int32) map[int32]stream.Cursor {
	found := map[int32]stream.Cursor{}
	for _, p := range partitions {
		found[p] = stream.Cursor{Epoch: -1}
		if at, read := stored[p]; read {
			found[p] = stream.Cursor{Offset: at.Offset, Epoch: at.LeaderEpoch}
		}
	}
	return found
}
