package decode

import (
	"cmp"
	"strings"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// Version 2 of X's API has renamed its fields from "tweet" to "post". Both names are read.

func isTweetV2(v rawjson.Value) bool {
	return either(v, "referenced_tweets", "referenced_posts").Exists() || either(v, "edit_history_tweet_ids", "edit_history_post_ids").Exists() ||
		v.Get("id").Exists() && v.Get("author_id").Exists() && v.Get("text").Exists()
}

func isPageV2(v rawjson.Value) bool {
	data := v.Get("data")
	return isTweetV2(data) || isTweetV2(data.Get("0")) || isNotice(data) || v.Get("includes").Exists() ||
		v.Get("meta", "result_count").Exists() || v.Get("errors", "0", "title").Exists()
}

// xIncludes indexes the tweets and users that come with a page.
type xIncludes struct {
	tweets  map[string]rawjson.Value // by id
	handles map[string]string        // by id
	ids     map[string]string        // by handle, in lower case
}

func indexIncludes(includes rawjson.Value) xIncludes {
	index := xIncludes{map[string]rawjson.Value{}, map[string]string{}, map[string]string{}}
	for tweet := range items(either(includes, "tweets", "posts")) {
		index.tweets[tweet.Get("id").Text()] = tweet
	}
	for user := range items(includes.Get("users")) {
		id := user.Get("id").Text()
		handle := user.Get("username").Text()
		index.handles[id], index.ids[strings.ToLower(handle)] = handle, id
	}
	return index
}

// Include takes the "includes" of a page of X's tweets, saved apart from its
// "data". The tweets that are decoded next find their originals and handles there.
func (d *Decoder) Include(includes string) error {
	v, err := new(rawjson.Parser).Parse(includes)
	d.included = indexIncludes(v)
	return err
}

func (d *Decoder) pageV2(page rawjson.Value) {
	data := page.Get("data")
	if isNotice(data) {
		d.notice(data)
		return
	}
	index := indexIncludes(page.Get("includes"))
	for tweet := range items(data) { // an original may be on the page itself
		if id := tweet.Get("id").Text(); !index.tweets[id].Exists() {
			index.tweets[id] = tweet
		}
	}
	d.list(data, func(tweet rawjson.Value) { d.tweetV2(tweet, index) })
}

// read finds the author in the tweet, where twarc puts it, or in the index.
func (index xIncludes) read(v rawjson.Value) tweet {
	id := cmp.Or(v.Get("author_id").Text(), v.Get("author", "id").Text())
	handle := cmp.Or(index.handles[id], v.Get("author", "username").Text(), v.Get("username").Text())
	return tweet{v.Get("id").Text(), account{id, handle}, v.Get("created_at").Text(), cmp.Or(either(v, "note_tweet", "note_post").Get("text").Text(), v.Get("text").Text())}
}

// tweetV2 finds the original in the index or, as twarc flattens a page, within the reference itself.
func (d *Decoder) tweetV2(v rawjson.Value, index xIncludes) {
	var inner rawjson.Value
	retweeted := false
	for reference := range items(either(v, "referenced_tweets", "referenced_posts")) {
		if kind := reference.Get("type").Text(); !retweeted && (kind == "retweeted" || kind == "quoted" && d.quotes) {
			inner, retweeted = reference, kind == "retweeted"
		}
	}
	if !inner.Exists() {
		d.fail(ErrNotReshare)
		return
	}
	if whole, found := index.tweets[inner.Get("id").Text()]; found {
		inner = whole
	}
	original := index.read(inner)
	retweet := index.read(v)
	if original.author.id == "" && retweeted { // it is withheld or deleted
		original.author = retweetedAuthor(v)
		original.author.id = cmp.Or(original.author.id, index.ids[strings.ToLower(original.author.name)])
	}
	switch {
	case retweet.author.id == "":
		d.refuse(step.MissingField, "tweet %s has no author_id; request it with expansions=author_id", step.Quote(retweet.id))
	case original.author.id == "" && index.tweets[original.id].Exists():
		d.refuse(step.MissingOriginal, "the original, tweet %s, has no author_id; request it with expansions=author_id", step.Quote(original.id))
	case original.author.id == "":
		d.refuse(step.MissingOriginal, "the original, tweet %s, is not in the input; request expansions=referenced_posts (formerly referenced_tweets.id), "+
			"and keep each page's includes", step.Quote(original.id))
	default:
		d.retweet(original, retweet, hashtags("tag", either(inner, "note_tweet", "note_post"), inner, v))
	}
}
