package api

import (
	"mime"
	"net/http"
	"os"
	"time"
)

// longestDownload stops a client that barely reads from keeping a copy of the graph for ever.
const longestDownload = 10 * time.Minute

var errDownloads = refuse(http.StatusTooManyRequests, "%d downloads are under way, which is the limit; ask again", maxDownloads)

// The content types of the formats that are read where they arrive, and of those that are saved as files.
var (
	textTypes = map[string]string{"json": "application/json", "table": "text/plain; charset=utf-8", "ignore": "text/plain; charset=utf-8"}
	fileTypes = map[string]string{
		"csv": "text/csv; charset=utf-8", "html": "text/html; charset=utf-8", "gexf": "application/gexf+xml; charset=utf-8",
		"parquet": "application/vnd.apache.parquet", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	}
)

// attach gives a response the type of its format and, if that is a file's, a name to save it under.
func attach(w http.ResponseWriter, name, format string) {
	w.Header().Set("Content-Type", textTypes[format]+fileTypes[format])
	if fileTypes[format] != "" {
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + "." + format}))
	}
}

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
