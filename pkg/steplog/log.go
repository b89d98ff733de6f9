// Package steplog holds steps as columns of numbers, for every answer to read.
//
// One goroutine writes to a [Log]. [Log.Steps] returns its present moment, which never changes, so
// readers take no lock. A view, a tag, a past time and a period are all selections of that moment.
// Whatever is kept current from the steps asks for the difference between two selections: see [Steps.Since].
//
// There is no index. A pass over one column takes about a nanosecond for each step.
// The package has no I/O: a [Storage] may keep the full segments in files.
package steplog

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

const endOfTime step.Time = math.MaxInt64

// Options say what a log keeps.
type Options struct {
	Params    voting.Params     // a half-life or a horizon of zero is off
	Weights   bool              // keep each vote's weight, which only some models read
	Standings *voting.Standings // of the accounts and posts that are removed; nil for none
	Storage   Storage           // nil keeps everything on the heap
	// Compacting, if set, is told before [Log.Reclaim] copies so many rows, which takes about a second for every two million.
	Compacting func(rows int)
	// Accounts and Posts, if set, number the steps that [Log.Append] is given. The log must then be given no other names.
	Accounts, Posts *Names
}

// Log takes changes to the steps. It is not safe for concurrent use.
type Log struct {
	moment
	options Options
	clock   step.Time // the latest time of a step, unless clockStale

	// These wait for [Log.Steps], so that many changes share one pass.
	clockStale bool
	relabel    map[uint32]bool  // accounts that have lost the row that gave their handle
	renamed    map[uint32]entry // posts whose names have come after their first steps

	unwiped   bool     // something has been deleted since the last wipe
	wiping    *wiping  // nil unless one is under way
	dropped   int      // rows that have expired since the last compaction
	canonical []uint32 // for each spelling of a tag, how a list gives its canonical form, plus one
	list      []byte   // a buffer
	stage     *stage
}

// New returns an empty log.
func New(o Options) *Log {
	o.Params.HalfLife = cmp.Or(o.Params.HalfLife, duration.Off)
	o.Params.Horizon = cmp.Or(o.Params.Horizon, duration.Off)
	l := &Log{options: o, clock: step.NoTime, relabel: map[uint32]bool{}, renamed: map[uint32]entry{}}
	l.moment = moment{standings: cmp.Or(o.Standings, new(voting.Standings)), lost: step.NoTime, numbering: new(int)}
	if o.Accounts != nil {
		l.dictionaries[accountNames] = *o.Accounts
	}
	if o.Posts != nil {
		l.dictionaries[postNames] = *o.Posts
	}
	return l
}

// Steps returns those that count now: all within the horizon of the latest.
func (l *Log) Steps() Steps {
	l.settle()
	for t := range l.tables {
		l.tables[t].shared = true
	}
	l.serial++
	now := l.moment
	now.labels = labels{l.labels.given.Clone(), l.labels.declared.Clone(), l.labels.posts.Clone()}
	return Steps{moment: &now, clock: l.clock}.Under(l.options.Params)
}

// settle does the work that changes have put off.
func (l *Log) settle() {
	if l.clockStale {
		l.clock = l.latest(endOfTime)
		l.clockStale = false
	}
	if len(l.renamed) > 0 {
		l.dictionaries[postNames].replace(l.renamed)
		clear(l.renamed)
	}
	l.findHandlesAgain()
	l.store()
}

// Append adds a step whose accounts, post and tags are numbered already, with the handles that it gives its accounts.
func (l *Log) Append(s Step, sourceHandle, targetHandle string) {
	r := row{time: s.Time, values: [columnCount]uint32{Source: s.Source, Target: s.Target, Post: s.Post, tagList: s.Tags}}
	if sourceHandle != "" {
		r.values[sourceText] = l.internText(l.dictionaries[accountNames].Name(s.Source), sourceHandle)
	}
	if targetHandle != "" {
		r.values[targetText] = l.internText(l.dictionaries[accountNames].Name(s.Target), targetHandle)
	}
	if l.options.Weights {
		r.setWeight(s.Weight)
	}
	l.add(stepTable, &r)
}

// Apply takes the changes of a feed. It does not look for duplicates, and passes over the retraction of a vote that it lacks.
func (l *Log) Apply(changes ...voting.Change) {
	var gone removals
	for changes := range slices.Chunk(changes, stagedAtOnce) {
		l.number(changes)
		for i := range changes {
			l.apply(&changes[i], &l.stage.rows[i], &gone)
		}
	}
	l.remove(&gone)
	l.store()
}

func (l *Log) apply(c *voting.Change, r *row, gone *removals) {
	if l.deleted(c) {
		l.unwiped = true
		return
	}
	switch c.Op {
	case step.OpStep:
		l.describe(r, &c.Vote, c.Weight)
		l.add(stepTable, r)
		l.addText(r.values[Post], &c.Vote)
	case step.OpRetract:
		l.describe(r, &c.Vote, c.Weight)
		gone.rows[stepTable] = append(gone.rows[stepTable], *r)
	case step.OpFollow:
		l.add(followTable, &row{step.NoTime, r.values})
	case step.OpUnfollow:
		gone.rows[followTable] = append(gone.rows[followTable], row{step.NoTime, r.values})
	case step.OpName:
		r.values[targetText] = l.internText(c.Target, c.TargetName)
		l.add(handleTable, r)
	case step.OpPost:
		if c.Post == "" {
			gone.orphans = append(gone.orphans, r.values[Post])
		} else if c.Source == "" {
			l.noteFirstSource(c, r, gone)
		}
		l.addAuthor(r, c.Source != "")
		l.addText(r.values[Post], &c.Vote)
	case step.OpErase:
		gone.deleteAccount(r.values[Target], endOfTime)
	case step.OpPurge:
		gone.deleteAccount(r.values[Target], r.time)
	case step.OpDelete:
		gone.posts = append(gone.posts, r.values[Post])
	default:
	}
}

// deleted reports whether a change adds what is gone for good. One feed may bring a step after another has brought the erasure.
func (l *Log) deleted(c *voting.Change) bool {
	switch c.Op {
	case step.OpStep:
		return l.standings.Judge(&c.Vote) == voting.Deleted
	case step.OpFollow, step.OpName, step.OpPost:
		return l.standings.Erased(c.Source) || l.standings.Erased(c.Target)
	default:
		return false
	}
}

// describe fills in the columns of a step's row that its accounts and its post leave.
func (l *Log) describe(r *row, v *voting.Vote, weight float64) {
	r.values[tagList] = l.TagList(v.Tags)
	r.values[sourceText] = l.internText(v.Source, v.SourceName)
	r.values[targetText] = l.internText(v.Target, v.TargetName)
	if l.options.Weights {
		r.setWeight(weight)
	}
}

func (l *Log) add(table int, r *row) {
	l.tables[table].append(r)
	l.label(table, r)
	if table == stepTable {
		l.clock = max(l.clock, r.time)
	}
}

// addText keeps a post's text, unless the post has one that stands over it.
func (l *Log) addText(post uint32, v *voting.Vote) {
	if v.Text == "" || post == 0 {
		return
	}
	if label := l.labels.posts.At(post); label.mayHaveText() && v.Text > l.text(label.text) {
		text := l.dictionaries[texts].intern(xxh3.HashStringSeed(v.Text, l.dictionaries[postNames].Hash(post-1)), v.Text)
		l.add(textTable, &row{max(l.clock, v.Time), [columnCount]uint32{Post: post, sourceText: text + 1}})
	}
}

func (l *Log) addAuthor(r *row, known bool) {
	if known && l.labels.posts.At(r.values[Post]).author != r.values[Source]+1 {
		l.add(authorTable, &row{max(l.clock, r.time), [columnCount]uint32{Post: r.values[Post], Source: r.values[Source]}})
	}
}

func (l *Log) internText(owner, text string) uint32 {
	if text == "" {
		return 0
	}
	return l.dictionaries[texts].intern(xxh3.HashStringSeed(text, voting.Cascade(owner)), text) + 1
}

// TagList returns the number of a list of tags, as a [Step] has it.
func (l *Log) TagList(tags []string) uint32 {
	if len(tags) == 0 {
		return 0
	}
	l.list = l.list[:0]
	for _, tag := range tags {
		spelling := l.dictionaries[tagNames].Intern(tag)
		canonical, repeated := l.canonicalOf(spelling, tag), false
		for pair := range slices.Chunk(l.list, 8) {
			repeated = repeated || binary.LittleEndian.Uint32(pair) == canonical
		}
		if !repeated {
			l.list = binary.LittleEndian.AppendUint32(l.list, canonical)
			l.list = binary.LittleEndian.AppendUint32(l.list, spelling)
		}
	}
	return l.dictionaries[tagLists].Intern(unsafe.String(&l.list[0], len(l.list))) + 1
}

func (l *Log) canonicalOf(spelling uint32, tag string) uint32 {
	l.canonical = append(l.canonical, make([]uint32, max(0, int(spelling)+1-len(l.canonical)))...)
	if l.canonical[spelling] == 0 {
		form := step.CanonicalTag(tag)
		number := l.dictionaries[tagNames].Intern(form)
		if strings.HasPrefix(form, step.LanguagePrefix) {
			number |= language
		}
		l.canonical[spelling] = number + 1
	}
	return l.canonical[spelling] - 1
}
