package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"bellwether/internal/seeder/history"
	"bellwether/pkg/seedset"
)

const (
	defaultPeriod = time.Hour
	// maxSampled bounds the seeds that one request reads from the history: a large k gets fewer points.
	maxSampled = 50_000
)

// readHistory reads a view's history when it is the request's turn.
func readHistory[T any](a *api, r *request, read func(*history.View) (T, error)) (answer T, _ error) {
	past, err := a.History(r.view)
	if err != nil {
		return answer, err
	}
	busy := a.files.run(r.Context(), func() time.Duration {
		return timed(func() { answer, err = read(past) })
	})
	return answer, cmp.Or(busy, err)
}

// stamp names a set.
type stamp struct {
	Version    int64     `json:"version,omitempty"` // absent if it was backfilled
	ComputedAt time.Time `json:"computed_at"`
	AsOf       time.Time `json:"as_of,omitzero"`
	Spread     float64   `json:"spread"`
	Settings   string    `json:"settings,omitempty"`
	Break      []string  `json:"break,omitempty"` // the settings that differ from the point before
}

func stampOf(set *seedset.Set) stamp {
	return stamp{Version: set.Version, ComputedAt: set.ComputedAt, AsOf: set.AsOf, Spread: set.Spread, Settings: set.Settings}
}

type timeline struct {
	Clock  history.Clock `json:"clock"`
	Oldest time.Time     `json:"oldest,omitzero"`
	Newest time.Time     `json:"newest,omitzero"`
	Points []point       `json:"points"`
}

type point struct {
	stamp
	Seeds []seedset.Seed `json:"seeds"`
}

// sample returns the sets that stood at evenly spaced times of the request's period.
func sample(past *history.View, r *request) (timeline, error) {
	p, err := periodOf(past, r, defaultPeriod)
	if err != nil {
		return timeline{}, err
	}
	line := timeline{Clock: p.Clock, Points: []point{}}
	line.Oldest, line.Newest = p.Span()
	last, err := p.At(p.to)
	if last == nil {
		return line, err
	}
	if p.from.Before(line.Oldest) { // points before the history began would be wasted
		p.from = line.Oldest
	}
	sets, err := p.Sample(p.from, p.to, min(r.points, maxSampled/max(1, last.Model.K)))
	for i, set := range sets {
		line.Points = append(line.Points, point{stampOf(set), set.Seeds})
		if i > 0 {
			line.Points[i].Break = set.Differences(sets[i-1])
		}
	}
	return line, err
}

func (a *api) history(_ http.ResponseWriter, r *request) (any, error) {
	return readHistory(a, r, func(past *history.View) (timeline, error) { return sample(past, r) })
}

type accountHistory struct {
	ID     string         `json:"id"`
	Clock  history.Clock  `json:"clock"`
	Since  time.Time      `json:"since,omitzero"`
	Points []accountPoint `json:"points"`
}

// accountPoint has neither rank nor gain if the account was not a seed.
type accountPoint struct {
	stamp
	Rank int      `json:"rank,omitempty"`
	Gain *float64 `json:"gain,omitempty"`
}

func (a *api) accountHistory(_ http.ResponseWriter, r *request) (any, error) {
	return readHistory(a, r, func(past *history.View) (accountHistory, error) {
		line, err := sample(past, r)
		h := accountHistory{ID: r.ID, Clock: line.Clock, Points: []accountPoint{}}
		for _, p := range line.Points {
			point := accountPoint{stamp: p.stamp}
			if seed := findSeed(p.Seeds, r.ID); seed != nil {
				point = accountPoint{p.stamp, seed.Rank, &seed.Gain}
			}
			h.Points = append(h.Points, point)
		}
		if latest, _ := a.Latest(r.view); latest != nil {
			if seed := findSeed(latest.Seeds, r.ID); seed != nil {
				h.Since = seed.Since
			}
		}
		return h, err
	})
}

func findSeed(seeds []seedset.Seed, id string) *seedset.Seed {
	if i := slices.IndexFunc(seeds, func(s seedset.Seed) bool { return s.ID == id }); i >= 0 {
		return &seeds[i]
	}
	return nil
}

type changeList struct {
	Changes []*seedset.Change `json:"changes"`
}

func (a *api) changes(_ http.ResponseWriter, r *request) (any, error) {
	return readHistory(a, r, func(past *history.View) (changeList, error) {
		changes, err := past.Changes(r.afterVersion(), cmp.Or(r.Limit, maxLimit))
		return changeList{append([]*seedset.Change{}, changes...)}, err
	})
}
