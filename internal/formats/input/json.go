package input

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"bellwether/internal/formats/decode"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// maxWrappers is how many large objects may stand around a list of records.
const maxWrappers = 4

// json finds the objects in JSON Lines, where a bad line spoils only itself, or else
// in arrays and indented objects, which are told apart by their brackets.
func (s *scanner) json(t *text) error {
	j := &objects{scanner: s, text: t}
	switch {
	case decode.IsEventStream(t.head()):
		j.startDecoder("mastodon")
	case !s.Follows && isPlatform(s.Options.InputFormat):
		j.startDecoder(s.Options.InputFormat)
	}
	first := t.peek()
	_, err := j.parser.Parse(first)
	rest := strings.TrimPrefix(t.rest[len(first):], string(rune(t.newline)))
	// A first line that stops early is either cut off, or the start of an object that spans lines.
	opener := strings.TrimSpace(first)
	indented := errors.Is(err, io.ErrUnexpectedEOF) && (len(rest) > 0 && rest[0] != '{' || opener == "{" || strings.HasSuffix(opener, "["))
	if first[0] == '[' || first[0] == '{' && (indented || len(first) > step.MaxBytes) {
		return j.values(0)
	}
	return j.lines()
}

func (j *objects) lines() error {
	for list := new(list); ; {
		line, err := j.text.next()
		line = strings.TrimSpace(line)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			err = j.refuse(j.text.line, err)
		case line != "" && !isRemark(line):
			err = j.item(list, j.text.line, strings.TrimSuffix(line, ","))
		}
		if err != nil {
			return err
		}
	}
}

// values reads objects that follow one another, within arrays or not. Within a wrapper, it reads one array.
func (j *objects) values(wrappers int) error {
	t, arrays := j.text, 0
	list := new(list)
	for head := t.head(); t.err == nil; head = t.head() {
		switch head[0] {
		case '[':
			arrays++
		case ']':
			arrays--
			if arrays == 0 && wrappers > 0 {
				t.skip(head[:1])
				return nil
			}
		case ',', ' ', '\t', '\r', '\n':
		default:
			if t.skipRemark() {
				continue
			}
			line := t.line + 1
			value, err := j.value()
			switch {
			case errors.Is(err, errTooLarge) && head[0] == '{' && !list.holdsRecords:
				err = j.largeWrapper(wrappers + 1)
			case errors.Is(err, io.ErrUnexpectedEOF):
				return j.item(list, line, value) // which refuses it as cut off
			case err == nil:
				err = j.item(list, line, value)
			}
			if err != nil {
				return err
			}
			continue
		}
		t.skip(head[:1])
	}
	if arrays > 0 && wrappers == 0 {
		return j.refuse(t.line+1, step.Refuse(step.CutOff, "the JSON array has no closing bracket; the file was cut off"))
	}
	return nil
}

// largeWrapper reads the records in an object that is too large to hold, such as Telegram's export, a member at a time.
func (j *objects) largeWrapper(wrappers int) error {
	t := j.text
	t.skip(t.head()[:1])
	for head := t.head(); t.err == nil; head = t.head() {
		if head[0] == '}' {
			t.skip(head[:1])
			return nil
		}
		if strings.IndexByte(",: \t\r\n", head[0]) >= 0 {
			t.skip(head[:1])
			continue
		}
		line := t.line + 1
		value, err := j.value()
		switch tooLarge := errors.Is(err, errTooLarge) && wrappers < maxWrappers; {
		case tooLarge && head[0] == '{':
			err = j.largeWrapper(wrappers + 1)
		case tooLarge && head[0] == '[', errors.Is(err, io.ErrUnexpectedEOF) && head[0] == '[':
			err = j.values(wrappers)
		case errors.Is(err, io.ErrUnexpectedEOF):
			t.skip(value)
			err = nil
		case err == nil:
			member, _ := j.parser.Parse(value)
			err = j.unwrap(line, value, j.recordLists(member))
		}
		if err != nil {
			return err
		}
	}
	if wrappers > 1 {
		return nil
	}
	return j.refuse(t.line+1, step.Refuse(step.CutOff, "the JSON object has no closing brace; the file was cut off"))
}

// value reads the JSON value that the text goes on with. If the file ends
// within it, the value is left unread, and the error is [io.ErrUnexpectedEOF].
func (j *objects) value() (string, error) {
	for t := j.text; ; {
		v, err := j.parser.ParseFirst(t.rest)
		switch {
		case err == nil && len(v.Raw()) <= step.MaxBytes:
			if v.Kind() == rawjson.Number && len(v.Raw()) == len(t.rest) && t.extend() {
				continue // its digits may go on
			}
			t.skip(v.Raw())
			return v.Raw(), nil
		case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
			return "", fmt.Errorf("line %d: the record is not JSON, so those after it cannot be told apart: %w", t.line+1, err)
		case len(t.rest) > step.MaxBytes:
			return "", fmt.Errorf("line %d: %w; write one record a line, and check its quotes and brackets", t.line+1, errTooLarge)
		case !t.extend():
			return t.rest, err
		}
	}
}
