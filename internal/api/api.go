// Package api is the seeder's HTTP API.
package api

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"strconv"

	"bellwether/config"
	"bellwether/internal/engine"
	"bellwether/internal/httpd"
	"bellwether/internal/seeder"
	"bellwether/internal/sheet"
)

type api struct{ *seeder.Seeder }

// Register adds the routes to the seeder's server.
func Register(s *seeder.Seeder) {
	a := api{s}
	s.Server.Handle("GET /v1/seeds", http.HandlerFunc(a.seeds))
	s.Server.Handle("GET /v1/snapshot", http.HandlerFunc(a.snapshot))
}

func viewOf(r *http.Request) string { return cmp.Or(r.URL.Query().Get("view"), config.DefaultView) }

func (a api) fail(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, seeder.ErrNoView) {
		httpd.Error(w, http.StatusNotFound, "there is no view %q", viewOf(r))
		return
	}
	httpd.Error(w, http.StatusServiceUnavailable, "%v: %s", err, a.Status().Stale)
}

func (a api) seeds(w http.ResponseWriter, r *http.Request) {
	set, err := a.Latest(viewOf(r))
	if err != nil {
		a.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(set)
}

func (a api) snapshot(w http.ResponseWriter, r *http.Request) {
	var edges iter.Seq[engine.Edge]
	var offsets []byte
	err := a.Inspect(viewOf(r), func(e *engine.Engine, _ engine.Choice, at map[int32]int64) {
		edges = e.Snapshot()
		offsets, _ = json.Marshal(at)
	})
	if err != nil {
		a.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Bellwether-Offsets", string(offsets))
	out := csv.NewWriter(w)
	defer out.Flush()
	_ = out.Write([]string{"source", "target", "p"})
	for edge := range edges {
		if out.Write([]string{sheet.Escape(edge.Source), sheet.Escape(edge.Target), strconv.FormatFloat(edge.P, 'g', -1, 64)}) != nil {
			return
		}
	}
}
