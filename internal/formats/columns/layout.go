package columns

import (
	"fmt"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/internal/formats/decode"
	"bellwether/pkg/step"
)

// layout says which rows of a table are reshares, and where their fields are.
type layout struct {
	name   string  // an export's, or else the columns as --columns would give them
	shapes []shape // a row has the first that fits it
	where  []Filter

	export      bool
	ownNames    bool // the table holds our own records, whose copies may differ in time
	activations bool // rows have no source
	handles     bool // an account's letter case and @ do not matter
	opaque      bool // they do

	guessedID           string // the column, if it may not hold ids after all
	postID              place  // of each row's own post, if no column is the id
	lastNeeded          int    // the last column of the accounts and the time
	numbered            string // the form in which numbers are dates
	kinds               []kindColumn
	notReshare, leftOut error // with advice for a table that has only such rows
}

// shape is one kind of row.
type shape struct {
	columns config.Columns
	where   []Filter
	places  [step.NumFields]place
	fields  []step.Field // those that have a place

	needsSource bool   // a row without one is refused, and not taken for a plain post
	marks       []mark // so is one that has any of these
	original    place  // the id of the row whose account is the source, if the row itself does not say
}

func (h *header) shape(columns config.Columns) shape {
	s := shape{columns: columns}
	for field := range step.NumFields {
		s.places[field] = h.place(columns[field])
		if s.places[field] != nil {
			s.fields = append(s.fields, field)
		}
	}
	for name := range strings.SplitSeq(columns[step.FieldSource], "|") {
		if m := call.FindStringSubmatch(name); m != nil && m[1] == authorOf {
			s.original = h.place(m[2])
		} else if h.has(name) {
			break // so no row needs to be remembered
		}
	}
	return s
}

// layout works out how to read the table. The error may be a [*doubt].
func (h *header) layout(o config.Files) (l *layout, err error) {
	if h.Follows { // these flags describe the files of steps
		o.Columns, o.Where, o.InputFormat = config.Columns{}, nil, "steps"
	}
	if err := h.checkFlags(o); err != nil {
		return nil, err
	}
	if e, within := h.export(o); e != nil {
		l, err = h.exportLayout(e, within, o)
	} else {
		l, err = h.guessLayout(o)
	}
	if err != nil {
		return nil, err
	}
	if o.AccountsAre == "handles" || o.AccountsAre == "ids" {
		l.handles, l.opaque = o.AccountsAre == "handles", o.AccountsAre == "ids"
	}
	first := &l.shapes[0]
	first.marks = append(first.marks, h.marks()...)
	l.lastNeeded = slices.Concat(first.places[step.FieldSource], first.places[step.FieldTarget], first.places[step.FieldTargetTime]).lastColumn()
	l.where = h.filters(o.Where.Conditions(), first.columns[step.FieldTags])
	l.leftOut = LeftOut("no row meets --where; " + h.holdings(l.where))
	l.notReshare = decode.NotReshare("no row has a source at " + first.columns[step.FieldSource])
	if len(first.where) > 0 {
		l.notReshare = decode.NotReshare("no row is a reshare; " + h.holdings(first.where[:1]))
	}
	l.numbered, err = h.numberedDates(l, o)
	return l, err
}

// checkFlags catches a mistyped name. In JSON a key may yet appear, so [Reader.Close] does that.
func (h *header) checkFlags(o config.Files) error {
	if h.Open {
		return nil
	}
	for field, name := range o.Columns {
		if name != "" && name != config.Unset && !h.has(name) && (h.place(name) == nil || h.values(h.names[h.place(name).lastColumn()]) != nil) {
			return fmt.Errorf("--columns puts %s in column %s, but the columns are %s", step.Field(field), step.Quote(name), list(h.leaves()))
		}
	}
	for _, c := range o.Where.Conditions() {
		if h.place(c.Column) == nil && c.Column != step.FieldTags.String() {
			return fmt.Errorf("--where names the column %s, but the columns are %s", step.Quote(c.Column), list(h.leaves()))
		}
	}
	return nil
}

// shapeOf returns the shape of a reshare. For any other row, the error says what it is.
func (h *header) shapeOf(cells []Cell, l *layout) (*shape, error) {
	if l.where != nil && h.read(cells, l.shapes[0].places[step.FieldOp]).filled() == "" && !h.meets(cells, l.where) {
		return nil, l.leftOut
	}
	for i := range l.shapes {
		s := &l.shapes[i]
		switch {
		case !h.meets(cells, s.where):
		case s.needsSource || h.namesOriginal(cells, s):
			return s, nil
		case slices.ContainsFunc(s.marks, func(m mark) bool { return m.says(h.read(cells, m.place).filled()) }):
			return nil, s.missingOriginal()
		}
	}
	return nil, l.notReshare
}

func (s *shape) missingOriginal() error {
	return step.Refuse(step.MissingOriginal, "the row is a reshare, but has no source at %s; its original may have been deleted", s.columns[step.FieldSource])
}

// namesOriginal tells a reshare from a plain post, in a table that has both.
func (h *header) namesOriginal(cells []Cell, s *shape) bool {
	c := h.read(cells, s.places[step.FieldSource])
	source := c.filled()
	if c.Form == Quoted {
		source = c.Text
	}
	// Where ids are long, 0 is none. Where accounts were renumbered, it is one.
	const shortID = 6
	none := source == "" || source == "-1" || source == "0" && len(h.read(cells, s.places[step.FieldTarget]).Text) > shortID
	// A feed may list every post with its author, and add a resharer and a time to some.
	none = none || h.read(cells, s.places[step.FieldTarget]).Text == "" && h.read(cells, s.places[step.FieldTargetTime]).Text == ""
	return !none || h.read(cells, s.original).filled() != "" || h.read(cells, s.places[step.FieldOp]).filled() != ""
}

// fields picks the fields out of a row.
func (r *Reader) fields(fields *step.Fields, cells []Cell, s *shape) error {
	for _, field := range s.fields {
		c := r.read(cells, s.places[field])
		isTime := field == step.FieldSourceTime || field == step.FieldTargetTime
		switch {
		case field == step.FieldText: // no text is a reason to lose a step
			fields.Text[field] = c.prose("")
		case c.Form == TooLarge:
			return step.Refuse(step.TooLarge, "%s is over the limit of %s", field, c.Text)
		case c.Text == "":
		case field == step.FieldTags:
			fields.Tags = r.tagLists.of(c)
			if r.layout.export || s.places[field][0].function != nil { // an author chooses the hashtags, and the reshare must still count
				fields.Tags = withinLimits(fields.Tags)
			}
		case c.Form == Nested || !r.layout.opaque && (strings.HasPrefix(c.Text, "{'") || strings.HasPrefix(c.Text, `{"`)):
			return step.Refuse(step.BadRow, "%s is %s; it must be one value, so give its path with --columns", field, step.Quote(c.Text))
		case isTime && isDigit(c.Text[0]):
			fields.Text[field] = r.spellNumbered(c.Text)
		case isTime || field == step.FieldOp || r.layout.export && c.Form == Bare:
			fields.Text[field] = c.filled()
		case c.Form != Bare || !MayBeGap(c.Text):
			fields.Text[field] = c.Value()
		case !isGap(c.Text) && (field == step.FieldSource || field == step.FieldTarget || field == step.FieldAccount):
			fields.Text[field] = c.Text
		}
	}
	if text := &fields.Text[step.FieldText]; *text != "" && !r.layout.ownNames {
		fields.Tags = step.DropCutTag(fields.Tags, *text)
		*text = originalOf(*text)
	}
	return nil
}

// withinLimits returns the tags that a record may have.
func withinLimits(tags []string) []string {
	tags = tags[:min(len(tags), step.MaxTags)]
	tooLong := func(tag string) bool { return len(tag) > step.MaxText }
	if slices.ContainsFunc(tags, tooLong) {
		return slices.DeleteFunc(slices.Clone(tags), tooLong)
	}
	return tags
}

var entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

// originalOf undoes what X does to a post's text in a retweet.
func originalOf(text string) string {
	if handle := retweeted(text); handle != "" {
		if rest, found := strings.CutPrefix(strings.TrimPrefix(text[len(retweetMark)+len(handle):], ":"), " "); found {
			text = rest
		}
	}
	if at := strings.IndexByte(text, '&'); at >= 0 { // the replacer is slow, and most texts have nothing for it
		return text[:at] + entities.Replace(text[at:])
	}
	return text
}

// needsOriginals reports whether some reshares name only the post that they reshare.
func (l *layout) needsOriginals() bool {
	for i := range l.shapes {
		if l.shapes[i].original != nil {
			return true
		}
	}
	return false
}

func (l *layout) uses(column int) bool {
	places := []place{l.postID}
	for _, s := range l.shapes {
		places = append(append(places, s.original), s.places[:]...)
		for _, f := range slices.Concat(s.where, l.where) {
			places = append(places, f.place)
		}
		for _, m := range s.marks {
			places = append(places, m.place)
		}
	}
	for _, k := range l.kinds {
		places = append(places, k.place)
	}
	return slices.Contains(slices.Concat(places...).columns(), column)
}
