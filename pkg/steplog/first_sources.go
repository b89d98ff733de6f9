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
	time, until step.Time // of the step, and the time that the floor must pass for the store to forget it
	account     uint32
	table       uint8 // that has the row; stepTable for none
}

// firstSourceOf reads a row, which has the step's time in place of a weight.
func firstSourceOf(table int, r *row) firstSource {
	return firstSource{step.Time(r.values[weightHigh])<<32 | step.Time(r.values[weightLow]), r.time, r.values[Source], uint8(table)}
}

func (f firstSource) row(post uint32) *row {
	return &row{f.until, [columnCount]uint32{Post: post, Source: f.account, weightLow: uint32(f.time), weightHigh: uint32(f.time >> 32)}}
}

func (f firstSource) lost() firstSource { return firstSource{f.time, f.until, 0, goneSourceTable} }

// standsOver prefers the earlier, unless the post was forgotten before the later began it anew.
func (l *Log) standsOver(f, old firstSource) bool {
	switch floor := l.options.Params.Floor; {
	case old.table == stepTable || old.until < floor(f.time):
		return true
	case f.until < floor(old.time):
		return false
	}
	order := cmp.Or(cmp.Compare(f.time, old.time), cmp.Compare(old.table, f.table))
	if order == 0 && f.table == firstSourceTable {
		order = l.dictionaries[accountNames].Compare(f.account, old.account)
	}
	return cmp.Or(order, cmp.Compare(old.until, f.until)) < 0
}

// noteFirstSource takes in what a change says of a post that has no named author.
func (l *Log) noteFirstSource(c *voting.Change, r *row, gone *removals) {
	first := firstSource{c.First, c.Time, r.values[Target], firstSourceTable}
	switch {
	case c.Target != "":
		l.offerFirstSource(r.values[Post], first, gone)
	case c.Text == "":
		l.offerFirstSource(r.values[Post], first.lost(), gone)
	}
}

func (l *Log) offerFirstSource(post uint32, f firstSource, gone *removals) {
	if !l.standsOver(f, l.labels.posts.At(post).first) {
		return
	}
	l.add(int(f.table), f.row(post))
	if f.table == goneSourceTable {
		gone.texts = append(gone.texts, post)
	}
}

// removeFirstSources keeps only the times of those that are being deleted.
func (l *Log) removeFirstSources(accounts []uint32, gone *removals) {
	lost := l.begunBy(accounts, gone)
	l.removeHaving(place{firstSourceTable, Source}, accounts, func(r row) bool {
		post, first := r.values[Post], firstSourceOf(firstSourceTable, &r)
		deleted := gone.deletes(first.account, first.time)
		if _, begunEarlier := lost[post]; deleted && !begunEarlier && first == l.labels.posts.At(post).first {
			lost[post] = first
		}
		return deleted
	})
	for _, post := range slices.Sorted(maps.Keys(lost)) {
		l.offerFirstSource(post, lost[post].lost(), gone)
	}
}

// begunBy returns the first sources that are being deleted, of the texts whose stores did not have the first step.
func (l *Log) begunBy(accounts []uint32, gone *removals) map[uint32]firstSource {
	firsts := map[uint32]firstSource{}
	if len(accounts) == 0 || l.labels.posts.Len() == 0 {
		return firsts
	}
	for x := range l.everything().Only(Source, accounts...).All() {
		if label := l.labels.posts.At(x.Post); label.text != 0 && label.author == 0 && label.first.table == firstSourceTable {
			firsts[x.Post] = label.first
		}
	}
	for x := range l.everything().Only(Post, slices.Collect(maps.Keys(firsts))...).All() {
		old := firsts[x.Post]
		if f := (firstSource{x.Time, old.until, x.Source, firstSourceTable}); x.Time <= old.time && l.standsOver(f, old) {
			firsts[x.Post] = f
		}
	}
	maps.DeleteFunc(firsts, func(_ uint32, f firstSource) bool { return !gone.deletes(f.account, f.time) })
	return firsts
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
