package steplog

import (
	"maps"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// removals is what some changes take out. They share the passes that find it.
type removals struct {
	rows     [tableCount][]row    // one copy of each
	accounts map[uint32]step.Time // deleted up to a time: the end of time, if they are erased
	posts    []uint32             // deleted
	ofPosts  func(row) bool       // which of their steps go; nil for all
	orphans  []uint32             // posts whose authors are gone
	texts    []uint32             // posts whose first sources may be gone
}

func (r *removals) deleteAccount(account uint32, upTo step.Time) {
	if r.accounts == nil {
		r.accounts = map[uint32]step.Time{}
	}
	if old, found := r.accounts[account]; !found || old < upTo {
		r.accounts[account] = upTo
	}
}

func (r *removals) deletes(account uint32, t step.Time) bool {
	upTo, found := r.accounts[account]
	return found && t <= upTo
}

func (l *Log) remove(gone *removals) {
	accounts := slices.Collect(maps.Keys(gone.accounts))
	l.unwiped = l.unwiped || len(accounts)+len(gone.posts)+len(gone.orphans)+len(gone.texts) > 0
	var authored []uint32
	l.removeHaving(place{authorTable, Source}, accounts, func(r row) bool {
		authored = append(authored, r.values[Post])
		return false
	})
	if len(authored) > 0 {
		for post, first := range l.firstsOf(authored...) {
			if gone.deletes(l.labels.posts.At(post).author-1, first) {
				gone.orphans = append(gone.orphans, post)
			}
		}
	}
	l.removeHaving(place{authorTable, Source}, accounts, func(r row) bool { return gone.deletes(r.values[Source], endOfTime) })
	for _, post := range gone.orphans {
		l.renamed[post-1] = entry{key: l.dictionaries[postNames].Hash(post - 1)}
	}
	l.removeFirstSources(accounts, gone)
	gone.texts = slices.DeleteFunc(gone.texts, func(post uint32) bool { return l.labels.posts.At(post).mayHaveText() })
	l.removeHaving(place{textTable, Post}, gone.texts, nil)
	for table := textTable; table < tableCount; table++ {
		l.removeHaving(place{table, Post}, slices.Concat(gone.posts, gone.orphans), nil)
	}
	l.removeHaving(place{stepTable, Post}, gone.posts, gone.ofPosts)
	for table, rows := range gone.rows {
		l.removeCopies(table, rows)
	}
	for _, in := range []place{{stepTable, Source}, {stepTable, Target}, {handleTable, Target}} {
		l.removeHaving(in, accounts, func(r row) bool { return gone.deletes(r.values[in.column], r.time) })
	}
	for _, in := range []place{{followTable, Source}, {followTable, Target}} { // a purge leaves these
		l.removeHaving(in, accounts, func(r row) bool { return gone.deletes(r.values[in.column], endOfTime) })
	}
}

// Enforce takes out what some standings rule out, as a feed that resumes does not say. What
// is only hidden may come back, so that goes only for the targets that the feed answers for.
func (l *Log) Enforce(standings *voting.Standings, answersFor func(target string) bool) {
	if standings.Empty() {
		return
	}
	var gone removals
	var hidden []uint32
	accounts, posts := &l.dictionaries[accountNames], &l.dictionaries[postNames]
	for account := range uint32(accounts.Len()) {
		standing := standings.Of(accounts.Name(account))
		if standing.Erased {
			gone.deleteAccount(account, endOfTime)
		} else if standing.Purge != (voting.Order{}) {
			gone.deleteAccount(account, standing.Purge.Time)
		}
		if standing.Removed() {
			hidden = append(hidden, account)
		}
	}
	for number := range uint32(posts.Len()) {
		if standings.DeletesPost(posts.Hash(number), step.NoTime) {
			gone.posts = append(gone.posts, number+1)
		}
	}
	gone.ofPosts = func(r row) bool { return standings.DeletesPost(posts.Hash(r.values[Post]-1), r.time) }
	l.remove(&gone)
	l.unwiped = true // an account may be named by nothing but the ids of its posts
	for _, in := range []place{{stepTable, Source}, {stepTable, Target}, {followTable, Source}, {followTable, Target}} {
		l.removeHaving(in, hidden, func(r row) bool { return answersFor(accounts.Name(r.values[Target])) })
	}
}

// removeCopies takes out one copy of each of some rows. It looks only into the segments that span their times.
func (l *Log) removeCopies(table int, rows []row) {
	if len(rows) == 0 {
		return
	}
	copies := make(map[row]int, len(rows))
	targets, times := make([]uint32, len(rows)), make([]step.Time, len(rows))
	for i, r := range rows {
		copies[r]++
		targets[i], times[i] = r.values[Target], r.time
	}
	slices.Sort(times)
	spansOne := func(seg *segment) bool {
		i, _ := slices.BinarySearch(times, seg.First)
		return i < len(times) && times[i] <= seg.Last
	}
	l.removeSelected(table, l.everything().Only(Target, targets...), spansOne, func(r row) bool {
		if copies[r] == 0 {
			return false
		}
		copies[r]--
		return true
	})
}

// removeHaving takes out the rows that have one of some values, and pass a test if there is one.
func (l *Log) removeHaving(in place, values []uint32, test func(row) bool) {
	if len(values) > 0 {
		l.removeSelected(in.table, l.everything().Only(in.column, values...), nil, test)
	}
}

func (l *Log) removeSelected(table int, selected Steps, within func(*segment) bool, test func(row) bool) {
	buffer := rowLists.Get().(*[segmentRows]uint16)
	defer rowLists.Put(buffer)
	pick := func(seg *segment) []uint16 {
		if within != nil && !within(seg) {
			return nil
		}
		return selected.pick(seg, buffer)
	}
	l.tables[table].remove(pick, func(r row) bool {
		if test != nil && !test(r) {
			return false
		}
		l.unlabel(table, &r)
		l.clockStale = l.clockStale || table == stepTable && r.time == l.clock
		return true
	})
}

// Drop takes out the steps and follows of the targets that pass a test, so that they can be loaded again.
func (l *Log) Drop(test func(target string) bool) {
	var targets []uint32
	accounts := &l.dictionaries[accountNames]
	for account := range uint32(accounts.Len()) {
		if test(accounts.Name(account)) {
			targets = append(targets, account)
		}
	}
	l.removeHaving(place{stepTable, Target}, targets, nil)
	l.removeHaving(place{followTable, Target}, targets, nil)
}

// Lacks tells the log that it was not given the steps before some time. See [Steps.Whole].
func (l *Log) Lacks(before step.Time) { l.lost = max(l.lost, max(before, step.NoTime+1)-1) }

// Holds reports whether the log still has every step from some time on.
func (l *Log) Holds(from step.Time) bool { return l.lost == step.NoTime || from > l.lost }
