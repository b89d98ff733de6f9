package notify

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/pkg/engine"
)

func serve(t *testing.T, format string, handler http.HandlerFunc) (config.Webhook, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("BELLWETHER_WEBHOOK_TEAM_URL", server.URL+"/hush?token=hush")
	t.Setenv("BELLWETHER_WEBHOOK_TEAM_SECRET", secret)
	return config.Webhook{Name: "team", Format: format}, server
}

func signature(id string, seconds int64, body string) string {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	header := http.Header{}
	sign(header, key, id, time.Unix(seconds, 0), []byte(body))
	return header.Get("Webhook-Signature")
}

func TestJSONIsSignedAsStandardWebhooksSays(t *testing.T) {
	// The specification's own example.
	if got := signature("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, `{"test": 2432232314}`); got != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" {
		t.Errorf("got %s", got)
	}
	hook, _ := serve(t, config.FormatJSON, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seconds, _ := strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64)
		var m Message
		if json.Unmarshal(body, &m) != nil || m.Alerts[0].Kind != "test" || r.Header.Get("Webhook-Signature") != signature(r.Header.Get("Webhook-Id"), seconds, string(body)) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	if err := SendTest(t.Context(), hook); err != nil {
		t.Error(err)
	}
}

func TestAFailureGivesItsCauseAndNoPartOfTheURL(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found channel_not_found": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, "channel_not_found")
		},
		"400 Bad Request": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "Cannot POST "+r.URL.String(), http.StatusBadRequest)
		},
		"302 Found": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				http.Redirect(w, r, "/login", http.StatusFound)
			}
		},
		"connection refused": nil,
	} {
		hook, server := serve(t, config.FormatSlack, handler)
		if handler == nil {
			server.Close()
		}
		if got := fmt.Sprint(SendTest(t.Context(), hook)); !strings.HasSuffix(got, want) || strings.Contains(got, "hush") || strings.Contains(got, "127.0.0.1") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func slackText(alerts ...Alert) string {
	return slackMessage(Message{Seeder: "host", Alerts: alerts})["text"].(string)
}

func TestSlackLines(t *testing.T) {
	ada, others := Account{"1", "ada", "https://example.com/1?a&b"}, []Account{{ID: "a"}, {ID: "b"}, {ID: "c"}, {ID: "d"}}
	for want, a := range map[string]Alert{
		"`ada` (<https://example.com/1?a&amp;b|profile>) entered the seeds of `all` at rank 3.": {Kind: "entered", Account: ada, Rank: 3},
		"The tag `#kites` is taking off in `all`: 40 accounts have reshared it, at 5.0 times its usual pace. It is expected to reach 61 more. It is carried by `a`.": {
			Kind: "tag", Tag: "kites", Audience: 40, Growth: 5, Expected: 60.7, Carriers: others[:1],
		},
		"A ring of 50 coordinated accounts has appeared in `all`: `a`, `b`, `c` and 47 more. It boosts `d`.": {Kind: "ring", Size: 50, Members: others, Boosts: others[3:]},
		"The sets of the seeder on `host` are stale: `no ingester`.":                                         {Kind: "stale", Reason: "no ingester"},
	} {
		a.View = "all"
		if slackText(a) != want {
			t.Errorf("\n got %s\nwant %s", slackText(a), want)
		}
	}
}

func TestUsersTextStaysTextInSlack(t *testing.T) {
	f := composer{Links: config.Links{ProfileURL: "https://example.com/{id}"}}
	got := slackText(Alert{Kind: "entered", View: "all", Account: f.account("a|b> <!here>", "<!channel> &amp; ` *@here*\n\u202e<http://x|y>")})
	want := "`&lt;!channel&gt; &amp;amp; ' *@here*  &lt;http://x|y&gt;` (<https://example.com/a%7Cb%3E%20%3C%21here%3E|profile>) entered"
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %s", got)
	}
}

func TestAPostShowsItsTextAndLeadsToItsPanel(t *testing.T) {
	seeding := config.Seeding{PageURL: "https://trends.example/bw", Links: config.Links{PostURL: "https://example.com/{author}/post/{key}"}}
	got := slackText(newComposer(seeding, "", "sport").postAlert(engine.Trend{
		ID: "at://ada/k&|>", Author: "did:ada", AuthorName: "ada", Text: "<!channel>\nlook", Tags: []string{"a", "b"},
		Audience: 143, Growth: 143, New: true, Carriers: []engine.Carrier{{ID: "did:ada"}},
	}, time.Now()))
	want := "The post `&lt;!channel&gt; look` (<https://example.com/did:ada/post/k&amp;%7C%3E|open>) by `ada`, tagged `#a #b`, is taking off in `sport`: " +
		"it is new, and 143 accounts have reshared it. (<https://trends.example/bw/#post=at%3A%2F%2Fada%2Fk%26%7C%3E&amp;view=sport|details>)"
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestAStormFitsOneSlackMessage(t *testing.T) {
	alerts := make([]Alert, 1000)
	for i := range alerts {
		alerts[i] = Alert{Kind: "entered", Account: Account{ID: strings.Repeat("<", 512)}}
	}
	got := slackText(append(alerts, Alert{Kind: "stale"})...)
	if shown := strings.Count(got, "\n"); len(got) > 4000 || !strings.HasPrefix(got, "The sets") || !strings.HasSuffix(got, fmt.Sprintf("…and %d more.", 1001-shown)) {
		t.Errorf("got %s", got)
	}
}
