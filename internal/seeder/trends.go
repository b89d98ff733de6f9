package seeder

import (
	"context"

	"bellwether/internal/question"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// trendWeights is what was learned about posts and tags. Learning takes far longer than finding the trends, so it runs apart.
type trendWeights struct{ posts, tags forecast.Weights }

func (s *Seeder) learnTrends(ctx context.Context, v *view) error {
	posts, err := v.learn(ctx, steplog.Posts)
	if err != nil {
		return err
	}
	tags, err := v.learn(ctx, steplog.Tags)
	if old := v.findings.trendWeights.Load(); err == nil && (old == nil || *old != trendWeights{posts, tags}) {
		v.findings.trendWeights.Store(&trendWeights{posts, tags})
	}
	return err
}

func (v *view) needsTrends(last *seedset.Set) bool {
	weights := v.findings.trendWeights.Load()
	return weights != nil && (v.graph.set != last || v.findings.trendsWith.Load() != weights)
}

func (s *Seeder) findTrends(ctx context.Context, v *view, m *Moment) error {
	learned := v.findings.trendWeights.Load()
	trends, err := m.Trends(ctx, question.KeptTrends)
	if err == nil {
		v.findings.trends.Store(question.NewTrends(ageOf(m.Set), trends))
		v.findings.trendsWith.Store(learned)
	}
	return err
}

// Trends returns those last found in a view, as they are kept.
func (s *Seeder) Trends(view string) (*question.Trends, error) {
	return finding(s, view, func(f *findings) *question.Trends { return f.trends.Load() })
}

// shown returns some trends without what has since been removed.
func (s *Seeder) shown(t question.Trends) *question.Trends {
	t, _ = question.Shown(s.Removed(t.ComputedAt), t)
	return &t
}
