package api

import (
	"net/http"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/internal/process/httpd"
	"bellwether/internal/seeder"
	"bellwether/pkg/duration"
)

// status leaves out, for a named token, all that may name another team's view or webhook.
func (a *api) status(grant *httpd.Grant) seeder.StatusRecord {
	status := a.StatusRecord()
	if grant != nil {
		status.Publishes = slices.DeleteFunc(status.Publishes, func(view string) bool { return !grant.Allows(view) })
		for i := range status.Warnings {
			status.Warnings[i].Detail = ""
		}
	}
	return status
}

func (a *api) getStatus(_ http.ResponseWriter, r *request) (any, error) {
	return a.status(httpd.GrantOf(r.Request)), nil
}

type views struct {
	Views []view `json:"views"`
	config.Links
}

type view struct {
	Name    string            `json:"name"`
	K       int               `json:"k"`
	Beta    float64           `json:"beta"`
	Ahead   duration.Duration `json:"ahead,omitzero"`
	Tags    []string          `json:"tags,omitempty"`
	Pin     []string          `json:"pin,omitempty"`
	Exclude []string          `json:"exclude,omitempty"`
	Ignore  []string          `json:"ignore,omitempty"`
	Watched int               `json:"watched,omitempty"` // entries of its watchlist
}

func (a *api) views(grant *httpd.Grant) views {
	seeding := a.Seeding()
	all := views{Links: seeding.Links}
	gone := a.Removed(time.Now()).Entry
	shown := func(accounts []string) []string { return slices.DeleteFunc(slices.Clone(accounts), gone) }
	for _, v := range seeding.AllViews() {
		if grant.Allows(v.Name) {
			all.Views = append(all.Views, view{v.Name, *v.K, *v.Beta, v.Ahead, v.Tags, shown(v.Pin), shown(v.Exclude), shown(v.Ignore), len(v.Watch)})
		}
	}
	return all
}

func (a *api) getViews(_ http.ResponseWriter, r *request) (any, error) {
	return a.views(httpd.GrantOf(r.Request)), nil
}
