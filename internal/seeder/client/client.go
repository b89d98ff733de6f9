// Package client lets a command ask a running seeder.
package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"bellwether/config"
	"bellwether/internal/question"
	"bellwether/internal/render"
)

const (
	maxRefusal = 64 << 10 // bytes of an error's body that are read
	maxQuery   = 30_000   // bytes, which leave room in a request's 32 KiB of headers
)

// Get returns a route's answer, and a name for it in messages. The place is a seeder's address or that route's URL.
// No other URL is fetched, so that the token cannot go to a site that merely hosts a file.
func Get(ctx context.Context, place, route string, token config.Secret) (body io.ReadCloser, name string, err error) {
	address, err := url.Parse(place)
	if err != nil {
		return nil, name, err
	}
	if strings.Trim(address.Path, "/") == "" {
		address.Path = route
	}
	name = address.Redacted()
	if !strings.HasSuffix(address.Path, route) {
		return nil, name, fmt.Errorf("%s is not a seeder's address or its %s; download any other file first", name, route)
	}
	response, err := do(ctx, http.MethodGet, address, nil, token)
	if err != nil {
		return nil, name, err
	}
	return response.Body, name, nil
}

// Ask puts a question to the seeder at an address. The caller closes the response's body.
func Ask(ctx context.Context, place string, q *question.Question, params url.Values, body io.Reader, token config.Secret) (*http.Response, error) {
	method, path, _ := strings.Cut(q.Route, " ")
	address, err := url.Parse(strings.TrimSuffix(place, path))
	if err != nil || address.Host == "" || address.RawQuery+address.Fragment != "" {
		return nil, question.Wrongf("url must be a seeder's bare address, such as http://127.0.0.1:8080; flags such as --view choose what to ask")
	}
	address = address.JoinPath(path)
	address.RawQuery = params.Encode()
	if len(address.RawQuery) > maxQuery {
		return nil, question.Wrongf("the list takes %d bytes, and a seeder reads %d; make it the watch list of a view", len(address.RawQuery), maxQuery)
	}
	return do(ctx, method, address, body, token)
}

// do returns a response only if its status is OK.
func do(ctx context.Context, method string, address *url.URL, body io.Reader, token config.Secret) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	if token.Reveal() != "" {
		request.Header.Set("Authorization", "Bearer "+token.Reveal())
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	bare := *address
	bare.RawQuery = ""
	var refusal struct{ Error string }
	switch name := bare.Redacted(); {
	case response.StatusCode == http.StatusUnauthorized:
		return nil, fmt.Errorf("%s wants its token; give it with --token-file or BELLWETHER_TOKEN", name)
	case json.NewDecoder(io.LimitReader(response.Body, maxRefusal)).Decode(&refusal) != nil:
		return nil, fmt.Errorf("%s: status %d", name, response.StatusCode)
	default:
		return nil, fmt.Errorf("%s: %s", name, render.Printable(refusal.Error))
	}
}
