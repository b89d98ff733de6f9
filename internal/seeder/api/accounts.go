package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"golang.org/x/sync/errgroup"

	"bellwether/internal/seeder"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// ask lends a question the present moment of the request's view. Only a few run at once, as each may take much memory.
func (a *api) ask(r *request, question func(context.Context, *seeder.Moment) error) error {
	if err := a.questions.Acquire(r.Context(), 1); err != nil {
		return err
	}
	defer a.questions.Release(1)
	m, err := a.Moment(r.Context(), r.view)
	if err != nil {
		return err
	}
	return question(r.Context(), m)
}

type explanation struct {
	engine.Explanation
	engine.Evidence
	Set *seedset.Set `json:"set"` // that the rank and the gain belong to
}

func (a *api) explain(_ http.ResponseWriter, r *request) (any, error) {
	var x explanation
	var id string
	err := a.ask(r, func(ctx context.Context, m *seeder.Moment) error {
		id = m.Resolve(r.id)[0]
		x.Set = m.Set.Without(a.Omitted)
		var both errgroup.Group
		both.Go(func() (err error) {
			x.Evidence, err = m.Evidence(ctx, id)
			return err
		})
		both.Go(func() (err error) {
			x.Explanation, err = m.Explain(ctx, id)
			return err
		})
		return both.Wait()
	})
	if errors.Is(err, engine.ErrUnknown) {
		err = refuse(http.StatusNotFound, "no step of view %s within the horizon mentions %q", r.view, r.id)
	}
	if found, err := a.Rings(r.view); err == nil {
		x.Support.Ring = new(found.Support[id])
	}
	return x, err
}

type matches struct {
	Accounts []match `json:"accounts"`
}

type match struct {
	engine.Label
	Rank int `json:"rank,omitempty"`
}

func (a *api) search(_ http.ResponseWriter, r *request) (any, error) {
	found := []match{}
	err := a.ask(r, func(ctx context.Context, m *seeder.Moment) error {
		seeds := byID(m.Set)
		labels, err := m.Search(ctx, steplog.Accounts, r.q, cmp.Or(r.limit, 10))
		for _, label := range labels {
			found = append(found, match{label, seeds[label.ID].Rank})
		}
		return err
	})
	return matches{found}, err
}
