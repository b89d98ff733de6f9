package decode

import (
	"net/url"
	"slices"
	"strings"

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

// statusDeleted retracts a boost. The event gives only the id by which this server knows it.
func (d *Decoder) statusDeleted(id string) {
	boost, found := d.Memory.get(boostOfID, id)
	if !found {
		d.Memory.put(deletedID, id) // its boost may yet come, from another partition or file
		d.fail(ErrNotReshare)
		return
	}
	target, uri, _ := strings.Cut(boost, separator)
	d.retract(target, uri)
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
	source, target := mastodonAccount(original.Get("account")), mastodonAccount(status.Get("account"))
	if source.id == "" {
		d.refuse(step.MissingOriginal, "the original of %s has no account with a domain, so its author is not known", step.Quote(status.Get("uri").Text()))
		return
	}
	d.emit(text{
		step.FieldCascade: firstText(original, "uri", "url"), step.FieldID: status.Get("uri").Text(),
		step.FieldSource: source.id, step.FieldSourceName: source.name, step.FieldSourceTime: original.Get("created_at").Text(),
		step.FieldTarget: target.id, step.FieldTargetName: target.name, step.FieldTargetTime: status.Get("created_at").Text(),
	}, addTags(addTags(nil, original.Get("tags"), "name"), status.Get("tags"), "name"))
	if last, id := &d.outcomes[len(d.outcomes)-1], status.Get("id").Text(); last.Err == nil && last.Record.ID != "" {
		d.Memory.put(boostOfID, id, last.Record.Target, last.Record.ID)
		if _, deleted := d.Memory.get(deletedID, id); deleted {
			d.statusDeleted(id)
		}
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
