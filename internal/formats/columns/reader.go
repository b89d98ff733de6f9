// Package columns makes records of the rows of a table, whatever kind of file held it.
//
// A table is read as a known export (exports.yaml), or by the names of its columns, or as the
// user's flags say. Where that leaves a doubt, reading stops with a [Question].
package columns

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"bellwether/config"
	"bellwether/internal/sheet"
	"bellwether/pkg/step"
)

// The first rows are held as a sample, up to either limit, until it is settled how to read them.
const (
	sampleRows  = 1000
	sampleBytes = 16 << 20
)

// After a doubt, more rows are held, so that one question covers the doubts that they would raise.
const (
	laterRows = 50_000
	heldBytes = 64 << 20
)

// unnamedSource stands in a step whose source is not known, and not needed.
const unnamedSource = "(not named)"

// Table describes the rows that a [Reader] is given.
type Table struct {
	Names      []string
	File       string // its name, for file()
	Constants  []Constant
	Calendar   sheet.Calendar
	Whole      bool // as in a workbook, a short row only ends in blanks
	Follows    bool // its rows are follows, unless they have an op
	Headerless bool // the names are the columns' numbers
	Open       bool // as in JSON, rows may lack columns, and later rows may add some
}

// Constant is a column that has one value for a whole file, as Hive puts it in the file's path.
type Constant struct{ Name, Value string }

// Row is one row of a table, or the reason why a line holds none.
type Row struct {
	Line    int
	Cells   []Cell
	Unended bool // the file ends within its line
	Err     error
}

// Output takes what becomes of each row.
type Output interface {
	// Begin says how the rows that follow were read.
	Begin(format string)
	// Emit takes a record, which it must copy, or an error that is a [*step.Refusal] or a [LeftOut], or wraps decode.ErrNotReshare.
	Emit(line int, record *step.Record, err error)
	// Latest is the latest time that a step may bear.
	Latest() step.Time
}

// Reader reads one table. After an error, it must not be used again.
type Reader struct {
	header
	options config.Files
	seen    *Seen
	out     Output

	layout   *layout // nil while rows are held
	done     int     // rows of the sample that have been read
	heldSize int
	ended    bool
	doubt    error // the first, after which no row is passed on
	later    []Row // from then on

	record   step.Record // of the row that is being read
	dates    dates
	zeroed   zeroedIDs
	waiting  []waitingReshare
	tagLists tagLists
	widths   widths
	filled   [step.NumFields]bool // in any row
	example  string               // of the first reshare between two accounts
}

// NewReader returns a reader for one of the tables that share seen.
func NewReader(table Table, options config.Files, seen *Seen, out Output) *Reader {
	r := &Reader{header: header{Table: table}, options: options, seen: seen, out: out, dates: dates{order: options.DateOrder}}
	r.setNames(table.Names)
	return r
}

// Widen gives an open table more columns, after those that it had.
func (r *Reader) Widen(names []string) {
	r.setNames(names)
	r.layout = nil
}

// Add reads a row, or holds a copy of it.
func (r *Reader) Add(row Row) error {
	if r.layout != nil && r.doubt == nil {
		if err := r.keepDoubt(r.row(&row)); err != nil || r.doubt == nil {
			return err
		}
	}
	row.Cells = slices.Clone(row.Cells)
	for _, c := range row.Cells {
		r.heldSize += len(c.Text) + 24
	}
	if r.doubt != nil {
		r.later = append(r.later, row)
		if len(r.later) < laterRows && r.heldSize < heldBytes {
			return nil
		}
		return r.ask(r.doubt)
	}
	r.sample = append(r.sample, row)
	if len(r.sample) < sampleRows && r.heldSize < sampleBytes {
		return nil
	}
	return r.keepDoubt(r.readSample())
}

// keepDoubt notes a doubt, and returns any other error.
func (r *Reader) keepDoubt(err error) error {
	if _, isDoubt := errors.AsType[*doubt](err); !isDoubt {
		return err
	}
	r.doubt = err
	return nil
}

// Holding reports whether rows are waiting for [Reader.Settle].
func (r *Reader) Holding() bool { return r.done < len(r.sample) || r.doubt != nil }

// Settle decides how to read the table from the rows so far, and reads them.
func (r *Reader) Settle() error {
	if r.doubt != nil {
		return r.ask(r.doubt)
	}
	return r.ask(r.readSample())
}

func (r *Reader) readSample() error {
	if r.layout != nil {
		return nil
	}
	trial, err := r.try(r.options) // no row may be passed on if a later one of the sample raises a doubt
	if err != nil {
		return r.suggestExport(err)
	}
	r.layout, r.zeroed = trial.layout, trial.zeroed
	r.out.Begin(r.layout.name)
	for ; r.done < len(r.sample); r.done++ {
		if err := r.row(&r.sample[r.done]); err != nil {
			return err
		}
	}
	return nil
}

// Uses reports whether the cells of a column are needed. The others may be left empty.
func (r *Reader) Uses(column int) bool { return r.layout == nil || r.layout.uses(column) }

// Close reads the rows that are still held.
func (r *Reader) Close() error {
	if r.sample == nil { // its columns do not matter
		return nil
	}
	r.ended = true
	if err := r.Settle(); err != nil {
		return err
	}
	if err := cmp.Or(r.creditWaiting(), r.dates.doubt()); err != nil {
		return r.ask(err)
	}
	for field, path := range r.options.Columns {
		rare := step.Field(field) == step.FieldOp || step.Field(field) == step.FieldAccount
		if r.Open && path != "" && path != config.Unset && !r.filled[field] && !rare && r.example != "" && !r.Follows && !r.options.KeepGoing {
			return fmt.Errorf("--columns puts %s at %s, where no record has a value; correct the path, or add --keep-going", step.Field(field), step.Quote(path))
		}
	}
	return nil
}

// try reads the held rows under some options, and passes nothing on.
func (r *Reader) try(options config.Files) (trial *Reader, err error) {
	trial = &Reader{header: r.header, options: options, seen: new(Seen), out: discard{r.out}, dates: dates{order: options.DateOrder}}
	trial.layout, err = r.header.layout(options)
	if err != nil {
		return nil, err
	}
	for _, row := range slices.Concat(r.sample, r.later) {
		if err := trial.row(&row); err != nil {
			return nil, err
		}
	}
	if err := trial.creditWaiting(); err != nil || !r.ended || r.dates.settled() {
		return trial, err
	}
	return trial, trial.dates.doubt()
}

type discard struct{ Output }

func (discard) Emit(int, *step.Record, error) {}

// row reads one row. The error ends the table.
func (r *Reader) row(row *Row) error {
	if err := cmp.Or(row.Err, r.checkWidth(row)); err != nil {
		return r.release(row.Line, err)
	}
	if r.layout.needsOriginals() {
		r.remember(row.Cells)
	}
	shape, err := r.shapeOf(row.Cells, r.layout)
	if err != nil {
		return r.release(row.Line, err)
	}
	var fields step.Fields
	if err := r.fields(&fields, row.Cells, shape); err != nil {
		return r.release(row.Line, err)
	}
	if fields.Text[step.FieldOp] == "" {
		if err := r.checkKinds(row.Cells); err != nil {
			return err
		}
		if r.layout.postID != nil {
			r.tellApart(&fields, r.read(row.Cells, r.layout.postID).filled())
		}
	}
	if fields.Text[step.FieldSource] == "" && !r.layout.activations {
		original := r.read(row.Cells, shape.original).filled()
		switch {
		case original != "" && !r.seen.credit(&fields, original):
			r.await(row.Line, original, fields)
			return nil
		case original == "" && r.layout.export:
			return r.release(row.Line, shape.missingOriginal())
		}
	}
	return r.reshare(row.Line, &fields)
}

// reshare checks the fields of a row that is a reshare, or has an op.
func (r *Reader) reshare(line int, fields *step.Fields) error {
	if text := &fields.Text; r.example == "" && text[step.FieldOp] == "" && text[step.FieldSource] != text[step.FieldTarget] {
		r.example = Example(cmp.Or(text[step.FieldTargetName], text[step.FieldTarget]), "reshared",
			cmp.Or(text[step.FieldSourceName], text[step.FieldSource]), text[step.FieldTargetTime])
	}
	if r.Open {
		for field, text := range fields.Text {
			r.filled[field] = r.filled[field] || text != ""
		}
		r.filled[step.FieldTags] = r.filled[step.FieldTags] || fields.Tags != nil
	}
	if r.layout.handles {
		foldHandles(fields)
	}
	if err := r.checkSpellings(fields); err != nil {
		return err
	}
	err := r.zeroed.check(fields)
	if err == nil {
		err = r.fillRecord(fields)
	}
	if err == nil {
		return r.release(line, nil)
	}
	switch refusal, refused := errors.AsType[*step.Refusal](err); {
	case !refused:
	case refusal.Reason == step.BadTime || refusal.Reason == step.FutureTime:
		return r.localTimes(line, *fields)
	case refusal.Reason == step.RoundedID && fields.Text[step.FieldOp] == "" && !isNumeric(fields.Text[step.FieldSource]) && !isNumeric(fields.Text[step.FieldTarget]):
		refusal.Detail += ", or, as the accounts have names, do without them by adding --columns cascade=,id="
	}
	return r.release(line, err)
}

func (r *Reader) fillRecord(fields *step.Fields) error {
	if r.Follows && fields.Text[step.FieldOp] == "" {
		fields.Text[step.FieldOp] = step.OpFollow.String()
	}
	if !r.layout.activations {
		return fields.Fill(&r.record, r.out.Latest())
	}
	fields.Text[step.FieldSource] = unnamedSource
	if err := fields.Fill(&r.record, r.out.Latest()); err != nil || r.record.Op != step.OpStep {
		return err
	}
	if len(r.options.Follows) > 0 { // they will give it one
		r.record.Source = ""
	}
	if r.record.Cascade == "" {
		return step.Refuse(step.MissingField, "cascade is missing")
	}
	return nil
}

// release passes on the record, or an error in its place, unless a row before it is waiting for the order of day and month.
func (r *Reader) release(line int, err error) error {
	if err != nil {
		r.record = step.Record{}
	}
	if err := r.checkID(&r.record); err != nil {
		return err
	}
	if len(r.dates.waiting) > 0 {
		return r.dates.hold(undatedRow{line: line, record: r.record, err: err})
	}
	r.out.Emit(line, &r.record, err)
	return nil
}
