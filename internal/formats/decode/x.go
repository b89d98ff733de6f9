package decode

import (
	"cmp"
	"html"
	"strconv"
	"strings"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

func isX(v rawjson.Value) bool {
	return isTweetV1(v) || isTweetV2(v) || isPageV2(v) || v.Get("statuses").Kind() == rawjson.Array ||
		isArchived(v) || isArchived(v.Get("tweet")) || v.Get("account", "accountId").Exists() || isNotice(v) || isJobResult(v)
}

func isTweetV1(v rawjson.Value) bool {
	return v.Get("retweeted_status").Exists() || v.Get("id_str").Exists() && v.Get("user").Kind() == rawjson.Object
}

// isArchived recognises a tweet of a personal archive, which names no user.
func isArchived(v rawjson.Value) bool {
	return v.Get("id_str").Exists() && v.Get("full_text").Exists() && v.Get("entities").Kind() == rawjson.Object
}

func (d *Decoder) x(v rawjson.Value) {
	switch owner := v.Get("account"); {
	case isTweetV1(v):
		d.tweetV1(v)
	case isTweetV2(v):
		d.tweetV2(v, d.included)
	case isNotice(v):
		d.notice(v)
	case v.Get("data").Kind() != rawjson.Null:
		d.pageV2(v)
	case v.Get("statuses").Exists():
		d.list(v.Get("statuses"), d.tweetV1)
	case isArchived(v.Get("tweet")):
		d.archivedTweet(v.Get("tweet"))
	case isArchived(v):
		d.archivedTweet(v)
	case owner.Get("accountId").Exists():
		d.setOwner(owner.Get("accountId").Text(), owner.Get("username").Text())
	case isJobResult(v):
		d.jobResult(v)
	default:
		d.fail(ErrNotReshare)
	}
}

// tweet is what a step takes from a retweet, or from its original.
type tweet struct {
	id     string
	author account
	time   string
	text   string // as X sends it, with &, < and > escaped
}

func (d *Decoder) retweet(original, retweet tweet, tags []string) {
	d.emit(text{
		step.FieldCascade: original.id, step.FieldID: retweet.id, step.FieldText: html.UnescapeString(original.text),
		step.FieldSource: original.author.id, step.FieldSourceName: original.author.name, step.FieldSourceTime: original.createdAt(),
		step.FieldTarget: retweet.author.id, step.FieldTargetName: retweet.author.name, step.FieldTargetTime: retweet.createdAt(),
	}, tags)
}

// createdAt falls back on the id, which since November 2010 holds milliseconds above its low 22 bits.
func (t tweet) createdAt() string {
	const epoch, firstTimedID = 1288834974657, 1e14
	if t.time != "" {
		return t.time
	}
	id, err := strconv.ParseInt(t.id, 10, 64)
	if err != nil || id < firstTimedID {
		return ""
	}
	return strconv.FormatInt((id>>22+epoch)/1000, 10) // in whole seconds, as created_at is
}

// retweetedHandle returns the handle in a text that begins "RT @handle:", or "".
func retweetedHandle(tweet rawjson.Value) string {
	rest, isRetweet := strings.CutPrefix(firstText(tweet, "full_text", "text"), "RT @")
	handle, _, found := strings.Cut(rest, ":")
	if !isRetweet || !found || strings.Contains(handle, " ") {
		return ""
	}
	return handle
}

// retweetedAuthor finds the original's author in the retweet alone, which mentions it first.
// The id is "" if the tweet's mentions were not collected.
func retweetedAuthor(tweet rawjson.Value) account {
	handle := retweetedHandle(tweet)
	for mention := range items(either(tweet.Get("entities"), "user_mentions", "mentions")) {
		name := firstText(mention, "screen_name", "username")
		start := cmp.Or(mention.Get("start").Text(), mention.Get("indices", "0").Text())
		// An archive has the handle of the time in the text, and today's in the mention.
		if handle != "" && (strings.EqualFold(name, handle) || start == "3") {
			return account{idV1(mention), name}
		}
	}
	return account{name: handle}
}

// idV1 prefers the string, which a trip through JavaScript cannot have rounded.
func idV1(v rawjson.Value) string { return firstText(v, "id_str", "id") }

func readV1(v rawjson.Value) tweet {
	user := v.Get("user")
	return tweet{idV1(v), account{idV1(user), user.Get("screen_name").Text()}, v.Get("created_at").Text(), cmp.Or(v.Get("extended_tweet", "full_text").Text(), firstText(v, "full_text", "text"))}
}

func (d *Decoder) tweetV1(v rawjson.Value) {
	// A hand-typed "RT @" is a plain tweet, so only these fields are believed.
	inner := v.Get("retweeted_status")
	innerID := v.Get("retweeted_status_id_str").Text()
	retweeted := inner.Kind() != rawjson.Null || innerID != ""
	if !retweeted {
		inner = v.Get("quoted_status")
		if !d.quotes || inner.Kind() == rawjson.Null && v.Get("is_quote_status").Raw() != "true" {
			d.fail(ErrNotReshare)
			return
		}
	}
	original := readV1(inner)
	if original.author.id == "" && retweeted {
		original.id = cmp.Or(original.id, innerID)
		original.author = retweetedAuthor(v)
	}
	if original.author.id == "" {
		d.refuse(step.MissingOriginal, "the original of tweet %s is missing, so its author is not known", step.Quote(idV1(v)))
		return
	}
	d.retweet(original, readV1(v), hashtags("text", inner.Get("extended_tweet"), inner, v))
}

// hashtags returns those of some tweets, which have them under a key. It leaves out one at which a text was cut short.
func hashtags(key string, tweets ...rawjson.Value) (tags []string) {
	for _, t := range tweets {
		for _, tag := range step.DropCutTag(addTags(nil, t.Get("entities", "hashtags"), key), firstText(t, "full_text", "text")) {
			tags = addTag(tags, tag)
		}
	}
	return tags
}

// archivedTweet reads a tweet of a personal archive. Only its text shows it to be a retweet, and it does not say of which post.
func (d *Decoder) archivedTweet(v rawjson.Value) {
	switch author := retweetedAuthor(v); {
	case author.name == "":
		d.fail(ErrNotReshare)
	case author.id == "" || author.id == "-1":
		d.refuse(step.MissingOriginal, "tweet %s retweets an account that no longer exists, so its id is not known", step.Quote(idV1(v)))
	case d.owner.id == "":
		d.refuse(step.MissingField, "tweets.js does not say whose archive it is; name the archive's zip file, or keep account.js in the same directory")
	default:
		d.retweet(tweet{author: author}, tweet{id: idV1(v), author: d.owner, time: v.Get("created_at").Text()}, hashtags("text", v))
	}
}
