package bridge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"bellwether/internal/formats/decode"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/step"
)

const adasPost = "at://did:plc:ada/app.bsky.feed.post/p"

// fakeAppView knows ada and her post, and notes what it is asked for.
type fakeAppView struct {
	status int // of every answer, if not zero

	mu    sync.Mutex
	asked []string
}

func (f *fakeAppView) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asked = slices.Concat(f.asked, r.URL.Query()["uris"], r.URL.Query()["actors"])
	switch {
	case f.status != 0:
		w.WriteHeader(f.status)
	case r.URL.Path == "/xrpc/app.bsky.feed.getPosts":
		fmt.Fprintf(w, `{"posts":[{"uri":%q,"record":{"text":"Up they go","langs":["en"],"tags":["kites"]}}]}`, adasPost)
	case r.URL.Path == "/xrpc/app.bsky.actor.getProfiles":
		fmt.Fprint(w, `{"profiles":[{"did":"did:plc:ada","handle":"ada.example.com"}]}`)
	}
}

func (f *fakeAppView) start(t *testing.T) string {
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRepostsReachKafkaWithTagsAndHandles(t *testing.T) {
	k, feed := kafkatest.NewFake(t), new(jetstream)
	topic := k.Topic(1)
	feed.events.Store(1)
	b := Bluesky{URL: serve(t, feed), AppView: new(fakeAppView).start(t)}
	runUntil(t, b, k, topic, func() bool { return k.Ends(topic)[0] > 0 })
	want := `{"cascade":"` + adasPost + `","source":"did:plc:ada","target":"did:plc:bo","target_time":1772366400,"id":"k0","source_name":"ada.example.com","text":"Up they go","tags":["lang:en","kites"]}`
	if got := string(k.Read(topic, 1)[0].Value); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEachLookUpIsMadeOnce(t *testing.T) {
	api := new(fakeAppView)
	a := newAppView(api.start(t), new(decode.Memory), quiet)
	const gone = "at://did:plc:gone/app.bsky.feed.post/p"
	var byHandle *step.Record
	for range 2 {
		byHandle = &step.Record{Cascade: "at://ada.example.com/app.bsky.feed.post/p", Source: "ada.example.com"}
		a.complete(t.Context(), []*step.Record{
			byHandle, {Cascade: adasPost, Source: "did:plc:ada"}, {Cascade: gone, Source: "did:plc:gone"},
			{Cascade: "at://did:x:&/app.bsky.feed.post/p", Source: "did:x:&"}, {Op: step.OpRetract},
		})
	}
	if byHandle.Source != "did:plc:ada" || byHandle.Cascade != adasPost || !slices.Contains(byHandle.Tags, "kites") {
		t.Errorf("a handle was not resolved: %+v", byHandle)
	}
	want := []string{"ada.example.com", "at://ada.example.com/app.bsky.feed.post/p", adasPost, gone, "did:plc:ada", "did:plc:gone"}
	slices.Sort(api.asked)
	if !slices.Equal(api.asked, want) {
		t.Errorf("asked for %q", api.asked)
	}
}

func TestAFailingAppViewIsLeftAlone(t *testing.T) {
	api := &fakeAppView{status: http.StatusTooManyRequests}
	a := newAppView(api.start(t), new(decode.Memory), quiet)
	for range 3 {
		a.complete(t.Context(), []*step.Record{{Cascade: adasPost, Source: "did:plc:ada"}})
	}
	api.mu.Lock()
	defer api.mu.Unlock()
	if len(api.asked) > 2 {
		t.Errorf("asked for %q", api.asked)
	}
}

func TestOnlyAPublicFeedIsLookedUpInPublic(t *testing.T) {
	for url, want := range map[string]string{PublicURL: PublicAppView, "ws://localhost:6008": NoAppView, "wss://bsky.network.example": NoAppView} {
		if got := (Bluesky{URL: url}).appView(); got != want {
			t.Errorf("%s is looked up at %s", url, got)
		}
	}
}
