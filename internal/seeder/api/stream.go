package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"bellwether/internal/process/httpd"
	"bellwether/internal/seeder"
	"bellwether/pkg/step"
)

// How often a quiet stream shows that it is alive. Proxies commonly drop a connection after 30 or 60 seconds.
const (
	statusEvery    = 2 * time.Second
	keepAliveEvery = 15 * time.Second
)

// event is an encoded server-sent event. The zero value is none.
type event struct {
	id   int64
	text []byte
}

func newEvent(name string, id int64, value any) event {
	text := fmt.Appendf(nil, "event: %s\n", name)
	if id != 0 {
		text = fmt.Appendf(text, "id: %d\n", id)
	}
	data, _ := json.Marshal(value) // plain, finite values, and always one line
	return event{id, fmt.Appendf(text, "data: %s\n\n", data)}
}

// eventCache lets all the streams that wake for the same news share one encoding of each event.
type eventCache struct{ byKey sync.Map }

// viewsKey keeps apart the lists of views that different tokens may see.
type viewsKey struct{ *httpd.Grant }

type cachedEvent struct {
	mu    sync.Mutex
	news  <-chan struct{}
	after int64
	event event
}

// get returns what encode gives, unless the last call with this key had the same news and position.
func (ms *eventCache) get(key any, news <-chan struct{}, after int64, encode func() (event, error)) (event, error) {
	found, _ := ms.byKey.LoadOrStore(key, new(cachedEvent))
	m := found.(*cachedEvent)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.news != news || m.after != after {
		e, err := encode()
		if err != nil {
			return e, err
		}
		m.news, m.after, m.event = news, after, e
	}
	return m.event, nil
}

// source writes the events that are due. It is told the news that it will next be woken by, and whether a beat is due.
type source func(write func([]byte) error, news <-chan struct{}, beat bool) error

// stream calls send at once, after any news and on every beat, until the client or the view goes.
func (a *api) stream(w http.ResponseWriter, r *request, every time.Duration, send source) (any, error) {
	if _, err := a.History(r.view); err != nil {
		return nil, err
	}
	if !a.streams.take(r, 0) {
		return nil, refuse(http.StatusTooManyRequests, "%d streams are open, which is the limit", maxStreams)
	}
	defer a.streams.leave(r)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	write := func(text []byte) error {
		_, err := w.Write(text)
		return err
	}
	beats := time.NewTicker(every)
	defer beats.Stop()
	for beat := true; r.Method != http.MethodHead; {
		news := a.News()
		if send(write, news, beat) != nil || http.NewResponseController(w).Flush() != nil {
			break
		}
		select {
		case <-news:
			beat = false
		case <-beats.C:
			beat = true
		case <-r.Context().Done():
			return nil, nil
		}
	}
	return nil, nil
}

// streamSeeds sends the views, the status and the set whenever they change. A slow client skips sets.
func (a *api) streamSeeds(w http.ResponseWriter, r *request) (any, error) {
	var sent [2][]byte
	var told seeder.StatusRecord
	grant := httpd.GrantOf(r.Request)
	return a.stream(w, r, statusEvery, func(write func([]byte) error, news <-chan struct{}, beat bool) error {
		views, _ := a.events.get(viewsKey{grant}, news, 0, func() (event, error) { return newEvent("views", 0, a.views(grant)), nil })
		set, err := a.events.get("set "+r.view, news, 0, func() (event, error) {
			set, err := a.Latest(r.view)
			return newEvent("set", 0, set), err
		})
		if errors.Is(err, seeder.ErrLoading) {
			set, err = event{}, nil
		}
		if status := a.status(grant); err == nil && (beat || status.Reason != told.Reason || status.Removals != told.Removals) {
			told = status
			err = write(newEvent("status", 0, status).text)
		}
		for i, text := range [][]byte{views.text, set.text} {
			if err == nil && !bytes.Equal(text, sent[i]) {
				err = write(text)
			}
			sent[i] = text
		}
		return err
	})
}

// streamChanges sends every change after the client's last, from the history, so none is skipped.
func (a *api) streamChanges(w http.ResponseWriter, r *request) (any, error) {
	after, err := a.resumeAfter(r)
	if err != nil {
		return nil, err
	}
	next := func() (event, error) {
		past, err := a.History(r.view)
		if err != nil {
			return event{}, err
		}
		changes, err := past.Changes(after, 1)
		if len(changes) == 0 {
			return event{}, err
		}
		return newEvent("change", changes[0].Version, changes[0]), nil
	}
	return a.stream(w, r, keepAliveEvery, func(write func([]byte) error, news <-chan struct{}, beat bool) error {
		e, err := a.events.get("change "+r.view, news, after, next)
		for err == nil && e.id != 0 {
			after = e.id
			err = write(e.text)
			if err == nil {
				// Further changes are cached under another key. Usually there is none, and that answer must not evict
				// the event that other streams are about to send.
				e, err = a.events.get("backlog "+r.view, news, after, next)
			}
		}
		if err == nil && beat {
			err = write([]byte(": keep-alive\n\n"))
		}
		return err
	})
}

// resumeAfter returns the version that a stream starts after. A new client gets the latest change, which lists the members.
func (a *api) resumeAfter(r *request) (int64, error) {
	if text := r.Header.Get("Last-Event-ID"); text != "" {
		version, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, refuse(http.StatusBadRequest, "Last-Event-ID is %s; it must be the version of a change", step.Quote(text))
		}
		return version, nil
	}
	past, err := a.History(r.view)
	if err != nil || r.after.Given {
		return r.afterVersion(), err
	}
	_, last, err := past.Last()
	if last == nil {
		return 0, err
	}
	return last.Version - 1, nil
}
