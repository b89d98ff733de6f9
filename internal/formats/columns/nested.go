package columns

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"bellwether/internal/rawjson"
)

// nestedCell parses the list or object that a cell holds, and keeps it for the next path that leads into the same cell.
type nestedCell struct {
	text   string
	parser rawjson.Parser
	value  rawjson.Value
}

// parse takes JSON, or Python's notation, in which pandas writes lists and dicts. Any other text has no value.
func (n *nestedCell) parse(text string) rawjson.Value {
	if text == "" || text[0] != '{' && text[0] != '[' {
		return rawjson.Value{}
	}
	if text != n.text {
		var err error
		n.value, err = n.parser.Parse(text)
		if err != nil {
			n.value, _ = n.parser.Parse(pythonToJSON(text))
		}
		n.text = text
	}
	return n.value
}

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null", "nan": "null"}

// pythonToJSON translates a literal. A call, such as datetime.datetime(2026, 3, 1), becomes null.
func pythonToJSON(text string) string {
	var out []byte
	calls := 0 // how many are open
	for text != "" {
		token := text[:1]
		switch c := text[0]; {
		case c == '\'' || c == '"':
			token, text = pythonString(text)
		case unicode.IsLetter(rune(c)) && (len(out) == 0 || !isDigit(out[len(out)-1])):
			end := max(1, strings.IndexAny(text, `(),:]}'"`))
			token = cmp.Or(pythonWords[text[:end]], text[:end])
			text = text[end:]
			if strings.IndexAny(text, `('"`) == 0 { // a function's name, or a string's prefix
				continue
			}
		case c == '(':
			calls++
			text = text[1:]
		case c == ')':
			calls--
			token, text = "null", text[1:]
		default:
			text = text[1:]
		}
		if calls == 0 {
			out = append(out, token...)
		}
	}
	return string(out)
}

// pythonString returns, as JSON, the string that text starts with.
func pythonString(text string) (quoted, rest string) {
	quote, rest := text[0], text[1:]
	if end := strings.IndexAny(rest, `\'"`); end >= 0 && rest[end] == quote {
		return `"` + rest[:end] + `"`, rest[end+1:]
	}
	var value []rune
	for rest != "" && rest[0] != quote {
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			tail = rest[1:]
		}
		value = append(value, r)
		rest = tail
	}
	out, _ := jsontext.AppendQuote(nil, string(value)) // runes are valid UTF-8
	return string(out), rest[min(1, len(rest)):]
}

// tagLists reads cells of tags, and remembers the latest, since most rows repeat one.
type tagLists struct {
	known map[Cell][]string
	cell  nestedCell
}

// of returns a cell's tags, which must not be changed. They share no memory with the input.
func (t *tagLists) of(c Cell) []string {
	const mostKnown, longestKnown = 4096, 1024
	tags, known := t.known[c]
	if known {
		return tags
	}
	if t.known == nil || len(t.known) == mostKnown {
		t.known = make(map[Cell][]string, len(t.known))
	}
	c.Text = strings.Clone(c.Text)
	tags = slices.Clip(t.cell.tags(c.filled()))
	if len(c.Text) <= longestKnown {
		t.known[c] = tags
	}
	return tags
}

// tags reads a list as JSON, Python, R or Postgres writes it, or as people type it.
func (n *nestedCell) tags(text string) (tags []string) {
	if list := n.parse(text); list.Kind() == rawjson.Array {
		return appendTags(nil, list)
	}
	if text == "character(0)" {
		return nil
	}
	if strings.HasPrefix(text, `c("`) {
		text = strings.TrimSuffix(text[2:], ")")
	}
	items := strings.Trim(text, "[]{}")
	separators := ",;|"
	if strings.HasPrefix(items, "#") || strings.HasPrefix(items, "＃") || !strings.ContainsAny(items, separators) && strings.Count(items, `"`)+strings.Count(items, "'") != 2 {
		separators += " \u3000"
	}
	for tag := range strings.FieldsFuncSeq(items, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		tags = append(tags, strings.Trim(tag, ` '"`))
	}
	return tags
}

// prose returns a cell's text. Telegram gives one with links or tags as a list of its pieces.
func (c Cell) prose(between string) string {
	switch c.Form {
	case TooLarge:
		return ""
	case Nested:
		return strings.Join(appendTags(nil, new(nestedCell).parse(c.Text)), between)
	case Quoted:
		return c.Value()
	default:
		return c.filled()
	}
}

// appendTags flattens lists within lists. An object gives the member under which platforms put a hashtag.
func appendTags(tags []string, v rawjson.Value) []string {
	if v.Kind() == rawjson.Object {
		return append(tags, cmp.Or(v.Get("text").Text(), v.Get("tag").Text(), v.Get("name").Text()))
	} else if v.Kind() != rawjson.Array {
		return append(tags, v.Text())
	}
	for _, item := range v.Members() {
		tags = appendTags(tags, item)
	}
	return tags
}
