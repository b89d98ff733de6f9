package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"bellwether/internal/greedy"
	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// Trends is the posts and tags that are expected to reach most accounts next, and what is rising most against its own past.
type Trends struct {
	AsOf    time.Time         `json:"as_of,omitzero"`
	Ahead   duration.Duration `json:"ahead"`
	Window  duration.Duration `json:"window"`  // that the rising have risen in
	History Axis              `json:"history"` // of every item's counts
	Posts   []Trend           `json:"posts"`
	Tags    []Trend           `json:"tags"`
	Rising  Rising            `json:"rising"`
}

// Rising is what has had far more resharers in the latest window than it usually has.
type Rising struct {
	Posts    []Trend `json:"posts"`
	Tags     []Trend `json:"tags"`
	Accounts []Trend `json:"accounts"`
}

// Trend is one post, tag or account. Every count is of distinct accounts.
type Trend struct {
	ID         string         `json:"id"`
	Name       string         `json:"name,omitempty"`   // an account's handle, or a tag's commonest spelling
	Text       string         `json:"text,omitempty"`   // of a post
	Author     string         `json:"author,omitempty"` // of a post
	AuthorName string         `json:"author_name,omitempty"`
	Tags       []string       `json:"tags,omitempty"` // of a post, the commonest first
	Audience   int            `json:"audience"`       // its resharers within the last half-life
	Expected   float64        `json:"expected"`       // the accounts that it is forecast to reach in the time ahead
	Range      *seedset.Range `json:"range,omitempty"`
	Latest     int            `json:"latest"`        // its resharers in the latest window
	Growth     float64        `json:"growth"`        // those, over what is usual for it
	New        bool           `json:"new,omitempty"` // it had none in the windows before, so its growth means nothing
	Surprise   float64        `json:"surprise"`      // the log-likelihood ratio of the two, which orders the rising
	Counts     []int          `json:"counts"`        // its resharers over time
	Carriers   []Carrier      `json:"carriers"`

	number uint32
}

// Carrier is an account whose reshares have spread a post or a tag, and how many accounts lie downstream of it.
type Carrier struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Reach int    `json:"reach"`
}

// MaxTrends is the most items that a list can have.
const MaxTrends = 200

const (
	leastGrowth   = 1.5
	leastSurprise = 1    // four resharers where there were none
	busiest       = 2000 // the subjects with most resharers of late, among which the rising are sought
	// tried is how many subjects each list is chosen from. It does not depend on the list's length, so a short list is the start of a long one.
	tried = 2 * MaxTrends
)

// Trends returns a reader's, with up to n items in each list.
func (t *Trender) Trends(ctx context.Context, r *Reader, n int) (Trends, error) {
	c := newCalendar(r.Steps(), r.spec.Ahead)
	found := Trends{AsOf: asOf(r.steps), Ahead: r.spec.Ahead, Window: micros(c.window()), History: c.axis()}
	if err := t.follow(ctx, r); err != nil {
		return found, err
	}
	t.forget(c)
	leading := map[steplog.Subject]*[]Trend{steplog.Posts: &found.Posts, steplog.Tags: &found.Tags}
	rising := map[steplog.Subject]*[]Trend{steplog.Accounts: &found.Rising.Accounts, steplog.Posts: &found.Rising.Posts, steplog.Tags: &found.Rising.Tags}
	for kind, list := range rising {
		k, err := t.ranking(ctx, r, kind)
		if err != nil {
			return found, err
		}
		k.calendar = c
		*list = k.describe(k.rising(), n)
		if kind != steplog.Accounts { // the leading accounts are the seeds
			*leading[kind] = k.describe(k.leading(k.weights, tried), n)
		}
	}
	return found, ctx.Err()
}

// Forecasts returns the n subjects of a kind that are expected to reach most accounts, with only their ids and forecasts.
func (t *Trender) Forecasts(ctx context.Context, r *Reader, kind steplog.Subject, n int) (found []Trend, _ error) {
	if err := t.follow(ctx, r); err != nil {
		return nil, err
	}
	k, err := t.ranking(ctx, r, kind)
	if err != nil {
		return nil, err
	}
	for _, subject := range k.leading(k.weights, n) {
		found = append(found, trendOf(k.steps, kind, subject, k.tally, k.weights))
	}
	return found, nil
}

// Forecast returns the id and the forecast of one account, post or tag, whether or not it is a trend.
func (r *Reader) Forecast(ctx context.Context, kind steplog.Subject, id string) (Trend, error) {
	steps := r.Steps()
	subject, found := steps.Find(kind, id)
	if !found || steps.ID(kind, subject) == "" {
		return Trend{}, ErrUnknown
	}
	w, err := r.Weights(ctx, kind)
	if err != nil {
		return Trend{}, err
	}
	tally, err := r.tallyOf(ctx, kind, subject)
	return trendOf(steps, kind, subject, tally, w), err
}

func trendOf(steps steplog.Steps, kind steplog.Subject, subject uint32, tally *forecast.Tally, w forecast.Weights) Trend {
	t := Trend{ID: steps.ID(kind, subject), Expected: w.Spread(w.Reach(tally.Signals(subject))), Carriers: []Carrier{}, number: subject}
	t.Audience, _ = tally.Audience(subject)
	t.Range = rangeOf(w, t.Expected)
	return t
}

// ranking orders the subjects of one kind by their signals.
type ranking struct {
	*Trender
	reader   *Reader
	steps    steplog.Steps
	kind     steplog.Subject
	tally    *forecast.Tally
	weights  forecast.Weights
	calendar calendar
}

func (t *Trender) ranking(ctx context.Context, r *Reader, kind steplog.Subject) (ranking, error) {
	tallies := [...]*forecast.Tally{steplog.Accounts: r.tally, steplog.Posts: t.posts.tally, steplog.Tags: t.tags.tally}
	w, err := r.Weights(ctx, kind)
	return ranking{Trender: t, reader: r, steps: r.Steps(), kind: kind, tally: tallies[kind], weights: w}, cmp.Or(err, ctx.Err())
}

// leading returns the first n subjects by some weights, of those that can be a trend.
func (k ranking) leading(w forecast.Weights, n int) (subjects []uint32) {
	for subject, value := range k.tally.Ranked(w, k.steps.Order(k.kind)) {
		if len(subjects) >= n || value < 1e-6 {
			break
		}
		_, resharers := k.tally.Audience(subject)
		if resharers >= forecast.LeastResharers && (k.kind != steplog.Posts || k.shortlist[subject]) && k.steps.ID(k.kind, subject) != "" {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// rising returns the subjects that have risen, the most surprising first.
func (k ranking) rising() []uint32 {
	surge := map[uint32]float64{}
	for _, subject := range k.leading(forecast.Current, busiest) {
		surge[subject] = k.reader.spec.scale().Surge(k.tally.Signals(subject))
	}
	return k.risen(greedy.First(maps.Keys(surge), tried, greedy.Falling(func(subject uint32) float64 { return surge[subject] }, k.steps.Order(k.kind))))
}

// risen returns those of some subjects that have risen, the most surprising first.
func (k ranking) risen(among []uint32) (subjects []uint32) {
	trends := slices.DeleteFunc(k.measure(among), func(t Trend) bool { return t.Growth < leastGrowth || t.Surprise < leastSurprise })
	slices.SortFunc(trends, func(a, b Trend) int { return cmp.Or(cmp.Compare(b.Surprise, a.Surprise), cmp.Compare(a.ID, b.ID)) })
	for _, t := range trends {
		subjects = append(subjects, t.number)
	}
	return subjects
}

// measure returns the figures of some subjects, without their histories.
func (k ranking) measure(subjects []uint32) []Trend {
	if len(subjects) == 0 {
		return nil
	}
	periods, covered := k.calendar.past()
	before := make([]int, len(subjects))
	for _, p := range periods {
		for i, n := range k.resharers(k.reader, k.steps, k.kind, subjects, p) {
			before[i] += n
		}
	}
	trends := make([]Trend, len(subjects))
	for i, latest := range k.resharers(k.reader, k.steps, k.kind, subjects, k.calendar.latest()) {
		usual := float64(latest) // with no past, the latest is all that is known to be usual
		if covered >= 1 {
			usual = float64(before[i]) / covered
		}
		t := trendOf(k.steps, k.kind, subjects[i], k.tally, k.weights)
		t.Latest, t.New = latest, usual == 0 && latest > 0
		t.Growth = float64(latest) / max(1, usual)
		t.Surprise = forecast.Surprise(float64(latest), usual)
		trends[i] = t
	}
	return trends
}

// describe returns the first n of some subjects in full. The tags of one post take only a few of the places.
func (k ranking) describe(subjects []uint32, n int) []Trend {
	trends, places := []Trend{}, map[origin]int{}
	for group := range slices.Chunk(subjects, max(1, n)) {
		if len(trends) >= n {
			break
		}
		measured := k.measure(group)
		for i, label := range Labels(k.steps, k.kind, group) {
			measured[i].Name, measured[i].Text = label.Name, label.Text
		}
		for _, bucket := range k.calendar.buckets() {
			for i, count := range k.resharers(k.reader, k.steps, k.kind, group, bucket) {
				measured[i].Counts = append(measured[i].Counts, count)
			}
		}
		for i, origins := range k.carriers.find(k.steps, k.kind, measured) {
			const placesForOnePost = 3
			if slices.ContainsFunc(origins, func(o origin) bool { return places[o] >= placesForOnePost }) {
				continue
			}
			for _, o := range origins {
				places[o]++
			}
			trends = append(trends, measured[i])
		}
	}
	return trends[:min(n, len(trends))]
}
