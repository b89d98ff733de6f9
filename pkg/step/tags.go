package step

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// LanguagePrefix begins a tag that gives a post's language, such as lang:en. A view can select
// on one, but it is no trend: the commonest languages would top every list of tags.
const LanguagePrefix = "lang:"

// CanonicalTag returns the one form that stands for every spelling of a tag: in any letter case
// or width, composed or not, with or without its sign and invisible characters. Accents count.
// The form is for comparing; people are shown a spelling that was written.
func CanonicalTag(tag string) string {
	if !asciiOnly(tag) {
		tag = strings.Map(dropInvisible, norm.NFKD.String(tag))
		tag = norm.NFKD.String(cases.Fold().String(tag))
		// Turkish pairs İ with i and I with ı, and a tag does not give its language. All four are i.
		tag = norm.NFC.String(strings.ReplaceAll(FoldTag(tag), "i\u0307", "i"))
		return strings.TrimLeft(tag, "#")
	}
	return strings.ToLower(strings.TrimLeft(tag, "#"))
}

// asciiOnly tests eight bytes at a time, as it runs for every name of every step.
func asciiOnly(text string) bool {
	var all uint64
	if len(text) < 8 {
		for i := range len(text) {
			all |= uint64(text[i])
		}
	} else {
		for i := 0; i < len(text)-8; i += 8 {
			all |= word(text[i:])
		}
		all |= word(text[len(text)-8:])
	}
	return all&0x8080808080808080 == 0
}

// word returns the first eight bytes of text, the first of them lowest.
func word(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:8])) }

func dropInvisible(r rune) rune {
	if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
		return -1
	}
	return r
}

// FoldTag returns a name in lower case, whatever its script. Tags are compared by [CanonicalTag].
func FoldTag(tag string) string {
	for i := range len(tag) { // most are folded already, and this runs for every step
		if c := tag[i]; c >= utf8.RuneSelf || 'A' <= c && c <= 'Z' {
			return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, tag)
		}
	}
	return tag
}

// TagFilter says which steps a view counts: those with one of its tags, or all if it has none.
type TagFilter map[string]bool

// NewTagFilter returns the filter of some tags, in any spelling.
func NewTagFilter(tags []string) TagFilter {
	filter := TagFilter{}
	for _, tag := range tags {
		filter[CanonicalTag(tag)] = true
	}
	return filter
}

// Selects reports whether a step with these tags counts.
func (f TagFilter) Selects(tags []string) bool {
	return len(f) == 0 || slices.ContainsFunc(tags, func(tag string) bool { return f[CanonicalTag(tag)] })
}
