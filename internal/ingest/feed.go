package ingest

import (
	"net/http"
	"time"

	"bellwether/internal/process/httpd"
	"bellwether/pkg/votes"
)

// maxFeeds bounds the snapshots in progress, each of which holds buffers and old files.
const maxFeeds = 32

func (g *Ingester) serveFeed() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if g.health.partitions() == nil {
			httpd.Error(w, http.StatusServiceUnavailable, "this ingester has no partitions yet: %v", g.health.ready())
			return
		}
		select {
		case g.feeds <- struct{}{}:
			defer func() { <-g.feeds }()
		default:
			httpd.Error(w, http.StatusTooManyRequests, "this ingester already serves its limit of %d feeds", maxFeeds)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Cache-Control", "no-store")
		if r.Method == http.MethodHead {
			return
		}
		g.log.Info("a feed has started", "client", r.RemoteAddr)
		_ = feedWriter{w}.Flush() // a sign of life before a header that may be slow to make; a failure shows at the next write
		err := g.store.WriteFeed(r.Context(), feedWriter{w}, votes.ParseResume(r.Header.Get(votes.ResumeHeader)))
		g.log.Info("a feed has ended", "client", r.RemoteAddr, "cause", err)
	}
}

// feedWriter sends each write at once. It is far more patient than other routes,
// because a seeder reads nothing during its first refresh, which may take minutes.
type feedWriter struct{ http.ResponseWriter }

func (f feedWriter) Write(p []byte) (int, error) {
	return httpd.WriteWithin(f.ResponseWriter, 10*time.Minute, p)
}

func (f feedWriter) Flush() error { return http.NewResponseController(f.ResponseWriter).Flush() }
