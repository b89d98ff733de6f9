// Package activity says what accounts and tags really did in a period, beside the period before. It forecasts nothing.
package activity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// MaxItems is the most accounts and tags that one answer has.
const MaxItems = 10_000

const usualLeaders = 50

// ErrQuery is wrapped by the error of a query that cannot be answered as it stands.
var ErrQuery = errors.New("cannot measure activity")

// Query names a period, and the accounts and tags to measure in it.
type Query struct {
	From, To step.Time // later than From, and up to To
	Of       []string  // ids, handles and #tags; with none, the period's leading accounts
	Limit    int       // how many leading accounts; 0 means 50
}

// Activity is the answer to a [Query].
type Activity struct {
	AsOf time.Time `json:"as_of,omitzero"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Totals
	HeldFrom time.Time   `json:"held_from,omitzero"` // when the steps held begin, if either period is partial
	Before   Totals      `json:"before"`             // of the equal period just before
	History  engine.Axis `json:"history"`            // of each item's Counts
	Items    []Item      `json:"items"`
	Unknown  []string    `json:"unknown"` // the entries that match nothing
}

// Totals describes a period.
type Totals struct {
	Steps     int  `json:"steps"`
	Accounts  int  `json:"accounts"`          // that reshared or were reshared
	Resharers int  `json:"resharers"`         // of anything
	Together  int  `json:"together"`          // distinct accounts that the items reached
	Partial   bool `json:"partial,omitempty"` // the steps held begin after the period does, so its figures may be low
}

// Item is an account or a tag.
type Item struct {
	Kind string `json:"kind"` // "account" or "tag"
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	Figures
	Before Figures `json:"before"`
	Counts []int   `json:"counts"` // resharers, each at its first reshare
}

// Figures counts distinct accounts.
type Figures struct {
	Resharers int `json:"resharers"` // straight from the account, or of anything with the tag
	Reach     int `json:"reach"`     // downstream of the account within cascades, or the tag's resharers
}

// Measure answers a query from all the steps that a selection holds, also those behind its horizon.
func Measure(ctx context.Context, steps steplog.Steps, q Query) (*Activity, error) {
	switch {
	case q.From == step.NoTime || q.From >= q.To:
		return nil, fmt.Errorf("%w: from must be earlier than to", ErrQuery)
	case len(q.Of) > MaxItems || q.Limit > MaxItems || q.Limit < 0:
		return nil, fmt.Errorf("%w: an answer has from 1 to %d items", ErrQuery, MaxItems)
	}
	held := steps.Unexpired().WithoutFollows()
	now, before := newPeriod(held, q.From, q.To), newPeriod(held, q.From-(q.To-q.From), q.From)
	a := &Activity{From: q.From.UTC(), To: q.To.UTC(), History: now.axis(), Items: []Item{}}
	if clock := held.Clock(); clock != step.NoTime {
		a.AsOf = clock.UTC()
	}

	var work errgroup.Group
	defer work.Wait() //nolint:errcheck // only an early return leaves it unread
	work.Go(now.countAll)
	work.Go(before.countAll)
	var list subjects
	list, a.Unknown = resolve(held, q.Of)
	if len(q.Of) == 0 {
		now.cascades = newCascades(now.steps)
		leaders, err := now.cascades.leaders(ctx, cmp.Or(q.Limit, usualLeaders))
		if err != nil {
			return nil, err
		}
		for _, account := range leaders {
			list = append(list, subject{steplog.Accounts, account})
		}
	}
	work.Go(func() error { return now.measure(ctx, list) })
	work.Go(func() error { return before.measure(ctx, list) })
	labels := list.labels(held)
	if err := work.Wait(); err != nil {
		return nil, err
	}

	for i, s := range list {
		a.Items = append(a.Items, Item{kindNames[s.kind], labels[i].ID, labels[i].Name, now.figures[i], before.figures[i], now.counts[i]})
	}
	a.Totals, a.Before = now.Totals, before.Totals
	if first, found := held.Between(before.heldAfter, held.Clock()).First(); found && (a.Partial || a.Before.Partial) {
		a.HeldFrom = first.UTC()
	}
	return a, nil
}
