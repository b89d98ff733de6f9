package seeder

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/seedset"
)

// lastRecords reads the last record of each view from a compacted topic.
func lastRecords[T any](ctx context.Context, p *publisher, topic output) (map[string]*T, error) {
	latest, err := p.cluster.Latest(ctx, topic.name)
	if err != nil {
		return nil, fmt.Errorf("reading the last records of %s: %w", topic.name, err)
	}
	records := map[string]*T{}
	for view, value := range latest {
		if record := new(T); json.Unmarshal(value, record) == nil {
			records[view] = record
		}
	}
	return records, nil
}

func (p *publisher) eraseFromOldSets(ctx context.Context, part string) error {
	return eraseFromRemovedViews(ctx, p, part, p.sets, func(set *seedset.Set) *seedset.Set {
		if gone := p.OmittedFrom(set.ComputedAt); set.Without(gone) != set {
			return set.After(set).Without(gone)
		}
		return nil
	})
}

func (p *publisher) eraseFromOldTrends(ctx context.Context, part string) error {
	return eraseFromRemovedViews(ctx, p, part, p.trends, func(trends *Trends) *Trends {
		if rest := p.shown(*trends); !reflect.DeepEqual(rest, trends) {
			return rest
		}
		return nil
	})
}

// eraseFromRemovedViews keeps erased accounts out of the last records of views that no longer run, which
// compaction keeps for ever. replacement gives the record to write in place of one, or nil if it names none of them.
func eraseFromRemovedViews[T any](ctx context.Context, p *publisher, part string, topic output, replacement func(*T) *T) (err error) {
	var removed map[string]*T // as last read, so that most erasures need no reading
	var running []string      // the views at that time
	var checked int64         // the removals that they are free of
	namesErased := func(record *T) bool { return replacement(record) != nil }
	for retry.Sleep(ctx, 2*time.Second) {
		st := p.state.read()
		if st.status.Removals == checked {
			continue
		}
		if !slices.Equal(running, st.names()) || slices.ContainsFunc(slices.Collect(maps.Values(removed)), namesErased) {
			if removed, err = lastRecords[T](ctx, p, topic); err != nil {
				return err
			}
			maps.DeleteFunc(removed, func(view string, _ *T) bool { return st.find(view) != nil })
		}
		for view, record := range removed {
			if next := replacement(record); next != nil {
				if err := topic.Write(ctx, message(view, next)); err != nil {
					return err
				}
				removed[view] = next
			}
		}
		running, checked = st.names(), st.status.Removals
		p.report(part, nil)
	}
	return ctx.Err()
}
