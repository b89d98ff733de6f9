package steplog

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"bellwether/internal/paged"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// The tables of a log. All have rows of one shape, so that one mechanism stores, removes and renumbers them.
const (
	stepTable = iota
	followTable
	handleTable // handles that came without a step
	textTable   // this and the rest describe posts
	authorTable
	firstSourceTable
	goneSourceTable
	tableCount
)

// tableColumns lists the columns of each table that hold numbers of names.
var tableColumns = [tableCount][]Column{
	stepTable:        {Source, Target, Post, tagList, sourceText, targetText},
	followTable:      {Source, Target},
	handleTable:      {Target, targetText},
	textTable:        {Post, sourceText},
	authorTable:      {Post, Source},
	firstSourceTable: {Post, Source},
	goneSourceTable:  {Post},
}

// The dictionaries of a log.
const (
	accountNames = iota
	postNames    // found by key alone, since a post can lose its name
	tagLists     // each is pairs of numbers in tagNames: a tag's canonical form, and its spelling
	texts        // handles and posts' texts, each keyed with its owner so that no two owners share one
	tagNames
	dictionaryCount
)

var dictionaryOf = [columnCount]int{
	Source: accountNames, Target: accountNames, Post: postNames, tagList: tagLists, sourceText: texts, targetText: texts,
}

// base is the value that stands for number 0 in a column. Where it is 1, 0 stands for none.
func base(c Column) uint32 {
	if c <= Target {
		return 0
	}
	return 1
}

// moment is all that a log holds at one time.
type moment struct {
	tables       [tableCount]table
	dictionaries [dictionaryCount]Names
	labels       labels
	origin       *Steps // of a mirror, which has no labels of its own
	standings    *voting.Standings
	lost         step.Time // no step that the log has let expire is later
	numbering    *int      // is the same for as long as numbers keep their meaning
	serial       int       // counts the moments
}

// labels is what the rows come to for each account and post.
type labels struct {
	given, declared paged.Array[handle] // by steps, and by records of their own
	posts           paged.Array[postLabel]
}

type handle struct {
	text uint32
	time step.Time
}

type postLabel struct {
	text, author uint32 // each plus one
	first        firstSource
}

// Accounts has the ids of the accounts.
func (s Steps) Accounts() *Names { return &s.dictionaries[accountNames] }

// Posts has the ids of the posts: that of [Step.Post] is one less. Ask [Steps.PostID] for one that is to be shown.
func (s Steps) Posts() *Names { return &s.dictionaries[postNames] }

// Tags has the canonical forms that [Steps.TagsOf] numbers.
func (s Steps) Tags() *Names { return &s.dictionaries[tagNames] }

// values is one more than the greatest value that a column can have.
func (m *moment) values(c Column) int { return m.dictionaries[dictionaryOf[c]].Len() + int(base(c)) }

// Numbers returns those of the accounts that the log knows.
func (s Steps) Numbers(accounts []string) (numbers []uint32) {
	for _, account := range accounts {
		if number, found := s.Accounts().Find(account); found && account != "" {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Removed reports whether an account is erased or hidden, so that nothing may show it.
func (s Steps) Removed(account string) bool { return s.standings.Removed(account) }

// Gone is [voting.Standings.Gone].
func (s Steps) Gone(entry string) bool { return s.standings.Gone(entry) }

// PostID returns the id of a post. It is empty for none, and for a post that is deleted or whose author is removed.
func (s Steps) PostID(post uint32) string {
	s, post = s.original(post)
	if post == 0 {
		return ""
	}
	if author, known := s.Author(post); known && s.Removed(s.Accounts().Name(author)) {
		return ""
	}
	id := s.Posts().Name(post - 1)
	if !s.standings.HidesPost(id, step.NoTime) {
		return id
	}
	if s.standings.HidesPost(id, endOfTime) {
		return ""
	}
	// Only a step after the removal shows that the post is a new one.
	if first := s.firstsOf(post)[post]; first == endOfTime || s.standings.HidesPost(id, first) {
		return ""
	}
	return id
}

// firstsOf returns the time of each post's first step, or the end of time if it has none yet. It tells whether the post is older than a purge.
func (m *moment) firstsOf(posts ...uint32) map[uint32]step.Time {
	firsts := map[uint32]step.Time{}
	for _, post := range posts {
		firsts[post] = endOfTime
	}
	for x := range m.everything().Only(Post, posts...).All() {
		firsts[x.Post] = min(firsts[x.Post], x.Time)
	}
	return firsts
}

// Author returns the account that a record has named as a post's author, if one has.
func (s Steps) Author(post uint32) (account uint32, known bool) {
	origin, post := s.original(post)
	author := origin.labels.posts.At(post).author
	if author == 0 {
		return 0, false
	}
	return s.Find(Accounts, origin.Accounts().Name(author-1))
}

// NamedAuthor returns the id and the handle of that account, also if no selected step names it.
func (s Steps) NamedAuthor(post uint32) (id, handle string) {
	s, post = s.original(post)
	if author, named := s.Author(post); named {
		return s.ID(Accounts, author), s.Handle(author)
	}
	return "", ""
}

// Text returns what a post says, or "".
func (s Steps) Text(post uint32) string {
	s, post = s.original(post)
	text := s.labels.posts.At(post).text
	if text == 0 || s.LostText(post) {
		return ""
	}
	return s.text(text)
}

func (m *moment) text(value uint32) string {
	if value == 0 {
		return ""
	}
	return m.dictionaries[texts].Name(value - 1)
}

// Handle returns the latest handle of an account, or "".
func (s Steps) Handle(account uint32) string {
	if s.origin != nil {
		if number, found := s.origin.Find(Accounts, s.Accounts().Name(account)); found {
			return s.origin.Handle(number)
		}
	}
	given, declared := s.labels.given.At(account), s.labels.declared.At(account)
	if given.time >= s.params.Floor(s.clock) && s.supersedes(given, declared) {
		return s.text(given.text)
	}
	return s.text(declared.text)
}

// Handles yields each account that has a handle.
func (s Steps) Handles() iter.Seq2[uint32, string] {
	return func(yield func(uint32, string) bool) {
		for account := range s.labelled(Accounts, max(s.labels.given.Len(), s.labels.declared.Len())) {
			if name := s.Handle(account); name != "" && !yield(account, name) {
				return
			}
		}
	}
}

// Texts yields each post that has a text.
func (s Steps) Texts() iter.Seq2[uint32, string] {
	return func(yield func(uint32, string) bool) {
		for post := range s.labelled(Posts, s.labels.posts.Len()) {
			if text := s.Text(post); text != "" && !yield(post, text) {
				return
			}
		}
	}
}

// labelled returns a number from which on no subject has a label, given that of the selection's own labels.
func (s Steps) labelled(kind Subject, own int) uint32 {
	if s.origin != nil {
		return uint32(s.Len(kind))
	}
	return uint32(own)
}

func (m *moment) supersedes(h, old handle) bool {
	if h.text == 0 || old.text == 0 || h.time != old.time {
		return h.text != 0 && (old.text == 0 || h.time > old.time)
	}
	return voting.Handle{Name: m.text(h.text), Time: h.time}.Supersedes(voting.Handle{Name: m.text(old.text), Time: old.time})
}

// language marks, in a list, a tag that gives a language.
const language = 1 << 31

// spellings yields each tag of a list, with the number of its spelling.
func (m *moment) spellings(list uint32) iter.Seq2[uint32, uint32] {
	return func(yield func(tag, spelling uint32) bool) {
		if list == 0 {
			return
		}
		for pairs := m.dictionaries[tagLists].Bytes(list - 1); len(pairs) >= 8; pairs = pairs[8:] {
			if !yield(binary.LittleEndian.Uint32(pairs), binary.LittleEndian.Uint32(pairs[4:])) {
				return
			}
		}
	}
}

// TagsOf yields the distinct tags of a [Step.Tags], apart from those that give a language.
func (s Steps) TagsOf(list uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for tag := range s.spellings(list) {
			if tag&language == 0 && !yield(tag) {
				return
			}
		}
	}
}

// Spell returns the commonest spelling of each of some tags, among the selected steps.
func (s Steps) Spell(tags ...uint32) map[uint32]string {
	uses := map[uint32]map[uint32]int{}
	for _, tag := range tags {
		uses[tag] = map[uint32]int{}
	}
	wanted := newBitmap(s.Tags().Len(), tags...)
	tally := func(list uint32, steps int) {
		for tag, spelling := range s.spellings(list) {
			if wanted.has(tag) {
				uses[tag][spelling] += steps
			}
		}
	}
	for list := range uint32(s.values(tagList)) {
		tally(list, 0)
	}
	if slices.ContainsFunc(tags, func(tag uint32) bool { return len(uses[tag]) > 1 }) {
		for list, steps := range s.countBy(tagList) {
			tally(uint32(list), int(steps))
		}
	}
	spelled := map[uint32]string{}
	for tag, steps := range uses {
		best, found := tag, false
		for spelling := range steps {
			if !found || cmp.Or(steps[spelling]-steps[best], s.Tags().Compare(spelling, best)) > 0 {
				best, found = spelling, true
			}
		}
		spelled[tag] = s.Tags().Name(best)
	}
	return spelled
}

// countBy returns how many steps have each value of a column.
func (s Steps) countBy(c Column) []uint32 {
	counts := make([]uint32, s.values(c))
	for seg, rows := range s.scan() {
		for _, i := range rows {
			counts[seg.columns[c][i]]++
		}
	}
	return counts
}

// everything selects every step that is held.
func (m *moment) everything() Steps {
	return Steps{moment: m, clock: step.NoTime, after: step.NoTime, upTo: endOfTime}
}

// latest returns the time of the last step up to some time, or step.NoTime.
func (m *moment) latest(upTo step.Time) step.Time {
	s := m.everything().Between(step.NoTime, upTo)
	for _, seg := range slices.Backward(m.tables[stepTable].segments) {
		s.withRows(seg, func(rows []uint16) {
			for _, i := range rows {
				s.after = max(s.after, seg.times[i])
			}
		})
	}
	return s.after
}
