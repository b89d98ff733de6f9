package engine

import (
	"context"
	"slices"
	"time"

	"bellwether/internal/reach"
	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Trends is the posts and tags that are expected to reach most accounts next, and what is rising most against its own past.
type Trends struct {
	AsOf    time.Time         `json:"as_of,omitzero"`
	Ahead   duration.Duration `json:"ahead"`
	History Axis              `json:"history"` // of every item's counts
	Posts   []Trend           `json:"posts"`
	Tags    []Trend           `json:"tags"`
	Rising  Rising            `json:"rising"`
}

// Rising is what has had far more resharers in the last four steps of its history than it usually has.
type Rising struct {
	Posts    []Trend `json:"posts"`
	Tags     []Trend `json:"tags"`
	Accounts []Trend `json:"accounts"`
}

// Trend is one post, tag or account. Every count is of distinct accounts.
type Trend struct {
	ID         string    `json:"id"`
	Name       string    `json:"name,omitempty"`   // an account's handle
	Author     string    `json:"author,omitempty"` // of a post: the account that its first reshare was from
	AuthorName string    `json:"author_name,omitempty"`
	Audience   int       `json:"audience"` // its resharers within the last half-life
	Expected   float64   `json:"expected"` // the accounts that it is forecast to reach in the time ahead
	Growth     float64   `json:"growth"`   // its resharers of late, over what is usual for it
	Counts     []int     `json:"counts"`   // its resharers over time
	Carriers   []Carrier `json:"carriers"`

	surprise float64
}

// Carrier is an account whose reshares have spread a post or a tag, and how many accounts lie downstream of it.
type Carrier struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Reach int    `json:"reach"`
}

const (
	leastGrowth   = 1.5
	leastSurprise = 1    // four resharers where there were none
	shortlisted   = 2000 // the subjects with most resharers of late, among which the rising are sought
)

// Forecasts returns the n subjects of a kind that are expected to reach most accounts, with only their ids and figures.
func (e *Engine) Forecasts(ctx context.Context, choice Choice, s Subject, n int) (found []Trend) {
	w := e.weights(ctx, choice, s)
	r := e.read(ctx, choice)
	defer r.close()
	r.withRankings(choice, []Subject{s}, func(k ranking) {
		for _, id := range k.leading(w, n) {
			found = append(found, k.trend(id, w))
		}
	})
	return found
}

// ranking orders the subjects of one kind by their signals. The engine must be locked while it is used.
type ranking struct {
	*Engine
	signals
	subject Subject
}

// withRankings gives visit a ranking for each kind of subject. The signals of posts and tags are worked out first.
func (r *reading) withRankings(choice Choice, subjects []Subject, visit func(ranking)) {
	var leaders [subjectCount]*forecast.Leaders
	if others := slices.DeleteFunc(slices.Clone(subjects), func(s Subject) bool { return s == Accounts }); len(others) > 0 {
		leaders = r.leaders(others...)
	}
	for _, s := range subjects {
		r.locked(func() {
			if s == Accounts {
				visit(ranking{r.Engine, r.focus(choice, forecast.Untrained).tally, s})
			} else {
				visit(ranking{r.Engine, leaders[s], s})
			}
		})
	}
}

// leading returns the first n subjects by some weights, of those that can be a trend.
func (k ranking) leading(w forecast.Weights, n int) (ids []uint32) {
	for id, value := range k.Ranked(w, k.compare(k.subject)) {
		if len(ids) >= n || value < 1e-6 {
			break
		}
		if _, resharers := k.Audience(id); resharers >= forecast.LeastResharers && (k.subject != Posts || k.shows(k.nameOf(Posts, id))) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (k ranking) trend(id uint32, w forecast.Weights) Trend {
	t := Trend{ID: k.nameOf(k.subject, id), Expected: w.Spread(w.Reach(k.Signals(id))), Carriers: []Carrier{}}
	if t.Audience, _ = k.Audience(id); k.subject == Accounts {
		t.Name = k.Handles.Of(t.ID)
	}
	return t
}

// Trends returns those of a choice, with up to n items in each list. It ranks the subjects, and one more
// reading of the steps then adds each item's history and carriers.
func (e *Engine) Trends(ctx context.Context, choice Choice, n int) Trends {
	var weights [subjectCount]forecast.Weights
	for s := range subjectCount {
		weights[s] = e.weights(ctx, choice, s)
	}
	r := e.read(ctx, choice)
	defer r.close()
	var lists [subjectCount]shortlist
	r.withRankings(choice, []Subject{Accounts, Posts, Tags}, func(k ranking) { lists[k.subject] = k.shortlist(weights[k.subject], n) })
	calendar := r.calendar()
	r.each(step.NoTime, func(target uint32, votes []snapshot.Vote) {
		for i := range votes {
			v := &votes[i]
			if it := lists[Accounts].find(v.Source); it != nil {
				it.add(calendar, target, v.Time)
			}
			if it := lists[Posts].find(v.Post); it != nil {
				it.note(calendar, target, v)
			}
			for _, tag := range e.tags.of(v.Tags) {
				if it := lists[Tags].find(tag); it != nil {
					it.note(calendar, target, v)
				}
			}
		}
	})
	t := Trends{Ahead: e.spec.Ahead, History: calendar.axis()}
	if r.clock != step.NoTime {
		t.AsOf = r.clock.UTC()
	}
	var window reach.Window
	_, t.Rising.Accounts = lists[Accounts].finish(r, calendar, &window, n)
	t.Posts, t.Rising.Posts = lists[Posts].finish(r, calendar, &window, n)
	t.Tags, t.Rising.Tags = lists[Tags].finish(r, calendar, &window, n)
	return t.Without(e.erased)
}

// Without returns the trends with no trace of the erased accounts.
func (t Trends) Without(erased func(account string) bool) Trends {
	for _, list := range []*[]Trend{&t.Posts, &t.Tags, &t.Rising.Posts, &t.Rising.Tags, &t.Rising.Accounts} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(item Trend) bool {
			return list == &t.Rising.Accounts && erased(item.ID) || voting.Mentions(item.ID, erased)
		})
		for i := range *list {
			item := &(*list)[i]
			item.Carriers = slices.DeleteFunc(slices.Clone(item.Carriers), func(c Carrier) bool { return erased(c.ID) })
			if item.Author != "" && erased(item.Author) {
				item.Author, item.AuthorName = "", ""
			}
		}
	}
	return t
}
