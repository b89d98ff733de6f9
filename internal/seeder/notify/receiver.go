package notify

import (
	"maps"
	"slices"
	"strings"

	"bellwether/config"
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

// omit takes accounts and posts out of all that is saved.
func (r *receiver) omit(o Omissions) {
	lists := []*[]Alert{&r.Held, &r.Queue}
	for _, b := range r.Batches {
		lists = append(lists, &b.Alerts)
	}
	for _, v := range r.Views {
		lists = append(lists, &v.Entries)
		before := len(v.Told)
		maps.DeleteFunc(v.Told, func(key string, t told) bool {
			kind, post, _ := strings.Cut(key, " ")
			isPost := strings.HasPrefix(kind, config.EventPost)
			return t.Account != "" && o.OmittedFrom(t.Seen)(t.Account) || isPost && o.PostOmittedFrom(t.Seen)(post)
		})
		r.changed = r.changed || len(v.Told) < before
	}
	for _, alerts := range lists {
		if kept, changed := without(*alerts, o); changed {
			*alerts = kept
			r.changed = true
		}
	}
	r.Batches = slices.DeleteFunc(r.Batches, func(b *batch) bool { return len(b.Alerts) == 0 })
}
