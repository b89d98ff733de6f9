package input

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"bellwether/internal/formats/columns"
	"bellwether/pkg/step"
)

var errTooWide = step.Refuse(step.TooLarge, "the row is over the limit of %s cells", Commas(maxColumns))

// delimiters are tried in this order.
const delimiters = ",\t;| "

// decoration is the lines that SQL clients and people put among rows: rules, counts and comments.
var decoration = regexp.MustCompile(`^\s*([-+=|:,;\s]*|\(\d+ rows?( affected)?\)|\d+ rows? (selected|in set).*|[#%](\s.*|[^,;|\t]*)|\x60{3}\w*)\s*$`)

func isDecoration(line string) bool {
	usual := line != "" && strings.IndexByte("-+=|:,;#%`( \t\r\n", line[0]) < 0 && !strings.Contains(line, " row")
	return !usual && len(line) <= chunkBytes && decoration.MatchString(line)
}

// delimited reads CSV, TSV and their like.
type delimited struct {
	*scanner
	text      *text
	delimiter byte
	header    []columns.Cell // nil if there is none
	width     int
	rowNames  bool // R's write.table puts a name before each row, and none in the header
	rows      int
	cells     []columns.Cell
}

func (s *scanner) delimited(text *text) error {
	d := &delimited{scanner: s, text: text}
	if err := d.findHeader(); err != nil || s.table == nil {
		return err
	}
	for {
		line, err := text.next()
		switch {
		case err == nil:
			err = d.row(line)
		case errors.Is(err, io.EOF):
			return nil
		default:
			err = s.table.Add(columns.Row{Line: text.line, Err: err})
		}
		if err != nil {
			return err
		}
	}
}

// findHeader tries each of the first lines with each delimiter, and leaves the text at the first row of values.
func (d *delimited) findHeader() error {
	search := headerSearch{scanner: d.scanner}
	var lines []string // from the best so far
	for n := 0; n < titleLines && !search.done(); n++ {
		line, err := d.text.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("line %d: %w", d.text.line, err)
		}
		if strings.ContainsRune(line, 0) {
			return notText(line)
		}
		lines = append(lines, line)
		for _, delimiter := range []byte(delimiters) {
			cells, _ := d.text.split(nil, chomp(line, delimiter), delimiter)
			if len(cells) > maxColumns {
				return fmt.Errorf("line %d: %w", d.text.line, errTooWide)
			}
			if search.offer(cells, leastFound(line, delimiter, cells)) {
				d.delimiter, lines = delimiter, []string{line}
			}
		}
	}
	if search.cells == nil {
		return nil
	}
	table := search.describe()
	d.width = len(table.Names)
	if !table.Headerless {
		d.header, lines = search.cells, lines[1:]
	}
	d.text.unread(lines...)
	return d.startTable(table)
}

// notText says what is known of a file from a line that holds a zero byte.
func notText(line string) error {
	const tarMagicAt = 257
	if strings.HasPrefix(line[min(tarMagicAt, len(line)):], "ustar") {
		return errors.New("it is a tar archive; unpack it, and name the directory")
	}
	return errors.New("it is a kind of binary file that is not read, or UTF-16 without a byte-order mark; export the table as CSV")
}

// leastFound is how many fields a line must name to count as the table's first. A comment or a title
// such as "source to target by date" must not pass for a header, nor "March 2026" for a row of values.
func leastFound(line string, delimiter byte, cells []columns.Cell) int {
	switch {
	case len(cells) == 0, delimiter == ' ' && (strings.ContainsAny(line, ",;|\t#%") || len(cells) > int(step.NumFields)):
		return columns.AllFound + 1
	case isDecoration(line) || strings.HasPrefix(line, "sep="):
		return columns.AllFound
	case delimiter == ' ' && !columns.IsData(cells[len(cells)-1:]) && !columns.IsData(cells[:1]):
		return 2
	}
	return 0
}

// chomp removes the end of a line.
func chomp(line string, delimiter byte) string {
	for line != "" {
		if c := line[len(line)-1]; c != '\n' && c != '\r' && (c != ' ' || delimiter != ' ') {
			break
		}
		line = line[:len(line)-1]
	}
	return line
}

// row reads the row that starts with line. The error ends the file.
func (d *delimited) row(line string) error {
	if strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "% ") { // perhaps a row that was commented out
		return nil
	}
	row := columns.Row{Line: d.text.line}
	last := d.text.err != nil
	var err error
	d.cells, err = d.text.cells(d.cells[:0], line, d.delimiter)
	if err != nil && last {
		row.Err = step.Refuse(step.CutOff, "the file ends within quotes; its last line was cut off")
		return d.table.Add(row)
	} else if err != nil {
		return fmt.Errorf("line %d: %w", row.Line, err)
	}
	if isBlankOr(d.header, d.cells) || (len(d.cells) != d.width || strings.IndexByte("-+=|:", line[0]) >= 0) && isDecoration(line) {
		return nil
	}
	d.rows++
	if d.rows == 1 {
		d.rowNames = len(d.cells) == d.width+1 && d.cells[0] == columns.Cell{Text: "1", Form: columns.Quoted} && d.cells[d.width].Text != ""
	}
	row.Cells, row.Unended = d.cells, d.text.err != nil
	switch {
	case len(d.cells) > maxColumns:
		row.Cells, row.Err = nil, errTooWide
	case d.rowNames && len(d.cells) > 1:
		row.Cells = d.cells[1:]
	}
	return d.table.Add(row)
}

// cells splits the row that starts with line, and reads on if it has line breaks within quotes.
func (t *text) cells(to []columns.Cell, line string, delimiter byte) ([]columns.Cell, error) {
	if cells, closed := t.split(to, chomp(line, delimiter), delimiter); closed {
		return cells, nil
	}
	for row := []byte(line); len(row) <= step.MaxBytes; {
		more, err := t.next()
		if err != nil {
			break
		}
		row = append(row, more...)
		if strings.Count(more, `"`)%2 == 0 {
			continue
		}
		if cells, closed := t.split(to, chomp(string(row), delimiter), delimiter); closed {
			return cells, nil
		}
		break
	}
	return nil, errors.New(`a quote opens here and does not close, so the rows after it cannot be told apart; remove it, or double it within a quoted cell`)
}
