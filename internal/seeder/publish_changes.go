package seeder

import (
	"context"
	"time"

	"bellwether/internal/seeder/history"
	"bellwether/pkg/seedset"
)

// sendChanges publishes each view's changes from where the history says that it left off.
func (p *publisher) sendChanges(ctx context.Context, part part) error {
	if err := p.ensure(ctx, p.changes); err != nil {
		return err
	}
	const batch = 100 // of one view
	return p.each(ctx, part, func(st state, r *role) (again time.Time, _ error) {
		var due []*seedset.Change
		sent := map[*history.View]int64{}
		for _, v := range st.views {
			if !r.views[v.Name] {
				if !r.elected.IsZero() { // another seeder publishes these, but may have died in the last minute
					v.history.MarkSent(time.Now().Add(-time.Minute).UnixMicro())
				}
				continue
			}
			unsent, err := v.history.Changes(v.history.Sent(), batch)
			if err != nil {
				return again, err
			}
			for _, change := range unsent {
				due = append(due, change)
				sent[v.history] = change.Version
			}
			if len(unsent) == batch {
				again = time.Now()
			}
		}
		if err := writeAll(ctx, p.changes, due, changeMessage); err != nil {
			return again, err
		}
		for past, version := range sent {
			past.MarkSent(version)
		}
		return again, nil
	})
}
