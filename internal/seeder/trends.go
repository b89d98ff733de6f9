package seeder

import (
	"context"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// ListedTrends is how many items each list has on the trends topic, and in the API by default.
const ListedTrends = 20

// keptTrends is how many are kept current, so that an alert can tell of more.
const keptTrends = 100

// Trends is a record of the trends topic, and the answer of /v1/trends.
type Trends struct {
	Schema     int       `json:"schema"`
	View       string    `json:"view"`
	Version    int64     `json:"version"`
	ComputedAt time.Time `json:"computed_at"`
	Truncated  bool      `json:"truncated,omitempty"` // the lists were shortened to fit a Kafka record
	engine.Trends

	weights *trendWeights // that they were found with
}

// trendWeights is what was learned about posts and tags. Learning takes far longer than finding the trends, so it runs apart.
type trendWeights struct{ posts, tags forecast.Weights }

func (s *Seeder) learnTrends(ctx context.Context, v *view, m *Moment) error {
	posts, err := m.Learn(ctx, steplog.Posts, &v.findings.lessons)
	if err != nil {
		return err
	}
	tags, err := m.Learn(ctx, steplog.Tags, &v.findings.lessons)
	if old := v.findings.trendWeights.Load(); err == nil && (old == nil || *old != trendWeights{posts, tags}) {
		v.findings.trendWeights.Store(&trendWeights{posts, tags})
	}
	return err
}

func (v *view) needsTrends(last *seedset.Set) bool {
	weights, found := v.findings.trendWeights.Load(), v.findings.trends.Load()
	return weights != nil && (v.graph.set != last || found == nil || found.weights != weights)
}

func (s *Seeder) findTrends(ctx context.Context, v *view, m *Moment) error {
	learned := v.findings.trendWeights.Load()
	trends, err := m.Trends(ctx, keptTrends)
	if err == nil {
		v.findings.trends.Store(&Trends{
			Schema: seedset.Schema, View: v.Name, Version: time.Now().UnixMicro(), ComputedAt: m.Set.ComputedAt, Trends: trends, weights: learned,
		})
	}
	return err
}

// Trends returns those last found in a view, with up to n items in each list.
func (s *Seeder) Trends(view string, n int) (*Trends, error) {
	found, err := finding(s, view, func(f *findings) *Trends { return f.trends.Load() })
	if err != nil {
		return nil, err
	}
	return s.shown(*found).first(n), nil
}

// shown returns some trends without the accounts that have since been removed.
func (s *Seeder) shown(t Trends) *Trends {
	t.Trends = t.Without(s.OmittedFrom(t.ComputedAt), s.PostOmittedFrom(t.ComputedAt))
	return &t
}

func (t Trends) first(n int) *Trends {
	for _, list := range []*[]engine.Trend{&t.Posts, &t.Tags, &t.Rising.Posts, &t.Rising.Tags, &t.Rising.Accounts} {
		*list = (*list)[:min(n, len(*list))]
	}
	return &t
}
