package decode

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	// 3mfyouuy62222 is the TID of 2026-03-01T12:00:00Z, and 3mfyowo77s222 of a minute later.
	post    = "at://did:plc:ada/app.bsky.feed.post/3mfyouuy62222"
	subject = `"createdAt":"2099-01-01T00:00:00Z","subject":{"uri":"` + post + `"}`
	via     = `,"via":{"uri":"at://did:plc:cy/app.bsky.feed.repost/3mfyowo77s222"}`
	tagged  = `"langs":["en",""],"facets":[{"features":[{"tag":"news"},{"uri":"x"}]}]`
	embed   = tagged + `,"embed":{"record":{"record":{"uri":"` + post + `"}}}`
)

// A wire wraps the body of an event by did:plc:bo, in one of Jetstream's formats.
type wire func(kind, body string) string

func firstWire(kind, body string) string {
	return `{"did":"did:plc:bo","time_us":1772366520000001,"kind":"` + kind + `","` + kind + `":{` + body + `}}`
}

func secondWire(kind, body string) string {
	if kind != "commit" {
		body = `"` + kind + `":{` + body + `}`
	}
	return `{"$type":"message","payload":{"$type":"network.bsky.jetstream.subscribeEvents#` + kind +
		`","seq":7,"did":"did:plc:bo","time":"2026-03-01T12:02:00.000001Z",` + body + `}}`
}

func (w wire) commit(operation, collection, record string) string {
	return w("commit", fmt.Sprintf(`"operation":%q,"collection":"app.bsky.feed.%s","rkey":"k","record":{%s}`, operation, collection, record))
}

// byAda makes an event ada's, and its record her post.
var byAda = strings.NewReplacer("did:plc:bo", "did:plc:ada", `"rkey":"k"`, `"rkey":"3mfyouuy62222"`).Replace

func reshare(cascade, source, sourceTime, end string) string {
	return `{"cascade":"` + cascade + `","source":"` + source + `","target":"did:plc:bo",` + sourceTime + `"target_time":1772366520.000001,` + end + `}`
}

func repostOfAda(end string) string {
	return reshare(post, "did:plc:ada", `"source_time":1772366400,`, end)
}

func deletionOf(uri string) string {
	return `{"op":"delete","cascade":"` + uri + `","target_time":1772366520.000001}`
}

func onBo(op string) string {
	return `{"op":"` + op + `","target_time":1772366520.000001,"account":"did:plc:bo"}`
}

func (w wire) examples() []example {
	repost := w.commit("create", "repost", subject)
	byHandle := strings.Replace(repost, "at://did:plc:ada", "at://Ada.Example.com", 1)
	identity := byAda(w("identity", `"handle":"ada.example.com"`))
	named := `{"op":"name","target_time":1772366520.000001,"account":"did:plc:ada","name":"ada.example.com"}`
	posted, deleted := byAda(w.commit("create", "post", `"text":"Kites"`)), byAda(w.commit("delete", "post", ""))
	all := []example{
		{name: "a reposted post is deleted", values: []string{posted, repost, deleted}, want: []string{"-", repostOfAda(`"id":"k","text":"Kites"`), deletionOf(post)}},
		{name: "a deletion waits for a repost", values: []string{posted, deleted, repost}, want: []string{"-", "-", repostOfAda(`"id":"k"`), deletionOf(post)}},
		one("an unknown post is deleted", deleted, deletionOf(post)),
		{name: "a handle becomes known after its repost", values: []string{byHandle, identity, identity}, want: []string{
			strings.ReplaceAll(repostOfAda(`"id":"k"`), "did:plc:ada", "ada.example.com"), named,
			strings.Replace(repostOfAda(`"id":"k","source_name":"ada.example.com"`), ".000001", ".000002", 1), named,
		}},
		one("repost", repost, repostOfAda(`"id":"k"`)),
		one("repost of a repost", w.commit("create", "repost", subject+via), reshare(post, "did:plc:cy", `"source_time":1772366460,`, `"id":"k"`)),
		one("like", w.commit("create", "like", subject+via), "-"),
		one("no subject", w.commit("create", "repost", ""), "missing_original"),
		one("undone repost", w.commit("delete", "repost", ""), `{"op":"retract","target":"did:plc:bo","id":"k"}`),
		one("quote left out", w.commit("create", "post", embed), "-"),
		one("quote", w.commit("create", "post", embed), repostOfAda(`"id":"post/k","tags":["lang:en","news"]`)).withQuotes(),
		one("deleted quote", w.commit("delete", "post", ""), deletionOf("at://did:plc:bo/app.bsky.feed.post/k"), `{"op":"retract","target":"did:plc:bo","id":"post/k"}`).withQuotes(),

		one("taken down", w("account", `"active":false,"status":"takendown"`), onBo("hide")),
		one("deactivated", w("account", `"active":false,"status":"deactivated"`), onBo("hide")),
		one("inactive for no reason", w("account", `"active":false`), onBo("hide")),
		one("throttled", w("account", `"active":false,"status":"throttled"`), "-"),
		one("deleted", w("account", `"active":false,"status":"deleted"`), onBo("purge")),
		one("active again", w("account", `"active":true`), onBo("unhide")),

		{name: "tags of the post", values: []string{byAda(w.commit("create", "post", tagged+`,"tags":["kites","news"]`)), repost},
			want: []string{"-", repostOfAda(`"id":"k","tags":["lang:en","kites","news"]`)}},
		{name: "handle of the source", values: []string{identity, repost}, want: []string{named, repostOfAda(`"id":"k","source_name":"ada.example.com"`)}},
		{name: "handle that no longer holds", values: []string{identity, byAda(w("identity", `"handle":"handle.invalid"`)), repost},
			want: []string{named, "-", repostOfAda(`"id":"k"`)}},
		{name: "URI with a known handle", values: []string{identity, byHandle}, want: []string{named, repostOfAda(`"id":"k","source_name":"ada.example.com"`)}},
		one("URI with an unknown handle", byHandle, strings.ReplaceAll(repostOfAda(`"id":"k"`), "did:plc:ada", "ada.example.com")),
	}
	for _, key := range []string{"2222222222222", "7zzzzzzzzzzzz", "my-first-post"} {
		uri := "at://did:plc:ada/app.bsky.feed.post/" + key
		all = append(all, one("key without a time", w.commit("create", "repost", `"subject":{"uri":"`+uri+`"}`), reshare(uri, "did:plc:ada", "", `"id":"k"`)))
	}
	return all
}

func blueskyExamples() []example {
	repost := wire(secondWire).commit("create", "repost", subject)
	step, microsecondLater := repostOfAda(`"id":"k"`), strings.NewReplacer(".000001", ".000002").Replace
	byDi := strings.NewReplacer("did:plc:bo", "did:plc:di").Replace
	item := `{"post":{"uri":"` + post + `","author":{"did":"did:plc:ada","handle":"ada.example.com"},"record":{"text":"Kites",` + tagged + `}}`
	return slices.Concat(wire(firstWire).examples(), wire(secondWire).examples(), []example{
		{name: "history after a sync", values: []string{secondWire("sync", `"rev":"r"`), repost, byDi(repost), microsecondLater(repost)},
			want: []string{"-", "-", byDi(step), microsecondLater(step)}},
		one("history whose sync was missed", strings.Replace(repost, `"rkey":"k"`, `"rkey":"3lfyouuy62222","rev":"3mfyowo77s222"`, 1), "-"),
		one("timeline", `{"feed":[`+item+`},`+item+`,"reason":{"by":{"did":"did:plc:bo","handle":"bo.example.com"},`+
			`"uri":"at://did:plc:bo/app.bsky.feed.repost/k","indexedAt":"2026-03-01T12:02:00.000001Z"}}]}`,
			"-", repostOfAda(`"id":"k","source_name":"ada.example.com","target_name":"bo.example.com","text":"Kites","tags":["lang:en","news"]`)),
	})
}

func TestBluesky(t *testing.T) { check(t, "bluesky", blueskyExamples()) }

func TestTooManyTagsDoNotCostARepost(t *testing.T) {
	tags := []byte(`"tags":["` + strings.Repeat("x", 600) + `"`)
	for i := range 100 {
		tags = fmt.Appendf(tags, `,"t%d"`, i)
	}
	d, w := newDecoder(t, "bluesky", false), wire(firstWire)
	d.Decode(byAda(w.commit("create", "post", string(tags)+"]")), latest)
	if got := d.Decode(w.commit("create", "repost", subject), latest)[0]; got.Err != nil || len(got.Record.Tags) != 64 || got.Record.Tags[0] != "t0" {
		t.Errorf("got %+v", got)
	}
}

func TestMemoryIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	m, before := &Memory{Limit: 2 << 20}, heap()
	m.put(tagsOfPost, "popular", "news")
	for i := range 200_000 {
		m.put(tagsOfPost, fmt.Sprint(i), "en", "kites")
		if i%1000 == 0 {
			m.get(tagsOfPost, "popular")
		}
	}
	if used := heap() - before; used > m.Limit {
		t.Errorf("it holds %d bytes", used)
	}
	for key, want := range map[string]bool{"popular": true, "199999": true, "0": false} {
		if _, found := m.get(tagsOfPost, key); found != want {
			t.Errorf("%s: found = %v", key, found)
		}
	}
}

func BenchmarkPlatforms(b *testing.B) {
	for _, c := range []struct{ name, format, value string }{
		{"steps", "steps", namedRetweet},
		{"bluesky", "bluesky", wire(firstWire).commit("create", "repost", subject+via)},
		{"mastodon", "mastodon", boosting},
		{"x1", "x", tweetV1 + `,"retweeted_status":` + originalV1 + `}`},
		{"x2", "x", `{"data":` + retweetV2 + includes},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := newDecoder(b, c.format, false)
			b.ReportAllocs()
			for b.Loop() {
				if err := d.Decode(c.value, latest)[0].Err; err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
