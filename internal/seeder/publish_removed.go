package seeder

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"bellwether/internal/question"
	"bellwether/internal/retry"
	"bellwether/pkg/seedset"
	"bellwether/pkg/stream"
)

func (p *publisher) deleteOldSets(ctx context.Context, part part) error {
	return deleteRemovedViews(ctx, p, part, p.sets, func(set *seedset.Set) bool { return set.Without(p.OmittedFrom(set.ComputedAt)) != set })
}

func (p *publisher) deleteOldTrends(ctx context.Context, part part) error {
	return deleteRemovedViews(ctx, p, part, p.trends, func(trends *question.Trends) bool { return !reflect.DeepEqual(p.shown(*trends), trends) })
}

// deleteRemovedViews writes a tombstone for each view on a compacted topic that this seeder once had and no seeder has now.
// A view that it never had may belong to a seeder that is down, so that one goes only if its record names a removed account.
func deleteRemovedViews[T any](ctx context.Context, p *publisher, part part, topic output, namesRemoved func(*T) bool) error {
	var unowned map[string]*T // as last read, so that most erasures need no reading
	var checked *role         // an election follows whenever any seeder's views change
	var removals int64
	for retry.Sleep(ctx, time.Second) {
		r := p.currentRole()
		status := p.state.read().status
		mustErase := status.Removals != removals && slices.ContainsFunc(slices.Collect(maps.Values(unowned)), namesRemoved)
		removals = status.Removals
		if r.elected.IsZero() || r == checked && !mustErase {
			continue
		}
		var err error
		unowned, err = lastRecords[T](ctx, p, topic)
		if err != nil {
			return err
		}
		maps.DeleteFunc(unowned, func(view string, _ *T) bool { return p.state.read().find(view) != nil })
		if len(unowned) > 0 {
			offered, err := p.election.Offered(ctx)
			if err != nil {
				return err
			}
			maps.DeleteFunc(unowned, func(view string, _ *T) bool { return slices.Contains(offered, view) })
		}
		for view, record := range unowned {
			if p.history.Has(view) || namesRemoved(record) {
				if err := topic.Write(ctx, stream.Message{Key: []byte(view)}); err != nil {
					return err
				}
				delete(unowned, view)
			}
		}
		checked = r
		p.report(part, nil)
	}
	return ctx.Err()
}
