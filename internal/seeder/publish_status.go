package seeder

import (
	"context"
	"slices"
	"time"
)

// heartbeatEvery is half of the longest gap that consumers are promised.
const heartbeatEvery = 5 * time.Second

// sendStatus publishes the status when it changes and as a heartbeat, so that a consumer can tell stale from quiet.
func (p *publisher) sendStatus(ctx context.Context, part part) error {
	if err := p.ensure(ctx, p.status); err != nil {
		return err
	}
	var sent StatusRecord
	return p.each(ctx, part, func(state, *role) (again time.Time, err error) {
		status := p.StatusRecord()
		if !status.sameNews(sent) || status.Now.Sub(sent.Now).Abs() >= heartbeatEvery {
			err = p.status.Write(ctx, message(status.Seeder, status))
			sent = status
		}
		return time.Now().Add(time.Second), err // a warning comes without news
	})
}

// sameNews passes over the counts and times, which change with every commit.
func (s StatusRecord) sameNews(other StatusRecord) bool {
	return s.Reason == other.Reason && s.Removals == other.Removals && slices.Equal(s.Publishes, other.Publishes) &&
		slices.EqualFunc(s.Warnings, other.Warnings, func(a, b Warning) bool { return a.Kind == b.Kind })
}
