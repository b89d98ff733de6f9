package api

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/internal/question"
	"bellwether/internal/render"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/page"
)

// bodies reads those of the questions that have one.
var bodies = map[*question.Question]func(*request) error{question.Evaluate: (*request).readList, question.Plan: (*request).readPriceList}

func questionRoutes() (all []route) {
	for _, q := range question.Served {
		params := q.Takes()
		if q == question.Rank {
			params = append(params, "at", "nearest")
		}
		all = append(all, route{q.Route, params, func(a *api, w http.ResponseWriter, r *request) (any, error) { return nil, a.answer(w, r, q) }})
	}
	return all
}

// answer is the handler of every question.
func (a *api) answer(w http.ResponseWriter, r *request, q *question.Question) error {
	format, err := r.format(q.Formats...)
	if read := bodies[q]; read != nil && err == nil {
		err = read(r)
	}
	if err != nil {
		return err
	}
	if r.at.Given && (r.AsOf.Given || r.Tag != "") {
		return question.Wrongf("give at, for when a set was made, or as_of, for the time of its steps; not both, and as_of with a tag")
	}
	// These keep the graph or the communities in memory until the client has read them.
	if q.Formats[0] != "json" || q == question.Community && format == "csv" {
		if !a.downloads.take(r, 0) {
			return errDownloads
		}
		defer a.downloads.leave(r)
	}
	answer, err := a.ask(r, q)
	if err != nil {
		return err
	}
	if !answer.AsOf.IsZero() {
		w.Header().Set("Bellwether-As-Of", answer.AsOf.Format(time.RFC3339Nano))
	}
	if note := render.Unknown(answer); note != "" {
		w.Header().Set("Bellwether-Note", url.PathEscape(note))
	}
	if edges, is := answer.Body.(question.Edges); is {
		offsets, _ := json.Marshal(edges.Offsets) // a map of numbers cannot fail
		w.Header().Set("Bellwether-Offsets", string(offsets))
	}
	attach(w, q.Name+"-"+r.view, format)
	out := render.Writer{Out: newDownload(w), Format: format, Page: page.Files}
	_ = out.Write(answer) // it fails only if the client has gone
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler) // rows stop at a shutdown, and a part must not be taken for the whole
	}
	return nil
}

func (a *api) ask(r *request, q *question.Question) (question.Answer, error) {
	seeding := a.Seeding()
	views := seeding.AllViews()
	i := slices.IndexFunc(views, func(v config.View) bool { return v.Name == r.view })
	if i < 0 {
		return question.Answer{}, seeder.ErrNoView
	}
	kept := &service{api: a, request: r}
	defer kept.release()
	source := question.Source{View: views[i], Links: seeding.Links, Present: kept.present, Service: kept}
	if a.Source != nil {
		source.Label = a.Source().File
		if a.Source().Synthetic {
			source.Label = "synthetic data"
		}
	}
	return q.Ask(r.Context(), source, r.Query)
}
