package config

import (
	"slices"
	"strings"
)

// Where is the items of --where. One without "=" is a further value for the column before it.
type Where []string

// Condition is what [Where] asks of one column.
type Condition struct {
	Column  string
	Values  []string // any of which will do; * is any that is not empty
	Negated bool
}

// Conditions returns those that a row must all meet.
func (w Where) Conditions() (conditions []Condition) {
	last := -1
	for _, item := range w {
		column, values, named := strings.Cut(item, "=")
		if !named {
			values = item
		} else {
			column, negated := strings.CutSuffix(strings.TrimSpace(column), "!")
			last = slices.IndexFunc(conditions, func(c Condition) bool { return c.Column == column && c.Negated == negated })
			if last < 0 {
				last = len(conditions)
				conditions = append(conditions, Condition{Column: column, Negated: negated})
			}
		}
		for value := range strings.SplitSeq(values, ",") {
			if last >= 0 {
				conditions[last].Values = append(conditions[last].Values, spellings(strings.TrimSpace(value))...)
			}
		}
	}
	return conditions
}

// spellings returns the ways in which tools write a value, which for true and false are several.
func spellings(value string) []string {
	switch strings.ToLower(value) {
	case "true":
		return []string{"true", "yes", "1", "1.0", "t", "y"}
	case "false":
		return []string{"false", "no", "0", "0.0", "f", "n"}
	}
	return []string{value}
}

// Holds reports whether a column's value, or any item of its list, meets the condition, in any letter case.
// An empty list is an empty value.
func (c *Condition) Holds(items ...string) bool {
	if len(items) == 0 {
		return c.Negated != slices.Contains(c.Values, "")
	}
	return c.Negated != slices.ContainsFunc(items, func(item string) bool {
		return slices.ContainsFunc(c.Values, func(want string) bool { return strings.EqualFold(want, item) || want == "*" && item != "" })
	})
}
