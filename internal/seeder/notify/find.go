package notify

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"bellwether/config"
	"bellwether/internal/analysis/rings"
	"bellwether/pkg/engine"
	"bellwether/pkg/voting"
)

const (
	// forgetAfter is how long a trend or a ring must be gone before it is news again.
	forgetAfter = 24 * time.Hour
	// maxNamed is the most accounts that an alert lists in one field.
	maxNamed = 20
)

// viewState is what one webhook has been told of one view.
type viewState struct {
	Cursor int64           `json:"cursor"` // the version of the last change that was read
	Told   map[string]told `json:"told"`   // by kind and id: posts, tags and the members of rings
	// Muted has the kinds whose next result is no news, because the view's settings have changed.
	Muted []string `json:"muted"`

	// The last results that were read.
	trends *engine.Trends
	rings  *rings.Report
}

type told struct {
	Seen    time.Time `json:"seen"`              // to within an hour
	Account string    `json:"account,omitempty"` // whose erasure removes the entry
}

// finder looks for one webhook's alerts in one view.
type finder struct {
	*receiver
	*viewState
	seeder              Seeder
	view                string
	profileURL, postURL string
	found               []Alert
}

func (n *Notifier) findAlerts(r *receiver, seeding config.Seeding, stale string) {
	watched := map[string]*viewState{}
	for _, view := range seeding.AllViews() {
		if !r.hook.Watches(view.Name) {
			continue
		}
		f := finder{receiver: r, viewState: r.Views[view.Name], seeder: n.Seeder, view: view.Name, profileURL: seeding.ProfileURL, postURL: seeding.PostURL}
		if f.viewState == nil { // a change's version is its time, and older ones are not news
			f.viewState, r.changed = &viewState{Cursor: n.polled.UnixMicro(), Told: map[string]told{}}, true
		}
		// The changes are read last, so that a result is never newer than the break that mutes it.
		trends, trendsMade := n.Seeder.Trends(view.Name)
		report, ringsMade := n.Seeder.Rings(view.Name)
		f.findEntries()
		f.findTrends(trends, trendsMade)
		f.findRings(report, ringsMade)
		watched[view.Name], r.Held = f.viewState, append(r.Held, without(f.found, n.Seeder.OmittedFrom)...)
	}
	r.Views, r.changed = watched, r.changed || len(watched) != len(r.Views)

	// Each seeder reports its own staleness, so a standby does not hold these alerts back.
	overdue := stale != "" && time.Since(n.staleFrom) >= time.Duration(r.hook.StaleAfter)
	if r.hook.Wants(config.EventStale) && (overdue && !r.ToldStale || stale == "" && r.ToldStale) {
		a := newAlert(kindCurrent, "")
		if overdue {
			a.Kind, a.Reason = config.EventStale, stale
		}
		r.Queue, r.ToldStale, r.changed = append(r.Queue, a), overdue, true
	}
}

func (f *finder) findEntries() {
	for _, change := range f.seeder.Changes(f.view, f.Cursor) {
		if f.Cursor, f.changed = change.Version, true; change.Break != nil {
			f.Muted = []string{config.EventPost, config.EventTag, config.EventRing}
		}
		for _, seed := range change.Entered {
			if f.hook.Wants(config.EventEntered) && !seed.Pinned && (f.hook.Top == 0 || seed.Rank <= f.hook.Top) {
				a := newAlert(config.EventEntered, f.view)
				a.Account, a.Rank, a.Gain, a.Audience = f.account(seed.ID, seed.Name), seed.Rank, seed.Gain, seed.Audience
				f.found = append(f.found, a)
			}
		}
	}
}

func (f *finder) findTrends(trends *engine.Trends, made time.Time) {
	if trends == nil || trends == f.trends {
		return
	}
	f.trends = trends
	omitted := f.seeder.OmittedFrom(made)
	rising := trends.Without(omitted, func(post string) bool { return omitted(voting.AuthorOf(post)) }).Rising
	for kind, list := range map[string][]engine.Trend{config.EventPost: rising.Posts, config.EventTag: rising.Tags} {
		muted := f.beginResult(kind)
		for _, t := range list {
			if f.hook.Wants(kind) && t.Growth >= f.hook.Growth && t.Audience >= f.hook.Audience && f.isNews(kind, t.ID, t.Author) && !muted {
				f.found = append(f.found, f.trendAlert(kind, t))
			}
		}
		f.forgetOld(kind)
	}
}

func (f *finder) trendAlert(kind string, t engine.Trend) Alert {
	a := newAlert(kind, f.view)
	a.Audience, a.Expected, a.Growth = t.Audience, t.Expected, t.Growth
	for _, c := range t.Carriers[:min(len(t.Carriers), maxNamed)] {
		a.Carriers = append(a.Carriers, f.account(c.ID, c.Name))
	}
	if kind == config.EventTag {
		a.Tag = t.ID
		return a
	}
	if a.Post = t.ID; t.Author != "" {
		a.Account = f.account(t.Author, t.AuthorName)
	}
	if t.Author != "" || !strings.Contains(f.postURL, "{author}") {
		a.PostURL = strings.NewReplacer("{id}", url.PathEscape(t.ID), "{author}", url.PathEscape(t.Author), "{key}", url.PathEscape(path.Base(t.ID))).Replace(f.postURL)
	}
	return a
}

// findRings takes a ring for new if under half of its accounts have lately been in one.
func (f *finder) findRings(report *rings.Report, made time.Time) {
	if report == nil || report == f.rings || !f.hook.Wants(config.EventRing) {
		return
	}
	f.rings = report
	muted := f.beginResult(config.EventRing)
	for _, ring := range report.Without(f.seeder.OmittedFrom(made)).Rings {
		fresh := 0
		for _, id := range ring.Accounts {
			if f.isNews(config.EventRing, id, id) {
				fresh++
			}
		}
		if !muted && 2*fresh > len(ring.Accounts) {
			a := newAlert(config.EventRing, f.view)
			a.Size, a.Members, a.Boosts = len(ring.Accounts), f.accounts(ring.Accounts, report.Names), f.accounts(ring.Boosts, report.Names)
			f.found = append(f.found, a)
		}
	}
	f.forgetOld(config.EventRing)
}

// beginResult reports whether a new result of some kind is muted. The one after it is not.
func (f *finder) beginResult(kind string) (muted bool) {
	i := slices.Index(f.Muted, kind)
	if i >= 0 {
		f.Muted, f.changed = slices.Delete(f.Muted, i, i+1), true
	}
	return i >= 0
}

// isNews notes that something has been seen, and reports whether it was unknown.
func (f *finder) isNews(kind, id, account string) bool {
	key := kind + " " + id
	last, known := f.Told[key]
	if time.Since(last.Seen) > time.Hour {
		f.Told[key], f.changed = told{time.Now().UTC().Truncate(time.Second), account}, true
	}
	return !known
}

// forgetOld runs after a result is read, so that what has lasted through an outage is not news again.
func (f *finder) forgetOld(kind string) {
	before := len(f.Told)
	maps.DeleteFunc(f.Told, func(key string, t told) bool {
		return strings.HasPrefix(key, kind+" ") && time.Since(t.Seen) > forgetAfter
	})
	f.changed = f.changed || len(f.Told) < before
}

func (f *finder) account(id, name string) Account {
	return Account{id, name, strings.ReplaceAll(f.profileURL, "{id}", url.PathEscape(id))}
}

func (f *finder) accounts(ids []string, names map[string]string) (accounts []Account) {
	for _, id := range ids[:min(len(ids), maxNamed)] {
		accounts = append(accounts, f.account(id, names[id]))
	}
	return accounts
}
