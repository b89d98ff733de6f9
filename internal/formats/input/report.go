package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"bellwether/internal/formats/columns"
	"bellwether/internal/formats/decode"
	"bellwether/pkg/step"
)

// Report accounts for every row that was read.
type Report struct {
	Read        int
	Repeated    int
	SelfSteps   int // and self-follows
	NotReshares int
	LeftOut     int // by --where
	Deleted     int // by or of an account that the file shows only as deleted
	Uncredited  int // activations with no followed account before them
	Removed     int // by a retraction or an erasure
	Refused     int
	Streamed    bool // the rows were passed on as they came, so repeats are not known

	reasons  []*tally
	readings []*reading
	current  *reading // of the last row
	origin   *Origin
	parts    []part // the last is that of the last row
}

// reading is one way in which files were read, with the first reshare as an example.
type reading struct {
	first   *Origin
	last    string // the name of the latest file
	others  int    // files that were read in the same way
	example string
	shown   bool
}

// tally counts the refusals of one reason.
type tally struct {
	reason step.Reason
	count  int
	detail string // of the first
	places []place
	shown  bool
}

type place struct {
	file string
	line int
}

// Count notes that a row was read, and reports whether it holds a record.
func (r *Report) Count(row *Row) bool {
	if row.Origin != r.origin {
		r.begin(row.Origin)
	}
	part := &r.parts[len(r.parts)-1]
	if row.Err == nil {
		r.Read++
		part.add(&row.Record)
		if r.current != nil && r.current.example == "" && row.Record.Source != row.Record.Target {
			r.current.example = example(&row.Record)
		}
		return true
	}
	if cause, ok := errors.AsType[PassedOver](row.Err); ok {
		part.cause = cause
		return false
	}
	r.Read++
	refusal, refused := errors.AsType[*step.Refusal](row.Err)
	_, leftOut := errors.AsType[columns.LeftOut](row.Err)
	switch {
	case refused && refusal.Reason == step.DeletedAccount:
		r.Deleted++
		part.deleted = true
	case refused:
		r.refuse(place{row.Origin.Name, row.Line}, refusal)
		part.refused = true
	case leftOut:
		r.LeftOut++
		part.cause = cmp.Or(part.cause, row.Err)
	default:
		r.NotReshares++
		if row.Err != decode.ErrNotReshare { //nolint:errorlint // only a wrapped one has advice
			part.cause = row.Err
		}
	}
	return false
}

func (r *Report) begin(origin *Origin) {
	if r.origin == nil || r.origin.Name != origin.Name {
		r.parts = append(r.parts, part{name: origin.Name})
	}
	r.origin, r.current = origin, nil
	if origin.Format == "" {
		return
	}
	i := slices.IndexFunc(r.readings, func(known *reading) bool { return known.first.Format == origin.Format })
	if i < 0 {
		i = len(r.readings)
		r.readings = append(r.readings, &reading{first: origin, last: origin.Name})
	}
	r.current = r.readings[i]
	if r.current.last != origin.Name {
		r.current.last = origin.Name
		r.current.others++
	}
}

func example(r *step.Record) string {
	target := cmp.Or(r.TargetName, r.Target)
	source := cmp.Or(r.SourceName, r.Source)
	switch r.Op {
	case step.OpStep:
		return columns.Example(target, "reshared", source, r.TargetTime.String())
	case step.OpFollow:
		return columns.Example(target, "follows", source, "")
	}
	return ""
}

// refuse notes that a row that was read is refused.
func (r *Report) refuse(here place, refusal *step.Refusal) {
	const linesShown = 3
	r.Refused++
	i := slices.IndexFunc(r.reasons, func(t *tally) bool { return t.reason == refusal.Reason })
	if i < 0 {
		i = len(r.reasons)
		r.reasons = append(r.reasons, &tally{reason: refusal.Reason, detail: refusal.Detail})
	}
	t := r.reasons[i]
	t.count++
	if len(t.places) < linesShown && !slices.Contains(t.places, here) {
		t.places = append(t.places, here)
	}
}

// Used is how many rows are left.
func (r *Report) Used() int {
	return r.Read - r.Repeated - r.SelfSteps - r.NotReshares - r.LeftOut - r.Deleted - r.Uncredited - r.Removed - r.Refused
}

// CheckRefusals fails if over 1% of the rows were refused, unless told to keep going.
func CheckRefusals(refused, read int, keepGoing bool) error {
	if keepGoing || refused*100 <= read {
		return nil
	}
	if refused == read {
		return errors.New("every row was refused")
	}
	return fmt.Errorf("%s of %s refused, which is over 1%%; correct the input, or add --keep-going to use the rest", Commas(refused), Plural(read, "row"))
}

// PrintNews says how files were read, and explains the first refusal of each reason. It says nothing twice.
func (r *Report) PrintNews(w io.Writer) {
	for _, reading := range r.readings {
		if reading.shown || reading.example == "" {
			continue
		}
		files := reading.first.Name
		reading.shown = true
		if reading.others > 0 {
			files += " and " + Plural(reading.others, "other")
		}
		fmt.Fprintf(w, "%s, read as %s: %s\n", files, reading.first.Format, reading.example)
	}
	for _, t := range r.reasons {
		if !t.shown {
			fmt.Fprintf(w, "%s: line %d: %s\n", t.places[0].file, t.places[0].line, t.detail)
			t.shown = true
		}
	}
}

// Print ends the account with the line of counts.
func (r *Report) Print(w io.Writer) {
	r.PrintNews(w)
	r.printUnused(w)
	slices.SortStableFunc(r.reasons, func(a, b *tally) int { return cmp.Compare(b.count, a.count) })
	var reasons []string
	for _, t := range r.reasons {
		reasons = append(reasons, fmt.Sprintf("%s %s at %s", Commas(t.count), t.reason, t.where()))
	}
	counts := []string{Commas(r.Used()) + " used"}
	if !r.Streamed {
		counts = append(counts, Commas(r.Repeated)+" repeated")
	}
	for _, part := range []struct {
		count int
		what  string
	}{
		{r.SelfSteps, "from an account to itself"}, {r.NotReshares, "not reshares"}, {r.LeftOut, "left out by --where"},
		{r.Deleted, "by or of deleted accounts"},
		{r.Uncredited, "with no one to credit"}, {r.Removed, "retracted or erased"},
	} {
		if part.count > 0 {
			counts = append(counts, Commas(part.count)+" "+part.what)
		}
	}
	refused := Commas(r.Refused) + " refused"
	if r.Refused > 0 {
		refused += " (" + strings.Join(reasons, "; ") + ")"
	}
	fmt.Fprintf(w, "%s read: %s, %s\n", Plural(r.Read, "row"), strings.Join(counts, ", "), refused)
}

func (t *tally) where() string {
	var lines []string
	for _, p := range t.places {
		if p.file == t.places[0].file {
			lines = append(lines, strconv.Itoa(p.line))
		} else {
			lines = append(lines, fmt.Sprintf("%d of %s", p.line, p.file))
		}
	}
	if t.count > len(lines) {
		lines = append(lines, "…")
	}
	if len(lines) == 1 {
		return "line " + lines[0]
	}
	return "lines " + strings.Join(lines, ", ")
}

// Plural writes a count of things, as in "1,200 rows".
func Plural(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Commas(n) + " " + thing + "s"
}

// Commas writes a count with its thousands set off.
func Commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Commas(n/1000), n%1000)
}
