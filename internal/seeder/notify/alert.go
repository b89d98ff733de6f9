package notify

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"bellwether/config"
)

// The kinds of alert, besides the events of package config.
const (
	kindCurrent = "current" // the sets are no longer stale
	kindTest    = "test"
)

// whyRising is a reason for a watched alert. The others are the events entered, post and ring.
const whyRising = "rising"

// Alert is one piece of news, as a JSON message has it.
type Alert struct {
	ID   string    `json:"id"` // the same each time that it is sent
	Kind string    `json:"kind"`
	At   time.Time `json:"at"`
	View string    `json:"view,omitempty"` // absent for news of the seeder itself

	PageURL string `json:"page_url,omitempty"` // opens the page at what the alert is about
	Watched string `json:"watched,omitempty"`  // the entry of the watchlist
	Why     string `json:"why,omitempty"`      // what has happened to it

	Account  Account `json:"account,omitzero"` // that entered, rises, is boosted or wrote the post
	Rank     int     `json:"rank,omitzero"`
	Gain     float64 `json:"gain,omitzero"`
	Audience int     `json:"audience,omitzero"`

	Post     string    `json:"post,omitempty"`
	PostURL  string    `json:"post_url,omitempty"`
	Text     string    `json:"text,omitempty"`
	Tags     []string  `json:"tags,omitempty"` // of the post
	Tag      string    `json:"tag,omitempty"`
	Expected float64   `json:"expected,omitzero"`
	Growth   float64   `json:"growth,omitzero"`
	New      bool      `json:"new,omitempty"` // it has no past, so Growth says little
	Carriers []Account `json:"carriers,omitempty"`

	Size    int       `json:"size,omitzero"`     // of the ring
	Members []Account `json:"members,omitempty"` // the first of them
	Boosts  []Account `json:"boosts,omitempty"`

	Reason string `json:"reason,omitempty"` // why the sets are stale
}

// Account is an account that an alert names.
type Account struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	URL  string `json:"url,omitempty"`
}

// stamped returns the alert as it is sent, with an id and the present time.
func (a Alert) stamped() Alert {
	a.ID = rand.Text()
	a.At = time.Now().UTC().Truncate(time.Millisecond)
	return a
}

// largestFirst orders alerts by the accounts that they involve, after those of the seeder itself and of the watchlist.
func largestFirst(a, b Alert) int {
	class := func(a Alert) int {
		switch {
		case a.ofSeeder():
			return 0
		case a.Kind == config.EventWatched:
			return 1
		}
		return 2
	}
	return cmp.Or(class(a)-class(b), max(b.Audience, b.Size)-max(a.Audience, a.Size))
}

// ofSeeder reports whether the news is of the seeder itself, and so names no account.
func (a Alert) ofSeeder() bool { return a.View == "" }

// without takes the omitted accounts out of alerts, and drops the alerts that are about them or about omitted posts.
func without(alerts []Alert, o Omissions) (kept []Alert, changed bool) {
	for _, a := range alerts {
		omitted := o.OmittedFrom(a.At)
		rest := func(accounts []Account) []Account {
			left := slices.DeleteFunc(slices.Clone(accounts), func(a Account) bool { return omitted(a.ID) })
			changed = changed || len(left) < len(accounts)
			return left
		}
		members := rest(a.Members)
		if a.Account.ID != "" && omitted(a.Account.ID) || a.Post != "" && o.PostOmittedFrom(a.At)(a.Post) || len(a.Members) > 0 && len(members) == 0 {
			changed = true
			continue
		}
		if a.Text != "" && o.LostText(a.Post) {
			a.Text, changed = "", true
		}
		a.Size -= len(a.Members) - len(members)
		a.Members = members
		a.Carriers = rest(a.Carriers)
		a.Boosts = rest(a.Boosts)
		kept = append(kept, a)
	}
	return kept, changed
}
