package input

import (
	"bufio"
	"bytes"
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

// text reads lines, and counts them.
type text struct {
	*bufio.Reader
	newline byte
	line    int   // how many have been read
	err     error // why there are no more
}

func newText(r io.Reader) *text {
	return &text{Reader: bufio.NewReaderSize(r, chunkBytes), newline: '\n'}
}

// head returns what has arrived and is not yet read, waiting only if that is nothing.
func (t *text) head() []byte {
	if _, err := t.Peek(1); err != nil {
		t.err = err
	}
	head, _ := t.Peek(t.Buffered())
	return head
}

// isRemark reports whether a line is a comment, or the fence round text that was copied from a page.
func isRemark(line string) bool {
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "# ") && !strings.ContainsAny(line, ",;\t")
}

// skipRemark passes over the next line if it is a remark.
func (t *text) skipRemark() bool {
	line, _, _ := bytes.Cut(t.head(), []byte{t.newline})
	if !isRemark(string(line)) {
		return false
	}
	_, _ = t.next() // t.err keeps what matters
	return true
}

// first skips blank space and remarks at the start, settles how lines end, and returns the next byte, if any.
func (t *text) first() byte {
	for t.err == nil {
		head := t.head()
		rest := bytes.TrimLeft(head, " \r\n")
		// Excel for Mac still ends lines with a bare carriage return, even if cells hold line feeds.
		if i := bytes.IndexAny(rest, "\r\n"); i >= 0 && i+1 < len(rest) && rest[i] == '\r' && rest[i+1] != '\n' && rest[i+1] != '\r' {
			t.newline = '\r'
		}
		t.skip(head[:len(head)-len(rest)])
		if len(rest) > 0 && !t.skipRemark() {
			return rest[0]
		}
	}
	return 0
}

// skip passes over the start of the head.
func (t *text) skip(part []byte) {
	t.line += bytes.Count(part, []byte{t.newline})
	_, _ = t.Discard(len(part)) // it is in the buffer
}

// opensJSONArray tells "[{" from a title or a header in square brackets.
func (t *text) opensJSONArray() bool {
	rest := bytes.TrimSpace(t.head()[1:])
	return len(rest) == 0 || bytes.IndexByte([]byte("{[]"), rest[0]) >= 0
}

// next returns a line with its ending. The error is [errTooLarge] for a line
// that was skipped, and [io.EOF] once there are no more, whatever the cause.
func (t *text) next() (string, error) {
	if t.err != nil {
		return "", io.EOF
	}
	t.line++
	part, err := t.ReadSlice(t.newline)
	if err == nil {
		return string(part), nil
	}
	var line []byte
	size := 0
	for {
		if size += len(part); size <= step.MaxBytes {
			line = append(line, part...)
		} else if size > giveUpBytes {
			t.err = fmt.Errorf("line %d: %w", t.line, errTooLarge)
			return "", io.EOF
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		part, err = t.ReadSlice(t.newline)
	}
	switch t.err = err; {
	case size == 0 || err != nil && !errors.Is(err, io.EOF):
		return "", io.EOF
	case size > step.MaxBytes:
		return "", errTooLarge
	}
	return string(line), nil
}
