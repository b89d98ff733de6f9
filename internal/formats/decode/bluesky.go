package decode

import (
	"strings"
	"time"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// The collections that hold reshares.
const (
	BlueskyReposts = "app.bsky.feed.repost"
	BlueskyPosts   = "app.bsky.feed.post"
)

// blueskyBegan is earlier than any post.
var blueskyBegan = step.At(time.Date(2022, time.November, 1, 0, 0, 0, 0, time.UTC))

func isBluesky(v rawjson.Value) bool {
	return v.Get("did").Exists() && v.Get("time_us").Exists() ||
		strings.HasPrefix(v.Get("payload", "$type").Text(), "network.bsky.jetstream.") ||
		v.Get("$type").Text() == "error" ||
		isFeedItem(v) || isFeedItem(v.Get("feed", "0")) || v.Get("feed").Raw() == "[]"
}

func (d *Decoder) bluesky(v rawjson.Value) {
	switch feed := v.Get("feed"); {
	case feed.Exists():
		d.list(feed, d.feedItem)
	case isFeedItem(v):
		d.feedItem(v)
	default:
		d.jetstream(v)
	}
	for _, record := range d.Memory.takeCorrected() {
		d.outcomes = append(d.outcomes, Outcome{Record: record})
	}
}

// BlueskyTime is when Jetstream saw the event, in either wire format, or [step.NoTime].
func BlueskyTime(event rawjson.Value) step.Time {
	text := event.Get("time_us").Text()
	if text == "" {
		text = event.Get("payload", "time").Text()
	}
	t, _ := step.ParseTime(text)
	return t
}

// jetstream reads an event of the feed. The first wire format nests a commit's
// fields under "commit"; the second puts everything under "payload".
func (d *Decoder) jetstream(v rawjson.Value) {
	event, commit := v, v.Get("commit")
	if payload := v.Get("payload"); payload.Exists() {
		event, commit = payload, payload
	}
	did := event.Get("did").Text()
	seen := BlueskyTime(v)
	switch collection := commit.Get("collection").Text(); {
	case collection == BlueskyReposts || collection == BlueskyPosts:
		d.blueskyCommit(did, commit, seen, v.Get("payload").Exists())
	case event.Get("account").Exists():
		d.blueskyAccount(did, event.Get("account"), seen)
	case event.Get("identity").Exists():
		d.blueskyIdentity(did, event.Get("identity", "handle").Text(), seen)
	case event.Get("sync").Exists():
		d.Memory.put(syncTimeOfDID, did, unixText(seen))
		fallthrough
	default:
		d.fail(ErrNotReshare)
	}
}

func (d *Decoder) blueskyAccount(did string, account rawjson.Value, seen step.Time) {
	switch active, status := account.Get("active").Raw(), account.Get("status").Text(); {
	case active == "true":
		d.changeAccount(step.OpUnhide, did, unixText(seen))
	case active != "false", status == "desynchronized", status == "throttled": // these describe its host, and Bluesky goes on showing it
		d.fail(ErrNotReshare)
	case status == "deleted": // not an erasure, since deletions are often reverted
		d.Memory.forget(handleOfDID, did)
		d.changeAccount(step.OpPurge, did, unixText(seen))
	default:
		d.changeAccount(step.OpHide, did, unixText(seen))
	}
}

// blueskyIdentity reads the news that a handle may have changed. Relays often leave the new one out.
func (d *Decoder) blueskyIdentity(did, handle string, seen step.Time) {
	handle = validHandle(handle)
	if handle == "" {
		d.Memory.forget(handleOfDID, did)
		d.fail(ErrNotReshare)
		return
	}
	d.Memory.addAccount(did, handle)
	d.emit(text{step.FieldOp: step.OpName.String(), step.FieldAccount: did, step.FieldName: handle, step.FieldTargetTime: unixText(seen)}, nil)
}

func (d *Decoder) blueskyCommit(did string, commit rawjson.Value, seen step.Time, mayBeHistory bool) {
	id := commit.Get("rkey").Text()
	operation := commit.Get("operation").Text()
	record := commit.Get("record")
	subject := record.Get("subject", "uri").Text()
	isPost := commit.Get("collection").Text() == BlueskyPosts
	var tags []string
	deleted := false
	if isPost {
		uri := atURI{did, BlueskyPosts, id}
		if operation == "delete" {
			deleted = d.blueskyDeletion(uri.String(), seen)
		} else {
			tags = d.blueskyPost(uri, record, operation == "create", seen)
		}
		id, subject = "post/"+id, quotedPost(record) // a key is unique only within its collection
	}
	switch {
	case deleted && !d.quotes:
	case isPost && !d.quotes:
		d.fail(ErrNotReshare)
	case operation == "delete":
		d.retract(did, id)
	case operation != "create", isPost && subject == "", mayBeHistory && d.isHistory(did, commit, seen):
		d.fail(ErrNotReshare)
	default:
		d.blueskyStep(text{step.FieldTarget: did, step.FieldID: id}, subject, record.Get("via", "uri").Text(), seen, tags)
	}
}

// blueskyPost remembers a post for its reposts, and returns its tags.
func (d *Decoder) blueskyPost(post atURI, record rawjson.Value, created bool, seen step.Time) []string {
	uri := post.String()
	if !created || tidTime(post.key) < seen-step.Time(time.Hour.Microseconds()) { // it may have had reposts before now
		d.Memory.mark(repostedPost, uri)
	}
	return d.Memory.addPost(uri, record)
}

// blueskyDeletion deletes a post unless nobody has reposted it, as is true of most. It reports whether it did.
func (d *Decoder) blueskyDeletion(uri string, seen step.Time) bool {
	d.Memory.forget(textOfPost, uri)
	if d.Memory.has(tagsOfPost, uri) && !d.Memory.has(repostedPost, uri) {
		d.Memory.put(deletedID, uri, unixText(seen)) // a repost may yet come, from another partition or file
		return false
	}
	d.deletePost(uri, unixText(seen))
	return true
}

// deletePost emits the deletion of a post, on any platform.
func (d *Decoder) deletePost(post, time string) {
	d.emit(text{step.FieldOp: step.OpDelete.String(), step.FieldCascade: post, step.FieldTargetTime: time}, nil)
}

// isHistory reports whether a commit is an old one. After a sync event, the second wire
// format sends all that the account ever made, with the time and revision of the sync.
func (d *Decoder) isHistory(did string, commit rawjson.Value, seen step.Time) bool {
	made := tidTime(commit.Get("rkey").Text())
	revised := tidTime(commit.Get("rev").Text())
	if made >= blueskyBegan && revised > made+step.Time(time.Hour.Microseconds()) {
		return true
	}
	synced, found := d.Memory.get(syncTimeOfDID, did)
	return found && synced == unixText(seen)
}

// blueskyStep emits a reshare of the post at subject, which the target saw through the repost at via, if any.
func (d *Decoder) blueskyStep(fields text, subject, via string, seen step.Time, tags []string) {
	post, ok := parseATURI(subject)
	if !ok {
		d.refuse(step.MissingOriginal, "the repost's subject is %s, which is not the at:// URI of a post", step.Quote(subject))
		return
	}
	source, ok := parseATURI(via)
	if !ok {
		source = post
	}
	fields[step.FieldCascade], fields[step.FieldSource] = post.String(), source.account
	fields[step.FieldTargetTime] = unixText(seen)
	// A client may choose any key, so one that gives an absurd time gives none.
	if t := tidTime(source.key); t >= blueskyBegan && t <= step.Latest(seen.UTC()) {
		fields[step.FieldSourceTime] = unixText(t)
	}
	d.emit(fields, tags)
	last := &d.outcomes[len(d.outcomes)-1]
	if last.Err != nil {
		return
	}
	r := &last.Record
	d.Memory.CompleteBluesky(r)
	d.Memory.await(r)
	d.Memory.mark(repostedPost, r.Cascade)
	if at, deleted := d.Memory.get(deletedID, r.Cascade); deleted {
		d.deletePost(r.Cascade, at)
	}
}

// quotedPost returns the URI of the post that a post quotes, or "".
func quotedPost(post rawjson.Value) string {
	embedded := post.Get("embed", "record")
	if inner := embedded.Get("record"); inner.Exists() { // a quote with media
		embedded = inner
	}
	if uri := embedded.Get("uri").Text(); strings.Contains(uri, "/"+BlueskyPosts+"/") {
		return uri
	}
	return ""
}

// blueskyTags returns a post's languages and hashtags.
func blueskyTags(post rawjson.Value) []string {
	var tags []string
	for language := range items(post.Get("langs")) {
		if code := language.Text(); code != "" {
			tags = addTag(tags, step.LanguagePrefix+code)
		}
	}
	tags = addTags(tags, post.Get("tags"))
	for facet := range items(post.Get("facets")) {
		tags = addTags(tags, facet.Get("features"), "tag")
	}
	return tags
}

// atURI is at://ACCOUNT/COLLECTION/KEY, where the account is a DID or a handle.
type atURI struct{ account, collection, key string }

func (u atURI) String() string { return "at://" + u.account + "/" + u.collection + "/" + u.key }

func parseATURI(text string) (_ atURI, ok bool) {
	rest, ok := strings.CutPrefix(text, "at://")
	account, rest, _ := strings.Cut(rest, "/")
	collection, key, _ := strings.Cut(rest, "/")
	if !isDID(account) {
		account = validHandle(account)
	}
	return atURI{account, collection, key}, ok && account != "" && key != "" && !strings.Contains(key, "/")
}

func isDID(account string) bool { return strings.HasPrefix(account, "did:") }

// validHandle returns a handle in lower case, or "" if it is none. A handle is a domain name.
func validHandle(handle string) string {
	handle = strings.ToLower(handle)
	if len(handle) > 253 || !strings.Contains(handle, ".") || handle == "handle.invalid" ||
		strings.Trim(handle, "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" {
		return ""
	}
	return handle
}

// tidTime reads the time in a record key that is a TID: 13 digits of sortable
// base 32, holding microseconds above a 10-bit clock id.
func tidTime(key string) step.Time {
	const alphabet = "234567abcdefghijklmnopqrstuvwxyz"
	if len(key) != 13 {
		return step.NoTime
	}
	var t step.Time
	for i := range len(key) {
		digit := strings.IndexByte(alphabet, key[i])
		if digit < 0 {
			return step.NoTime
		}
		if i < 11 {
			t = t<<5 | step.Time(digit)
		}
	}
	return t
}
