package decode

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

func isFeedItem(v rawjson.Value) bool { return isDID(v.Get("post", "author", "did").Text()) }

// feedItem reads an entry of a timeline, as app.bsky.feed.getAuthorFeed and its like give it.
func (d *Decoder) feedItem(item rawjson.Value) {
	post := item.Get("post")
	reason := item.Get("reason")
	// The target made the reshare, which is the record at uri.
	target := reason.Get("by")
	uri := reason.Get("uri")
	indexed := reason.Get("indexedAt")
	subject := post.Get("uri").Text()
	source := post.Get("author")
	idPrefix := ""
	said := post.Get("record", "text").Text()
	for _, profile := range []rawjson.Value{source, target} {
		d.Memory.addAccount(profile.Get("did").Text(), validHandle(profile.Get("handle").Text()))
	}
	if !target.Exists() {
		said = "" // it is the quote's own
		target = post.Get("author")
		uri = post.Get("uri")
		indexed = post.Get("indexedAt")
		subject, source, idPrefix = quotedPost(post.Get("record")), rawjson.Value{}, "post/"
		if !d.quotes || subject == "" {
			d.fail(ErrNotReshare)
			return
		}
	}
	fields := text{
		step.FieldTarget: target.Get("did").Text(), step.FieldTargetName: validHandle(target.Get("handle").Text()),
		step.FieldSourceName: validHandle(source.Get("handle").Text()), step.FieldText: said,
	}
	if own, ok := parseATURI(uri.Text()); ok {
		fields[step.FieldID] = idPrefix + own.key
	}
	seen, _ := step.ParseTime(indexed.Text())
	d.blueskyStep(fields, subject, "", seen, blueskyTags(post.Get("record")))
}

// CompleteBluesky gives a step its post's tags and text and its source's handle, and puts a
// DID in place of a handle that stands for one. It returns the post and the
// accounts that it knows nothing of, for [Memory.AddBluesky] to supply.
func (m *Memory) CompleteBluesky(r *step.Record) (unknownPost string, unknownAccounts []string) {
	resolve := func(account string) string {
		if isDID(account) {
			return account
		}
		did, found := m.get(didOfHandle, account)
		if !found {
			unknownAccounts = append(unknownAccounts, account)
		}
		if did == "" {
			return account
		}
		return did
	}
	if post, _ := parseATURI(r.Cascade); !isDID(post.account) {
		post.account = resolve(post.account)
		r.Cascade = post.String()
	}
	r.Source = resolve(r.Source)
	if isDID(r.Source) && r.SourceName == "" {
		var found bool
		r.SourceName, found = m.get(handleOfDID, r.Source)
		if !found {
			unknownAccounts = append(unknownAccounts, r.Source)
		}
	}
	tags, found := m.get(tagsOfPost, r.Cascade)
	said, textFound := m.get(textOfPost, r.Cascade)
	if !found || !textFound {
		unknownPost = r.Cascade
	}
	r.Text = cmp.Or(r.Text, said)
	for tag := range strings.SplitSeq(tags, separator) {
		r.Tags = addTag(r.Tags, tag)
	}
	return unknownPost, slices.Compact(unknownAccounts)
}

// AddBluesky takes in an answer of app.bsky.feed.getPosts or app.bsky.actor.getProfiles.
// What was asked for and is not there is remembered as empty, so that it is not asked for again.
func (m *Memory) AddBluesky(asked []string, answer rawjson.Value) {
	for _, key := range asked {
		kind := didOfHandle
		if isDID(key) {
			kind = handleOfDID
		} else if strings.HasPrefix(key, "at://") {
			kind = tagsOfPost
			m.mark(textOfPost, key)
		}
		m.mark(kind, key)
	}
	for post := range items(answer.Get("posts")) {
		m.addPost(post.Get("uri").Text(), post.Get("record"))
	}
	for profile := range items(answer.Get("profiles")) {
		m.addAccount(profile.Get("did").Text(), validHandle(profile.Get("handle").Text()))
	}
}

func (m *Memory) addPost(uri string, record rawjson.Value) (tags []string) {
	tags = blueskyTags(record)
	m.put(tagsOfPost, uri, tags...)
	m.put(textOfPost, uri, step.PostText(record.Get("text").Text()))
	return tags
}

func (m *Memory) addAccount(did, handle string) {
	if !isDID(did) || len(did) > step.MaxText || handle == "" {
		return
	}
	m.put(handleOfDID, did, handle)
	m.put(didOfHandle, handle, did)
	waiting, _ := m.get(stepsOfHandle, handle)
	m.forget(stepsOfHandle, handle)
	for line := range strings.Lines(waiting) {
		r, _ := new(step.Decoder).Decode(line, math.MaxInt64) // await wrote it
		m.CompleteBluesky(&r)
		r.TargetTime++ // the later copy stands
		m.await(&r)
		m.mu.Lock()
		m.corrected = append(m.corrected, r)
		m.mu.Unlock()
	}
}

// await keeps a step that has a handle in place of a DID. When the DID is known, a copy
// of the step takes its place, or else the handle would live on as a second account.
func (m *Memory) await(r *step.Record) {
	const mostBytes = 16 << 10 // for one handle
	handle := r.Source
	if isDID(handle) {
		post, _ := parseATURI(r.Cascade)
		handle = post.account
	}
	if isDID(handle) || r.ID == "" {
		return
	}
	if waiting, _ := m.get(stepsOfHandle, handle); len(waiting) < mostBytes {
		m.put(stepsOfHandle, handle, waiting+string(r.AppendJSON(nil))+"\n")
	}
}

func (m *Memory) takeCorrected() []step.Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	records := m.corrected
	m.corrected = nil
	return records
}
