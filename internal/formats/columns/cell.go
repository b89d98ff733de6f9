package columns

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"bellwether/internal/rawjson"
	"bellwether/internal/sheet"
)

// Cell is one value of a row. The zero value is a gap.
type Cell struct {
	Text string
	Form Form
}

// Form says how far a cell's text can be taken at its word.
type Form uint8

// The forms of a cell.
const (
	Bare     Form = iota // as a person or a spreadsheet writes it, so NA is a gap
	Quoted               // the same, but NA is a name
	Exact                // from a format that has types and nulls
	Nested               // a list or an object, as JSON
	TooLarge             // left unread
)

// JSONCell converts a value of JSON.
func JSONCell(v rawjson.Value) Cell {
	switch v.Kind() {
	case rawjson.Null:
		return Cell{}
	case rawjson.String:
		return Cell{v.Text(), Exact}
	case rawjson.Array, rawjson.Object:
		return Cell{v.Raw(), Nested}
	}
	return Cell{v.Raw(), Exact}
}

// isGap reports whether text is how R, pandas, Excel or a SQL client writes a missing value.
func isGap(text string) bool {
	switch text {
	case "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", `\N`, "(null)", "[NULL]", "n/a", "-",
		"#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!":
		return true
	}
	return false
}

// MayBeGap reports whether text is a word for a missing value, even one that could also be an account's name.
func MayBeGap(text string) bool {
	switch text {
	case "null", "None", "nan", "NaT":
		return true
	}
	return isGap(text)
}

var thousands = regexp.MustCompile(`^'*[1-9]\d{0,2}([,\x{a0}\x{202f}]\d{3})+$`)

// isGrouped reports whether text is an integer as a spreadsheet shows it, 1,234, behind any apostrophes.
func isGrouped(text string) bool {
	if len(text) < 5 {
		return false
	}
	separator := text[len(text)-4]
	return (separator == ',' || separator >= utf8.RuneSelf) && thousands.MatchString(text)
}

// Value undoes a spreadsheet's grouping of digits, and the two ways of making it leave text alone.
func (c Cell) Value() string {
	switch {
	case c.Form > Quoted:
		return c.Text
	case isGrouped(c.Text):
		if c.Text[0] == '\'' {
			return c.Text[1:]
		}
		return plain(c.Text)
	case len(c.Text) > 3 && c.Text[:2] == `="` && strings.IndexByte(c.Text[2:], '"') == len(c.Text)-3:
		return c.Text[2 : len(c.Text)-1]
	}
	return sheet.Unescape(c.Text)
}

// Escape returns the text that [Cell.Value] turns back into text, and that a spreadsheet does not run.
func Escape(text string) string {
	text = sheet.Escape(text)
	if isGrouped(text) {
		return "'" + text
	}
	return text
}

// filled returns the value, or "" for any word for a gap.
func (c Cell) filled() string {
	if c.Form <= Quoted && MayBeGap(c.Text) {
		return ""
	}
	return c.Value()
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// isNumeric reports whether text looks like a number in any notation.
func isNumeric(text string) bool { return text != "" && isDigit(text[0]) && isDigit(text[len(text)-1]) }

func isInteger(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}
