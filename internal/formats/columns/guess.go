package columns

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

// guess finds the fields of a table that is no known export. It takes a column only
// where its name and its values leave one reading. Otherwise it returns a [*doubt].
type guess struct {
	*header
	options     config.Files
	columns     config.Columns
	leaves      []string
	activations bool
}

func (h *header) guessLayout(o config.Files) (*layout, error) {
	if o.Columns[step.FieldSource] == config.Unset { // only such a log has no source
		o.InputFormat = "activations"
	}
	g := &guess{header: h, options: o, columns: o.Columns, leaves: h.names}
	if !h.hasOwnNames() {
		g.leaves = h.leaves()
	}
	for _, find := range []func() error{g.op, g.accounts, g.targetTime, g.optional, g.text} {
		if err := find(); err != nil {
			return nil, err
		}
	}
	s := h.shape(g.columns)
	s.needsSource = h.Follows || g.activations || g.columns[step.FieldSource] == "" || edgeSource.fits(g.columns[step.FieldSource])
	l := &layout{name: g.describe(), shapes: []shape{s}, activations: g.activations, ownNames: h.hasOwnNames(), kinds: g.kindColumns()}
	l.opaque = h.Follows || g.isOwn(step.FieldTarget) && (g.isOwn(step.FieldSource) || g.activations) || g.columns[step.FieldTarget] == ""
	switch id := g.columns[step.FieldID]; {
	case o.Columns[step.FieldID] != "":
	case id != "" && (!h.hasOwnNames() || g.numbersRows(id)):
		l.guessedID = id
	case id == "" && !h.hasOwnNames():
		ids := filter(g.free(postID), func(name string) bool { return !g.numbersRows(name) })
		l.postID = h.place(strings.Join(ids, "|"))
	}
	return l, nil
}

func (g *guess) isOwn(field step.Field) bool { return plain(g.columns[field]) == plain(field.String()) }

// free returns the columns of some meanings that no field has taken.
func (g *guess) free(meanings ...meaning) []string {
	return filter(g.leaves, func(name string) bool {
		return slices.ContainsFunc(meanings, func(m meaning) bool { return m.fits(name) }) && !g.taken(name) && !g.holdsFlags(name)
	})
}

func (g *guess) taken(name string) bool {
	return slices.ContainsFunc(g.columns[:], func(c string) bool { return c == name || c != "" && plain(c) == plain(name) && plain(c) != "" })
}

// candidates are the column under a field's own name or, failing that, those of some meanings.
func (g *guess) candidates(field step.Field, meanings ...meaning) []string {
	own := filter(g.names, func(name string) bool {
		return plain(name) == plain(field.String()) && !g.taken(name) && (g.hasOwnNames() || !g.holdsFlags(name))
	})
	if own != nil {
		return own
	}
	return g.free(meanings...)
}

// assign gives a field its one candidate, unless the user has given it a column.
func (g *guess) assign(field step.Field, candidates []string) error {
	if g.columns[field] != "" || candidates == nil {
		return nil
	}
	if len(candidates) > 1 {
		return g.which(field, candidates, fmt.Sprintf("each of %s could be the %s", list(candidates), field))
	}
	g.columns[field] = candidates[0]
	return nil
}

// which returns a [*doubt] with an answer for each column that could hold a field.
func (h *header) which(field step.Field, candidates []string, cause string) error {
	d := &doubt{cause: cause}
	for _, name := range candidates {
		d.answers = append(d.answers, answer{apply: func(o *config.Files) { o.Columns[field] = h.flagName(name) }})
	}
	return d
}

// flagName gives a column's number if --columns could not take its name.
func (h *header) flagName(name string) string {
	if column := h.exact(name); column >= 0 && (strings.ContainsAny(name, ",=:[]{}\"'\n\\") || name != strings.TrimSpace(name)) {
		return fmt.Sprint(column + 1)
	}
	return name
}

func (g *guess) missing(field step.Field) error {
	advice := "or give its number"
	if field != step.FieldTargetTime {
		advice = "its number, file() if the file's name gives it, or constant(ID)"
	}
	return fmt.Errorf("no column is the %s among %s; name it with --columns %s=NAME, %s", field, list(g.leaves), field, advice)
}

// op finds the columns of records other than steps.
func (g *guess) op() error {
	if err := g.assign(step.FieldOp, g.candidates(step.FieldOp)); err != nil || !g.hasOp() {
		return err
	}
	return cmp.Or(g.assign(step.FieldAccount, g.candidates(step.FieldAccount)), g.assign(step.FieldName, g.candidates(step.FieldName)),
		g.assign(step.FieldReason, g.candidates(step.FieldReason)))
}

// hasOp reports whether rows say what they are. What such a row needs depends on its op.
func (g *guess) hasOp() bool { return g.place(g.columns[step.FieldOp]) != nil }

func (g *guess) optional() error {
	ids := g.candidates(step.FieldID, eventID)
	if strings.Contains(g.columns[step.FieldSource], authorOf+"(") {
		ids = g.candidates(step.FieldID, postID)
	} else if !g.hasOwnNames() && !g.hasOp() {
		ids = filter(ids, func(name string) bool { return !g.numbersRows(name) })
	}
	err := cmp.Or(
		g.assign(step.FieldID, ids),
		g.assign(step.FieldCascade, filter(g.candidates(step.FieldCascade, resharedPost, anyPost), g.mayBeCascade)),
		g.assign(step.FieldSourceTime, g.candidates(step.FieldSourceTime, sourceTimeNames)),
		g.assign(step.FieldTags, g.candidates(step.FieldTags, tagNames)),
	)
	if err != nil || !g.isOwn(step.FieldSource) && !g.isOwn(step.FieldTarget) { // elsewhere source_name is an app's
		return err
	}
	if err := g.assign(step.FieldText, g.candidates(step.FieldText)); err != nil {
		return err
	}
	return cmp.Or(g.assign(step.FieldSourceName, g.candidates(step.FieldSourceName)), g.assign(step.FieldTargetName, g.candidates(step.FieldTargetName)))
}

var retweetedPlace = regexp.MustCompile(`^retweeted\((.+)\)$`)

// text finds the reshared post's text, and its tags there if no column has them.
func (g *guess) text() error {
	if g.hasOwnNames() || g.Follows {
		return nil
	}
	texts := g.textColumns()
	if texts == nil {
		return nil
	}
	g.columns[step.FieldText] = strings.Join(texts, "|")
	if g.columns[step.FieldTags] == "" {
		g.columns[step.FieldTags] = "hashtags(" + strings.Join(texts, ")|hashtags(") + ")"
	}
	return nil
}

// textColumns returns the columns that may hold the reshared post's text, the likeliest first.
func (g *guess) textColumns() []string {
	if given := g.options.Columns[step.FieldText]; given == config.Unset {
		return nil
	} else if given != "" {
		return strings.Split(given, "|")
	}
	g.columns[step.FieldText] = ""
	named := func(m meaning) []string {
		return filter(g.free(m), func(name string) bool { return !endsInID(name) && !strings.ContainsAny(name, "|+") })
	}
	if texts := named(originalText); texts != nil {
		return texts
	}
	if m := retweetedPlace.FindStringSubmatch(g.columns[step.FieldSource]); m != nil {
		return m[1:]
	}
	return named(postText)
}

// numbersRows reports whether a column counts up from 0 or 1. The next file starts again, so these are no ids.
func (g *guess) numbersRows(name string) bool {
	values := g.values(name)
	for i, v := range values {
		if !isInteger(v) || i > 0 && cmp.Or(cmp.Compare(len(v), len(values[i-1])), cmp.Compare(v, values[i-1])) <= 0 {
			return false
		}
	}
	return len(values) > 1 && (values[0] == "0" || values[0] == "1")
}

// mayBeCascade is false for a column such as post_id that, in a table of posts, names each row's own.
// No two accounts share a value of such a column.
func (g *guess) mayBeCascade(name string) bool {
	if g.activations || !anyPost.fits(name) || !author.fits(g.columns[step.FieldTarget]) {
		return true
	}
	post := g.place(name)
	target := g.place(g.columns[step.FieldTarget])
	by := map[string]string{}
	for _, row := range g.sample {
		id := g.read(row.Cells, post).filled()
		account := g.read(row.Cells, target).Text
		if other, seen := by[id]; seen && id != "" && other != account {
			return true
		}
		by[id] = account
	}
	return false
}

// describe names the columns that are not under their fields' own names, and any that might be thought to count.
func (g *guess) describe() string {
	var renamed config.Columns
	for field := range step.NumFields {
		if !g.isOwn(field) {
			renamed[field] = g.columns[field]
		}
	}
	name := cmp.Or(renamed.String(), "steps")
	if g.Follows {
		name = cmp.Or(renamed.String(), "follows")
	} else if g.activations {
		name = "an activation log"
	}
	if weights := g.free(weight); weights != nil {
		name += fmt.Sprintf(", each row once whatever its %s", weights[0])
	}
	return name
}
