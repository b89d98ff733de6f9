package notify

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"bellwether/config"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
)

// watchlist finds the entry, as it was typed, that stands for an account or a tag.
type watchlist struct {
	entries            []string
	ids, handles, tags map[string]string
}

func (w *watchlist) set(entries []string) {
	if slices.Equal(w.entries, entries) {
		return
	}
	*w = watchlist{entries, map[string]string{}, map[string]string{}, map[string]string{}}
	for _, entry := range entries {
		if step.Tag(entry) != entry {
			w.tags[step.CanonicalTag(entry)] = entry
			continue
		}
		w.ids[entry] = entry
		w.handles[engine.FoldHandle(entry)] = entry
	}
}

// account and tag return "" for one that is not watched. Where there are no handles, @ada stands for the id ada.
func (w *watchlist) account(a Account) string {
	return cmp.Or(w.ids[a.ID], w.handles[engine.FoldHandle(a.Name)], w.ids["@"+a.ID])
}

func (w *watchlist) tag(tag string) string { return w.tags[step.CanonicalTag(tag)] }

// watched turns an alert into news of an entry of the watchlist.
func (a Alert) watched(entry string) Alert {
	a.Kind, a.Why, a.Watched = config.EventWatched, a.Kind, entry
	return a
}

// watchedPost makes a post news once for each entry. The entry is escaped, as a space ends the kind in a key.
func watchedPost(entry string, post engine.Trend) subject {
	return subject{config.EventPost + "/" + url.QueryEscape(entry), post.ID, post.Author}
}

func (f *finder) readWatched(watched *engine.Trends, made time.Time) {
	if watched != nil && watched != f.watched {
		f.watched = watched
		f.tellWatched(f.takingOff(watched, made), 0, made, f.beginResult(config.EventWatched))
	}
}

// tellWatched tells of the watched accounts and tags that are rising, each by its largest post if it has one.
// Every new post rises, so the post of one that is at its usual pace is news only if it is among the leading few.
func (f *finder) tellWatched(rising engine.Rising, leading int, made time.Time, muted bool) {
	tell := func(entry string, c candidate) {
		c.Alert = c.watched(entry)
		if f.isNews(c, muted) {
			f.tell(c)
		}
	}
	rises := map[string]candidate{} // by entry
	for _, t := range rising.Tags {
		rises[f.watchlist.tag(t.ID)] = f.tagCandidate(t, made)
	}
	for _, t := range rising.Accounts {
		a := f.accountAlert(t, made)
		rises[f.watchlist.account(a.Account)] = candidate{a, []subject{{whyRising, t.ID, t.ID}}}
	}
	explained := map[string]bool{"": true} // "" stands for all that are not watched
	for i, post := range slices.SortedStableFunc(slices.Values(rising.Posts), func(a, b engine.Trend) int { return b.Audience - a.Audience }) {
		entries := []string{f.watchlist.account(Account{ID: post.Author, Name: post.AuthorName})}
		for _, tag := range post.Tags {
			entries = append(entries, f.watchlist.tag(tag))
		}
		for _, entry := range entries {
			rise, isRising := rises[entry]
			if !explained[entry] && (isRising || i < leading) {
				c := f.postCandidate(post, made)
				tell(entry, candidate{c.Alert, []subject{watchedPost(entry, post)}})
				f.note(slices.Concat(c.subjects, rise.subjects)...)
				explained[entry] = true
			}
		}
	}
	for _, entry := range slices.Sorted(maps.Keys(rises)) {
		if c := rises[entry]; !explained[entry] {
			c.Kind = whyRising
			tell(entry, c)
		}
	}
}

// tellWatchedBoosts tells of each watched account that a ring boosts, and reports whether there is any.
func (f *finder) tellWatchedBoosts(ring Alert, boosts []string, names map[string]string, muted bool) (watched bool) {
	for _, id := range boosts {
		ring.Account = f.account(id, names[id])
		entry := f.watchlist.account(ring.Account)
		if entry == "" {
			continue
		}
		watched = true
		if c := (candidate{ring.watched(entry), []subject{{config.EventRing + "-boosts", id, id}}}); f.isNews(c, muted) {
			f.tell(c)
		}
	}
	return watched
}
