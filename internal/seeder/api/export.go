package api

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"os"
	"time"

	"bellwether/internal/render"
	"bellwether/internal/seeder"
	"bellwether/internal/sheet"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

// longestDownload stops a client that barely reads from keeping a copy of the graph for ever.
const longestDownload = 10 * time.Minute

const gexfType = "application/gexf+xml; charset=utf-8"

var errDownloads = refuse(http.StatusTooManyRequests, "%d downloads are under way, which is the limit; ask again", maxDownloads)

// download writes for as long as the client keeps reading, until a deadline.
type download struct {
	http.ResponseWriter
	deadline time.Time
}

func newDownload(w http.ResponseWriter) download { return download{w, time.Now().Add(longestDownload)} }

func (d download) Write(p []byte) (int, error) {
	if time.Now().After(d.deadline) {
		// This also keeps the server from ending the answer as if it were whole.
		_ = http.NewResponseController(d.ResponseWriter).SetWriteDeadline(d.deadline)
		return 0, os.ErrDeadlineExceeded
	}
	return d.ResponseWriter.Write(p)
}

func (a *api) snapshot(w http.ResponseWriter, r *request) (any, error) {
	if !a.downloads.TryAcquire(1) {
		return nil, errDownloads
	}
	defer a.downloads.Release(1)
	m, err := a.Moment(r.Context(), r.view)
	if err != nil {
		return nil, err
	}
	offsets, _ := json.Marshal(m.Set.Offsets)
	attach(w, "text/csv; charset=utf-8", "snapshot-"+r.view+".csv")
	w.Header().Set("Bellwether-Offsets", string(offsets))
	out := csv.NewWriter(newDownload(w))
	defer out.Flush()
	_ = out.Write([]string{"source", "target", "p"})
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	_ = m.Edges(ctx, func(edge engine.Edge) {
		if a.Omitted(edge.Source) || a.Omitted(edge.Target) {
			return
		}
		if out.Write([]string{sheet.Escape(edge.Source), sheet.Escape(edge.Target), render.Exact(edge.P)}) != nil {
			stop() // the connection is broken, so the client knows that it has only a part
		}
	})
	return nil, nil
}

func (a *api) neighbourhood(w http.ResponseWriter, r *request) (any, error) {
	if !a.downloads.TryAcquire(1) {
		return nil, errDownloads
	}
	defer a.downloads.Release(1)
	var seeds []seedset.Seed
	var links []engine.Link
	err := a.ask(r, func(_ context.Context, m *seeder.Moment) error {
		seeds, links = m.Set.Seeds, m.Neighbourhood(cmp.Or(r.limit, 25))
		return nil
	})
	if err != nil {
		return nil, err
	}
	attach(w, gexfType, "neighbourhood-"+r.view+".gexf")
	_ = render.NeighbourhoodGEXF(newDownload(w), seeds, links) // it fails only if the client has gone
	return nil, nil
}
