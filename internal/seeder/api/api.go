// Package api is the seeder's HTTP API, which schema/openapi.yaml describes.
//
// No client can hold up a refresh or make the seeder keep much for it. Questions, downloads
// and streams are counted, reads of the history take turns at a [throttle],
// and a stream has no queue: it waits for news and then sends what is current.
package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"bellwether/internal/process/httpd"
	"bellwether/internal/question"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/page"
)

// The counts are for each token.
const (
	maxDownloads = 2 // of a whole graph or history, each held until its client has read it
	maxQuestions = 4 // that read the steps at once
	maxStreams   = 2000
	maxWait      = 5 * time.Second  // of a request that waits for the history or for a first finding
	maxQueued    = 20 * time.Second // of a question that waits for a place
)

type api struct {
	*seeder.Seeder
	files                         *throttle
	questions, downloads, streams *places
	events                        eventCache
}

// route is one operation. Its handler returns the value to send as JSON, or nil if it has answered by itself.
type route struct {
	pattern string
	params  []string
	handle  func(*api, http.ResponseWriter, *request) (any, error)
}

var routes = append(questionRoutes(), []route{
	{"GET /v1/status", nil, (*api).getStatus},
	{"GET /v1/views", nil, (*api).getViews},
	{"GET /v1/seeds/stream", []string{"view"}, (*api).streamSeeds},
	{"GET /v1/changes", []string{"view", "after", "limit"}, (*api).changes},
	{"GET /v1/changes/stream", []string{"view", "after"}, (*api).streamChanges},
	{"GET /v1/diff", []string{"view", "from", "to", "clock"}, (*api).diff},
	{"GET /v1/rising", []string{"view", "from", "to", "clock", "limit"}, (*api).rising},
	{"GET /v1/history", []string{"view", "from", "to", "clock", "points"}, (*api).history},
	{"GET /v1/history/account", []string{"view", "id", "from", "to", "clock", "points"}, (*api).accountHistory},
	{"GET /v1/history/export", []string{"view", "from", "to", "clock", "format"}, (*api).exportHistory},
	{"GET /v1/scores", []string{"view"}, func(a *api, _ http.ResponseWriter, r *request) (any, error) { return a.Scores(r.view) }},
}...)

// Register adds the API and the web page to the seeder's server.
func Register(s *seeder.Seeder) {
	a := &api{
		Seeder:    s,
		questions: newPlaces(maxQuestions), files: newThrottle(0.5, maxWait),
		downloads: newPlaces(maxDownloads), streams: newPlaces(maxStreams),
	}
	for _, route := range routes {
		s.Server.HandleByView(route.pattern, a.handler(route))
	}
	registerSchemas(s.Server)
	page.Register(s.Server)
}

func (a *api) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		var answer any
		r, err := parse(raw, route.params)
		if err == nil && slices.Contains(route.params, "view") && !httpd.GrantOf(raw).Allows(r.view) {
			err = seeder.ErrNoView // another team's view looks like one that does not exist
		}
		if err == nil {
			answer, err = route.handle(a, w, r)
		}
		if err != nil {
			a.fail(w, r, err)
		} else if answer != nil {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer) // it fails only if the client has gone
		}
	}
}

// refusal is an error that has a status of its own.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func (a *api) fail(w http.ResponseWriter, r *request, err error) {
	switch {
	case errors.Is(err, seeder.ErrNoView):
		err = refuse(http.StatusNotFound, "there is no view %q; /v1/views lists them", r.view)
	case errors.Is(err, seeder.ErrLoading):
		if reason := a.Status().Stale; reason != "" {
			err = fmt.Errorf("%w: %s", err, reason)
		}
		err = refusal{err, http.StatusServiceUnavailable}
	case errors.As(err, new(question.WrongError)):
		err = refusal{err, http.StatusBadRequest}
	case errors.As(err, new(question.MissingError)):
		err = refusal{err, http.StatusNotFound}
	}
	status := http.StatusInternalServerError
	if refused, found := errors.AsType[refusal](err); found {
		status = refused.status
	}
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	httpd.Error(w, status, "%v", err)
}
