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
	"bellwether/internal/render"
)

const maxRefusal = 64 << 10 // bytes of an error's body that are read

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
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, name, err
	}
	if token.Reveal() != "" {
		request.Header.Set("Authorization", "Bearer "+token.Reveal())
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, name, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, name, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, name, fmt.Errorf("%s wants its token; give it with --token-file or BELLWETHER_TOKEN", name)
	}
	var refusal struct{ Error string }
	if json.NewDecoder(io.LimitReader(response.Body, maxRefusal)).Decode(&refusal) != nil {
		return nil, name, fmt.Errorf("%s: status %d", name, response.StatusCode)
	}
	return nil, name, fmt.Errorf("%s: %s", name, render.Printable(refusal.Error))
}
