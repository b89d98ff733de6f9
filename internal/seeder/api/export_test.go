package api

import (
	"net/http"

	"bellwether/internal/analysis/activity"
	"bellwether/internal/analysis/post"
	"bellwether/internal/analysis/report"
	"bellwether/internal/evaluate/score"
	"bellwether/internal/question"
	"bellwether/internal/seeder"
	"bellwether/pkg/engine"
)

const MaxStreams = maxStreams

type (
	Status         = seeder.StatusRecord
	Views          = views
	Changes        = changeList
	Difference     = difference
	Risers         = risers
	Timeline       = timeline
	AccountHistory = accountHistory
	HistoryRow     = historyRow
)

// Answers has a value of the type that each JSON route answers with. That of a question goes with a [question.Origin].
var Answers = map[string]any{
	"GET /v1/status": seeder.StatusRecord{}, "GET /v1/views": views{}, "GET /v1/changes": changeList{}, "GET /v1/scores": score.Card{},
	"GET /v1/diff": difference{}, "GET /v1/rising": risers{}, "GET /v1/history": timeline{}, "GET /v1/history/account": accountHistory{},
	"GET /v1/seeds": question.Seeds{}, "GET /v1/explain": question.Explanation{}, "GET /v1/post": post.Story{}, "GET /v1/activity": activity.Activity{},
	"GET /v1/trends": question.Trends{}, "GET /v1/rings": question.Rings{}, "GET /v1/communities": question.Coverage{},
	"GET /v1/search": question.Matches{}, "POST /v1/evaluate": question.Evaluation{}, "POST /v1/plan": engine.Plan{}, "GET /v1/report": report.Data{},
}

// Routes gives the query parameters of each route.
func Routes() map[string][]string {
	all := map[string][]string{}
	for _, route := range routes {
		all[route.pattern] = route.params
	}
	return all
}

// Snapshot is the handler of /v1/snapshot, without a server.
func Snapshot(s *seeder.Seeder) http.Handler {
	a := &api{Seeder: s, questions: newPlaces(1), downloads: newPlaces(1)}
	return a.handler(route{handle: func(a *api, w http.ResponseWriter, r *request) (any, error) {
		return nil, a.answer(w, r, question.Snapshot)
	}})
}
