package decode

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

var errNotBoost = NotReshare("Mastodon's public and hashtag timelines carry no boosts; collect a home timeline, a list or accounts' own statuses")

func isMastodon(v rawjson.Value) bool {
	return v.Get("account", "acct").Exists() || isSocketFrame(v) || isActivityPub(v)
}

func isSocketFrame(v rawjson.Value) bool {
	event := v.Get("event").Text()
	return event != "" && v.Get("stream").Kind() == rawjson.Array ||
		(event == "update" || event == "delete") && v.Get("payload").Kind() == rawjson.String
}

// IsEventStream reports whether text begins with a line of server-sent events, as Mastodon streams them over HTTP.
func IsEventStream(text string) bool {
	return slices.ContainsFunc([]string{":)", ":thump", "event:", "data:"}, func(start string) bool { return strings.HasPrefix(text, start) })
}

func (d *Decoder) mastodon(v rawjson.Value) {
	switch event, payload := v.Get("event").Text(), v.Get("payload"); {
	case v.Get("account", "acct").Exists():
		d.status(v)
	case !isSocketFrame(v):
		d.activityPub(v)
	case event != "update" && event != "delete":
		d.fail(ErrNotReshare)
	case payload.Kind() == rawjson.Object: // the client has parsed it
		d.streamed(payload.Raw())
	default:
		d.streamed(payload.Text())
	}
}

// eventStream reads lines of server-sent events. The data tell their own kind, so the other lines are not needed.
func (d *Decoder) eventStream(lines string) {
	for line := range strings.Lines(lines) {
		if payload, ok := strings.CutPrefix(line, "data:"); ok {
			d.streamed(strings.TrimSpace(payload))
		}
	}
}

// streamed reads the payload of a stream's event: a status, or the id of one that was deleted.
func (d *Decoder) streamed(payload string) {
	if !strings.HasPrefix(payload, "{") {
		d.statusDeleted(payload)
		return
	}
	status, err := d.payloadParser.Parse(payload)
	if err != nil {
		_, err = d.steps.Decode(payload, d.latest) // to say what is wrong with it
		d.fail(err)
		return
	}
	d.status(status)
}

// statusDeleted retracts a boost, or deletes a post that was boosted. The event gives only the id by which this server knows it.
func (d *Decoder) statusDeleted(id string) {
	boost, isBoost := d.Memory.get(boostOfID, id)
	if isBoost {
		target, uri, _ := strings.Cut(boost, separator)
		d.retract(target, uri)
	}
	if post, found := d.Memory.get(postOfID, id); found {
		d.deletePost(post, "")
	} else if !isBoost {
		d.Memory.put(deletedID, id) // its boost may yet come, from another partition or file
		d.fail(ErrNotReshare)
	}
}

// statusText is a status's content warning, which its author wants shown in its place, or else its content without the HTML.
func statusText(status rawjson.Value) string {
	if warning := status.Get("spoiler_text").Text(); warning != "" {
		return warning
	}
	var plain []byte
	tokens := html.NewTokenizer(strings.NewReader(status.Get("content").Text()))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			plain = append(plain, tokens.Text()...)
		} else if name, _ := tokens.TagName(); string(name) == "br" || string(name) == "p" && kind == html.EndTagToken {
			plain = append(plain, '\n')
		}
	}
	return strings.TrimSpace(string(plain))
}

// status goes by URIs, because an id is local to the server that gave it.
func (d *Decoder) status(status rawjson.Value) {
	original := status.Get("reblog")
	if original.Kind() == rawjson.Null && d.quotes {
		original = status.Get("quote", "quoted_status")
	}
	if original.Kind() == rawjson.Null {
		d.fail(errNotBoost)
		return
	}
	source := mastodonAccount(original.Get("account"))
	target := mastodonAccount(status.Get("account"))
	if source.id == "" {
		d.refuse(step.MissingOriginal, "the original of %s has no account with a domain, so its author is not known", step.Quote(status.Get("uri").Text()))
		return
	}
	d.emit(text{
		step.FieldCascade: firstText(original, "uri", "url"), step.FieldID: status.Get("uri").Text(), step.FieldText: statusText(original),
		step.FieldSource: source.id, step.FieldSourceName: source.name, step.FieldSourceTime: original.Get("created_at").Text(),
		step.FieldTarget: target.id, step.FieldTargetName: target.name, step.FieldTargetTime: status.Get("created_at").Text(),
	}, addTags(addTags(nil, original.Get("tags"), "name"), status.Get("tags"), "name"))
	last := d.outcomes[len(d.outcomes)-1]
	if last.Err == nil && last.Record.ID != "" {
		d.rememberStatus(boostOfID, status, last.Record.Target, last.Record.ID)
	}
	if last.Err == nil && last.Record.Cascade != "" {
		d.rememberStatus(postOfID, original, last.Record.Cascade)
	}
}

func (d *Decoder) rememberStatus(f fact, status rawjson.Value, parts ...string) {
	id := status.Get("id").Text()
	if known, _ := d.Memory.get(f, id); known != strings.Join(parts, separator) {
		d.Memory.put(f, id, parts...)
	}
	if d.Memory.has(deletedID, id) {
		d.statusDeleted(id)
	}
}

// mastodonAccount gives the id USER@HOST, with the host of the profile page, which all
// servers agree on. The acct field will not do: a server leaves the domain off its own
// accounts, and one that sets WEB_DOMAIN is known to others by a domain that is not its
// host. That address becomes the handle.
func mastodonAccount(v rawjson.Value) account {
	address := v.Get("acct").Text()
	user, domain, remote := strings.Cut(address, "@")
	profile, err := url.Parse(firstText(v, "url", "uri"))
	switch {
	case user == "":
		return account{}
	case err != nil || profile.Host == "" || remote && strings.Contains(profile.Path, address): // the host is not the account's own
		if !remote {
			return account{}
		}
		return account{id: address}
	case remote && !strings.EqualFold(domain, profile.Host):
		return account{user + "@" + strings.ToLower(profile.Host), address}
	}
	return account{id: user + "@" + strings.ToLower(profile.Host)}
}
