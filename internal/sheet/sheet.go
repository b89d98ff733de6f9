// Package sheet reads Excel workbooks, and keeps users' text as text in the cells of a workbook or a CSV file.
package sheet

import "strings"

// Escape puts an apostrophe before text that a spreadsheet would run as a
// formula. [Unescape] undoes it exactly, so an account keeps its id.
func Escape(text string) string {
	if runs(text) {
		return "'" + text
	}
	return text
}

// Unescape removes the apostrophe that [Escape] adds, and no other.
func Unescape(cell string) string {
	if cell != "" && cell[0] == '\'' && runs(cell) {
		return cell[1:]
	}
	return cell
}

// runs looks past apostrophes, so that text that only seems escaped is escaped too.
func runs(text string) bool {
	text = strings.TrimLeft(text, "' ")
	if len(text) > 1 && text[0] == '-' && strings.Trim(text[1:], "0123456789") == "" {
		return false // a negative integer, as some platforms' ids are
	}
	return text != "" && strings.IndexByte("=+-@\t\r\n", text[0]) >= 0
}
