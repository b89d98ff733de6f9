package dataset

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Log gathers records, and works out what a store would make of them by the rules of
// package voting. Its memory follows the distinct records, however often they repeat.
// The zero value is empty and ready: Add records to it, and then Settle it.
type Log struct {
	// What became of the records that do not count. The counts are final once the log is settled.
	Repeated   int
	SelfSteps  int // and self-follows
	Removed    int // retracted, erased, purged or hidden
	Uncredited int // activations with no followed account before them

	// KeepStrays makes the default half-life cover every step.
	KeepStrays bool

	rows        rowList
	checkAt     int            // how many rows there may be before the repeats are dropped
	activations bool           // some steps came without a source
	accounts    *steplog.Names // these two are apart from the log, so that a set does not keep the rows in memory
	cascades    *steplog.Names
	ids         steplog.Names
	handles     steplog.Names
	tagLists    map[string]uint32 // row.tags, by the tags joined
	tags        [][]string        // by row.tags less one
	texts       []string          // the greatest of each post, by row.cascade, up to the last that has a text or a post record
	queues      struct{ accounts, cascades, ids, handles numbering }
	list        []byte   // a buffer
	slots       []uint32 // a buffer
	span        *Span    // once it has been asked for

	earliestCopies map[uint32]*row // by post: the earliest of its steps that a copy has superseded
	outcome
}

// row is a record with its text replaced by numbers. It holds no pointer.
type row struct {
	time, sourceTime       step.Time
	source, target         uint32 // in accounts; the target stands for a record's account
	cascade, id, tags      uint32 // these and the handles are numbered from 1, with 0 for none
	sourceName, targetName uint32 // the first is also the reason of a hide or an unhide
	op                     step.Op
	fate                   fate
	hasText                bool
}

// nobody is the source of an activation that has not been credited, and stands for an account that an op does not have.
const nobody = ^uint32(0)

type fate uint8

const (
	counts     fate = iota
	removed         // it does not count, but [Log.Records] yields it
	toItself        // likewise, for a step or a follow from an account to itself
	superseded      // likewise, for a copy that shows its post's author
	dropped         // it is about to leave the log
)

func number(table *steplog.Names, text string) uint32 {
	if text == "" {
		return 0
	}
	return table.Intern(text) + 1
}

func (l *Log) init() {
	if l.accounts == nil {
		l.accounts = new(steplog.Names)
		l.cascades = new(steplog.Names)
		l.tagLists = map[string]uint32{}
		l.earliestCopies = map[uint32]*row{}
	}
}

// Add appends records, and keeps none of their memory. It is quicker for many at once.
// A step with a cascade and no source is an activation: see [Log.Settle].
func (l *Log) Add(records ...*step.Record) {
	l.init()
	q := &l.queues
	for _, record := range records {
		q.accounts.queue(record.Source)
		q.accounts.queue(targetOf(record))
		q.cascades.queue(record.Cascade)
		q.ids.queue(record.ID)
		q.handles.queue(cmp.Or(record.SourceName, record.Reason))
		q.handles.queue(cmp.Or(record.TargetName, record.Name))
	}
	q.accounts.intern(l.accounts)
	q.cascades.intern(l.cascades)
	q.ids.intern(&l.ids)
	q.handles.intern(&l.handles)
	for _, record := range records {
		r := row{time: record.TargetTime, sourceTime: record.SourceTime, op: record.Op}
		r.source = q.accounts.take(record.Source) - 1 // which is nobody for none
		r.target = q.accounts.take(targetOf(record)) - 1
		r.cascade = q.cascades.take(record.Cascade)
		r.id = q.ids.take(record.ID)
		r.sourceName = q.handles.take(cmp.Or(record.SourceName, record.Reason))
		r.targetName = q.handles.take(cmp.Or(record.TargetName, record.Name))
		r.tags = l.numberTags(record.Tags)
		l.addRow(&r, record)
	}
}

// targetOf returns the account that stands in a row's target, if any.
func targetOf(record *step.Record) string {
	if record.Op.OnPost() {
		return ""
	}
	return record.Key()
}

// addRow takes a row whose names are numbered.
func (l *Log) addRow(r *row, record *step.Record) {
	if r.source == r.target && r.source != nobody {
		r.fate = toItself
		l.SelfSteps++
	} else if record.Text != "" && r.cascade != 0 || r.op == step.OpPost {
		r.hasText = record.Text != ""
		l.addText(r.cascade, record.Text)
	}
	l.activations = l.activations || r.op == step.OpStep && r.source == nobody
	if l.rows.len >= l.checkAt {
		l.dropRepeats()
		l.checkAt = max(3*l.rows.len, 1024)
	}
	l.rows.append(r)
}

func (l *Log) numberTags(tags []string) uint32 {
	const separator = "\xff" // in no valid tag
	if len(tags) == 0 {
		return 0
	}
	l.list = l.list[:0]
	for _, tag := range tags {
		l.list = append(append(l.list, separator...), tag...)
	}
	n, known := l.tagLists[string(l.list)]
	if !known {
		list := string(l.list)
		l.tags = append(l.tags, strings.Split(list, separator)[1:])
		n = uint32(len(l.tags))
		l.tagLists[list] = n
	}
	return n
}

// Len is how many records [Log.Records] yields.
func (l *Log) Len() int { return l.rows.len }

// Records yields the distinct records of a settled log. A store that is given them ends up with what [Log.Load] returns.
func (l *Log) Records() iter.Seq[step.Record] {
	return func(yield func(step.Record) bool) {
		for _, r := range l.rows.all() {
			if !yield(l.record(r)) {
				return
			}
		}
	}
}

func (l *Log) record(r *row) step.Record {
	record := step.Record{Op: r.op, SourceTime: r.sourceTime, TargetTime: r.time}
	if r.op.OnAccount() {
		record.Account = l.accounts.Name(r.target)
		record.Name = text(&l.handles, r.targetName)
		record.Reason = text(&l.handles, r.sourceName)
		return record
	}
	if r.target != nobody {
		record.Target = l.accounts.Name(r.target)
	}
	if r.source != nobody {
		record.Source = l.accounts.Name(r.source)
	}
	if r.hasText {
		record.Text = l.texts[r.cascade]
	}
	record.Cascade = text(l.cascades, r.cascade)
	record.ID = text(&l.ids, r.id)
	record.Tags = l.tagsOf(r)
	record.SourceName = text(&l.handles, r.sourceName)
	record.TargetName = text(&l.handles, r.targetName)
	return record
}

func (l *Log) tagsOf(r *row) []string {
	if r.tags == 0 {
		return nil
	}
	return l.tags[r.tags-1]
}

// SortByTime puts the steps in order of time, for a replay. Other records keep their places.
func (l *Log) SortByTime() {
	steps := make([]row, 0, l.rows.len)
	for _, r := range l.rows.all() {
		if r.op == step.OpStep {
			steps = append(steps, *r)
		}
	}
	slices.SortStableFunc(steps, func(a, b row) int { return cmp.Compare(a.time, b.time) })
	for _, r := range l.rows.all() {
		if r.op == step.OpStep {
			*r, steps = steps[0], steps[1:]
		}
	}
}

// Delete is for ids that may be of events, of posts or of accounts. It adds a retraction for each step with such
// an id, a deletion for each such post, and for each such account the given ops and reasons, dated at its last step.
func (l *Log) Delete(ids map[string][]step.Record) {
	l.init()
	l.dropRepeats() // so that no copy of a step brings a retraction of its own
	events, last := map[uint32]bool{}, map[uint32]step.Time{}
	var more []row
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if post, known := l.cascades.Find(id); known {
			more = append(more, row{op: step.OpDelete, sourceTime: step.NoTime, source: nobody, target: nobody, cascade: post + 1})
		}
		if n, known := l.ids.Find(id); known {
			events[n+1] = true
		}
		if u, known := l.accounts.Find(id); known {
			last[u] = step.NoTime
		}
	}
	for _, r := range l.rows.all() {
		if r.op != step.OpStep {
			continue
		}
		if events[r.id] {
			more = append(more, row{op: step.OpRetract, sourceTime: step.NoTime, source: nobody, target: r.target, id: r.id})
		}
		for _, u := range [2]uint32{r.source, r.target} {
			if t, listed := last[u]; listed {
				last[u] = max(t, r.time)
			}
		}
	}
	for _, u := range slices.Sorted(maps.Keys(last)) {
		for _, op := range ids[l.accounts.Name(u)] {
			if last[u] != step.NoTime {
				more = append(more, row{op: op.Op, time: last[u], sourceTime: step.NoTime, source: nobody, target: u, sourceName: number(&l.handles, op.Reason)})
			}
		}
	}
	for i := range more {
		l.rows.append(&more[i])
	}
}
