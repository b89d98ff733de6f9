package input

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"bellwether/pkg/step"
)

// giveUpBytes is how far a line past the limit is followed in the hope of
// another. A small compressed file can hold a line of any length.
const giveUpBytes = 8 * step.MaxBytes

var errTooLarge = step.Refuse(step.TooLarge, "the record is over the limit of %d MiB", step.MaxBytes>>20)

// text reads lines, and counts them. A line is a part of its chunk, so few cost an allocation.
type text struct {
	splitter
	chunk   func() (string, error) // gives text or an error, never both
	rest    string                 // of the last chunk
	newline byte
	line    int   // how many have been read
	err     error // why there are no more
}

// head returns what has arrived and is not yet read, waiting only if that is nothing.
func (t *text) head() string {
	for t.rest == "" && t.err == nil {
		t.rest, t.err = t.chunk()
	}
	return t.rest
}

// extend adds to the head, and reports whether there was more. It doubles a long
// head, so that parsing it again from its start takes linear time in all.
func (t *text) extend() bool {
	parts := []string{t.rest}
	for size := 0; t.err == nil && (size == 0 || len(t.rest) > chunkBytes && size < len(t.rest)); {
		var chunk string
		chunk, t.err = t.chunk()
		parts = append(parts, chunk)
		size += len(chunk)
	}
	before := len(t.rest)
	t.rest = strings.Join(parts, "")
	if t.rest != "" && errors.Is(t.err, io.EOF) {
		t.err = nil // the end comes again once the head is used up
	}
	return len(t.rest) > before
}

// peek returns the next line without reading it, or more than [step.MaxBytes] of a longer one.
func (t *text) peek() string {
	for {
		line, _, ended := strings.Cut(t.head(), string(rune(t.newline)))
		if ended || len(line) > step.MaxBytes || !t.extend() {
			return line
		}
	}
}

// unread puts back lines that [text.next] returned.
func (t *text) unread(lines ...string) {
	t.rest = strings.Join(lines, "") + t.rest
	t.line -= len(lines)
	if t.rest != "" && errors.Is(t.err, io.EOF) {
		t.err = nil
	}
}

// isRemark reports whether a line is a comment, or the fence round text that was copied from a page.
func isRemark(line string) bool {
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "# ") && !strings.ContainsAny(line, ",;\t")
}

// skipRemark passes over the next line if it is a remark.
func (t *text) skipRemark() bool {
	if head := t.head(); head == "" || !strings.ContainsAny(head[:1], "/`#") || !isRemark(t.peek()) {
		return false
	}
	_, _ = t.next() // t.err keeps what matters
	return true
}

// first skips blank space and remarks at the start, settles how lines end, and returns the next byte, if any.
func (t *text) first() byte {
	for t.err == nil {
		head := t.head()
		rest := strings.TrimLeft(head, " \r\n")
		t.settleNewline()
		t.skip(head[:len(head)-len(rest)])
		if len(rest) > 0 && !t.skipRemark() {
			return rest[0]
		}
	}
	return 0
}

// settleNewline allows for Excel for Mac, which ends lines with a bare carriage return even if cells hold line feeds.
func (t *text) settleNewline() {
	rest := strings.TrimLeft(t.head(), " \r\n")
	if i := strings.IndexAny(rest, "\r\n"); i >= 0 && i+1 < len(rest) && rest[i] == '\r' && rest[i+1] != '\n' && rest[i+1] != '\r' {
		t.newline = '\r'
	}
}

// skip passes over the start of the head.
func (t *text) skip(part string) {
	t.line += strings.Count(part, string(rune(t.newline)))
	t.rest = t.rest[len(part):]
}

// opensJSONArray tells "[{" from a title or a header in square brackets.
func (t *text) opensJSONArray() bool {
	rest := strings.TrimSpace(t.head()[1:])
	return rest == "" || strings.IndexByte("{[]", rest[0]) >= 0
}

// cut takes the head up to the end of a line, and reports whether it found one.
func (t *text) cut() (part string, ended bool) {
	part = t.head()
	if i := strings.IndexByte(part, t.newline); i >= 0 {
		part, ended = part[:i+1], true
	}
	t.rest = t.rest[len(part):]
	return part, ended
}

// next returns a line with its ending. The error is [errTooLarge] for a line
// that was skipped, and [io.EOF] once there are no more, whatever the cause.
func (t *text) next() (string, error) {
	if t.err != nil {
		return "", io.EOF
	}
	t.line++
	part, ended := t.cut()
	if ended {
		return part, nil
	}
	parts, size := []string{part}, len(part)
	for !ended && t.err == nil {
		part, ended = t.cut()
		size += len(part)
		if size <= step.MaxBytes {
			parts = append(parts, part)
		} else if size > giveUpBytes {
			t.err = fmt.Errorf("line %d: %w", t.line, errTooLarge)
		}
	}
	switch {
	case size == 0 || t.err != nil && !errors.Is(t.err, io.EOF):
		t.line--
		return "", io.EOF
	case size > step.MaxBytes:
		return "", errTooLarge
	}
	return strings.Join(parts, ""), nil
}
