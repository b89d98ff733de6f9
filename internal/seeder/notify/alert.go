package notify

import (
	"crypto/rand"
	"slices"
	"time"

	"bellwether/pkg/voting"
)

// The kinds of alert, besides the events of package config.
const (
	kindCurrent = "current" // the sets are no longer stale
	kindTest    = "test"
)

// Alert is one piece of news, as a JSON message has it.
type Alert struct {
	ID   string    `json:"id"` // the same each time that it is sent
	Kind string    `json:"kind"`
	At   time.Time `json:"at"`
	View string    `json:"view,omitempty"` // absent for news of the seeder itself

	Account  Account `json:"account,omitzero"` // that entered, or that wrote the post
	Rank     int     `json:"rank,omitzero"`
	Gain     float64 `json:"gain,omitzero"`
	Audience int     `json:"audience,omitzero"`

	Post     string    `json:"post,omitempty"`
	PostURL  string    `json:"post_url,omitempty"`
	Tag      string    `json:"tag,omitempty"`
	Expected float64   `json:"expected,omitzero"`
	Growth   float64   `json:"growth,omitzero"`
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

func newAlert(kind, view string) Alert {
	return Alert{ID: rand.Text(), Kind: kind, At: time.Now().UTC().Truncate(time.Millisecond), View: view}
}

// ofSeeder reports whether the news is of the seeder itself, and so names no account.
func (a Alert) ofSeeder() bool { return a.View == "" }

// without takes the omitted accounts out of alerts, and drops the alerts that are about them.
func without(alerts []Alert, omittedFrom func(made time.Time) func(id string) bool) (kept []Alert) {
	for _, a := range alerts {
		omitted := omittedFrom(a.At)
		rest := func(accounts []Account) []Account {
			return slices.DeleteFunc(slices.Clone(accounts), func(a Account) bool { return omitted(a.ID) })
		}
		members := rest(a.Members)
		if a.Account.ID != "" && omitted(a.Account.ID) || voting.Mentions(a.Post, omitted) || len(a.Members) > 0 && len(members) == 0 {
			continue
		}
		a.Size -= len(a.Members) - len(members)
		a.Carriers, a.Members, a.Boosts = rest(a.Carriers), members, rest(a.Boosts)
		kept = append(kept, a)
	}
	return kept
}
