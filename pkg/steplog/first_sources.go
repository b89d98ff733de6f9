package steplog

import (
	"cmp"
	"maps"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// The text of a post that has no named author goes with the source of its earliest step. The log lacks the steps
// of a removed account, so each store says which source that is among its own steps, and the earliest stands.

// firstSource is that account, or the news that it is erased or purged.
type firstSource struct {
	time    step.Time
	account uint32
	table   uint8 // that has the row; stepTable for none
}

func firstSourceOf(table int, r *row) firstSource {
	return firstSource{r.time, r.values[Source], uint8(table)}
}

func (l *Log) precedes(f, old firstSource) bool {
	switch {
	case old.table == stepTable:
		return true
	case f.table == goneSourceTable || old.table == goneSourceTable:
		return cmp.Or(cmp.Compare(f.time, old.time), cmp.Compare(old.table, f.table)) < 0
	}
	return cmp.Or(cmp.Compare(f.time, old.time), l.dictionaries[accountNames].Compare(f.account, old.account)) < 0
}

// noteFirstSource takes in what a change says of a post that has no named author.
func (l *Log) noteFirstSource(c *voting.Change, r *row, gone *removals) {
	switch {
	case c.Target != "":
		l.offerFirstSource(firstSourceTable, &row{c.First, [columnCount]uint32{Post: r.values[Post], Source: r.values[Target]}})
	case c.Text == "":
		l.loseFirstSource(r.values[Post], c.First, gone)
	}
}

func (l *Log) loseFirstSource(post uint32, first step.Time, gone *removals) {
	l.offerFirstSource(goneSourceTable, &row{first, [columnCount]uint32{Post: post}})
	gone.texts = append(gone.texts, post)
}

func (l *Log) offerFirstSource(table int, r *row) {
	if l.precedes(firstSourceOf(table, r), l.labels.posts.At(r.values[Post]).first) {
		l.add(table, r)
	}
}

// removeFirstSources keeps only the times of those that are being deleted.
func (l *Log) removeFirstSources(accounts []uint32, gone *removals) {
	var removed []row
	l.removeHaving(place{firstSourceTable, Source}, accounts, func(r row) bool {
		deleted := gone.deletes(r.values[Source], r.time)
		if deleted {
			removed = append(removed, r)
		}
		return deleted
	})
	for _, r := range removed {
		l.loseFirstSource(r.values[Post], r.time, gone)
	}
	// The store that has a post's first step may not be one that has its text.
	began := l.begunBy(accounts, gone)
	for _, post := range slices.Sorted(maps.Keys(began)) {
		l.loseFirstSource(post, began[post], gone)
	}
}

// begunBy returns when each post began that has a text and no named author, and whose first step is from an account that is being deleted.
func (l *Log) begunBy(accounts []uint32, gone *removals) map[uint32]step.Time {
	if len(accounts) == 0 || l.labels.posts.Len() == 0 {
		return nil
	}
	first := map[uint32]step.Time{} // of the steps that are being deleted
	for x := range l.everything().Only(Source, accounts...).All() {
		label := l.labels.posts.At(x.Post)
		if old, seen := first[x.Post]; label.text != 0 && label.author == 0 && gone.deletes(x.Source, x.Time) && (!seen || x.Time < old) {
			first[x.Post] = x.Time
		}
	}
	for x := range l.everything().Only(Post, slices.Collect(maps.Keys(first))...).All() {
		if t, found := first[x.Post]; found && x.Time < t {
			delete(first, x.Post)
		}
	}
	return first
}

// mayHaveText reports whether the account that a post's text would go with is not gone for good.
func (p postLabel) mayHaveText() bool { return p.author != 0 || p.first.table != goneSourceTable }

// LostText reports whether a post's text must not be shown, as it goes with a first source that is removed.
func (s Steps) LostText(post uint32) bool {
	s, post = s.original(post)
	p := s.labels.posts.At(post)
	return !p.mayHaveText() ||
		p.author == 0 && p.first.table == firstSourceTable && s.standings.Of(s.Accounts().Name(p.first.account)).RulesOut(p.first.time)
}
