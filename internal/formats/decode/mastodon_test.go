package decode

import (
	"strconv"
	"strings"
	"testing"
)

const (
	status   = `{"id":"1","uri":"https://a.example/1","created_at":"2026-03-01T12:02:00Z","account":{"acct":"bo","url":"https://a.example/@bo"}`
	toot     = `{"id":"2","uri":"https://b.example/7","created_at":"2026-03-01T12:00:00Z","account":{"acct":"ada@b.example"},"tags":[{"name":"news"}]}`
	boosting = status + `,"reblog":` + toot + `}`

	boost       = `{"cascade":"https://b.example/7","source":"ada@b.example","target":"bo@a.example","source_time":1772366400,"target_time":1772366520,"id":"https://a.example/1","tags":["news"]}`
	tootDeleted = `{"op":"delete","cascade":"https://b.example/7"}`
	unboosted   = `{"op":"retract","target":"bo@a.example","id":"https://a.example/1"}`
)

func boostOf(account string) string {
	return strings.Replace(boosting, `{"acct":"ada@b.example"}`, account, 1)
}

func socketFrame(event, payload string) string {
	return `{"stream":["user"],"event":"` + event + `","payload":` + strconv.Quote(payload) + `}`
}

func announce(actor, object, cc string) string {
	return `{"id":"https://a.example/1","type":"Announce","actor":"` + actor + `","published":"2026-03-01T12:02:00Z","cc":[` + cc + `],"object":"` + object + `"}`
}

func announced(cascade, source, sourceTime string) string {
	return `{"cascade":"` + cascade + `","source":"` + source + `","target":"bo@a.example",` + sourceTime + `"target_time":1772366520,"id":"https://a.example/1"}`
}

const (
	localActor = "https://a.example/users/bo"
	timedToot  = "https://b.example/users/ada/statuses/116153804390400000" // made at 12:00
)

var mastodonExamples = []example{
	one("boost", boosting, boost),
	one("status", status+`,"reblog":null}`, "-"),
	one("quote", status+`,"quote":{"quoted_status":`+toot+`}}`, boost).withQuotes(),
	one("no author", status+`,"reblog":{}}`, "missing_original"),

	{name: "WEB_DOMAIN at home and abroad", values: []string{
		boostOf(`{"acct":"ada","url":"https://b.example/@ada"}`), boostOf(`{"acct":"ada@short.example","url":"https://b.example/@ada"}`),
	}, want: []string{boost, strings.Replace(boost, `"tags"`, `"source_name":"ada@short.example","tags"`, 1)}},
	one("a host for many domains", boostOf(`{"acct":"ada@b.example","url":"https://host.example/@ada@b.example/"}`), boost),

	{name: "WebSocket", values: []string{
		socketFrame("update", boosting), socketFrame("status.update", boosting), `{"stream":["user"],"event":"filters_changed"}`,
		socketFrame("delete", "3"), socketFrame("delete", "1"), socketFrame("delete", "2"),
	}, want: []string{boost, "-", "-", "-", unboosted, tootDeleted}},
	{name: "a post's deletion comes before its boost", values: []string{socketFrame("delete", "2"), boosting}, want: []string{"-", boost, tootDeleted}},
	one("text", boostOf(`{"acct":"ada@b.example"},"content":"<p>Kites &amp; <a href=\"x\">#<span>wind</span></a><br />1</p><p>2</p>"`),
		strings.Replace(boost, `"tags"`, `"text":"Kites & #wind\n1\n2","tags"`, 1)),
	one("a content warning", boostOf(`{"acct":"ada@b.example"},"content":"He did it","spoiler_text":"Film"`), strings.Replace(boost, `"tags"`, `"text":"Film","tags"`, 1)),
	one("WebSocket with a parsed payload", `{"event":"update","stream":["user"],"payload":`+boosting+`}`, boost),
	one("WebSocket cut off", socketFrame("update", status), "cut_off"),
	{name: "server-sent events", values: []string{
		":)", "event: update", "data: " + boosting, ":thump", "event: filters_changed\ndata: undefined\n", "event: delete\r\ndata: 1\r\n",
	}, want: []string{boost, "-", unboosted}},
	{name: "a stream undoes a timeline's boost", values: []string{boosting, socketFrame("delete", "1")}, want: []string{boost, unboosted}},

	{name: "a deletion comes before its boost", values: []string{socketFrame("delete", "1"), boosting}, want: []string{"-", boost, unboosted}},
	one("outbox", `{"type":"OrderedCollection","orderedItems":[{"type":"Create","actor":"`+localActor+`","object":{}},`+announce(localActor, timedToot, "")+`]}`,
		"-", announced(timedToot, "ada@b.example", `"source_time":1772366400,`)),
	one("outbox with another server's post", announce(localActor, "https://c.example/objects/9", `"`+localActor+`/followers","https://c.example/users/cy"`),
		announced("https://c.example/objects/9", "cy@c.example", "")),
	one("outbox without the author", announce(localActor, "https://c.example/objects/9", `"https://www.w3.org/ns/activitystreams#Public"`), "missing_original"),
	{name: "outbox of a numbered actor", values: []string{
		`{"id":"https://a.example/ap/users/5","preferredUsername":"bo","outbox":"outbox.json"}`, announce("https://a.example/ap/users/5", timedToot, ""),
	}, want: []string{announced(timedToot, "ada@b.example", `"source_time":1772366400,`)}},
}

func TestMastodon(t *testing.T) { check(t, "mastodon", mastodonExamples) }

func TestAStatusSaysWhereBoostsAre(t *testing.T) {
	err := newDecoder(t, "mastodon", false).Decode(status+"}", latest)[0].Err
	if !strings.Contains(err.Error(), "public and hashtag timelines carry no boosts") {
		t.Errorf("got %v", err)
	}
}
