package api_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"bellwether/internal/seeder/api/apitest"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/seedset"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(a, b) }

func ids(seeds []seedset.Seed) string { return strings.Join((&seedset.Set{Seeds: seeds}).IDs(), " ") }

// client asks a real pipeline, and holds every answer to the OpenAPI file.
type client struct {
	*apitest.Pipeline
	t *testing.T
}

func start(t *testing.T) client {
	t.Parallel()
	return client{apitest.Start(t, ""), t}
}

// call is a request. It is a POST if it has a body.
type call struct {
	path, body string
	header     http.Header
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (c client) open(call call) *http.Response {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), kafkatest.Patience)
	c.t.Cleanup(cancel)
	method := http.MethodGet
	if call.body != "" {
		method = http.MethodPost
	}
	request := must(http.NewRequestWithContext(ctx, method, c.Server.URL()+call.path, strings.NewReader(call.body)))
	if call.header != nil {
		request.Header, request.Host = call.header, call.header.Get("Host")
	}
	request.Close = true // a restarted seeder has the same address
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	return response
}

// do returns the answer to a call. Of a stream it returns only the head.
func (c client) do(call call) answer {
	c.t.Helper()
	response := c.open(call)
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header}
	kind, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	if kind != "text/event-stream" {
		a.body = string(must(io.ReadAll(response.Body)))
	}
	place := "openapi.yaml#/components/responses/Error/content/application~1json/schema"
	if a.status == http.StatusOK {
		place = answerSchema(response.Request.Method+" "+response.Request.URL.Path, kind)
	}
	text := a.body
	if kind != "application/json" {
		text = `""`
	}
	if err := validate(place, text); err != nil {
		c.t.Errorf("%s answered %d with %.200q: %v", call.path, a.status, a.body, err)
	}
	return a
}

func ask[T any](c client, call call) (value T) {
	c.t.Helper()
	a := c.do(call)
	if err := json.Unmarshal([]byte(a.body), &value); err != nil || a.status != http.StatusOK {
		c.t.Fatalf("%s answered %d with %s (%v)", call.path, a.status, a.body, err)
	}
	return value
}

func get[T any](c client, format string, args ...any) T {
	c.t.Helper()
	return ask[T](c, call{path: fmt.Sprintf(format, args...)})
}

func (c client) refused(call call, status int, words string) answer {
	c.t.Helper()
	a := c.do(call)
	var refusal struct{ Error string }
	_ = json.Unmarshal([]byte(a.body), &refusal)
	if a.status != status || !strings.Contains(refusal.Error, words) {
		c.t.Errorf("%.100s %.100s answered %d with %.200q; want %d with %q", call.path, call.body, a.status, a.body, status, words)
	}
	return a
}

// usual returns a right call of a route, about an account.
func usual(pattern, account string) call {
	method, path, _ := strings.Cut(pattern, " ")
	if path == "/v1/post" && account != "" {
		account = "1" // the post of a pipeline's first step
	}
	query := url.Values{}
	for _, p := range parameters(pattern) {
		if p.Required {
			query.Set(p.Name, account)
		}
	}
	c := call{path: path + "?" + query.Encode(), header: http.Header{}}
	if path == "/v1/plan" {
		c.body = fmt.Sprintf(`{"budget": 1, "candidates": [{"id": %q, "cost": 1}]}`, account)
	} else if method == http.MethodPost {
		c.body = fmt.Sprintf(`{"accounts": [%q]}`, account)
	}
	return c
}

type event struct{ name, id, data string }

// events reads a stream as a browser does.
type events struct {
	t     *testing.T
	lines *bufio.Scanner
}

func (c client) listen(call call) events {
	c.t.Helper()
	response := c.open(call)
	c.t.Cleanup(func() { response.Body.Close() })
	return events{c.t, bufio.NewScanner(response.Body)}
}

var eventSchemas = map[string]string{
	"set": "set.json", "change": "change.json",
	"status": "openapi.yaml#/components/schemas/Status", "views": "openapi.yaml#/components/schemas/Views",
}

// next returns the next event of that name.
func (s events) next(name string) event {
	s.t.Helper()
	fields := map[string]string{}
	for s.lines.Scan() {
		if key, value, _ := strings.Cut(s.lines.Text(), ": "); s.lines.Text() != "" {
			fields[key] = value
		} else if e := (event{fields["event"], fields["id"], fields["data"]}); e.name == name {
			if err := validate(eventSchemas[name], e.data); err != nil {
				s.t.Error(err)
			}
			return e
		} else {
			clear(fields)
		}
	}
	s.t.Fatalf("the stream has no more of %s: %v", name, cmp.Or(s.lines.Err(), io.EOF))
	return event{}
}

// until passes over events of that name until one holds the text.
func (s events) until(name, text string) event {
	s.t.Helper()
	for {
		if e := s.next(name); strings.Contains(e.data, text) {
			return e
		}
	}
}
