package columns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"bellwether/config"
	"bellwether/pkg/step"
)

// maxRemembered bounds the spellings, and the ids, that later rows are checked against.
const maxRemembered = 1 << 22

// Seen is what the tables of one command have shown so far. The zero value is ready.
type Seen struct {
	spellings map[uint64]spelling // of accounts, by a hash of [foldHandle]
	steps     map[uint64]uint64   // a hash of a row's content, by a hash of what would make it a repeat
	originals
}

// spelling has a hash so that the usual row, which spells an account as before, need not fetch the text.
type spelling struct {
	hash uint64
	text string
}

func foldHandle(handle string) string { return strings.ToLower(strings.TrimPrefix(handle, "@")) }

var accountFields = [...]struct{ id, name step.Field }{
	{step.FieldSource, step.FieldSourceName}, {step.FieldTarget, step.FieldTargetName}, {step.FieldAccount, step.FieldName},
}

// foldHandles gives each account one id, and keeps its spelling as its name.
func foldHandles(fields *step.Fields) {
	for _, f := range accountFields {
		handle := fields.Text[f.id]
		fields.Text[f.id] = foldHandle(handle)
		if fields.Text[f.name] == "" && f.id != step.FieldAccount && !strings.HasSuffix(handle, fields.Text[f.id]) {
			fields.Text[f.name] = strings.TrimPrefix(handle, "@")
		}
	}
}

// checkSpellings returns a [*doubt] if an account differs from an earlier one only by letter case or @.
// Follows are only noted, so that the steps can be checked against them.
func (r *Reader) checkSpellings(fields *step.Fields) error {
	if r.layout.opaque && !r.Follows || r.options.AccountsAre == "handles" {
		return nil
	}
	for _, account := range [...]string{fields.Text[step.FieldSource], fields.Text[step.FieldTarget]} {
		if account == "" || isNumeric(account) {
			continue
		}
		key := xxh3.HashString(foldHandle(account))
		hash := xxh3.HashString(account)
		first, known := r.seen.spellings[key]
		switch {
		case known && first.hash != hash && !r.Follows:
			accountsAre := func(kind string) func(*config.Files) { return func(o *config.Files) { o.AccountsAre = kind } }
			return &doubt{fmt.Sprintf("the accounts %s and %s differ only by letter case or @", step.Quote(first.text), step.Quote(account)), []answer{
				{"they are one account's handle", accountsAre("handles")}, {"they are two ids", accountsAre("ids")},
			}}
		case !known && len(r.seen.spellings) < maxRemembered:
			if r.seen.spellings == nil {
				r.seen.spellings = map[uint64]spelling{}
			}
			r.seen.spellings[key] = spelling{hash, strings.Clone(account)}
		}
	}
	return nil
}

// checkID returns a [*doubt] if a column that was taken for the id would make one step of two rows that differ.
func (r *Reader) checkID(s *step.Record) error {
	column := r.layout.guessedID
	if column == "" || s.ID == "" || s.Op != step.OpStep {
		return nil
	}
	key := xxh3.HashStringSeed(s.ID, xxh3.HashString(s.Target))
	var content uint64
	if !r.layout.export { // a tool may list one reshare under several links, or under its source's old and new handles
		content = xxh3.HashStringSeed(s.Source, xxh3.HashString(s.Cascade))
	}
	if !r.layout.ownNames {
		content += uint64(s.TargetTime)
	}
	if !r.seen.conflicts(key, content) {
		return nil
	}
	idAt := func(place string) func(*config.Files) {
		return func(o *config.Files) { o.Columns[step.FieldID] = place }
	}
	return &doubt{fmt.Sprintf("column %s has %s on two rows of %s that differ, so as an id it would drop one", step.Quote(column), step.Quote(s.ID), step.Quote(s.Target)), []answer{
		{"each row is a reshare", idAt(config.Unset)}, {"such rows are copies of one", idAt(r.flagName(column))},
	}}
}

// tellApart gives a step its post's id if, without one, it would pass for a repeat of another post.
func (r *Reader) tellApart(fields *step.Fields, post string) {
	var key uint64
	for _, field := range [...]step.Field{step.FieldCascade, step.FieldSource, step.FieldTarget, step.FieldTargetTime} {
		key = xxh3.HashStringSeed(fields.Text[field], key)
	}
	if post != "" && r.seen.conflicts(key, xxh3.HashString(post)) {
		fields.Text[step.FieldID] = post
	}
}

// conflicts reports whether a key first came with other content.
func (s *Seen) conflicts(key, content uint64) bool {
	first, known := s.steps[key]
	if !known && len(s.steps) < maxRemembered {
		if s.steps == nil {
			s.steps = map[uint64]uint64{}
		}
		s.steps[key] = content
	}
	return known && first != content
}

// zeroedIDs finds the ids that a spreadsheet has cut to 15 digits and padded with zeros. A true id may end
// in zeros too, so it keeps, by field, the distinct ids that have done so since the last long one that did not.
type zeroedIDs [step.FieldTags]struct {
	ids   []string
	zeros int
}

var idFields = [...]step.Field{step.FieldSource, step.FieldTarget, step.FieldAccount, step.FieldCascade, step.FieldID}

func (z *zeroedIDs) check(fields *step.Fields) error {
	const keptDigits, enoughZeros = 15, 8 // which chance gives once in a hundred million
	zeros, zeroed := 0, step.NumFields
	for _, field := range &idFields {
		id, run := fields.Text[field], &z[field]
		switch {
		case id == "" || !isDigit(id[0]) || len(id) <= keptDigits || !isInteger(id):
			continue
		case strings.Trim(id[keptDigits:], "0") != "":
			run.ids, run.zeros = nil, 0
			continue
		case run.zeros < enoughZeros && !slices.Contains(run.ids, id):
			run.ids = append(run.ids, strings.Clone(id))
			run.zeros += len(id) - keptDigits
		}
		zeros += run.zeros
		if zeroed == step.NumFields {
			zeroed = field
		}
	}
	if zeros < enoughZeros {
		return nil
	}
	return step.Refuse(step.RoundedID, "%s %s has been rounded, as a spreadsheet keeps only %d digits and writes zeros for the rest; export the ids again as text",
		zeroed, step.Quote(fields.Text[zeroed]), keptDigits)
}
