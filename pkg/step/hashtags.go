package step

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tagJoiners are the characters that a hashtag may hold besides letters, marks and digits.
const tagJoiners = "_\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003\u0f0b\u0f0c\u00b7"

// linkPath matches the end of a host's name and the path after it, where # begins a fragment.
var linkPath = regexp.MustCompile(`[a-zA-Z0-9]\.[a-zA-Z]{2,}(:\d+)?[/?][\p{Latin}\p{Cyrillic}0-9!?*'();:=+,.$/%#\[\]_~@|&-]*`)

// Hashtags returns the hashtags of a post's text, in order, as written and without their signs.
// It follows the rules that X publishes with twitter-text, but leaves out a last tag that the
// platform may have cut short.
func Hashtags(text string) (tags []string) {
	text, _ = splitCutTag(text)
	start := 0 // of the word
	for at := 0; at < len(text); at++ {
		if text[at] == ' ' {
			start = at + 1
		} else if text[at] == '#' || text[at] == "＃"[0] && strings.HasPrefix(text[at:], "＃") {
			words, _, _ := strings.Cut(text[start:], " ") // there are other kinds of space
			for word := range strings.FieldsSeq(words) {
				tags = appendHashtags(tags, word)
			}
			at = start + len(words) - 1
		}
	}
	return tags
}

func appendHashtags(tags []string, word string) []string {
	if strings.ContainsAny(word, "/?") {
		word = linkPath.ReplaceAllString(word, "/ ")
	}
	for at, sign := range word {
		if sign != '#' && sign != '＃' || !mayPrecedeTag(word[:at]) {
			continue
		}
		rest := word[at+utf8.RuneLen(sign):]
		after := strings.TrimLeftFunc(rest, inTag)
		tag := rest[:len(rest)-len(after)]
		keycap := beginsWithAny(tag, "\ufe0f", "\u20e3")
		if strings.ContainsFunc(tag, isTagLetter) && !keycap && !beginsWithAny(after, "#", "＃", "://") {
			tags = append(tags, tag)
		}
	}
	return tags
}

// DropCutTag leaves out the tag, if any, at which a platform cut a text short. A platform may list that among a retweet's hashtags.
func DropCutTag(tags []string, text string) []string {
	_, cut := splitCutTag(text)
	if cut == "" || slices.Contains(Hashtags(text), cut) {
		return tags
	}
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return strings.EqualFold(Tag(tag), cut) })
}

// splitCutTag splits a text that ends in a tag and a platform's mark for a cut. Any other text stays whole.
func splitCutTag(text string) (before, tag string) {
	const oldLimit = 140 // Twitter once marked the cut with three dots, which people also type
	kept, cut := strings.CutSuffix(strings.TrimSpace(text), "…")
	if strings.HasSuffix(text, "...") && utf8.RuneCountInString(text) == oldLimit {
		kept, cut = strings.TrimSpace(strings.TrimSuffix(text, "...")), true
	}
	if !cut {
		return text, ""
	}
	before = strings.TrimRightFunc(kept, inTag)
	if !strings.HasSuffix(before, "#") && !strings.HasSuffix(before, "＃") {
		return text, ""
	}
	return before, kept[len(before):]
}

// mayPrecedeTag refuses the middle of a word, and an HTML entity. An emoji may end in a
// variation selector, which Unicode counts as a mark.
func mayPrecedeTag(before string) bool {
	r, _ := utf8.DecodeLastRuneInString(before)
	return r == '\ufe0e' || r == '\ufe0f' || r != '&' && !inTag(r)
}

func isTagLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

func inTag(r rune) bool {
	return isTagLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(tagJoiners, r)
}

func beginsWithAny(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
