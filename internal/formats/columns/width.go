package columns

import (
	"regexp"
	"slices"
	"strings"

	"bellwether/pkg/step"
)

// widths is what the rows so far tell about the end of the last.
type widths struct {
	lastCell string
	short    int // the cells of the latest row that had fewer than the header
}

// checkWidth refuses a row of text whose cells may have slipped, or whose end is missing.
func (r *Reader) checkWidth(row *Row) error {
	if r.Open || r.Whole || row.Err != nil {
		return nil
	}
	cells, places := row.Cells, &r.layout.shapes[0].places
	width := len(r.Names)
	switch {
	case len(cells) > width && slices.ContainsFunc(cells[width:], func(c Cell) bool { return c.Text != "" }):
		return step.Refuse(step.BadRow, "the row has %d cells, not %d; a cell that holds the delimiter needs quotes", len(cells), width)
	case len(cells) >= width:
	case len(cells) > r.layout.lastNeeded:
		// People leave off empty cells at the end.
	case row.Unended && len(cells) != r.widths.short:
		return step.Refuse(step.CutOff, "the last line has %d of %d cells and no line break; it was cut off", len(cells), width)
	case !parsesAsTime(r.read(cells, places[step.FieldTargetTime]).Text):
		// A time in its place shows that the row is no piece of another.
		return step.Refuse(step.BadRow, "the row has %d cells, not %d, and no time; a cell that holds a line break needs quotes", len(cells), width)
	default:
		r.widths.short = len(cells)
	}
	// A Unix time that was cut off still parses, as a much earlier time.
	last := cells[len(cells)-1]
	if row.Unended && places[step.FieldTargetTime].lastColumn() == len(cells)-1 && last.Form == Bare && isCutShort(last.Text, r.widths.lastCell) {
		return step.Refuse(step.CutOff, "the last line has no line break, and its time, %s, is shorter than the one before; it was cut off", step.Quote(last.Text))
	}
	r.widths.lastCell = last.Text
	return nil
}

func parsesAsTime(text string) bool {
	_, known := parseTime(text)
	return known
}

var wholeTime = regexp.MustCompile(`^(\d{10,}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)`)

// isCutShort reports whether a time stops before the whole seconds of the one before it do.
func isCutShort(when, before string) bool {
	return when != "" && len(when) < len(wholeTime.FindString(before)) && !strings.Contains(when, "/")
}
