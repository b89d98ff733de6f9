package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/votes"
)

// A running service holds its store's lock, so commands reach the store through a
// socket in the data directory. Whoever may open that could read the files anyway,
// which is why these routes need no token and are not on the HTTP address.
const controlSocket = "control.sock"

// withSocket calls f with a name for the socket that is within the system's limit of about 100 bytes.
func withSocket(dir string, f func(path string) error) error {
	if path := filepath.Join(dir, controlSocket); len(path) < 100 {
		return f(path)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	short, err := os.MkdirTemp("", "ingest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "d")); err != nil {
		return err
	}
	return f(filepath.Join(short, "d", controlSocket))
}

// listenControl needs the store to be locked, for it removes the socket of a process that died.
func listenControl(ctx context.Context, dir string) (listener net.Listener, err error) {
	err = withSocket(dir, func(path string) (err error) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		listener, err = new(net.ListenConfig).Listen(ctx, "unix", path)
		if err != nil {
			return err
		}
		return os.Chmod(path, 0o600)
	})
	return listener, err
}

// operation is a command that works alike on a running store and an idle one.
type operation func(ctx context.Context, store *votes.Store, argument string) error

var operations = map[string]operation{
	"status": func(context.Context, *votes.Store, string) error { return nil },
	"verify": func(ctx context.Context, store *votes.Store, _ string) error { return store.Verify(ctx) },
	"backup": func(_ context.Context, store *votes.Store, to string) error { return store.Backup(to) },
}

func perform(ctx context.Context, store *votes.Store, name, argument string) (status Status, err error) {
	run, known := operations[name]
	if !known {
		return status, fmt.Errorf("the running ingest cannot %s", name)
	}
	if err := run(ctx, store, argument); err != nil {
		return status, err
	}
	return readStatus(store)
}

func (g *Ingester) serveControl(ctx context.Context) error {
	if g.control == nil {
		return nil
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, err := perform(r.Context(), g.store, strings.TrimPrefix(r.URL.Path, "/"), r.URL.Query().Get("argument"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		status.Service = &Service{URL: g.URL(), Lag: map[int32]int64{}, Throttled: g.health.isThrottled()}
		if err := g.health.ready(); err != nil {
			status.Service.NotReady = err.Error()
		}
		if err := g.accounts.unsaved(); err != nil {
			status.Service.ErasuresUnsaved = err.Error()
		}
		for id, p := range g.health.partitions() {
			status.Service.Lag[id] = p.lag()
		}
		_ = json.NewEncoder(w).Encode(status) // the command has gone away
	})}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(g.control); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// whileLocked tries again for a moment, so that a service that is starting and a
// command that only looks at its store do not turn each other away.
func whileLocked(ctx context.Context, try func() error) error {
	return retry.Policy{MaxPause: 100 * time.Millisecond, Limit: 2 * time.Second}.Do(ctx, func() error {
		err := try()
		if errors.Is(err, votes.ErrLocked) {
			return err
		}
		return retry.Permanent(err)
	})
}

var errNotRunning = errors.New("no ingest is running on this directory")

// callService has the service that runs on dir perform an operation.
func callService(ctx context.Context, dir, name, argument string) (status Status, err error) {
	var conn net.Conn
	if withSocket(dir, func(path string) (err error) { conn, err = new(net.Dialer).DialContext(ctx, "unix", path); return err }) != nil {
		return status, errNotRunning
	}
	defer conn.Close()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://ingest/"+name+"?argument="+url.QueryEscape(argument), nil)
	if err != nil {
		return status, err
	}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return status, fmt.Errorf("the running ingest did not answer; see its log: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return status, errors.New(strings.TrimSpace(string(text)))
	}
	return status, json.NewDecoder(response.Body).Decode(&status)
}
