package columns

import (
	"fmt"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

// twins returns the other columns that have the name of one, as after two tables were joined.
func (h *header) twins(column int) (others []int) {
	if column < 0 || column >= len(h.Names) {
		return nil
	}
	for i, name := range h.Names {
		if i != column && h.names[i] != "" && strings.EqualFold(name, h.Names[column]) {
			others = append(others, i)
		}
	}
	return others
}

func (h *header) isTwin(place string) bool { return h.twins(h.place(place).lastColumn()) != nil }

// withChosenTwins returns a header in which a twin that the user has named is the only column of its name.
func (h *header) withChosenTwins(given config.Columns) *header {
	chosen := *h
	chosen.names = slices.Clone(h.names)
	chosen.plain = slices.Clone(h.plain)
	for _, place := range given {
		for _, twin := range h.twins(h.place(place).lastColumn()) {
			if !slices.Contains(given[:], h.names[twin]) {
				chosen.names[twin], chosen.plain[twin] = "", ""
			}
		}
	}
	return &chosen
}

// checkTwins returns a [*doubt] if an export's field is in a column whose twin holds something else.
func (h *header) checkTwins(s *shape, given config.Columns) error {
	for _, field := range s.fields {
		for _, column := range s.places[field].columns() {
			twins := h.twins(column)
			differs := func(twin int) bool { return !slices.Equal(h.values(h.names[twin]), h.values(h.names[column])) }
			if given[field] == "" && slices.ContainsFunc(twins, differs) {
				return h.whichTwin(field, append([]int{column}, twins...))
			}
		}
	}
	return nil
}

// whichTwin shows some values of each column, since the names do not tell them apart.
func (h *header) whichTwin(field step.Field, columns []int) *doubt {
	d := &doubt{cause: fmt.Sprintf("%d columns are called %s, and each could be the %s", len(columns), step.Quote(h.Names[columns[0]]), field)}
	for _, column := range columns {
		values := h.values(h.names[column])
		d.answers = append(d.answers, answer{
			meaning: fmt.Sprintf("the %s is column %d, which begins %s", field, column+1, list(values[:min(2, len(values))])),
			apply:   func(o *config.Files) { o.Columns[field] = h.flagName(h.names[column]) },
		})
	}
	return d
}
