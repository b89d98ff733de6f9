package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"bellwether/internal/seeder/api/apitest"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/schema"
)

const (
	keptPost    = "https://x.com/user-0/status/1"
	deletedPost = "planted-deleted"
)

var (
	removable = []string{"did:planted-erased", "did:planted-hidden", "did:planted-purged"}
	planted   = regexp.MustCompile(`(?i)planted-\w+`)
)

// plant has each account lead, carry a post and be boosted by a ring that it is in. Others pass on its posts, which
// name it by id, by handle, in a record, or only as the first source. Its id, its handle and its texts all hold the same word.
func plant() (records []step.Record) {
	const late = 99 * time.Hour
	for i, id := range removable {
		word := strings.TrimPrefix(id, "did:")
		records = append(records, reshare(keptPost, "user-0", id, late), step.Record{Op: step.OpPost, Cascade: fmt.Sprint("note-", i), Source: id})
		for j, post := range []string{"at://" + id + "/post/1", "at://" + word + ".example/post/2", fmt.Sprint("note-", i), keptPost, deletedPost, fmt.Sprint("plain-", i)} {
			at, author := late+time.Duration(1+10*i+2*j)*time.Minute, id
			if post == deletedPost {
				author = "user-0"
			}
			for n := range 40 {
				r := reshare(post, "user-0", fmt.Sprint("fan-", i, j, n), at+time.Duration(n)*time.Second, "sport")
				switch {
				case n == 0 && author == id && post != keptPost:
					r.Source, r.Target, r.SourceName, r.Text = id, "user-0", word+".example", "words of "+word
					r.TargetTime--
				case n < 5:
					r.Target = fmt.Sprint("member-", n-1)
				case n == 5 && post == keptPost:
					r.Source, r.Target = "user-0", id
				case n%2 == 0:
					r.Source = author
				}
				records = append(records, r)
			}
		}
	}
	return append(records, reshare("last", "status", "user-1", 100*time.Hour))
}

func removals() []step.Record {
	end := step.At(began.Add(100 * time.Hour))
	return []step.Record{
		{Op: step.OpDelete, Cascade: deletedPost, TargetTime: end}, {Op: step.OpPurge, Account: removable[2], TargetTime: end},
		seedtest.Erase(removable[0]), {Op: step.OpHide, Account: removable[1], TargetTime: end}, seedtest.Erase("status"),
	}
}

// listingViews has a view whose lists name the accounts in every way, beside one that never was.
func listingViews() string {
	entries := []string{"user-0", "nobody"}
	for _, id := range removable {
		handle := strings.TrimPrefix(id, "did:") + ".example"
		entries = append(entries, id, "@"+id, handle, "@"+strings.ToUpper(handle))
	}
	list, _ := json.Marshal(entries)
	return fmt.Sprintf("{sport: {tags: sport, k: 2}, listing: {k: 20, watch: %s, pin: %[1]s}}", list)
}

// sightings is, by place, the planted words that were seen there.
type sightings map[string][]string

func (s sightings) search(place, text string) {
	if words := planted.FindAllString(text, -1); words != nil {
		slices.Sort(words)
		s[place] = slices.Compact(words)
	}
}

// searchRoutes asks each route of the OpenAPI file in each of its formats, for the present, a tag and the past.
func (s sightings) searchRoutes(t *testing.T, p *apitest.Pipeline) {
	var api struct {
		Paths map[string]map[string]struct {
			Parameters []struct {
				Ref  string `yaml:"$ref"`
				Name string
			}
		}
	}
	if text, err := schema.Files.ReadFile("openapi.yaml"); err != nil || yaml.Unmarshal(text, &api) != nil {
		t.Fatal("cannot read the OpenAPI file", err)
	}
	values := map[string]string{"id": "user-0", "q": "planted", "limit": "100", "after": "0"}
	variants := map[string][]string{"tag": {"sport"}, "as_of": {"1m"}, "format": {"csv", "table"}, "view": {"sport", "listing"}}
	bodies := map[string]string{
		"/v1/evaluate": `{"accounts": ["user-0", "@planted-hidden.example"]}`,
		"/v1/plan":     fmt.Sprintf(`{"budget": 9, "candidates": [{"id": "user-0", "cost": 1}, {"id": %q, "cost": 1}, {"id": %q, "cost": 1}]}`, removable[0], removable[2]),
	}
	for path, operations := range api.Paths {
		for method, operation := range operations {
			query, extras := url.Values{}, []string{""}
			for _, parameter := range operation.Parameters {
				name := parameter.Name + strings.TrimPrefix(parameter.Ref, "#/components/parameters/")
				if values[name] != "" {
					query.Set(name, values[name])
				}
				for _, value := range variants[name] {
					extras = append(extras, "&"+name+"="+value)
				}
			}
			if path == "/v1/post" {
				query.Set("id", keptPost)
			}
			for _, extra := range extras {
				status, body := fetch(t, strings.ToUpper(method), p.Server.URL()+path+"?"+query.Encode()+extra, bodies[path])
				if status != http.StatusOK && !strings.Contains(body, "format is") {
					t.Errorf("%s%s answered %d with %s", path, extra, status, body)
				}
				s.search(path+extra, body)
			}
		}
	}
}

// fetch returns an answer, or the start of a stream.
func fetch(t *testing.T, method, address, body string) (status int, text string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		time.AfterFunc(50*time.Millisecond, cancel)
	}
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(read)
}

func (s sightings) searchCommands(t *testing.T, file string) {
	costs := kafkatest.File(t, []byte("id,cost\nuser-0,1\n"+removable[0]+",1\n"+removable[1]+",1\n"))
	for _, command := range []string{
		"rank", "explain --id user-0", "post --id " + keptPost, "activity", "trends --limit 100", "rings", "rings --pairs", "communities",
		"plan --budget 9 --costs " + costs, "report", "graph", "activity --view listing", "rank --view listing",
	} {
		args := append(strings.Fields(command), file, "--views", listingViews())
		if command != "graph" {
			args = append(args, "--format", "json")
		}
		out, ok := run(t, args...)
		if !ok {
			t.Errorf("%s: %s", command, out)
		}
		s.search(command, out)
	}
}

// searchKept reads the last record of each view on the topics, and the seeder's files. A hidden account may stay in those.
func (s sightings) searchKept(t *testing.T, p *apitest.Pipeline) {
	for _, topic := range []string{p.Settings.OutTopic, p.Settings.ChangesTopic(), p.Settings.TrendsTopic(), p.Settings.StatusTopic()} {
		latest, _ := p.Kafka.Latest(t.Context(), topic)
		for view, record := range latest {
			s.search(topic+" "+view, string(record))
		}
	}
	_ = filepath.WalkDir(p.Settings.DataDir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		s.search(path, strings.ReplaceAll(string(content), "planted-hidden", ""))
		return nil
	})
}

func (s sightings) none(when string) error {
	if len(s) > 0 {
		return fmt.Errorf("%s, removed accounts show in %v", when, s)
	}
	return nil
}

// receiver is a webhook's. It refuses messages until it is opened, so that they wait in the seeder.
type receiver struct {
	mu       sync.Mutex
	open     bool
	received string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open {
		r.received += string(body)
	} else {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (r *receiver) has(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Contains(r.received, text)
}

func TestRemovedAccountsShowNowhere(t *testing.T) {
	t.Parallel()
	earlier, p, hook := chatter(rand.New(rand.NewPCG(23, 2))), apitest.Start(t, ""), new(receiver)
	reload := func(interval time.Duration) {
		p.Settings.Seeding.Interval = duration.Duration(interval)
		p.Reload(t.Context(), p.Settings.Seeding)
		kafkatest.Eventually(t, "the settings are in force", func() bool { return p.Seeding().Interval == duration.Duration(interval) })
	}
	server := httptest.NewServer(hook)
	defer server.Close()
	settings := fmt.Sprintf("{team: {format: slack, every: 1s, per-hour: 0, top: 0, audience: 5, url-file: %s}}", kafkatest.File(t, []byte(server.URL)))
	if err := errors.Join(p.Settings.Seeding.Webhooks.UnmarshalText([]byte(settings)), p.Settings.Seeding.Views.UnmarshalText([]byte(listingViews()))); err != nil {
		t.Fatal(err)
	}
	p.Send(earlier)
	reload(20 * time.Millisecond)
	set := p.Send(plant())
	kafkatest.Eventually(t, "every finding and a waiting alert have the planted steps", func() bool {
		trends, _ := p.Trends("all")
		rings, _ := p.Rings("all")
		waiting, _ := os.ReadFile(filepath.Join(p.Settings.DataDir, "history", ".alerts.json"))
		return trends != nil && rings != nil && trends.AsOf.Equal(set.AsOf) && rings.AsOf.Equal(set.AsOf) &&
			strings.Contains(string(waiting), `"post":"`+keptPost) && strings.Contains(string(waiting), `"id":"did:planted`)
	})

	before := sightings{}
	before.searchRoutes(t, p)
	before.searchCommands(t, stepsFile(t, slices.Concat(earlier, plant())))
	for _, place := range []string{"/v1/seeds", "/v1/explain", "/v1/post", "/v1/activity", "/v1/trends", "/v1/rings", "/v1/communities", "/v1/search", "trends --limit 100", "report"} {
		if before[place] == nil {
			t.Errorf("before the removals, %s shows none of them, so it would prove nothing", place)
		}
	}

	// With no refresh, the sets and the findings are still those of the old steps.
	reload(time.Hour)
	p.Write(removals())
	kafkatest.Eventually(t, "the seeder has heard", func() bool {
		latest, _ := p.Latest("all")
		return p.Omitted("status") && !planted.MatchString(fmt.Sprint(latest.Seeds))
	})
	seen := sightings{}
	seen.searchRoutes(t, p)
	if latest, _ := p.Latest("all"); len(seen) > 0 || latest.Version != set.Version {
		t.Errorf("%v; the set is %d, and was %d", seen.none("before the next refresh"), latest.Version, set.Version)
	}

	hook.mu.Lock()
	hook.open = true
	hook.mu.Unlock()
	reload(20 * time.Millisecond)
	p.Send()
	seen = sightings{}
	seen.searchRoutes(t, p)
	seen.searchCommands(t, stepsFile(t, slices.Concat(earlier, plant(), removals())))
	kafkatest.Eventually(t, "the waiting alerts have come", func() bool { return hook.has("status/1") })
	if err := seen.none("after a refresh"); err != nil || hook.has("planted") {
		t.Errorf("%v; the webhook got %s", err, hook.received)
	}
	if _, trends := fetch(t, http.MethodGet, p.Server.URL()+"/v1/trends", ""); !strings.Contains(trends, keptPost) {
		t.Errorf("erasing the account called status took %s out of the trends", keptPost)
	}
	if _, watched := fetch(t, http.MethodGet, p.Server.URL()+"/v1/activity?view=listing", ""); !strings.Contains(watched, `"unknown":["nobody"]`) {
		t.Errorf("the watchlist does not name just the entry that never was: %s", watched)
	}
	seedtest.Await(t, func() error {
		seen = sightings{}
		seen.searchKept(t, p)
		return seen.none("in the end")
	})
}
