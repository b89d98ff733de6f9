package api

import (
	"bellwether/internal/evaluate/score"
	"bellwether/internal/seeder"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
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
	Explanation    = explanation
	HistoryRow     = historyRow
	Coverage       = coverage
	Matches        = matches
)

// Answers has a value of the type that each JSON route answers with.
var Answers = map[string]any{
	"GET /v1/status": seeder.StatusRecord{}, "GET /v1/views": views{}, "GET /v1/seeds": seedset.Set{}, "GET /v1/changes": changeList{},
	"GET /v1/diff": difference{}, "GET /v1/rising": risers{}, "GET /v1/history": timeline{}, "GET /v1/history/account": accountHistory{},
	"GET /v1/explain": explanation{}, "GET /v1/search": matches{}, "POST /v1/evaluate": engine.Evaluation{},
	"GET /v1/scores": score.Card{}, "GET /v1/trends": seeder.Trends{}, "GET /v1/rings": seeder.Rings{}, "GET /v1/communities": coverage{},
	"POST /v1/plan": engine.Plan{},
}

// Routes gives the query parameters of each route.
func Routes() map[string][]string {
	all := map[string][]string{}
	for _, route := range routes {
		all[route.pattern] = route.params
	}
	return all
}
