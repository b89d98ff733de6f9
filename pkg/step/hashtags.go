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
	if !strings.ContainsAny(text, "#＃") {
		return nil
	}
	ellipsis := cutMark(text)
	if strings.ContainsAny(text, "/?") {
		text = linkPath.ReplaceAllString(text, "/ ")
	}
	for at, sign := range text {
		if sign != '#' && sign != '＃' || !mayPrecedeTag(text[:at]) {
			continue
		}
		rest := text[at+utf8.RuneLen(sign):]
		after := strings.TrimLeftFunc(rest, inTag)
		tag := rest[:len(rest)-len(after)]
		keycap := beginsWithAny(tag, "\ufe0f", "\u20e3")
		cut := ellipsis != "" && after == ellipsis
		if strings.ContainsFunc(tag, isTagLetter) && !keycap && !cut && !beginsWithAny(after, "#", "＃", "://") {
			tags = append(tags, tag)
		}
	}
	return tags
}

// DropCutTag removes the tag, if any, at which a platform cut a text short. X lists that among a retweet's hashtags.
func DropCutTag(tags []string, text string) []string {
	mark := cutMark(text)
	if mark == "" {
		return tags
	}
	kept := strings.TrimSuffix(text, mark)
	before := strings.TrimRightFunc(kept, inTag)
	cut := kept[len(before):]
	if !strings.HasSuffix(before, "#") && !strings.HasSuffix(before, "＃") || slices.Contains(Hashtags(text), cut) {
		return tags
	}
	return slices.DeleteFunc(tags, func(tag string) bool { return strings.EqualFold(Tag(tag), cut) })
}

// cutMark returns the ending with which a platform marked a text as cut short, or "".
func cutMark(text string) string {
	const oldLimit = 140 // Twitter once marked the cut with three dots, which people also type
	for _, mark := range []string{" ...", "..."} {
		if strings.HasSuffix(text, mark) && utf8.RuneCountInString(text) == oldLimit {
			return mark
		}
	}
	if kept := strings.TrimRightFunc(text, unicode.IsSpace); strings.HasSuffix(kept, "…") {
		return "…" + text[len(kept):]
	}
	return ""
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
