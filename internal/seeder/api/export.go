package api

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"iter"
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
	var edges iter.Seq[engine.Edge]
	var offsets []byte
	err := a.inspect(r, func(g *seeder.Graph) {
		edges = g.Snapshot(g.Choice)
		offsets, _ = json.Marshal(g.Set.Offsets)
	})
	if err != nil {
		return nil, err
	}
	attach(w, "text/csv; charset=utf-8", "snapshot-"+r.view+".csv")
	w.Header().Set("Bellwether-Offsets", string(offsets))
	out := csv.NewWriter(newDownload(w))
	defer out.Flush()
	_ = out.Write([]string{"source", "target", "p"})
	for edge := range edges {
		if out.Write([]string{sheet.Escape(edge.Source), sheet.Escape(edge.Target), render.Exact(edge.P)}) != nil {
			break // the connection is broken, so the client knows that it has only a part
		}
	}
	return nil, nil
}

func (a *api) neighbourhood(w http.ResponseWriter, r *request) (any, error) {
	if !a.downloads.TryAcquire(1) {
		return nil, errDownloads
	}
	defer a.downloads.Release(1)
	var seeds []seedset.Seed
	var links []engine.Link
	err := a.inspect(r, func(g *seeder.Graph) { seeds, links = g.Neighbourhood(g.Choice, cmp.Or(r.limit, 25)) })
	if err != nil {
		return nil, err
	}
	attach(w, gexfType, "neighbourhood-"+r.view+".gexf")
	_ = render.NeighbourhoodGEXF(newDownload(w), seeds, links) // it fails only if the client has gone
	return nil, nil
}
