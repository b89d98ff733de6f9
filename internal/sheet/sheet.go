// Package sheet keeps users' text as text in the cells of a CSV file.
package sheet

import "strings"

// Escape puts an apostrophe before text that a spreadsheet would run as a
// formula, or that a reader of tables would trim or take for a gap.
// [Unescape] undoes it exactly, so an account keeps its id.
func Escape(text string) string {
	if fragile(text) {
		return "'" + text
	}
	return text
}

// Unescape removes the apostrophe that [Escape] adds, and no other.
func Unescape(cell string) string {
	if cell != "" && cell[0] == '\'' && fragile(cell[1:]) {
		return cell[1:]
	}
	return cell
}

// IsGap reports whether a cell is how R, pandas, Excel or a SQL client writes a missing value.
func IsGap(cell string) bool {
	switch cell {
	case "NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "NULL", `\N`, "(null)", "[NULL]", "#REF!", "#NAME?", "#VALUE!":
		return true
	}
	return false
}

func fragile(text string) bool {
	text = strings.TrimLeft(text, "'")
	if text == "" {
		return false
	}
	if text[0] == '-' && len(text) > 1 && strings.Trim(text[1:], "0123456789") == "" {
		return false // a negative integer, as some platforms' ids are
	}
	return strings.IndexByte("=+-@", text[0]) >= 0 || strings.TrimSpace(text[:1]) == "" || IsGap(text)
}
