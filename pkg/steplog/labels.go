package steplog

import (
	"maps"
	"slices"

	"bellwether/internal/paged"
)

// label takes in the handles, the text or the author that a row gives.
func (l *Log) label(table int, r *row) {
	switch table {
	case stepTable:
		l.offer(&l.labels.given, r.values[Source], handle{r.values[sourceText], r.time})
		l.offer(&l.labels.given, r.values[Target], handle{r.values[targetText], r.time})
	case handleTable:
		l.offer(&l.labels.declared, r.values[Target], handle{r.values[targetText], r.time})
	case textTable:
		l.labels.posts.Edit(r.values[Post]).text = r.values[sourceText] // each stands over those before it
	case authorTable:
		post := l.labels.posts.Edit(r.values[Post])
		if post.author == 0 || l.dictionaries[accountNames].Compare(r.values[Source], post.author-1) > 0 {
			post.author = r.values[Source] + 1
		}
	case firstSourceTable, goneSourceTable:
		post, first := l.labels.posts.Edit(r.values[Post]), firstSourceOf(table, r)
		if l.standsOver(first, post.first) {
			post.first = first
		}
	}
}

func (l *Log) offer(handles *paged.Array[handle], account uint32, h handle) {
	if h.text != 0 && l.supersedes(h, handles.At(account)) {
		*handles.Edit(account) = h
	}
}

// unlabel takes back what a row gave.
func (l *Log) unlabel(table int, r *row) {
	lose := func(handles *paged.Array[handle], account Column, text Column) {
		if r.values[text] != 0 && handles.At(r.values[account]) == (handle{r.values[text], r.time}) {
			*handles.Edit(r.values[account]) = handle{}
			l.relabel[r.values[account]] = true
		}
	}
	switch post := l.labels.posts.At(r.values[Post]); {
	case table == stepTable:
		lose(&l.labels.given, Source, sourceText)
		lose(&l.labels.given, Target, targetText)
	case table == handleTable:
		lose(&l.labels.declared, Target, targetText)
	case table == textTable && post.text == r.values[sourceText]:
		l.labels.posts.Edit(r.values[Post]).text = 0
	case table == authorTable && post.author == r.values[Source]+1:
		l.labels.posts.Edit(r.values[Post]).author = 0
	case post.first == firstSourceOf(table, r):
		l.labels.posts.Edit(r.values[Post]).first = firstSource{}
	}
}

// findHandlesAgain gives the accounts that have lost a handle the latest that their other rows have.
func (l *Log) findHandlesAgain() {
	if len(l.relabel) == 0 {
		return
	}
	accounts := slices.Collect(maps.Keys(l.relabel))
	clear(l.relabel)
	for _, in := range []place{{stepTable, Source}, {stepTable, Target}, {handleTable, Target}} {
		wanted := l.everything().Only(in.column, accounts...)
		for _, seg := range l.tables[in.table].segments {
			wanted.withRows(seg, func(rows []uint16) {
				for _, i := range rows {
					l.label(in.table, new(seg.row(int(i))))
				}
			})
		}
	}
}

// place is a column of a table.
type place struct {
	table  int
	column Column
}
