package dataset

import (
	"maps"
	"slices"
	"strings"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Every record says something of its post, as in a store: even a copy of a step that another
// copy supersedes. The greatest text stands, and the earliest step shows the author.

func (l *Log) addText(post uint32, text string) {
	l.texts = append(l.texts, make([]string, max(0, int(post)+1-len(l.texts)))...)
	if text > l.texts[post] {
		l.texts[post] = strings.Clone(text)
	}
}

// precedes reports whether a step has the better word on its post's author than another, which may be nil.
func (l *Log) precedes(r, other *row) bool {
	return other == nil || r.time < other.time || r.time == other.time && l.accounts.Compare(r.source, other.source) < 0
}

// noteSuperseded keeps what a copy says of its post, unless the copy that stands says the same.
func (l *Log) noteSuperseded(lost, stands *row) {
	samePost := lost.cascade == stands.cascade
	if samePost {
		stands.hasText = stands.hasText || lost.hasText
	}
	if lost.op != step.OpStep || lost.fate == toItself || lost.cascade == 0 || lost.source == nobody || samePost && !l.precedes(lost, stands) {
		return
	}
	if l.precedes(lost, l.earliestCopies[lost.cascade]) {
		l.earliestCopies[lost.cascade] = new(*lost)
	}
}

// firstSteps returns the earliest step of each post in texts, or nil for a post that has none.
func (l *Log) firstSteps() []*row {
	first := make([]*row, len(l.texts))
	for _, r := range l.rows.all() {
		if int(r.cascade) < len(first) && r.op == step.OpStep && r.fate != toItself && l.precedes(r, first[r.cascade]) {
			first[r.cascade] = r
		}
	}
	return first
}

// restorePosts adds rows for the texts and the authors that only dropped rows gave.
func (l *Log) restorePosts() {
	if len(l.texts) == 0 {
		return
	}
	hasText := make([]bool, len(l.texts))
	hasRecord := make([]bool, len(l.texts))
	for _, r := range l.rows.all() {
		if r.hasText || r.op == step.OpPost {
			hasText[r.cascade] = hasText[r.cascade] || r.hasText
			hasRecord[r.cascade] = true
		}
	}
	first := l.firstSteps()
	for _, post := range slices.Sorted(maps.Keys(l.earliestCopies)) {
		r := l.earliestCopies[post]
		if int(post) < len(first) && (l.texts[post] != "" || hasRecord[post]) && l.precedes(r, first[post]) {
			r.fate = superseded
			r.hasText = false
			l.rows.append(r)
		}
	}
	for post, text := range l.texts {
		if text != "" && !hasText[post] {
			l.rows.append(&row{op: step.OpPost, sourceTime: step.NoTime, source: nobody, target: nobody, cascade: uint32(post), hasText: true})
		}
	}
}

// posts returns the texts and the declared authors, as a store would feed them.
func (l *Log) posts(standings *voting.Standings) (changes []voting.Change) {
	if len(l.texts) == 0 {
		return nil
	}
	declared := map[uint32]voting.Post{}
	for _, r := range l.rows.others() {
		if r.op == step.OpPost && (r.source != nobody || r.hasText) {
			post := voting.DeclaredPost(new(l.record(r)), r.order(0).Time)
			if earlier, found := declared[r.cascade]; found {
				post = post.With(earlier)
			}
			declared[r.cascade] = post
		}
	}
	for i, first := range l.firstSteps() {
		number := uint32(i)
		post, found := declared[number]
		if l.deleted[number] || !found && l.texts[number] == "" {
			continue
		}
		if first != nil {
			shown := voting.PostOf(&voting.Vote{Post: text(l.cascades, number), Text: l.texts[number], Source: l.accounts.Name(first.source), Time: first.time})
			if found {
				shown = shown.With(post)
			}
			post = shown
		}
		changes = append(changes, standings.Redacted(post).Change(l.cascades.Hash(number-1), 0))
	}
	return changes
}
