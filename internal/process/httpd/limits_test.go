package httpd

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bellwether/config"
)

// pipes is a listener in memory, on which the real time-outs pass in no time.
type pipes struct {
	net.Listener
	accepted chan net.Conn
}

func (p pipes) Close() error { close(p.accepted); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// send starts a server with one handler, and begins to write it a request.
func send(t *testing.T, request string, handler http.HandlerFunc) net.Conn {
	listener := pipes{accepted: make(chan net.Conn)}
	s := &Server{listener: listener, mux: http.NewServeMux(), guard: newGuard(config.Server{}, config.Secret{}), log: slog.New(slog.DiscardHandler)}
	s.Handle("/", handler)
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Serve(ctx) }()
	client, server := net.Pipe()
	t.Cleanup(func() {
		client.Close()
		stop()
		if <-done != nil {
			t.Error("the server failed")
		}
	})
	listener.accepted <- server
	go func() { _, _ = io.WriteString(client, request) }()
	return client
}

const head = "GET / HTTP/1.1\r\nHost: localhost\r\n"

func TestSlowAndLargeRequestsAreCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		request, answer string
		within          time.Duration
	}{
		"silence":            {"", "", 10 * time.Second},
		"unfinished head":    {head, "", 10 * time.Second},
		"unfinished body":    {head + "Content-Length: 9\r\n\r\n", "timeout", 11 * time.Second},
		"idle after a reply": {head + "\r\n", "200 OK", 2 * time.Minute},
		"large head":         {head + "Cookie: " + strings.Repeat("x", 40<<10) + "\r\n\r\n", "431", time.Second},
		"large body":         {head + "Content-Length: 2000000\r\n\r\n" + strings.Repeat("x", 2e6), "too large", time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			conn := send(t, c.request, func(w http.ResponseWriter, r *http.Request) {
				if _, err := io.Copy(io.Discard, r.Body); err != nil {
					Error(w, http.StatusBadRequest, "%v", err)
				}
			})
			_ = conn.SetReadDeadline(time.Now().Add(c.within + 1))
			if answer, err := io.ReadAll(conn); err != nil || !strings.Contains(string(answer), c.answer) {
				t.Errorf("%s: got %q, %v; want %q and the end within %v", name, answer, err, c.answer, c.within)
			}
		})
	}
}

func TestASlowAnswerArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := send(t, head+"Connection: close\r\n\r\n", func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(10 * writeTimeout)
			_, _ = io.WriteString(w, "at last")
		})
		if answer, err := io.ReadAll(conn); err != nil || !strings.HasSuffix(string(answer), "at last") {
			t.Errorf("got %q, %v", answer, err)
		}
	})
}

func TestAStreamLastsOnlyWhileItIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan time.Time, 1)
		conn := send(t, head+"\r\n", func(w http.ResponseWriter, r *http.Request) {
			for err := error(nil); err == nil && r.Context().Err() == nil; time.Sleep(time.Second) {
				_, _ = io.WriteString(w, "beat")
				err = http.NewResponseController(w).Flush()
			}
			ended <- time.Now()
		})
		stopped := time.Now().Add(10 * writeTimeout)
		_ = conn.SetReadDeadline(stopped)
		_, _ = io.Copy(io.Discard, conn)
		if lasted := (<-ended).Sub(stopped); lasted < 0 || lasted > writeTimeout+2*time.Second {
			t.Errorf("it ended %v after the client stopped reading", lasted)
		}
	})
}
