package seeder

import (
	"context"
	"maps"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
)

// How many items each list of the trends has.
const (
	keptTrends   = 100
	ListedTrends = 20 // on their topic, and in the API by default
)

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

func (s *Seeder) learnTrends(ctx context.Context, v *view) (keep func()) {
	g := v.graph
	learned := &trendWeights{g.Learn(ctx, g.Choice, engine.Posts), g.Learn(ctx, g.Choice, engine.Tags)}
	return func() {
		if old := v.findings.trendWeights.Load(); old == nil || *old != *learned {
			v.findings.trendWeights.Store(learned)
		}
	}
}

func (v *view) needsTrends(last *seedset.Set) bool {
	weights, found := v.findings.trendWeights.Load(), v.findings.trends.Load()
	return weights != nil && (v.graph.Set != last || found == nil || found.weights != weights)
}

func (s *Seeder) findTrends(ctx context.Context, v *view) (keep func()) {
	choice, learned := v.graph.Choice, v.findings.trendWeights.Load()
	choice.Weights = map[engine.Subject]forecast.Weights{engine.Posts: learned.posts, engine.Tags: learned.tags}
	maps.Copy(choice.Weights, v.graph.Choice.Weights)
	now := time.Now().UTC()
	found := &Trends{Schema: seedset.Schema, View: v.Name, Version: now.UnixMicro(), ComputedAt: now, Trends: v.graph.Trends(ctx, choice, keptTrends), weights: learned}
	return func() { v.findings.trends.Store(found) }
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
	t.Trends = t.Without(s.OmittedFrom(t.ComputedAt))
	return &t
}

func (t Trends) first(n int) *Trends {
	for _, list := range []*[]engine.Trend{&t.Posts, &t.Tags, &t.Rising.Posts, &t.Rising.Tags, &t.Rising.Accounts} {
		*list = (*list)[:min(n, len(*list))]
	}
	return &t
}
