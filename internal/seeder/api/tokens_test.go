package api_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bellwether/config"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/api"
	"bellwether/internal/seeder/api/apitest"
	"bellwether/internal/testkit/kafkatest"
)

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

func tokenFor(t *testing.T, secret string) (tokens config.Tokens) {
	const views = "sport"
	file := filepath.Join(t.TempDir(), "token")
	must(0, os.WriteFile(file, []byte(secret+"\n"), 0o600))
	must(0, tokens.UnmarshalText(fmt.Appendf(nil, "{team: {token-file: %q, views: %s}}", file, views)))
	return tokens
}

func TestANamedTokenReadsOnlyItsViews(t *testing.T) {
	t.Parallel()
	c := client{apitest.Start(t, "everything"), t}
	c.Send(c.Fans("ada", 3, "sport"), c.Fans("outsider", 5))
	must(0, c.Server.SetTokens(tokenFor(t, "sporty")))
	kafkatest.Eventually(t, "it publishes both views", func() bool { return c.Publishes("all") && c.Publishes("sport") })

	for pattern, params := range api.Routes() {
		call := usual(pattern, "ada")
		call.header = bearer("sporty")
		if slices.Contains(params, "view") {
			c.refused(call, http.StatusNotFound, `there is no view "all"`)
			call.path += "&view=sport"
		}
		if a := c.do(call); a.status != http.StatusOK || strings.Contains(a.body, `"all"`) || strings.Contains(a.body, "outsider") {
			t.Errorf("%s answered %d with %.300s", call.path, a.status, a.body)
		}
	}
	c.refused(call{path: "/metrics", header: bearer("sporty")}, http.StatusForbidden, "limited to some views")
	if own := ask[seeder.StatusRecord](c, call{path: "/v1/status", header: bearer("everything")}); len(own.Publishes) != 2 {
		t.Errorf("the seeder's own token sees %+v", own)
	}

	// The streams of the two tokens share a cache of events.
	for token, want := range map[string]int{"everything": 2, "sporty": 1} {
		listed := c.listen(call{path: "/v1/seeds/stream?view=sport", header: bearer(token)}).next("views").data
		if strings.Count(listed, `"name"`) != want {
			t.Errorf("the stream of %s lists %s", token, listed)
		}
	}
}

func TestReplacingATokenEndsItsStreams(t *testing.T) {
	t.Parallel()
	c := client{apitest.Start(t, "everything"), t}
	must(0, c.Server.SetTokens(tokenFor(t, "old")))
	follow := call{path: "/v1/changes/stream?view=sport", header: bearer("old")}
	stream := c.open(follow)
	defer stream.Body.Close()
	if err := c.Server.SetTokens(tokenFor(t, "everything")); err == nil || c.do(follow).status != http.StatusOK {
		t.Errorf("a named token that equals the seeder's own gave %v; the old one must stay", err)
	}
	must(0, c.Server.SetTokens(tokenFor(t, "new")))
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the stream did not end: %v", err)
	}
	c.refused(follow, http.StatusUnauthorized, "token")
}

func TestNamedTokensNeedTheSeedersOwn(t *testing.T) {
	if err := start(t).Server.SetTokens(tokenFor(t, "sporty")); err == nil || !strings.Contains(err.Error(), "token-file") {
		t.Errorf("got %v", err)
	}
}

func TestTheSchemasAndTheBuildAreServed(t *testing.T) {
	c := start(t)
	for path, want := range map[string]string{"/openapi.yaml": "- url: .\n", "/set.json": "Seed set", "/metrics": `bellwether_build_info{goversion="go`} {
		response := c.open(call{path: path})
		body := must(io.ReadAll(response.Body))
		response.Body.Close()
		if !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}
