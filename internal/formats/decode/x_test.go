package decode

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const (
	originalV1 = `{"id_str":"10","created_at":"Sun Mar 01 12:00:00 +0000 2026","user":{"id":9007199254740993},"entities":{"hashtags":[{"text":"news"}]}}`
	tweetV1    = `{"id_str":"11","source":"Web","text":"RT @Ada: \ud83d","created_at":"Sun Mar 01 12:02:00 +0000 2026","user":{"id":2e0,"id_str":"2"}`
	originalV2 = `"id":"10","author_id":"9007199254740993","created_at":"2026-03-01T12:00:00.000Z","entities":{"hashtags":[{"tag":"news"}]}`
	tweetV2    = `{"id":"11","conversation_id":"11","text":"RT @Ada: hi","author_id":"2","created_at":"2026-03-01T12:02:00.000Z","referenced_tweets":[`
	retweetV2  = tweetV2 + `{"type":"retweeted","id":"10"}]}`
	includes   = `,"includes":{"tweets":[{` + originalV2 + `}]}}`
	users      = `"users":[{"id":"9007199254740993","username":"ada"},{"id":"2","username":"bo"}]`

	archiveOwner = `{"account":{"accountId":"2","username":"bo"}}`
	archived     = `{"tweet":{"id_str":"11","full_text":"RT @oldname: hi","created_at":"Sun Mar 01 12:02:00 +0000 2026",` +
		`"entities":{"hashtags":[{"text":"news"}],"user_mentions":[{"id_str":"7","screen_name":"ada","indices":["3","11"]}]}}}`

	retweetStart = `{"cascade":"10","source":"9007199254740993","target":"2","source_time":1772366400,"target_time":1772366520,"id":"11",`
	retweet      = retweetStart + `"tags":["news"]}`
	namedRetweet = retweetStart + `"source_name":"ada","target_name":"bo","tags":["news"]}`
	// withheld is a retweet of which only the author is known.
	withheld = `{"cascade":"10","source":"9007199254740993","target":"2","target_time":1772366520,"id":"11","source_name":`
	unshared = `{"op":"retract","target":"2","id":"11"}`
)

var newNames = strings.NewReplacer("referenced_tweets", "referenced_posts", `"tweets"`, `"posts"`, "note_tweet", "note_post")

func longPost(page string) string {
	return strings.Replace(page, `"entities":{"hashtags":[{"tag":"news"}]}`, `"note_tweet":{"entities":{"hashtags":[{"tag":"news"}]}}`, 1)
}

func userNotice(kind string) string {
	return `{"data":{"` + kind + `":{"user":{"id":"7"},"event_at":"2026-03-01T12:02:00.000Z"}}}`
}

func onUser(op, reason string) string {
	return strings.Replace(`{"op":"`+op+`","target_time":1772366520,"account":"7","reason":"`+reason+`"}`, `,"reason":""`, "", 1)
}

var xExamples = []example{
	one("v1 retweet", tweetV1+`,"retweeted_status":`+originalV1+`}`, retweet),
	one("v1 text", tweetV1+`,"retweeted_status":{"text":"Kites…","extended_tweet":{"full_text":"Kites &amp; wind"},`+originalV1[1:]+`}`,
		retweetStart+`"text":"Kites & wind","tags":["news"]}`),
	one("v2 text", tweetV2+`{"type":"retweeted","text":"Kites &lt;3",`+originalV2+`}]}`, retweetStart+`"text":"Kites <3","tags":["news"]}`),
	one("a tag that the retweet cuts short", strings.Replace(tweetV1, `\ud83d`, "#lant…", 1)+`,"entities":{"hashtags":[{"text":"lant"}]},"retweeted_status":`+originalV1+`}`, retweet),
	one("v1 search with a quote", `{"statuses":[`+tweetV1+`,"quoted_status":`+originalV1+`}]}`, "-"),
	one("v1 quote", tweetV1+`,"quoted_status":`+originalV1+`}`, retweet).withQuotes(),
	one("v1 RT typed by hand", tweetV1+`,"entities":{"user_mentions":[{"id_str":"7","screen_name":"ada"}]}}`, "-"),
	one("v1 without the author", tweetV1+`,"retweeted_status":{"id_str":"10"}}`, "missing_original"),
	one("v1 withheld original", tweetV1+`,"retweeted_status":{"id_str":"10"},"entities":{"user_mentions":[{"id_str":"9007199254740993","screen_name":"ada"}]}}`,
		withheld+`"ada"}`),

	one("v2 page", `{"data":[`+retweetV2+`,`+tweetV2+`{"type":"replied_to","id":"10"}]},`+tweetV2+`{"type":"retweeted","id":"9"}]}]`+includes,
		retweet, "-", "missing_original"),
	one("v2 stream", `{"data":`+retweetV2+includes, retweet),
	one("v2 handles", `{"data":`+retweetV2+strings.Replace(includes, `"tweets"`, users+`,"tweets"`, 1), namedRetweet),
	one("v2 original on the page", `{"data":[`+retweetV2+`,{`+originalV2+`}]}`, retweet, "-"),
	one("v2 long post", longPost(`{"data":`+retweetV2+includes), retweet),
	one("v2 new names", newNames.Replace(longPost(`{"data":[`+retweetV2+`]`+includes)), retweet),
	one("v2 flattened", tweetV2+`{"type":"retweeted",`+originalV2+`}]}`, retweet),
	one("v2 quote", tweetV2+`{"type":"quoted",`+originalV2+`}]}`, retweet).withQuotes(),
	one("v2 withheld original, by mention", tweetV2+`{"type":"retweeted","id":"10"}],"entities":{"mentions":[{"start":3,"username":"ada","id":"9007199254740993"}]}}`,
		withheld+`"ada"}`),
	one("v2 withheld original, by user", `{"data":`+retweetV2+`,"includes":{`+users+`},"errors":[{"title":"Not Found Error"}]}`, withheld+`"Ada","target_name":"bo"}`),
	one("v2 times from ids", `{"id":"2028078294758326272","author_id":"2","referenced_posts":[{"type":"retweeted","id":"2028077791441846272","author_id":"7"}]}`,
		`{"cascade":"2028077791441846272","source":"7","target":"2","source_time":1772366400,"target_time":1772366520,"id":"2028078294758326272"}`),
	one("v2 without author_id", `{"data":`+strings.Replace(retweetV2, `"author_id":"2",`, "", 1)+includes, "missing_field"),
	one("v2 empty page", `{"meta":{"result_count":0}}`, "-"),

	one("v1 deletion", `{"delete":{"status":{"id_str":"11","user_id_str":"2"}}}`, unshared, `{"op":"delete","cascade":"11"}`),
	one("v1 deleted like", `{"delete":{"favorite":{"tweet_id_str":"11","user_id_str":"2"}}}`, "-"),
	one("v1 deleted user", `{"user_delete":{"id":7,"timestamp_ms":"1772366520000"}}`, onUser("purge", ""), onUser("hide", "deleted")),
	one("v1 limit", `{"limit":{"track":5}}`, "-"),
	one("v2 deletion", `{"data":{"delete":{"tweet":{"id":"11","author_id":"2"},"event_at":"2026-03-01T13:00:00.000Z"}}}`, unshared, `{"op":"delete","cascade":"11","target_time":1772370000}`),
	one("v2 withheld", `{"data":{"withheld":{"tweet":{"id":"11","author_id":"2"},"withheld_in_countries":["XY"]}}}`, "-"),
	one("v2 deleted user", userNotice("user_delete"), onUser("purge", ""), onUser("hide", "deleted")),
	one("v2 restored user", userNotice("user_undelete"), onUser("unhide", "deleted")),
	one("v2 suspended user", userNotice("user_suspend"), onUser("hide", "suspended")),
	one("v2 protected user", userNotice("user_protect"), onUser("hide", "protected")),
	one("v2 public user", userNotice("user_unprotect"), onUser("unhide", "protected")),

	{name: "archive", values: []string{archiveOwner, archived, strings.Replace(archived, "RT @", "@", 1), strings.Replace(archived, `"7"`, `"-1"`, 1)}, want: []string{
		`{"source":"7","target":"2","target_time":1772366520,"id":"11","source_name":"ada","target_name":"bo","tags":["news"]}`, "-", "missing_original",
	}},
	one("archive without its owner", archived, "missing_field"),
}

func TestX(t *testing.T) { check(t, "x", xExamples) }

func TestIncludesSavedApart(t *testing.T) {
	d := newDecoder(t, "x", false)
	if err := d.Include(`{` + users + `,"tweets":[{` + originalV2 + `}]}`); err != nil {
		t.Fatal(err)
	}
	if got := decodeAll(d, "["+retweetV2+"]"); !slices.Equal(got, []string{namedRetweet}) {
		t.Errorf("got %s", got)
	}
}

func TestBatchComplianceResultsAreLeftToTheReader(t *testing.T) {
	outcomes := newDecoder(t, "x", false).Decode(`{"id":"11","action":"delete","created_at":"2026-03-01T12:02:00.000Z","reason":"deleted"}`, latest)
	if deletion, ok := errors.AsType[*Deletion](outcomes[0].Err); !ok || deletion.ID != "11" {
		t.Errorf("got %+v", outcomes)
	}
}
