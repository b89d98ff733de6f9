package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bellwether/internal/greedy"
	"bellwether/pkg/forecast"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Risen returns what is rising among some ids, @handles and #tags, and among their posts.
// The trends list only what rises most, which on a large stream leaves out most of a watchlist.
func (r *Reader) Risen(ctx context.Context, watchlist []string) (risen Rising, err error) {
	steps := r.Steps()
	var accounts []string
	listed := map[steplog.Subject]map[uint32]int{steplog.Accounts: {}, steplog.Tags: {}, steplog.Posts: {}} // their latest steps
	add := func(kind steplog.Subject, id string) {
		if subject, found := steps.Find(kind, id); found {
			listed[kind][subject] = 0
		}
	}
	for _, entry := range watchlist {
		if step.Tag(entry) != entry {
			add(steplog.Tags, entry)
		} else {
			accounts = append(accounts, entry)
		}
	}
	for _, id := range r.Resolve(accounts...) {
		add(steplog.Accounts, id)
		add(steplog.Accounts, strings.TrimPrefix(id, "@")) // where there are no handles
	}

	c := newCalendar(steps, r.spec.Ahead)
	latest := steps.Between(c.latest().from, c.latest().to)
	for _, kind := range []steplog.Subject{steplog.Accounts, steplog.Tags} {
		subjects := slices.Collect(maps.Keys(listed[kind]))
		for i, x := range latest.Reshares(kind, subjects) {
			listed[kind][subjects[i]]++
			if x.Post != 0 {
				listed[steplog.Posts][x.Post]++
			}
		}
	}
	for kind, list := range map[steplog.Subject]*[]Trend{steplog.Accounts: &risen.Accounts, steplog.Tags: &risen.Tags, steplog.Posts: &risen.Posts} {
		found := listed[kind]
		maps.DeleteFunc(found, func(subject uint32, n int) bool { return n < forecast.LeastResharers || steps.ID(kind, subject) == "" })
		if len(found) == 0 {
			continue
		}
		const most = 10_000
		subjects := greedy.First(maps.Keys(found), most, greedy.Falling(func(subject uint32) float64 { return float64(found[subject]) }, steps.Order(kind)))
		k := ranking{Trender: &Trender{counted: map[countsKey]*counts{}}, reader: r, steps: steps, kind: kind, calendar: c}
		k.tally, err = r.tallyOf(ctx, kind, subjects...)
		if err != nil {
			return risen, err
		}
		k.weights, err = r.Weights(ctx, kind)
		if err != nil {
			return risen, err
		}
		*list = k.describe(k.risen(subjects), MaxTrends)
	}
	return risen, ctx.Err()
}

// tallyOf returns a tally that has the signals of some subjects.
func (r *Reader) tallyOf(ctx context.Context, kind steplog.Subject, subjects ...uint32) (*forecast.Tally, error) {
	if kind == steplog.Accounts {
		return r.tally, nil
	}
	own := newTallied(r.spec, kind, r.steps.Clock())
	return own.tally, snapshot.Pass(ctx, snapshot.Options{Subject: kind}, r.Steps().About(kind, subjects...), own.take)
}
