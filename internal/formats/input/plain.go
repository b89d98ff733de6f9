package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"bellwether/internal/formats/columns"
)

// Plain undoes compression and a byte-order mark, for files that hold something other than records.
func Plain(r io.Reader) (io.Reader, error) {
	content, err := decompress(bufio.NewReaderSize(r, chunkBytes))
	return utf8Text(content), err
}

// Line is a row of a list, such as one of edges or of accounts.
type Line struct {
	Number    int
	Text      string
	Cells     []string // none for a comment, a rule or a blank line
	Delimiter byte     // set it to 0 to have the next row choose afresh
}

// Errorf returns an error that names the line.
func (l *Line) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.Number, fmt.Errorf(format, args...))
}

// Lines splits plain text as a table of records is split, by the delimiter of its first row.
// A line is valid until the next. An error is the last thing yielded.
func Lines(r io.Reader) iter.Seq2[*Line, error] {
	return func(yield func(*Line, error) bool) {
		buffer := make([]byte, chunkBytes)
		t := &text{newline: '\n', chunk: func() (string, error) {
			n, err := io.ReadAtLeast(r, buffer, 1)
			return string(buffer[:n]), err
		}}
		t.settleNewline()
		var line Line
		var cells []columns.Cell
		for {
			raw, err := t.next()
			if errors.Is(err, io.EOF) {
				break
			}
			line.Number, line.Cells = t.line, line.Cells[:0]
			line.Text = strings.TrimSpace(raw)
			if err == nil && !isDecoration(raw) {
				cells, err = line.split(t, cells[:0], raw)
			}
			if err != nil {
				yield(nil, line.Errorf("%w", err))
				return
			}
			if !yield(&line, nil) {
				return
			}
		}
		if !errors.Is(t.err, io.EOF) {
			yield(nil, t.err)
		}
	}
}

func (l *Line) split(t *text, cells []columns.Cell, raw string) (_ []columns.Cell, err error) {
	if l.Delimiter == 0 {
		l.Delimiter = delimiterOf(raw)
	}
	delimiter := l.Delimiter
	if delimiter == ' ' || delimiter == '\t' && !strings.Contains(raw, "\t") { // typed lists mix the two
		delimiter, raw = ' ', strings.ReplaceAll(raw, "\t", " ")
	}
	cells, err = t.cells(cells, raw, delimiter)
	for _, c := range cells {
		l.Cells = append(l.Cells, c.Value())
	}
	return cells, err
}

// delimiterOf tries the comma late, as it may be a decimal mark.
func delimiterOf(row string) byte {
	for _, delimiter := range []byte("\t;,|") {
		if cells, _ := new(splitter).split(nil, row, delimiter); len(cells) > 1 {
			return delimiter
		}
	}
	return ' '
}
