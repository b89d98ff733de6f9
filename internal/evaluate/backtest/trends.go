package backtest

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/greedy"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// TrendBaseline names the method that ratios of posts and tags are to: whichever of the two rivals turns out better.
const TrendBaseline = "better rival"

// Trends scores the posts or the tags that `bellwether trends` puts first, by the distinct
// accounts that reshare any of them in the next window. It returns nil if the steps have none.
func (p Plan) Trends(ctx context.Context, s Settings, subject steplog.Subject) (*Report, error) {
	steps, subjects := p.Timeline.data, subjectsOf(p.Timeline.data, subject)
	if len(subjects.Steps) == 0 {
		return nil, nil
	}
	var trender engine.Trender
	forecast := replayed(string(snapshot.Forecast), steps, snapshot.Forecast, s, func(ctx context.Context, p Plan, r *engine.Reader) (Pick, error) {
		trends, err := trender.Forecasts(ctx, r, subject, p.K)
		var pick Pick
		for _, trend := range trends {
			id, _ := subjects.Names.Find(trend.ID)
			pick.Seeds = append(pick.Seeds, id)
			if r.Spec().Ahead == p.Window {
				pick.Each = append(pick.Each, score.Forecast{Expected: trend.Expected, Range: trend.Range})
			}
		}
		return pick, err
	})
	lastWindow := fromPast("last window's count", func(past *dataset.Set, k int) []uint32 { return audience(latest(past, p.Window), k) })
	methods := []Method{forecast, lastWindow}
	// Mastodon's half-lives are a few hours of its day. It gets the best of those and a longer one.
	for _, part := range []duration.Duration{24, 12, 6, 1} {
		methods = append(methods, mastodon(subject, p.Window, max(1000, p.Window/part)))
	}
	p.Timeline = Timeline{subjects}
	p.Pin, p.Exclude = nil, nil // they name accounts
	report, err := p.Run(ctx, s, append(methods, AgedCount(Baseline, s.HalfLife, s.Horizon), hindsight))
	if err != nil {
		return nil, err
	}
	report.Methods = slices.Insert(report.Methods, 3, best(TrendBaseline, report.Methods[1:3]))
	report.compare(TrendBaseline)
	return &report, nil
}

// subjectsOf returns steps whose sources are posts or tags. A step that has several tags gives one for each.
func subjectsOf(data *dataset.Set, subject steplog.Subject) *dataset.Set {
	subjects := &dataset.Set{Names: data.Posts, Clock: data.Clock}
	if subject == steplog.Tags {
		subjects.Names = new(steplog.Names)
	}
	lists := make([][]uint32, max(1, len(data.Tags)))
	for i := 0; subject == steplog.Tags && i < len(data.Tags); i++ {
		for tag := range step.NewTagFilter(data.Tags[i]) {
			if !strings.HasPrefix(tag, step.LanguagePrefix) {
				lists[i] = append(lists[i], subjects.Names.Intern(tag))
			}
		}
	}
	for _, s := range data.Steps {
		ids := lists[s.Tags]
		if subject == steplog.Posts && s.Post != 0 {
			ids = []uint32{s.Post - 1}
		}
		for _, id := range ids {
			subjects.Steps = append(subjects.Steps, dataset.Step{Source: id, Target: s.Target, Time: s.Time, Delay: s.Delay})
		}
	}
	return subjects
}

// mastodon ranks by Mastodon's trend score, with the window in place of its day. Mastodon
// lists nothing that has no score; here such subjects fill the list, by the last window's count.
func mastodon(subject steplog.Subject, window, halfLife duration.Duration) Method {
	method := fromPast("Mastodon's score", func(past *dataset.Set, k int) []uint32 {
		scores := postScores
		if subject == steplog.Tags {
			scores = tagScores
		}
		top := greedy.Top(scores(past, window, halfLife), k, past.Names.Compare)
		for _, id := range audience(latest(past, window), k) {
			if len(top) < k && !slices.Contains(top, id) {
				top = append(top, id)
			}
		}
		return top
	})
	method.Variant = fmt.Sprint("half-life ", halfLife.Rough())
	return method
}

// mastodonScore is how far a count exceeds what is expected, if it is at least five.
func mastodonScore(observed, expected float64) float64 {
	expected = max(1, expected)
	if observed < 5 || observed < expected {
		return 0
	}
	return (observed - expected) * (observed - expected) / expected
}

func faded(score float64, age step.Time, halfLife duration.Duration) float64 {
	return score * math.Exp2(-float64(age)/float64(halfLife.Micros()))
}

// postScores scores all of a post's resharers against one, and ages that from when it was posted.
func postScores(past *dataset.Set, window, halfLife duration.Duration) []float64 {
	past = latest(past, window.Times(14))
	scores := degrees(past, nil)
	posted := slices.Repeat([]step.Time{past.Clock}, past.Names.Len())
	for _, s := range past.Steps {
		posted[s.Source] = min(posted[s.Source], s.Time-step.Time(s.Delay))
	}
	for id := range scores {
		scores[id] = faded(mastodonScore(scores[id], 1), past.Clock-posted[id], halfLife)
	}
	return scores
}

// tagScores scores a tag's accounts in a window against those in the one before, and ages its peak of the last two windows.
func tagScores(past *dataset.Set, window, halfLife duration.Duration) []float64 {
	const perWindow = 4
	tick := step.Time(window.Micros()) / perWindow
	var counts [3*perWindow + 1][]float64 // of the window that ends so many ticks ago
	for ago := range counts {
		then := *past.UpTo(past.Clock - step.Time(ago)*tick)
		then.Clock = past.Clock - step.Time(ago)*tick
		counts[ago] = degrees(latest(&then, window), nil)
	}
	scores := make([]float64, past.Names.Len())
	for id := range scores {
		for ago, peak := 2*perWindow, 0.0; ago >= 0; ago-- {
			if score := mastodonScore(counts[ago][id], counts[ago+perWindow][id]); score > peak {
				peak = score
				scores[id] = faded(score, step.Time(ago)*tick, halfLife)
			}
		}
	}
	return scores
}
