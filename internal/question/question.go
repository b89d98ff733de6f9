// Package question holds each question that Bellwether answers, once, for files and for a seeder alike.
//
// A [Question] is a function of a [Source] and a [Query]. [Question.Ask] narrows the source to the query's tag and
// time, has the question work on that, and takes removed accounts out of whatever it returns.
package question

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"bellwether/pkg/steplog"
)

// Question is one thing that a command or a route can ask.
type Question struct {
	Name    string   // of the file that a download is saved as
	Route   string   // "" if only a command asks it
	Params  []string // besides those of [Question.Takes]
	Formats []string // the first is a route's default

	needs  need
	weighs []steplog.Subject // what it forecasts, besides accounts
	// kept returns a seeder's answer that needs no steps, or nil if it has none for the query.
	kept func(context.Context, *inquiry) (any, error)
	work func(context.Context, *inquiry) (any, error)
}

// need is what a question works from. Each includes those before it.
type need int

const (
	heldSteps    need = iota // all that are held, however old
	currentSteps             // those within the horizon
	graph                    // a reader of those
	outlook                  // a forecast that still covers the time asked for
)

var (
	lists = []string{"json", "table", "csv"}
	posts = []steplog.Subject{steplog.Posts}
)

// The questions.
var (
	Rank = &Question{
		Name: "seeds", Route: "GET /v1/seeds", Formats: []string{"json", "table", "csv", "xlsx"},
		needs: outlook, kept: keptSeeds, work: rank,
	}
	Explain = &Question{Name: "explain", Route: "GET /v1/explain", Params: []string{"id"}, Formats: lists, needs: outlook, work: explain}
	Post    = &Question{
		Name: "post", Route: "GET /v1/post", Params: []string{"id"}, Formats: lists,
		needs: graph, weighs: posts, work: tellPost,
	}
	Activity = &Question{
		Name: "activity", Route: "GET /v1/activity", Params: []string{"from", "to", "of", "limit"}, Formats: lists,
		work: measure,
	}
	Trending = &Question{
		Name: "trends", Route: "GET /v1/trends", Params: []string{"limit"}, Formats: lists,
		needs: outlook, weighs: posts, kept: keptTrends, work: findTrends,
	}
	Coordination = &Question{
		Name: "rings", Route: "GET /v1/rings", Params: ringParams, Formats: []string{"json", "table", "csv", "ignore"},
		needs: currentSteps, kept: keptRings, work: findRings,
	}
	Pairs     = &Question{Name: "pairs", Params: ringParams, Formats: lists, needs: currentSteps, work: findPairs}
	Community = &Question{Name: "communities", Route: "GET /v1/communities", Formats: lists, needs: graph, work: cover}
	Graph     = &Question{
		Name: "graph", Route: "GET /v1/graph", Params: []string{"nodes"}, Formats: []string{"gexf"},
		needs: graph, work: draw,
	}
	Plan   = &Question{Name: "plan", Route: "POST /v1/plan", Formats: lists, needs: outlook, work: plan}
	Report = &Question{
		Name: "report", Route: "GET /v1/report", Params: []string{"from", "to", "every"}, Formats: []string{"html", "json"},
		work: writeUp,
	}
	Search = &Question{
		Name: "search", Route: "GET /v1/search", Params: []string{"q", "limit"}, Formats: []string{"json"},
		needs: graph, work: search,
	}
	Evaluate      = &Question{Name: "evaluate", Route: "POST /v1/evaluate", Formats: []string{"json"}, needs: outlook, work: evaluate}
	Neighbourhood = &Question{
		Name: "neighbourhood", Route: "GET /v1/neighbourhood", Params: []string{"limit"}, Formats: []string{"gexf"},
		needs: graph, work: surround,
	}
	Snapshot = &Question{Name: "snapshot", Route: "GET /v1/snapshot", Formats: []string{"csv"}, needs: graph, work: listEdges}

	// Served is those that have a route.
	Served = []*Question{Rank, Explain, Post, Activity, Trending, Coordination, Community, Graph, Plan, Report, Search, Evaluate, Neighbourhood, Snapshot}
)

// Takes returns all the parameters of a question.
func (q *Question) Takes() []string {
	all := slices.Concat([]string{"view", "tag", "as_of"}, q.Params)
	if len(q.Formats) > 1 {
		return append(all, "format")
	}
	return all
}

// Ask answers a query. The answer names no account or post that has been removed, also since the steps were read.
func (q *Question) Ask(ctx context.Context, source Source, query Query) (Answer, error) {
	in := &inquiry{Source: source, Query: query}
	body, err := in.answer(ctx, q)
	if err != nil {
		return Answer{}, err
	}
	body, shown := Shown(in.removed(), body)
	if !shown {
		return Answer{}, in.unknown()
	}
	in.origin.Tag = query.Tag
	return Answer{in.origin, body, in.clock}, nil
}

// Answer is what a question returns.
type Answer struct {
	Origin
	Body any
	AsOf time.Time // of the last step that it reflects; zero if there is none
}

// Origin says what an answer was worked out from. In JSON its fields stand beside those of the body.
type Origin struct {
	At    time.Time `json:"at,omitzero"` // the time that it is for, in a series
	Tag   string    `json:"tag,omitempty"`
	Basis string    `json:"basis,omitempty"` // for a seeder's answer about a tag or the past: FromHistory or FromSteps
	// HeldFrom is the first step that a seeder still holds, if the horizon of a past time goes further back.
	HeldFrom time.Time `json:"held_from,omitzero"`
}

// The bases of an answer.
const (
	FromHistory = "history"
	FromSteps   = "steps"
)

// MarshalJSON writes the body and the origin as one object.
func (a Answer) MarshalJSON() ([]byte, error) {
	body, err := json.Marshal(a.Body)
	if err != nil || a.Origin == (Origin{}) {
		return body, err
	}
	origin, err := json.Marshal(a.Origin)
	return slices.Concat(body[:len(body)-1], []byte(","), origin[1:]), err
}

// Age says what time an answer is of.
type Age struct {
	View       string    `json:"view"`
	AsOf       time.Time `json:"as_of,omitzero"` // the stream's clock
	ComputedAt time.Time `json:"computed_at"`
}

// WrongError is for a query that could have no answer, whatever the steps.
type WrongError struct{ error }

// MissingError is for a query about something that the steps do not have.
type MissingError struct{ error }

// Wrongf formats a [WrongError].
func Wrongf(format string, args ...any) error { return WrongError{fmt.Errorf(format, args...)} }

// Missingf formats a [MissingError].
func Missingf(format string, args ...any) error { return MissingError{fmt.Errorf(format, args...)} }
