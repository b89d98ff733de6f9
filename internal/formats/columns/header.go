package columns

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// header is the names of a table's columns, with its first rows as evidence of what they hold.
type header struct {
	Table
	names   []string // those of the table, then those of its constants
	plain   []string
	indexes map[string]int // of the names
	nested  []nestedCell   // by column
	sample  []Row
}

func (h *header) setNames(names []string) {
	h.Names, h.plain = names, nil
	h.names = slices.Clone(names)
	for _, constant := range h.Constants {
		h.names = append(h.names, constant.Name)
	}
	h.indexes = make(map[string]int, len(h.names))
	for i, name := range h.names {
		switch _, seen := h.indexes[name]; {
		case seen && i >= len(names): // the table's own column stands
			h.names[i] = ""
		case seen && name != "": // so that a question can tell the two apart
			h.names[i] = fmt.Sprintf("%s (%d)", name, i+1)
		}
		h.indexes[h.names[i]] = i
		h.plain = append(h.plain, plain(h.names[i]))
	}
	h.nested = make([]nestedCell, len(h.names))
}

// plain drops case, punctuation and a note in brackets, as in "Target Time (UTC)".
// It keeps a leading underscore, behind which databases put their own fields, such as _id.
func plain(name string) string {
	if note := strings.IndexAny(name, "(（"); note >= 0 {
		name = name[:note]
	}
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	if strings.HasPrefix(name, "_") {
		return "_" + letters
	}
	return letters
}

// exact returns the index of the column with just this name, or -1.
func (h *header) exact(name string) int {
	if i, found := h.indexes[name]; found && name != "" && h.names[i] == name {
		return i
	}
	return -1
}

// column returns the index of the column with this name, however it is spelled, or -1.
func (h *header) column(name string) int {
	if i := h.exact(name); i >= 0 || plain(name) == "" {
		return i
	}
	return slices.Index(h.plain, plain(name))
}

// path is a column, and the keys that lead on into the list or object in its cell.
type path struct {
	column int
	keys   []string
}

// path finds a name, a column's number, or keys joined by dots.
func (h *header) path(name string) (_ path, found bool) {
	if n, err := strconv.Atoi(name); err == nil && h.exact(name) < 0 {
		return path{column: n - 1}, n >= 1 && n <= len(h.Names)
	}
	keys := strings.Split(name, ".")
	for n := len(keys); n > 0; n-- {
		if column := h.column(strings.Join(keys[:n], ".")); column >= 0 {
			return path{column, keys[n:]}, true
		}
	}
	// Parquet keeps a list of objects as one list for each key, so a.0.b is a.b.0.
	if i := slices.IndexFunc(keys, isInteger); i > 0 {
		column := h.column(strings.Join(slices.Concat(keys[:i], keys[i+1:]), "."))
		return path{column, keys[i : i+1]}, column >= 0
	}
	return path{}, false
}

func (h *header) cell(cells []Cell, p path) (c Cell) {
	if p.column >= len(h.Names) {
		c = Cell{h.Constants[p.column-len(h.Names)].Value, Exact}
	} else if p.column < len(cells) {
		c = cells[p.column]
	}
	if len(p.keys) > 0 {
		return JSONCell(h.nested[p.column].parse(c.Text).Get(p.keys...))
	}
	return c
}

// values returns what a place holds in the sample, less the gaps.
func (h *header) values(name string) []string { return h.valuesAt(h.place(name)) }

func (h *header) valuesAt(p place) (values []string) {
	for _, row := range h.sample {
		if value := h.read(row.Cells, p).filled(); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// leaves returns the names of the columns, with the paths to an object's members in place of the column that holds it.
func (h *header) leaves() (names []string) {
	const maxDepth, maxLeaves = 3, 2000
	seen := map[string]bool{"": true}
	add := func(name string) {
		if !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	var addMembers func(name string, object rawjson.Value, depth int)
	addMembers = func(name string, object rawjson.Value, depth int) {
		for key, member := range object.Members() {
			if member.Kind() == rawjson.Object && depth < maxDepth {
				addMembers(name+"."+key, member, depth+1)
			} else if len(names) < maxLeaves {
				add(name + "." + key)
			}
		}
	}
	for column, name := range h.names {
		before := len(names)
		for _, row := range h.sample {
			if v := h.nested[column].parse(h.cell(row.Cells, path{column: column}).Text); v.Kind() == rawjson.Object {
				addMembers(name, v, 1)
			}
		}
		if len(names) == before {
			add(name)
		}
	}
	return filter(names, func(name string) bool { return !seen[name+"_str"] }) // X gives each id twice
}

// list quotes the first few of some names or values, for a message.
func list(texts []string) string {
	const most = 12
	var quoted []string
	for _, text := range texts[:min(most, len(texts))] {
		quoted = append(quoted, step.Quote(text))
	}
	if len(texts) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}

// distinct drops repeats, and keeps the order.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	return filter(texts, func(text string) bool {
		first := !seen[text]
		seen[text] = true
		return first
	})
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// mostly reports whether over half of the values pass a test. A few bad rows must not change how a table is read.
func mostly(values []string, test func(string) bool) bool {
	return 2*len(filter(values, test)) > len(values)
}
