package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/render"
	"bellwether/internal/seeder"
	"bellwether/pkg/seedset"
)

// await returns a view's result of an analysis. It waits a while for the first, unless there are no votes to work from.
func await[T any](a *api, r *request, get func(view string) (*T, error)) (*T, error) {
	ctx, cancel := context.WithTimeout(r.Context(), maxWait)
	defer cancel()
	for {
		news := a.News()
		result, err := get(r.view)
		if !errors.Is(err, seeder.ErrLoading) || a.Status().Stale != "" {
			return result, err
		}
		select {
		case <-news:
		case <-ctx.Done():
			return nil, refuse(http.StatusServiceUnavailable, "this is being worked out for the first time; ask again")
		}
	}
}

func (a *api) trends(_ http.ResponseWriter, r *request) (any, error) {
	return await(a, r, func(view string) (*seeder.Trends, error) { return a.Trends(view, cmp.Or(r.limit, seeder.ListedTrends)) })
}

func (a *api) rings(_ http.ResponseWriter, r *request) (any, error) { return await(a, r, a.Rings) }

type coverage struct {
	seeder.Age
	*communities.Report
}

// withCommunities gives use the view's communities and its latest set.
func (a *api) withCommunities(r *request, use func(*seeder.Communities, *seedset.Set)) error {
	found, err := await(a, r, a.Communities)
	if err != nil {
		return err
	}
	set, err := a.Latest(r.view)
	if err != nil {
		return err
	}
	use(found, set)
	return nil
}

func (a *api) communities(_ http.ResponseWriter, r *request) (any, error) {
	var answer coverage
	err := a.withCommunities(r, func(c *seeder.Communities, set *seedset.Set) {
		answer = coverage{c.Age, c.Report(set.Seeds, c.Excluded)}
	})
	return answer, err
}

func (a *api) drawing(w http.ResponseWriter, r *request) (any, error) {
	if !a.downloads.TryAcquire(1) {
		return nil, errDownloads
	}
	defer a.downloads.Release(1)
	var drawing communities.Drawing
	err := a.withCommunities(r, func(c *seeder.Communities, set *seedset.Set) { drawing = c.Drawing(set.Seeds, r.nodes) })
	if err == nil {
		attach(w, gexfType, "graph-"+r.view+".gexf")
		_ = render.GEXF(newDownload(w), drawing) // it fails only if the client has gone
	}
	return nil, err
}
