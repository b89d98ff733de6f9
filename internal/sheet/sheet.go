// Package sheet reads Excel workbooks, and keeps users' text as text in the cells of a workbook or a CSV file.
package sheet

import "strings"

// separators can each begin a new cell within ours: a spreadsheet that splits
// rows at semicolons or tabs does not see the quotes of a comma-separated cell.
const separators = ";\t\r\n"

// Escape puts an apostrophe before any part of text that a spreadsheet could run
// as a formula. [Unescape] undoes it exactly, so an account keeps its id.
func Escape(text string) string {
	return mapFormulas(text, func(part string) string { return "'" + part })
}

// Unescape removes the apostrophes that [Escape] adds, and no other.
func Unescape(cell string) string {
	if strings.IndexByte(cell, '\'') < 0 {
		return cell
	}
	return mapFormulas(cell, func(part string) string { return strings.TrimPrefix(part, "'") })
}

// mapFormulas changes each part of text, up to and with a separator, that would run.
func mapFormulas(text string, change func(string) string) string {
	if digits, negative := strings.CutPrefix(strings.TrimLeft(text, "' "), "-"); negative && digits != "" && strings.Trim(digits, "0123456789") == "" {
		return text // a negative integer, as some platforms' ids are
	}
	var out strings.Builder
	for signs := "=+-@\t\r\n"; ; signs = "=+-@" {
		end := strings.IndexAny(text, separators) + 1
		part := text
		if end > 0 {
			part = text[:end]
		}
		// Looking past apostrophes makes text that only seems escaped be escaped too.
		if rest := strings.TrimLeft(part, `'" `); rest != "" && strings.IndexByte(signs, rest[0]) >= 0 {
			part = change(part)
		}
		if end == 0 {
			return out.String() + part
		}
		out.WriteString(part)
		text = text[end:]
	}
}
