package notify

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"bellwether/config"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/question"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
)

// forgetAfter is how long a trend or a ring must be gone before it is news again.
const forgetAfter = 24 * time.Hour

// viewState is what one webhook has been told of one view.
type viewState struct {
	Cursor int64           `json:"cursor"` // the version of the last change that was read
	Told   map[string]told `json:"told"`   // by kind and id
	// Muted has the kinds whose next result is no news, because the view's settings have changed.
	Muted []string `json:"muted"`
	// Entries are those that wait for their turn.
	Entries []Alert `json:"entries"`
	// Spent is when the alerts sent so far would have been due, had they come evenly at the webhook's rate.
	Spent time.Time `json:"spent"`

	// The last results that were read, and what in them may be told.
	trends, watched     *engine.Trends
	rings               *rings.Report
	trendNews, ringNews []candidate
	watchlist           watchlist
}

type told struct {
	Seen    time.Time `json:"seen"`              // to within an hour
	Account string    `json:"account,omitempty"` // whose erasure removes the entry
}

// subject is something that is news only once: a post, a tag or the member of a ring.
type subject struct{ kind, id, account string }

func (s subject) key() string { return s.kind + " " + s.id }

// candidate is an alert that may be sent when there is room, and all that it tells of.
type candidate struct {
	Alert
	subjects []subject
}

// finder looks for one webhook's alerts in one view.
type finder struct {
	*receiver
	*viewState
	composer
	seeder Seeder
	found  []Alert
}

func (n *Notifier) findAlerts(r *receiver, seeding config.Seeding, stale string) {
	views := map[string]*viewState{}
	for _, view := range seeding.AllViews() {
		if !r.hook.Watches(view.Name) {
			continue
		}
		f := finder{receiver: r, viewState: r.Views[view.Name], composer: newComposer(seeding, n.PageURL, view.Name), seeder: n.Seeder}
		if f.viewState == nil { // a change's version is its time, and older ones are not news
			f.viewState = &viewState{Cursor: n.polled.UnixMicro(), Told: map[string]told{}}
			r.changed = true
		}
		if r.hook.Wants(config.EventWatched) {
			f.watchlist.set(view.Watch)
		} else {
			f.watchlist.set(nil)
		}
		// The changes are read last, so that a result is never newer than the break that mutes it.
		trends, trendsMade := n.Seeder.Trends(view.Name)
		watched, watchedMade := n.Seeder.Watched(view.Name)
		report, ringsMade := n.Seeder.Rings(view.Name)
		f.readChanges()
		f.readWatched(watched, watchedMade)
		f.readTrends(trends, trendsMade)
		f.readRings(report, ringsMade)
		f.tellLargest()
		views[view.Name] = f.viewState
		r.Held = append(r.Held, f.found...)
	}
	r.changed = r.changed || len(views) != len(r.Views)
	r.Views = views

	// Each seeder reports its own staleness, so a standby does not hold these alerts back.
	overdue := stale != "" && time.Since(n.staleFrom) >= time.Duration(r.hook.StaleAfter)
	if r.hook.Wants(config.EventStale) && (overdue && !r.ToldStale || stale == "" && r.ToldStale) {
		a := Alert{Kind: kindCurrent}
		if overdue {
			a = Alert{Kind: config.EventStale, Reason: stale}
		}
		r.Queue = append(r.Queue, a.stamped())
		r.ToldStale = overdue
		r.changed = true
	}
}

func (f *finder) readChanges() {
	for _, change := range f.seeder.Changes(f.view, f.Cursor) {
		f.Cursor = change.Version
		f.changed = true
		if change.Break != nil {
			f.Muted = []string{config.EventPost, config.EventWatched, config.EventRing}
			f.Entries = nil
		}
		f.Entries = slices.DeleteFunc(f.Entries, func(a Alert) bool { return slices.Contains(change.Left, a.Account.ID) })
		for _, seed := range change.Entered {
			a := f.entryAlert(seed)
			switch entry := f.watchlist.account(a.Account); {
			case seed.Pinned:
			case entry != "":
				if c := (candidate{a.watched(entry), []subject{named(a.Account)}}); f.isNews(c, false) {
					f.tell(c)
				}
			case f.hook.Wants(config.EventEntered) && (f.hook.Top == 0 || seed.Rank <= f.hook.Top):
				f.Entries = append(f.Entries, a)
			}
		}
	}
}

func (f *finder) readTrends(trends *engine.Trends, made time.Time) {
	if trends == f.trends {
		return
	}
	f.trends, f.trendNews = trends, nil
	if trends == nil {
		return
	}
	muted := f.beginResult(config.EventPost)
	rising := f.takingOff(trends, made)
	f.tellWatched(rising, cmp.Or(f.hook.Top, len(rising.Posts)), made, muted) // first, so that the same is not told as other news
	for i, c := range f.stories(rising, made) {
		if f.isNews(c, muted) && (f.hook.Top == 0 || i < f.hook.Top) {
			f.trendNews = append(f.trendNews, c)
		}
	}
	f.forgetOld(func(key string) bool { return !strings.HasPrefix(key, config.EventRing) })
}

func (f *finder) removed(made time.Time) question.Removed {
	return question.Removed{Account: f.seeder.OmittedFrom(made), Post: f.seeder.PostOmittedFrom(made), Text: f.seeder.LostText}
}

// takingOff returns what rises enough for the webhook.
func (f *finder) takingOff(trends *engine.Trends, made time.Time) engine.Rising {
	rising, _ := question.Shown(f.removed(made), trends.Rising)
	for _, list := range []*[]engine.Trend{&rising.Posts, &rising.Tags, &rising.Accounts} {
		*list = slices.DeleteFunc(*list, func(t engine.Trend) bool { return t.Growth < f.hook.Growth || t.Audience < f.hook.Audience })
	}
	return rising
}

// stories returns what is taking off, the largest first. A tag that owes half of its audience to one post is told with that post.
func (f *finder) stories(rising engine.Rising, made time.Time) (all []candidate) {
	tags := map[string]engine.Trend{}
	for _, t := range rising.Tags {
		tags[step.CanonicalTag(t.ID)] = t
	}
	folded := map[string]bool{}
	for _, post := range rising.Posts {
		if !f.hook.Wants(config.EventPost) {
			break
		}
		c := f.postCandidate(post, made)
		for _, name := range post.Tags {
			if tag, rises := tags[step.CanonicalTag(name)]; rises && 2*post.Audience >= tag.Audience {
				c.subjects = append(c.subjects, subject{config.EventTag, tag.ID, ""})
				folded[tag.ID] = true
			}
		}
		all = append(all, c)
	}
	for _, tag := range rising.Tags {
		if f.hook.Wants(config.EventTag) && !folded[tag.ID] {
			all = append(all, f.tagCandidate(tag, made))
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return largestFirst(a.Alert, b.Alert) })
	return all
}

func (f *finder) postCandidate(t engine.Trend, made time.Time) candidate {
	return candidate{f.postAlert(t, made), []subject{{config.EventPost, t.ID, t.Author}}}
}

func (f *finder) tagCandidate(t engine.Trend, made time.Time) candidate {
	return candidate{f.tagAlert(t, made), []subject{{config.EventTag, t.ID, ""}}}
}

// readRings takes a ring for new if under half of its accounts have lately been in one.
func (f *finder) readRings(report *rings.Report, made time.Time) {
	if report == f.rings {
		return
	}
	f.rings, f.ringNews = report, nil
	if report == nil {
		return
	}
	muted := f.beginResult(config.EventRing)
	shown, _ := question.Shown(f.removed(made), report)
	for _, ring := range shown.Rings {
		c := candidate{Alert: f.ringAlert(ring, report.Names, made)}
		known := 0
		for _, id := range ring.Accounts {
			c.subjects = append(c.subjects, subject{config.EventRing, id, id})
			if f.wasTold(c.subjects[len(c.subjects)-1]) {
				known++
			}
		}
		watched := f.tellWatchedBoosts(c.Alert, ring.Boosts, report.Names, muted)
		if muted || watched || 2*known >= len(ring.Accounts) {
			f.note(c.subjects...)
		} else if f.hook.Wants(config.EventRing) {
			f.ringNews = append(f.ringNews, c)
		}
	}
	f.forgetOld(func(key string) bool { return strings.HasPrefix(key, config.EventRing) })
}

// beginResult reports whether a new result of some kind is muted. The one after it is not.
func (f *finder) beginResult(kind string) (muted bool) {
	i := slices.Index(f.Muted, kind)
	if i >= 0 {
		f.Muted = slices.Delete(f.Muted, i, i+1)
		f.changed = true
	}
	return i >= 0
}

func (f *finder) wasTold(s subject) bool {
	_, known := f.Told[s.key()]
	return known
}

// isNews reports whether nothing that a candidate tells of is known. If something is, all of it is noted as still going on.
func (f *finder) isNews(c candidate, muted bool) bool {
	if muted || slices.ContainsFunc(c.subjects, f.wasTold) {
		f.note(c.subjects...)
		return false
	}
	return true
}

func (f *finder) note(subjects ...subject) {
	for _, s := range subjects {
		if time.Since(f.Told[s.key()].Seen) > time.Hour {
			f.Told[s.key()] = told{time.Now().UTC().Truncate(time.Second), s.account}
			f.changed = true
		}
	}
}

// tell makes an alert of a candidate, unless it is about an account that has been removed since it was found.
func (f *finder) tell(c candidate) (sent bool) {
	rest, _ := without([]Alert{c.Alert}, f.seeder)
	if len(rest) == 0 {
		return false
	}
	omitted := f.seeder.OmittedFrom(c.At)
	f.note(slices.DeleteFunc(slices.Clone(c.subjects), func(s subject) bool { return s.account != "" && omitted(s.account) })...)
	f.found = append(f.found, rest[0].stamped())
	f.changed = true
	return true
}

// forgetOld runs after a result is read, so that what has lasted through an outage is not news again.
func (f *finder) forgetOld(inResult func(key string) bool) {
	before := len(f.Told)
	maps.DeleteFunc(f.Told, func(key string, t told) bool { return inResult(key) && time.Since(t.Seen) > forgetAfter })
	f.changed = f.changed || len(f.Told) < before
}
