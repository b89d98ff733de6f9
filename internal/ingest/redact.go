package ingest

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxCandidates bounds the search of one text. A record of a platform has a few hundred.
const maxCandidates = 10_000

// mayName reports whether text could name an erased account. A refused record has
// no fields to look in, and erasures are only hashes, so it tries every stretch
// that starts and ends at the edge of a word and has no quotation mark. It says yes
// if it cannot tell: for binary data, escapes, or a text that is too long.
func mayName(text string, erased func(account string) bool) bool {
	opaque := func(r rune) bool { return r == '\\' || unicode.IsControl(r) && !unicode.IsSpace(r) }
	if !utf8.ValidString(text) || strings.ContainsFunc(text, opaque) || erased(text) {
		return true
	}
	tried := 0
	for part := range strings.SplitSeq(text, `"`) {
		starts := []int{0}
		for i, r := range part + " " {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				continue
			}
			for _, start := range starts {
				tried++
				if tried > maxCandidates || start < i && erased(part[start:i]) {
					return true
				}
			}
			starts = append(starts, i+utf8.RuneLen(r))
		}
	}
	return false
}
