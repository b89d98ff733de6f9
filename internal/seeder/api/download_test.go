package api_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bellwether/internal/seeder/api"
)

// interrupted ends its request at the first write, as a shutdown or a replaced token would.
type interrupted struct {
	*httptest.ResponseRecorder
	end func()
}

func (w interrupted) Write(p []byte) (int, error) {
	w.end()
	return w.ResponseRecorder.Write(p)
}

func TestASnapshotThatIsCutShortBreaksItsConnection(t *testing.T) {
	c := start(t)
	c.Send(c.Fans("ada", 1000))
	ctx, end := context.WithCancel(t.Context())
	defer end()
	w := interrupted{httptest.NewRecorder(), end}
	defer func() {
		if recover() != any(http.ErrAbortHandler) {
			t.Errorf("it ended as if whole, with status %d and %d lines", w.Code, strings.Count(w.Body.String(), "\n"))
		}
	}()
	api.Snapshot(c.Seeder).ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/v1/snapshot", nil))
}
