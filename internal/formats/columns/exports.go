package columns

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"bellwether/config"
	"bellwether/pkg/step"
)

//go:embed exports.yaml
var exportsYAML string

// export is what some tool writes. The top of exports.yaml explains the fields.
type export struct {
	Name                string
	Has, Lacks          []string
	Handles, Sourceless bool
	Within              string
	Columns             config.Columns
	Reshares, Quotes    []exportKind
}

type exportKind struct {
	Where   config.Where
	Within  string
	Columns config.Columns
}

var exports = sync.OnceValue(func() (all []export) {
	decoder := yaml.NewDecoder(strings.NewReader(exportsYAML))
	decoder.KnownFields(true)
	if err := decoder.Decode(&all); err != nil {
		panic(err)
	}
	return all
})

// export finds the export that the table is, and the key that its records stand under, if any.
// A user who names the accounts' columns, or says that the file holds steps, means no export.
// Choosing between two columns of one name, or giving a constant, only adjusts it.
func (h *header) export(o config.Files) (_ *export, within string) {
	names := func(field step.Field) bool {
		given := o.Columns[field]
		isConstant := h.place(given) != nil && h.place(given).columns() == nil
		return given != "" && !isConstant && !h.isTwin(given)
	}
	if h.Follows || names(step.FieldSource) || names(step.FieldTarget) || o.InputFormat == "steps" || h.hasOwnNames() {
		return nil, ""
	}
	for i := range exports() {
		e := &exports()[i]
		if o.InputFormat == "activations" && !e.Sourceless {
			continue
		}
		for _, within := range slices.Compact([]string{"", e.Within}) {
			has := func(place string) bool { return h.has(under(within, place)) }
			if !slices.ContainsFunc(e.Has, func(place string) bool { return !has(place) }) && !slices.ContainsFunc(e.Lacks, has) {
				return e, within
			}
		}
	}
	return nil, ""
}

var pathInPlace = regexp.MustCompile(`[^|]+`)

// under puts a key before each choice of a place.
func under(key, place string) string {
	if key == "" {
		return place
	}
	return pathInPlace.ReplaceAllString(place, key+".$0")
}

// exportLayout lays a table out as the export does, but for what the user's flags replace.
func (h *header) exportLayout(e *export, within string, o config.Files) (*layout, error) {
	l := &layout{name: e.Name, export: true, handles: e.Handles, opaque: !e.Handles, activations: e.Sourceless}
	if e.Sourceless && len(o.Follows) == 0 && !o.SourceOptional {
		return nil, fmt.Errorf("a table of %s does not say who was reshared, so only bellwether rings can use it, unless you add --follows FILE", e.Name)
	}
	if e.Columns[step.FieldTarget] == fileName && o.Columns[step.FieldTarget] == "" && !isInteger(h.File) {
		return nil, h.which(step.FieldTarget, []string{fileName},
			e.Name+" gives the account that reshared only as the file's name, and this one is no id; --columns 'target=constant(ID)' gives another")
	}
	chosen := h.withChosenTwins(o.Columns)
	kinds := e.Reshares
	if kinds == nil {
		kinds = []exportKind{{}}
	}
	if o.Quotes {
		kinds = slices.Concat(kinds, e.Quotes)
	}
	conditions := o.Where.Conditions()
	for _, k := range kinds {
		columns := o.Columns
		for field, given := range columns {
			own := under(within, cmp.Or(under(k.Within, k.Columns[field]), e.Columns[field]))
			if given == "" || h.isTwin(given) && slices.Contains(chosen.place(own).columns(), h.place(given).lastColumn()) {
				columns[field] = own
			}
		}
		where := slices.DeleteFunc(k.Where.Conditions(), func(c config.Condition) bool {
			return slices.ContainsFunc(conditions, func(g config.Condition) bool { return plain(g.Column) == plain(c.Column) })
		})
		shape := chosen.shape(columns)
		shape.where = h.filters(where, "")
		shape.needsSource = k.Where != nil || e.Sourceless
		shape.marks = []mark{{shape.places[step.FieldCascade], namesPost}}
		if err := chosen.checkTwins(&shape, o.Columns); err != nil {
			return nil, err
		}
		l.shapes = append(l.shapes, shape)
	}
	switch first := &l.shapes[0]; {
	case o.Columns[step.FieldID] != "":
	case first.places[step.FieldID] != nil:
		l.guessedID = first.columns[step.FieldID]
	default:
		l.postID = h.place(under(within, "id"))
	}
	return l, nil
}
