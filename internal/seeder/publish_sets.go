package seeder

import (
	"context"
	"slices"
	"time"

	"bellwether/pkg/seedset"
)

// sendSets keeps the output topic's last set of each view equal to the one that is served.
func (p *publisher) sendSets(ctx context.Context, part part) error {
	var last map[string]*seedset.Set // on the topic
	var checked *role
	var repeated time.Time
	return p.each(ctx, part, func(st state, r *role) (again time.Time, err error) {
		if len(r.views) == 0 {
			return again, nil
		}
		if r != checked { // another seeder may have written since, and a failed write may have landed
			last, err = lastRecords[seedset.Set](ctx, p, p.sets)
			if err != nil {
				return again, err
			}
			checked = r
			repeated = time.Now()
			st = p.state.read()
		}
		repeat := st.repeatDue(repeated)
		if repeat {
			repeated = time.Now()
		}
		var due []*seedset.Set
		for _, v := range st.views {
			next := last[v.Name]
			// Versions cannot show whether a set is new: two seeders whose clocks are behind both count up from the last.
			switch {
			case !r.views[v.Name] || !v.fresh:
				continue
			case next.Beyond(v.set.TopicID, v.set.Offsets) && !st.logIsShorter(r.elected):
				continue
			case next == nil && len(v.set.Seeds) == 0: // a consumer would take it for news that nobody matters
				continue
			case next == nil:
				next = v.set.After(nil)
			case !next.ComputedAt.Equal(v.set.ComputedAt):
				gone := p.OmittedFrom(next.ComputedAt)
				next = v.set.After(next)
				next.Left = slices.DeleteFunc(next.Left, gone)
			case !repeat:
				continue
			}
			last[v.Name] = next.Without(p.OmittedFrom(next.ComputedAt))
			due = append(due, last[v.Name])
		}
		if err := writeAll(ctx, p.sets, due, setMessage); err != nil {
			return again, err
		}
		for _, set := range due {
			p.metrics.published.WithLabelValues(set.View).SetToCurrentTime()
		}
		return time.Now().Add(time.Second), nil
	})
}

// logIsShorter reports whether the input has been read to its end for long enough
// to show that the log was truncated. Only then may an older set go on top of a newer.
func (s state) logIsShorter(elected time.Time) bool {
	return s.status.Stale == "" && s.status.Lag == 0 && time.Since(elected) >= truncationWait+time.Duration(s.seeding.Interval)
}

// repeatDue reports whether to write the last sets again, which is needed only once an account has been erased.
//
// Kafka compacts only closed segments, and closes one only on a write after max.compaction.lag.ms.
// The gaps between repeats double from the last erasure on, so one falls soon after that lag, whatever it is.
func (s state) repeatDue(repeated time.Time) bool {
	gap := min(max(repeated.Sub(time.UnixMicro(s.status.Removals)), 5*time.Second), 24*time.Hour)
	return s.status.Removals != 0 && time.Since(repeated) >= gap
}
