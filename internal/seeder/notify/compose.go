package notify

import (
	"cmp"
	"net/url"
	"path"
	"strings"
	"time"

	"bellwether/config"
	"bellwether/internal/analysis/rings"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

// maxNamed is the most accounts that an alert lists in one field.
const maxNamed = 20

// composer makes the alerts of one view, with their links to the page and to the platform.
type composer struct {
	config.Links
	page, view string
}

func newComposer(seeding config.Seeding, ownURL, view string) composer {
	return composer{seeding.Links, strings.TrimSuffix(cmp.Or(seeding.PageURL, ownURL), "/") + "/", view}
}

func (c composer) alert(kind string, made time.Time, panel, id string) Alert {
	link := c.page + "#" + panel + "=" + url.QueryEscape(id)
	if c.view != config.DefaultView {
		link += "&view=" + url.QueryEscape(c.view)
	}
	return Alert{Kind: kind, At: made, View: c.view, PageURL: link}
}

func (c composer) entryAlert(seed seedset.Seed) Alert {
	a := c.alert(config.EventEntered, time.Now(), "account", seed.ID)
	a.Account = c.account(seed.ID, seed.Name)
	a.Rank, a.Gain, a.Audience = seed.Rank, seed.Gain, seed.Audience
	return a
}

func (c composer) postAlert(t engine.Trend, made time.Time) Alert {
	a := c.withFigures(c.alert(config.EventPost, made, "post", t.ID), t)
	a.Post, a.Text, a.Tags = t.ID, t.Text, t.Tags
	if t.Author != "" {
		a.Account = c.account(t.Author, t.AuthorName)
	}
	if t.Author != "" || !strings.Contains(c.PostURL, "{author}") {
		parts := strings.NewReplacer("{id}", url.PathEscape(t.ID), "{author}", url.PathEscape(t.Author), "{key}", url.PathEscape(path.Base(t.ID)))
		a.PostURL = parts.Replace(c.PostURL)
	}
	return a
}

func (c composer) tagAlert(t engine.Trend, made time.Time) Alert {
	a := c.withFigures(c.alert(config.EventTag, made, "tag", t.ID), t)
	a.Tag = cmp.Or(t.Name, t.ID)
	return a
}

func (c composer) accountAlert(t engine.Trend, made time.Time) Alert {
	a := c.withFigures(c.alert(whyRising, made, "account", t.ID), t)
	a.Account = c.account(t.ID, t.Name)
	return a
}

func (c composer) withFigures(a Alert, t engine.Trend) Alert {
	a.Audience, a.Expected, a.Growth, a.New = t.Audience, t.Expected, t.Growth, t.New
	for _, carrier := range t.Carriers[:min(len(t.Carriers), maxNamed)] {
		a.Carriers = append(a.Carriers, c.account(carrier.ID, carrier.Name))
	}
	return a
}

func (c composer) ringAlert(ring rings.Ring, names map[string]string, made time.Time) Alert {
	a := c.alert(config.EventRing, made, "section", "rings")
	a.Size = len(ring.Accounts)
	a.Members = c.accounts(ring.Accounts, names)
	a.Boosts = c.accounts(ring.Boosts, names)
	return a
}

func (c composer) account(id, name string) Account {
	return Account{id, name, strings.ReplaceAll(c.ProfileURL, "{id}", url.PathEscape(id))}
}

func (c composer) accounts(ids []string, names map[string]string) (accounts []Account) {
	for _, id := range ids[:min(len(ids), maxNamed)] {
		accounts = append(accounts, c.account(id, names[id]))
	}
	return accounts
}
