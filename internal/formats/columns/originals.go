package columns

import (
	"cmp"
	"strings"

	"bellwether/pkg/step"
)

// authorOf is the function, in a place, that gives the account of the row with a certain id.
const authorOf = "author"

// originals is the posts of tables whose reshares name only the post that they reshare.
type originals struct {
	posts    map[string]post   // by id
	accounts map[string]string // ids, by [foldHandle] of their handles
}

type post struct{ account, handle, time string }

// waitingReshare is a row whose original has not been read yet.
type waitingReshare struct {
	line     int
	original string
	fields   step.Fields
}

// remember notes a row as a post that another may reshare.
func (r *Reader) remember(cells []Cell) {
	if r.seen.posts == nil {
		r.seen.originals = originals{map[string]post{}, map[string]string{}}
	}
	text := func(field step.Field) string {
		return strings.Clone(r.read(cells, r.layout.shapes[0].places[field]).filled())
	}
	p := post{text(step.FieldTarget), text(step.FieldTargetName), text(step.FieldTargetTime)}
	r.seen.posts[strings.TrimSuffix(text(step.FieldID), ".0")] = p
	if p.handle != "" {
		r.seen.accounts[foldHandle(p.handle)] = p.account
	}
}

// credit fills in a reshare's source from its original, and reports whether that has been read.
func (o *originals) credit(fields *step.Fields, original string) bool {
	p, found := o.posts[strings.TrimSuffix(original, ".0")] // pandas writes a column with gaps as floats
	if found {
		fields.Text[step.FieldSource], fields.Text[step.FieldSourceName] = p.account, cmp.Or(p.handle, fields.Text[step.FieldSourceName])
		fields.Text[step.FieldSourceTime] = cmp.Or(fields.Text[step.FieldSourceTime], p.time)
	}
	return found
}

// await keeps a reshare until the end of the table, without the large buffers that its text is part of.
func (r *Reader) await(line int, original string, fields step.Fields) {
	for i, text := range fields.Text {
		fields.Text[i] = strings.Clone(text)
	}
	r.waiting = append(r.waiting, waitingReshare{line, strings.Clone(original), fields})
}

// creditWaiting reads the reshares that came before their originals. If an original never came, its author's
// handle may still be known. An account that has no row has no id here, so its handle can stand for one.
func (r *Reader) creditWaiting() error {
	for _, w := range r.waiting {
		if handle := foldHandle(w.fields.Text[step.FieldSourceName]); !r.seen.credit(&w.fields, w.original) && len(r.seen.accounts) > 0 {
			w.fields.Text[step.FieldSource] = cmp.Or(r.seen.accounts[handle], handle)
		}
		var err error
		if w.fields.Text[step.FieldSource] == "" {
			err = r.release(w.line, step.Refuse(step.MissingOriginal,
				"the original, post %s, is not in the input, so its author is not known; name the file that holds it first", step.Quote(w.original)))
		} else {
			err = r.reshare(w.line, &w.fields)
		}
		if err != nil {
			return err
		}
	}
	r.waiting = nil
	return nil
}
