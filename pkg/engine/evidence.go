package engine

import (
	"context"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/pkg/steplog"
)

// Evidence is what the steps themselves say of an account.
type Evidence struct {
	History History    `json:"history"`
	Posts   []Reshared `json:"posts"` // what it was reshared for most, within the horizon
	Tags    []Reshared `json:"tags"`
	Support Support    `json:"support"`
}

// History is a subject's distinct resharers over time.
type History struct {
	Axis
	Counts []int `json:"counts"`
}

// Reshared is a subject, and how many distinct accounts reshared it.
type Reshared struct {
	Label
	Audience int `json:"audience"`
}

// Support describes an account's resharers within the horizon.
type Support struct {
	Resharers int     `json:"resharers"`
	OnlyHere  float64 `json:"only_here"` // the share of them that have reshared nobody else
	// Ring is the share that are in a ring, for a caller that has looked for rings.
	Ring *float64 `json:"ring,omitempty"`
}

// Evidence gathers that of an account. It is empty for one that nobody has reshared.
func (r *Reader) Evidence(ctx context.Context, account string) (x Evidence, err error) {
	const most = 5
	numbers := r.steps.Numbers([]string{account})
	own := r.Steps().Only(steplog.Source, numbers...).Collect()
	calendar := newCalendar(r.Steps(), r.spec.Ahead)
	x.History = History{calendar.axis(), make([]int, buckets)}
	for i, bucket := range calendar.buckets() {
		x.History.Counts[i] = own.Between(bucket.from, bucket.to).Distinct(steplog.Target)
	}
	var resharers []uint32
	for c := range own.Chunks() {
		resharers = append(resharers, c.Target...)
	}
	slices.Sort(resharers)
	for group := range slices.Chunk(slices.Compact(resharers), 256) {
		r.tally.Prefetch(group)
		for _, resharer := range group {
			x.Support.Resharers++
			if r.tally.Degree(resharer).Sources == 1 {
				x.Support.OnlyHere++
			}
		}
	}
	x.Support.OnlyHere /= float64(max(1, x.Support.Resharers))
	x.Posts, err = Leading(ctx, own, steplog.Posts, most)
	if err != nil {
		return x, err
	}
	x.Tags, err = Leading(ctx, own, steplog.Tags, most)
	return x, err
}

// Leading returns the n subjects of a kind that most distinct accounts reshared in some steps, of those that may be shown.
func Leading(ctx context.Context, steps steplog.Steps, kind steplog.Subject, n int) ([]Reshared, error) {
	audiences, err := steps.Audiences(ctx, kind)
	if err != nil {
		return nil, err
	}
	for {
		top := greedy.Top(audiences, n, steps.Order(kind))
		list := []Reshared{}
		for i, label := range Labels(steps, kind, top) {
			if label.ID == "" {
				audiences[top[i]] = 0
			} else {
				list = append(list, Reshared{label, int(audiences[top[i]])})
			}
		}
		if len(list) == len(top) {
			return list, nil
		}
	}
}
