package columns

import (
	"regexp"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

// place is where a value is in a row: the first of its choices that has one. It is written as
// --columns takes it: a|b for choices, a+b for parts joined by a space, f(a) for one of [functions],
// and file() or constant(a) for a value that no column holds.
type place []choice

type choice struct {
	parts    []path
	function func(string) string
	constant string // if there are no parts
}

// functions take a part of a cell's text.
var functions = map[string]func(string) string{
	"retweeted":  retweeted,
	"url_author": submatch(`^https?://[^/]+/(\w+)/status`),
	"url_post":   submatch(`/status(?:es)?/(\d+)`),
	"number":     func(text string) string { return strings.Trim(text, `x"'`) }, // tools wrap an id to keep Excel from rounding it
	"hashtags":   hashtags,
	"joined":     joined,
	authorOf:     func(string) string { return "" }, // the value is in another row
}

// fileName is the place that gives the name of the table's file.
const fileName = "file()"

var call = regexp.MustCompile(`^(\w+)\((.*)\)$`)

const retweetMark = "RT @"

// retweeted returns the handle that a retweet's text begins with.
func retweeted(text string) string {
	text, found := strings.CutPrefix(text, retweetMark)
	if !found {
		return ""
	}
	rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
	return text[:len(text)-len(rest)]
}

func hashtags(text string) string {
	tags := step.Hashtags(text)
	if tags == nil {
		return ""
	}
	return "#" + strings.Join(tags, " #")
}

// joined makes one id of two parts, such as a channel and its post's number. One part alone is no id.
func joined(text string) string {
	first, second, both := strings.Cut(text, " ")
	if !both {
		return ""
	}
	return strings.TrimSuffix(first, ".0") + "/" + strings.TrimSuffix(second, ".0") // pandas writes a column with gaps as floats
}

func submatch(pattern string) func(string) string {
	re := regexp.MustCompile(pattern)
	return func(text string) string {
		if m := re.FindStringSubmatch(text); m != nil {
			return m[1]
		}
		return ""
	}
}

// place leaves out the choices whose columns the table lacks.
func (h *header) place(text string) (p place) {
	if column := h.exact(text); column >= 0 {
		return place{{parts: []path{{column: column}}}}
	}
	for name := range strings.SplitSeq(text, "|") {
		var c choice
		switch m := call.FindStringSubmatch(name); {
		case m == nil:
		case m[1] == "constant":
			p = append(p, choice{constant: m[2]})
			continue
		case name == fileName:
			p = append(p, choice{constant: h.File})
			continue
		case functions[m[1]] != nil:
			c.function, name = functions[m[1]], m[2]
		}
		parts := strings.Split(name, "+")
		for _, part := range parts {
			if path, found := h.path(part); found && part != "" && part != config.Unset {
				c.parts = append(c.parts, path)
			}
		}
		if len(c.parts) == len(parts) {
			p = append(p, c)
		}
	}
	return p
}

// has reports whether the table has a place. A path into a cell must lead to a value in the sample.
func (h *header) has(text string) bool {
	p := h.place(text)
	return slices.ContainsFunc(p, func(c choice) bool { return c.parts == nil || len(c.parts[0].keys) == 0 }) || p != nil && h.values(text) != nil
}

// columns returns those that the place reads.
func (p place) columns() (columns []int) {
	for _, c := range p {
		for _, part := range c.parts {
			columns = append(columns, part.column)
		}
	}
	return columns
}

// lastColumn is the furthest column that the place reads, or -1.
func (p place) lastColumn() int { return slices.Max(append(p.columns(), -1)) }

func (h *header) read(cells []Cell, p place) Cell {
	if len(p) == 1 && len(p[0].parts) == 1 && p[0].function == nil { // as nearly all are
		if at := &p[0].parts[0]; at.keys == nil && at.column < min(len(cells), len(h.Names)) {
			return cells[at.column]
		}
	}
	return h.choose(cells, p)
}

func (h *header) choose(cells []Cell, p place) (c Cell) {
	for i := range p {
		choice := &p[i]
		if choice.parts == nil {
			return Cell{choice.constant, Exact}
		}
		c = h.cell(cells, choice.parts[0])
		for _, part := range choice.parts[1:] {
			c.Text = strings.TrimSpace(c.filled() + " " + h.cell(cells, part).filled())
		}
		if choice.function != nil {
			c = Cell{strings.TrimSpace(choice.function(c.prose(" "))), Exact}
		}
		if i+1 < len(p) && c.filled() != "" {
			break
		}
	}
	return c
}
