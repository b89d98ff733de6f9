package notify

import (
	"maps"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/pkg/voting"
)

// receiver is the state of one webhook. Its exported fields are saved.
type receiver struct {
	Views     map[string]*viewState `json:"views"`
	ToldStale bool                  `json:"told_stale"`
	Held      []Alert               `json:"held"` // until it is known whether another seeder sends them
	outbox

	hook    config.Webhook
	changed bool // since it was saved
}

// omit takes accounts out of all that is saved.
func (r *receiver) omit(omittedFrom func(made time.Time) func(id string) bool) {
	note := func(made time.Time) func(id string) bool {
		omitted := omittedFrom(made)
		return func(id string) bool {
			gone := id != "" && omitted(id)
			r.changed = r.changed || gone
			return gone
		}
	}
	r.Held = without(r.Held, note)
	r.Queue = without(r.Queue, note)
	for _, b := range r.Batches {
		b.Alerts = without(b.Alerts, note)
	}
	r.Batches = slices.DeleteFunc(r.Batches, func(b *batch) bool { return len(b.Alerts) == 0 })
	for _, v := range r.Views {
		maps.DeleteFunc(v.Told, func(key string, t told) bool { return note(t.Seen)(t.Account) || voting.Mentions(key, note(t.Seen)) })
	}
}
