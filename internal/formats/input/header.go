package input

import (
	"slices"
	"strconv"
	"strings"

	"bellwether/internal/formats/columns"
	"bellwether/pkg/step"
)

// titleLines is how many lines may stand above the header.
const titleLines = 100

// headerSearch finds the header among a table's first rows: the first that names all the
// fields or, for the sake of a clear message, the one that comes closest.
type headerSearch struct {
	*scanner
	cells []columns.Cell // of the best so far
	found int            // how many fields they name
	width int            // how many of them are filled
}

// offer reports whether a row is the best so far.
func (h *headerSearch) offer(cells []columns.Cell, leastFound int) bool {
	names := slices.DeleteFunc(texts(cells), func(text string) bool { return text == "" })
	found, _ := columns.Match(names, nil, h.Follows, h.Options)
	width := len(names)
	if found < leastFound || found < h.found || found == h.found && width <= h.width {
		return false
	}
	h.cells, h.found, h.width = cells, found, width
	return true
}

// done reports whether no later row could be better. Columns that go by number need no header.
func (h *headerSearch) done() bool {
	return h.found >= columns.AllFound || h.width > 1 && (h.isNumbered() || h.isBarePair())
}

func (h *headerSearch) isNumbered() bool {
	place := h.Options.Columns[step.FieldTarget]
	if strings.HasSuffix(place, ")") { // as in file()
		place = h.Options.Columns[step.FieldTargetTime]
	}
	_, err := strconv.Atoi(place)
	return err == nil && !h.Follows
}

// isBarePair reports whether follows are a list of pairs of integers, as graphs are published.
func (h *headerSearch) isBarePair() bool {
	return h.Follows && len(h.cells) == 2 && strings.Trim(h.cells[0].Text+h.cells[1].Text, "0123456789") == ""
}

// describe returns the columns. If the table is headerless, the best row is its first row of values.
func (h *headerSearch) describe() columns.Table {
	switch {
	case h.isBarePair():
		return columns.Table{Names: []string{"source", "target"}, Headerless: true}
	case h.found > 1 || !columns.IsData(h.cells):
		return columns.Table{Names: texts(h.cells)}
	}
	names := make([]string, len(h.cells))
	for i := range names {
		names[i] = strconv.Itoa(i + 1)
	}
	return columns.Table{Names: names, Headerless: true}
}

func texts(cells []columns.Cell) []string {
	texts := make([]string, len(cells))
	for i, c := range cells {
		texts[i] = c.Text
	}
	return texts
}

// isBlankOr reports whether a row is empty, or is the header again, as in files that were joined.
func isBlankOr(header, cells []columns.Cell) bool {
	return slices.EqualFunc(cells, header, func(a, b columns.Cell) bool { return a.Text == b.Text }) ||
		!slices.ContainsFunc(cells, func(c columns.Cell) bool { return c.Text != "" && c.Text != "\x1a" })
}
