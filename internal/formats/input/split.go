package input

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"bellwether/internal/formats/columns"
)

// maxColumns is as many as Excel has. The rest of a wider row is left as one cell.
const maxColumns = 1 << 14

// splitter cuts rows into cells. The zero value is ready.
type splitter struct {
	texts []byte // of the cells that had doubled quotes, so that they share one allocation; it is only appended to
}

// split appends the cells of a row, and reports false if it ends within quotes.
// A space as the delimiter stands for any run of them.
//
// Ranking a file takes as long with encoding/csv. This is here because that package either refuses
// a stray quote or lets it swallow the rows after it, and cannot tell the name "NA"
// from the gap NA. TestWhatEncodingCSVCannotDo shows both.
func (s *splitter) split(cells []columns.Cell, row string, delimiter byte) (_ []columns.Cell, closed bool) {
	for more := true; more; {
		if len(cells) == maxColumns {
			return append(cells, columns.Cell{Text: row}), true
		}
		for row != "" && row[0] == ' ' {
			row = row[1:]
		}
		if row != "" && row[0] == '"' {
			text, rest, closed := s.unquote(row)
			if !closed {
				return cells, false
			}
			if delimiter != ' ' {
				rest = strings.TrimLeft(rest, " ")
			}
			if rest == "" || rest[0] == delimiter {
				cells = append(cells, columns.Cell{Text: text, Form: columns.Quoted})
				more = rest != ""
				row = rest[min(1, len(rest)):]
				continue
			}
			if strings.ContainsAny(text, "\r\n") {
				return cells, false // that quote opened a cell of a later row
			}
		}
		end := strings.IndexByte(row, delimiter)
		if end < 0 {
			end = len(row)
		}
		cells = append(cells, columns.Cell{Text: trim(row[:end])})
		more = end < len(row)
		row = row[min(end+1, len(row)):]
	}
	return cells, true
}

// unquote reads the quoted text that row starts with.
func (s *splitter) unquote(row string) (text, rest string, closed bool) {
	end := strings.IndexByte(row[1:], '"') + 1
	if end == 0 {
		return "", "", false
	}
	if !strings.HasPrefix(row[end+1:], `"`) {
		return row[1:end], row[end+1:], true
	}
	if cap(s.texts)-len(s.texts) < len(row) {
		s.texts = make([]byte, 0, max(len(row), 16<<10))
	}
	room, n := s.texts[len(s.texts):cap(s.texts)], 0
	for i := 1; i < len(row); i++ {
		if row[i] == '"' {
			i++
			if i == len(row) || row[i] != '"' {
				s.texts = s.texts[:len(s.texts)+n]
				return unsafe.String(&room[0], n), row[i:], true
			}
		}
		room[n] = row[i]
		n++
	}
	return "", "", false
}

// trim drops spaces, and first checks for the usual cell, which begins and ends in visible ASCII.
func trim(text string) string {
	if text == "" || text[0]-'!' < utf8.RuneSelf-'!' && text[len(text)-1]-'!' < utf8.RuneSelf-'!' {
		return text
	}
	return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) // files that were joined keep their marks
}

// appendCell writes text so that [splitter.split] and [columns.Cell.Value] give it back, and a spreadsheet does not run it.
func appendCell(dst []byte, text string) []byte {
	text = columns.Escape(text)
	if !strings.ContainsAny(text, ",;\t\"\r\n") && trim(text) == text && !columns.MayBeGap(text) && strings.IndexAny(text, "#%") != 0 {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}
