package seeder

import (
	"context"
	"time"

	"bellwether/internal/question"
	"bellwether/pkg/stream"
)

// sendTrends publishes each view's trends when they are new, and again when its set is repeated.
func (p *publisher) sendTrends(ctx context.Context, part part) error {
	if err := p.ensure(ctx, p.trends); err != nil {
		return err
	}
	type stamp struct{ Version int64 }
	var last map[string]*stamp // on the topic
	var sent map[string]*question.Trends
	var checked *role
	repeated := time.Now()
	return p.each(ctx, part, func(st state, r *role) (again time.Time, err error) {
		if len(r.views) == 0 {
			return again, nil
		}
		if r != checked { // another seeder may have written since, by another clock
			last, err = lastRecords[stamp](ctx, p, p.trends)
			if err != nil {
				return again, err
			}
			checked = r
			sent = map[string]*question.Trends{}
		}
		if st.repeatDue(repeated) {
			clear(sent)
			repeated = time.Now()
		}
		for _, v := range st.views {
			found := v.findings.trends.Load()
			if found == nil || !r.views[v.Name] || found == sent[v.Name] {
				continue
			}
			next := p.shown(*found)
			if before := last[v.Name]; before != nil {
				next.Version = max(next.Version, before.Version+1)
			}
			if err := p.writeTrends(ctx, next); err != nil {
				return again, err
			}
			last[v.Name] = &stamp{next.Version}
			sent[v.Name] = found
		}
		return time.Now().Add(time.Second), nil
	})
}

func (p *publisher) writeTrends(ctx context.Context, trends *question.Trends) error {
	return p.trends.writeFitting(ctx, question.ListedTrends, func(n int) stream.Message {
		record := trends.First(n)
		record.Truncated = n < question.ListedTrends
		return message(record.View, record)
	})
}
