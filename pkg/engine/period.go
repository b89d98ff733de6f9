package engine

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Period is the posts and tags that most accounts reshared between two times. An account counts once for each, at
// its first reshare. A carrier's reach is how many had it straight from that carrier. Nothing is forecast.
type Period struct {
	Since time.Time `json:"since"` // its first step; later than its start if older ones have expired
	Posts []Trend   `json:"posts"`
	Tags  []Trend   `json:"tags"`
}

// PeriodOf returns the n leading posts and tags of the steps after from, up to to, or nil if there are no such steps.
func PeriodOf(ctx context.Context, all steplog.Steps, from, to step.Time, n int) (*Period, error) {
	steps := all.Between(from, to)
	since, found := steps.First()
	if !found {
		return nil, ctx.Err()
	}
	p := &Period{Since: since.UTC(), Posts: []Trend{}, Tags: []Trend{}}
	for kind, list := range map[steplog.Subject]*[]Trend{steplog.Posts: &p.Posts, steplog.Tags: &p.Tags} {
		leading, err := Leading(ctx, steps, kind, n)
		if err != nil {
			return nil, err
		}
		for _, item := range leading {
			t := Trend{ID: item.ID, Name: item.Name, Text: item.Text, Audience: item.Audience, Counts: make([]int, buckets)}
			t.number, _ = steps.Find(kind, item.ID)
			sources, err := firstReshares(ctx, steps.About(kind, t.number), func(x steplog.Step) { t.Counts[buckets*(x.Time-since)/(to-since+1)]++ })
			if err != nil {
				return nil, err
			}
			t.Carriers = leadingCarriers(steps, sources, 3)
			if kind == steplog.Posts {
				t.setAuthor(all, slices.Collect(all.Between(step.NoTime, to).About(kind, t.number).All()))
			}
			*list = append(*list, t)
		}
	}
	return p, nil
}

// firstReshares visits the earliest step of each account, and returns how many of those each source has.
func firstReshares(ctx context.Context, steps steplog.Steps, visit func(steplog.Step)) (map[uint32]int, error) {
	var mu sync.Mutex
	sources := map[uint32]int{}
	return sources, steps.ByTarget(ctx, func(_ int, targets iter.Seq[[]steplog.Step]) {
		var firsts []steplog.Step
		for own := range targets {
			firsts = append(firsts, slices.MinFunc(own, earlier(steps)))
		}
		mu.Lock()
		defer mu.Unlock()
		for _, x := range firsts {
			sources[x.Source]++
			visit(x)
		}
	})
}
