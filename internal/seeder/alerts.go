package seeder

import (
	"context"
	"fmt"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/question"
	"bellwether/internal/seeder/notify"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

// alert sends alerts to the webhooks until ctx ends.
func (s *Seeder) alert(ctx context.Context) error {
	n := notify.Notifier{
		Seeder: alertSource{s}, Files: s.history, Metrics: s.Server.Metrics, Log: s.log, PageURL: s.Server.PublicURL(),
		Takeover: 2 * time.Duration(s.settings.SessionTimeout),
		Report: func(webhook string, err error) {
			if err != nil {
				err = fmt.Errorf("webhook %s: %w", webhook, err)
			}
			s.failures.note(alertsFail, webhook, err)
		},
	}
	n.Run(ctx)
	return nil
}

func (s *Seeder) needsWatchlist(v *view, last *seedset.Set) bool {
	wanted := slices.ContainsFunc(s.Seeding().Webhooks.List, func(w config.Webhook) bool { return w.Wants(config.EventWatched) && w.Watches(v.Name) })
	return wanted && len(v.Watch) > 0 && v.findings.trendWeights.Load() != nil && v.hasNewSteps(last)
}

// findWatched works out what is rising on a view's watchlist.
func (s *Seeder) findWatched(ctx context.Context, v *view, m *Moment) error {
	risen, err := m.WithTrendWeights().Risen(ctx, v.Watch)
	if err == nil {
		v.findings.watched.Store(question.NewTrends(ageOf(m.Set), engine.Trends{AsOf: m.Set.AsOf, Ahead: m.Spec().Ahead, Rising: risen}))
	}
	return err
}

// alertSource implements [notify.Seeder].
type alertSource struct{ *Seeder }

func (s alertSource) Health() (stale string, removals int64) {
	status := s.state.read().status
	return status.Stale, status.Removals
}

func (s alertSource) Role(view string) notify.Role {
	switch role := s.currentRole(); {
	case role.views[view]:
		return notify.Publisher
	case role.elected.IsZero():
		return notify.Unelected
	}
	return notify.Standby
}

// Changes returns none if the history cannot be read. The notifier asks again a second later.
func (s alertSource) Changes(view string, after int64) (changes []*seedset.Change) {
	if past, err := s.History(view); err == nil {
		changes, _ = past.Changes(after, 1000)
	}
	return changes
}

// Trends, Watched and Rings give the results as they are kept, so that the notifier can tell a new one. It takes out omitted accounts itself.
func (s alertSource) Trends(view string) (_ *engine.Trends, made time.Time) {
	return s.present(view, func(f *findings) *question.Trends { return f.trends.Load() })
}

func (s alertSource) Watched(view string) (_ *engine.Trends, made time.Time) {
	return s.present(view, func(f *findings) *question.Trends { return f.watched.Load() })
}

// present gives nothing while a backlog is read, nor a result that was made from one, since what took off then is not news.
func (s alertSource) present(view string, pick func(*findings) *question.Trends) (_ *engine.Trends, made time.Time) {
	v := s.state.read().find(view)
	if v == nil || v.set == nil || v.set.CatchingUp {
		return nil, made
	}
	if found := pick(v.findings); found != nil && v.set.AsOf.Sub(found.AsOf) <= time.Duration(found.Ahead) {
		return &found.Trends, found.ComputedAt
	}
	return nil, made
}

func (s alertSource) Rings(view string) (_ *rings.Report, made time.Time) {
	if found, err := s.Seeder.Rings(view); err == nil {
		return found.Report, found.ComputedAt
	}
	return nil, made
}
