package question

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/post"
	"bellwether/internal/analysis/rings"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

const (
	// ListedTrends is how many items each list has on the trends topic, and in an answer by default.
	ListedTrends = 20
	// KeptTrends is how many a seeder keeps current, so that an alert can tell of more.
	KeptTrends = 100
)

// Trends answers [Trending], and is a record of the trends topic.
type Trends struct {
	Schema     int       `json:"schema"`
	View       string    `json:"view"`
	Version    int64     `json:"version"`
	ComputedAt time.Time `json:"computed_at"`
	Truncated  bool      `json:"truncated,omitempty"` // the lists were shortened to fit a Kafka record
	engine.Trends
}

// NewTrends labels what a [engine.Trender] has found.
func NewTrends(age Age, found engine.Trends) *Trends {
	return &Trends{Schema: seedset.Schema, View: age.View, Version: time.Now().UnixMicro(), ComputedAt: age.ComputedAt, Trends: found}
}

// First returns the trends with up to n items in each list.
func (t Trends) First(n int) *Trends {
	for _, list := range []*[]engine.Trend{&t.Posts, &t.Tags, &t.Rising.Posts, &t.Rising.Tags, &t.Rising.Accounts} {
		*list = (*list)[:min(n, len(*list))]
	}
	return &t
}

func keptTrends(ctx context.Context, in *inquiry) (any, error) {
	if !in.plain() || in.Limit > KeptTrends {
		return nil, nil
	}
	found, err := in.Service.Trends(ctx)
	if err != nil {
		return nil, err
	}
	in.dated(found.AsOf, found.ComputedAt)
	found, _ = Shown(in.removed(), found) // before the lists are cut, so that they stay full
	return found.First(cmp.Or(in.Limit, ListedTrends)), nil
}

func findTrends(ctx context.Context, in *inquiry) (any, error) {
	found, err := cmp.Or(in.Trender, new(engine.Trender)).Trends(ctx, in.Reader, cmp.Or(in.Limit, ListedTrends))
	return NewTrends(in.age(), found), err
}

func tellPost(ctx context.Context, in *inquiry) (any, error) {
	number, known := in.steps.Find(steplog.Posts, in.ID)
	if _, held := in.steps.Only(steplog.Post, number).First(); !known || !held {
		return nil, in.unknown()
	}
	var partition *communities.Partition
	var found *rings.Report
	var expected engine.Trend
	var parts errgroup.Group
	parts.Go(func() error {
		partition = in.anyCommunities(ctx)
		found = in.anyRings(ctx)
		return ctx.Err()
	})
	parts.Go(func() (err error) {
		expected, err = in.Reader.Forecast(ctx, steplog.Posts, in.ID)
		return err
	})
	err := parts.Wait()
	var story *post.Story
	if err == nil {
		story, err = post.Tell(ctx, in.steps, in.ID, partition, found)
	}
	if errors.Is(err, post.ErrUnknown) || errors.Is(err, engine.ErrUnknown) {
		return nil, in.unknown()
	}
	if err == nil && checkOutlook(in.steps.Clock(), in.Spec.Ahead, in.at) == nil {
		story.Ahead, story.Expected, story.Range = in.Spec.Ahead, &expected.Expected, expected.Range
	}
	return story, err
}
