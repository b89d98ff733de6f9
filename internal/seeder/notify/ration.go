package notify

import (
	"slices"
	"time"

	"bellwether/config"
)

const (
	// advance is how much of the allowance can be used before it is due, so that news on a quiet day does not wait.
	advance = 20 * time.Minute
	// lesserAdvance is for entries and rings, so that a run of them, as at a start, leaves room for what takes off.
	lesserAdvance = 5 * time.Minute
	// entryWaits is how long an entry stays news.
	entryWaits = 30 * time.Minute
)

// tellLargest sends the largest of what waits, for as long as the view's allowance lasts.
func (f *finder) tellLargest() {
	limited := f.hook.PerHour > 0
	hasRoom := func(kind string) bool {
		if (kind == config.EventEntered || kind == config.EventRing) && (f.hook.Wants(config.EventPost) || f.hook.Wants(config.EventTag)) {
			return !limited || time.Until(f.Spent) <= lesserAdvance
		}
		return !limited || time.Until(f.Spent) <= advance
	}
	if !hasRoom(config.EventPost) {
		return
	}
	waiting := slices.Concat(f.trendNews, f.ringNews)
	for _, a := range f.Entries {
		if !limited {
			waiting = append(waiting, candidate{Alert: a})
		} else if time.Since(a.At) <= entryWaits && !slices.ContainsFunc(f.trendNews, func(c candidate) bool { return c.Account.ID == a.Account.ID }) {
			waiting = append(waiting, candidate{a, []subject{named(a.Account)}})
		}
	}
	slices.SortStableFunc(waiting, func(a, b candidate) int { return largestFirst(a.Alert, b.Alert) })
	entries := len(f.Entries)
	f.trendNews, f.ringNews, f.Entries = nil, nil, nil
	for _, c := range waiting {
		switch {
		case c.Kind != config.EventRing && slices.ContainsFunc(c.subjects, f.wasTold):
		case hasRoom(c.Kind):
			if f.tell(c) && limited {
				f.spend(c.Alert)
			}
		case c.Kind == config.EventEntered:
			f.Entries = append(f.Entries, c.Alert)
		case c.Kind == config.EventRing:
			f.ringNews = append(f.ringNews, c)
		default:
			f.trendNews = append(f.trendNews, c)
		}
	}
	f.changed = f.changed || len(f.Entries) != entries
}

// named stands for an account that an alert has been about. Its entry is then the same news, and not worth another turn.
func named(a Account) subject { return subject{config.EventEntered, a.ID, a.ID} }

func (f *finder) spend(a Alert) {
	if a.Account.ID != "" {
		f.note(named(a.Account))
	}
	if now := time.Now(); f.Spent.Before(now) {
		f.Spent = now
	}
	f.Spent = f.Spent.Add(time.Hour / time.Duration(f.hook.PerHour))
}
