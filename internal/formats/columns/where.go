package columns

import (
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

// LeftOut is the outcome of a row that does not meet --where. It is advice for an input in which none does.
type LeftOut string

func (l LeftOut) Error() string { return string(l) }

// Filter is a [config.Condition] that knows how cells hold lists.
type Filter struct {
	config.Condition
	place  place
	onTags bool // which may be separated by spaces, and spelled in many ways
	list   nestedCell
}

// Filters returns the conditions of --where.
func Filters(where config.Where) []Filter { return new(header).filters(where.Conditions(), "") }

// filters finds the conditions' columns. The name tags stands for the tags' place, unless a column has it.
func (h *header) filters(conditions []config.Condition, tags string) []Filter {
	filters := make([]Filter, len(conditions))
	for i, c := range conditions {
		f := &filters[i]
		f.Condition = c
		f.place = h.place(c.Column)
		if f.place == nil && c.Column == step.FieldTags.String() {
			f.place = h.place(tags)
		}
		f.onTags = tagNames.fits(c.Column) || tags != "" && plain(c.Column) == plain(tags)
		if f.onTags {
			f.Values = canonicalTags(c.Values)
		}
	}
	return filters
}

func canonicalTags(tags []string) []string {
	canonical := make([]string, len(tags))
	for i, tag := range tags {
		canonical[i] = step.CanonicalTag(tag)
	}
	return canonical
}

// Admits reports whether a cell meets the condition, as a whole or by any item of the list that it is.
func (f *Filter) Admits(c Cell) bool {
	value := c.filled()
	isObject := c.Form == Nested && strings.HasPrefix(value, "{")
	if !f.onTags && (isObject || !strings.ContainsAny(value, "[,;|")) {
		return f.Holds(value)
	}
	items := f.list.tags(value)
	if len(items) > 0 {
		items = append(items, value)
	}
	if f.onTags {
		return f.AdmitsTags(items)
	}
	return f.Holds(items...)
}

// AdmitsTags reports whether some tags meet a condition on tags.
func (f *Filter) AdmitsTags(tags []string) bool { return f.Holds(canonicalTags(tags)...) }

func (h *header) meets(cells []Cell, filters []Filter) bool {
	for i := range filters {
		if f := &filters[i]; !f.Admits(h.read(cells, f.place)) {
			return false
		}
	}
	return true
}

// holdings says what the columns of some conditions hold, for an input in which no row meets them.
func (h *header) holdings(filters []Filter) string {
	var holds []string
	for i := range filters {
		held := "nothing"
		if values := distinct(h.valuesAt(filters[i].place)); values != nil {
			held = list(values)
		}
		holds = append(holds, step.Quote(filters[i].Column)+" holds "+held)
	}
	return "in the first rows, " + strings.Join(slices.Compact(holds), ", and ")
}
