package columns

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itlightning/dateparse"

	"bellwether/pkg/step"
)

// maxUndated bounds the rows that wait for a date to show its order.
const maxUndated = 200_000

// dates settles whether 01/02/2026 is in January or February. It never
// guesses: rows wait until a day above 12 shows the order of the whole table.
type dates struct {
	order   string // "dmy", "mdy", or anything else while unknown
	example string // the first date that could be either
	waiting []undatedRow
}

// undatedRow is a row whose date could be either, or a later one that keeps its place behind it.
type undatedRow struct {
	line   int
	fields *step.Fields // of the first kind
	record step.Record
	err    error
}

func (d *dates) settled() bool { return d.order == "dmy" || d.order == "mdy" }

func (d *dates) hold(row undatedRow) error {
	d.waiting = append(d.waiting, row)
	if len(d.waiting) > maxUndated {
		return d.doubt()
	}
	return nil
}

// doubt returns a [*doubt] if rows are waiting.
func (d *dates) doubt() error {
	if len(d.waiting) == 0 {
		return nil
	}
	return &doubt{fmt.Sprintf("line %d: day and month are ambiguous in %s", d.waiting[0].line, step.Quote(d.example)), []answer{
		{"the day comes first", dateOrder("dmy")}, {"the month comes first", dateOrder("mdy")},
	}}
}

// localTimes reads a row again, whose times may be written as some country writes them.
func (r *Reader) localTimes(line int, fields step.Fields) error {
	d, source, target := &r.dates, &fields.Text[step.FieldSourceTime], &fields.Text[step.FieldTargetTime]
	var sourceSure, targetSure bool
	*source, sourceSure = d.respell(*source)
	*target, targetSure = d.respell(*target)
	if (!sourceSure || !targetSure) && !d.settled() {
		return d.hold(undatedRow{line: line, fields: new(fields)})
	}
	if waiting := d.waiting; d.settled() {
		d.waiting = nil
		for _, w := range waiting {
			if w.fields == nil {
				r.out.Emit(w.line, &w.record, w.err)
			} else if err := r.localTimes(w.line, *w.fields); err != nil {
				return err
			}
		}
	}
	if !sourceSure { // the target's time has settled it
		*source, _ = d.respell(*source)
	}
	err := r.fillRecord(&fields)
	if refusal, refused := errors.AsType[*step.Refusal](err); refused && refusal.Reason == step.BadTime && zoneName.MatchString(*source+" "+*target) {
		refusal.Detail += "; a zone's name can mean several zones, so write its offset, such as +01:00"
	}
	return r.release(line, err)
}

var (
	numericDate   = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b`)
	dottedClock   = regexp.MustCompile(` (\d\d?)\.(\d\d)(?:\.(\d\d))?$`)
	groupedNumber = regexp.MustCompile(`^(\d{1,3}(?:[,.'’ ]\d{3}){3,}|\d+)(?:[.,](\d+))?([eE]\+?\d+)?$`)
	zoneName      = regexp.MustCompile(`\d [A-Z]{2,4}T\b`)
	compactDate   = regexp.MustCompile(`^(19|20)\d{12}$`) // as milliseconds, it would be centuries away
	// wrappedTime is Gephi's set of one time, or JavaScript's time with its zone's name in brackets.
	wrappedTime = regexp.MustCompile(`^<\[([^,;]*)\]>$|^(.* GMT[-+]\d{4}) \(.*\)$`)
)

// respell writes a time in a form that package step reads. It leaves what it
// does not know, and reports false if that is for want of the order.
func (d *dates) respell(original string) (_ string, sure bool) {
	text := wrappedTime.ReplaceAllString(strings.Join(strings.Fields(original), " "), "$1$2")
	if m := groupedNumber.FindStringSubmatch(text); m != nil && !compactDate.MatchString(text) {
		return strings.TrimSuffix(plain(m[1])+"."+m[2], ".") + m[3], true
	}
	if m := numericDate.FindStringSubmatch(text); m != nil {
		if m[2] == "-" && len(m[4]) == 2 { // the year may be at either end
			return original, true
		}
		if !d.settle(m[1], m[3]) {
			d.example = cmp.Or(d.example, text)
			return original, false
		}
		text = m[1] + "/" + m[3] + "/" + m[4] + dottedClock.ReplaceAllString(text[len(m[0]):], " $1:$2:$3")
	}
	t, err := dateparse.ParseIn(strings.TrimSuffix(text, ":"), time.UTC, dateparse.PreferMonthFirst(d.order != "dmy"))
	// The library takes an unknown zone for UTC, and a time of day for a date.
	zone, offset := t.Zone()
	if err == nil && (offset != 0 || zone == "" || zone == "UTC" || zone == "GMT") && t.Year() > 0 && !strings.Contains(text[:min(3, len(text))], ":") {
		return t.Format(time.RFC3339Nano), true
	}
	return original, true
}

// settle learns the order from the first two numbers of a date, and reports whether that date can now be read.
func (d *dates) settle(first, second string) bool {
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second)
	switch {
	case d.settled():
	case a > 12 && a <= 31 && b <= 12:
		d.order = "dmy"
	case b > 12 && b <= 31 && a <= 12:
		d.order = "mdy"
	default:
		return a == b || a > 12 || b > 12
	}
	return true
}
