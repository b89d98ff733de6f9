package decode

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// timedIDsBegan is when Mastodon's ids began to hold a time.
var timedIDsBegan = step.At(time.Date(2017, time.September, 1, 0, 0, 0, 0, time.UTC))

// isActivityPub recognises what an account's archive holds: the outbox, its activities, and the actor, which is the account.
func isActivityPub(v rawjson.Value) bool {
	return v.Get("orderedItems").Kind() == rawjson.Array || v.Get("preferredUsername").Exists() && v.Get("outbox").Exists() ||
		v.Get("type").Exists() && v.Get("object").Exists() && strings.HasPrefix(linkedID(v.Get("actor")), "http")
}

func (d *Decoder) activityPub(v rawjson.Value) {
	switch activities, user := v.Get("orderedItems"), v.Get("preferredUsername").Text(); {
	case activities.Exists():
		d.list(activities, d.activity)
	case user != "":
		d.setOwner(v.Get("id").Text(), user)
	default:
		d.activity(v)
	}
}

// activity reads an entry of an outbox, where a boost is an Announce.
func (d *Decoder) activity(v rawjson.Value) {
	if v.Get("type").Text() != "Announce" {
		d.fail(ErrNotReshare)
		return
	}
	object := v.Get("object")
	published := v.Get("published").Text()
	post := linkedID(object)
	inPath, number, _ := strings.Cut(post, "/statuses/")
	if number == "" {
		inPath = ""
	}
	author := cmp.Or(linkedID(object.Get("attributedTo")), inPath, copiedAccount(v))
	if author == "" {
		d.refuse(step.MissingOriginal, "the boost of %s does not name its author", step.Quote(post))
		return
	}
	d.emit(text{
		step.FieldCascade: post, step.FieldID: v.Get("id").Text(),
		step.FieldSource: d.actorAddress(author), step.FieldSourceTime: cmp.Or(object.Get("published").Text(), statusTime(number, published)),
		step.FieldTarget: d.actorAddress(linkedID(v.Get("actor"))), step.FieldTargetTime: published,
	}, nil)
}

// linkedID returns the id of an object, which may be given whole or by its id alone.
func linkedID(v rawjson.Value) string { return cmp.Or(v.Text(), v.Get("id").Text()) }

// copiedAccount returns the first account that a boost is copied to, which is the original's author.
func copiedAccount(boost rawjson.Value) string {
	for item := range items(boost.Get("cc")) {
		if uri := item.Text(); !strings.HasSuffix(uri, "Public") && !strings.HasSuffix(uri, "/followers") {
			return uri
		}
	}
	return ""
}

// actorAddress gives an actor the id that [mastodonAccount] would. A URI that holds no user name stays as it is.
func (d *Decoder) actorAddress(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Host == "" {
		return uri
	}
	user := d.owner.name
	if uri != d.owner.id {
		var found bool
		user, found = strings.CutPrefix(u.Path, "/users/")
		if !found || strings.Contains(user, "/") {
			return uri
		}
	}
	return user + "@" + strings.ToLower(u.Host)
}

// statusTime reads the milliseconds above the low 16 bits of a status's id. It returns "" unless they fall before the boost.
func statusTime(id, boosted string) string {
	n, _ := strconv.ParseUint(id, 10, 63)
	t := step.Time(n >> 16 * 1000)
	if latest, _ := step.ParseTime(boosted); t < timedIDsBegan || t > latest {
		return ""
	}
	return unixText(t)
}
