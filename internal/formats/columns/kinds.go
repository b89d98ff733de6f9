package columns

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

var (
	kindNames    = means(`(edge|event|tweet|post|interaction|engagement|relationship|action|reference)?(type|kind)|relation(ship)?|interaction|action|event`)
	reshareFlags = means(`is(retweet|repost|reshare|rt)`)
	otherFlags   = means(`is(reply|quote|mention|comment)`)

	reshareWords = regexp.MustCompile(`(?i)^(rt|(retweet|repost|reblog|reblogg|boost|forward)(s|ed)?|(re)?share[sd]?)$`)
	quoteWords   = regexp.MustCompile(`(?i)^(qt|quote[sd]?([ _]?(tweet|post))?)$`)
	otherWords   = regexp.MustCompile(`(?i)^(re|mt|repl(y|ies|ied)([ _-]?to)?|(mention|comment|follow)(s|ed)?|like[sd]?|favou?rite[sd]?|tweet|post|original)$`)
)

func isKindWord(text string) bool {
	return reshareWords.MatchString(text) || quoteWords.MatchString(text) || otherWords.MatchString(text)
}

// mark is a column by which a row can say that it is a reshare, even if it lacks the source.
type mark struct {
	place place
	says  func(value string) bool
}

var trueWords = regexp.MustCompile(`(?i)^(true|yes|1|1\.0|t|y)$`)

func namesPost(id string) bool { return id != "" && id != "0" && id != "-1" }

// marks finds such columns by their names.
func (h *header) marks() (marks []mark) {
	for _, name := range h.names {
		switch {
		case reshareFlags.fits(name):
			marks = append(marks, mark{h.place(name), trueWords.MatchString})
		case kindNames.fits(name):
			marks = append(marks, mark{h.place(name), reshareWords.MatchString})
		}
	}
	return marks
}

// namesInteractions reports whether a column tells what one account did to another, in words such as retweet or in codes.
func (g *guess) namesInteractions(name string) bool {
	if reshareFlags.fits(name) || otherFlags.fits(name) {
		return true
	}
	values := distinct(g.values(name))
	return g.isKindColumn(name) && slices.ContainsFunc(values, isKindWord) || isCalledKind(name) && len(values) > 1 && g.options.Where == nil
}

func isCalledKind(name string) bool { return plain(name) == "type" || plain(name) == "kind" }

// kindColumn is a column that may say what kind of row this is, in a table that the user has not filtered by it.
type kindColumn struct {
	name  string
	place place
	seen  []string // its values, in the rows that were taken for reshares
}

func (g *guess) isKindColumn(name string) bool {
	return kindNames.fits(name) && !endsInID(name) || reshareFlags.fits(name) || otherFlags.fits(name) || mostly(g.values(name), isKindWord)
}

func (g *guess) kindColumns() (kinds []kindColumn) {
	for _, name := range g.leaves {
		filtered := slices.ContainsFunc(g.options.Where.Conditions(), func(c config.Condition) bool { return g.sameColumn(c.Column, name) })
		if !g.Follows && !filtered && !g.taken(name) && g.isKindColumn(name) {
			kinds = append(kinds, kindColumn{name: name, place: g.place(name)})
		}
	}
	return kinds
}

// checkKinds returns a [*doubt] once the rows that are taken for reshares prove to be of mixed kinds.
func (r *Reader) checkKinds(cells []Cell) error {
	const mostKinds = 50 // a column with more holds something else
	for i := range r.layout.kinds {
		k := &r.layout.kinds[i]
		value := r.read(cells, k.place).filled()
		if len(k.seen) == mostKinds || slices.ContainsFunc(k.seen, func(seen string) bool { return strings.EqualFold(seen, value) }) {
			continue
		}
		k.seen = append(k.seen, strings.Clone(value))
		if len(k.seen) > 1 {
			if d := r.mixedKinds(k); d != nil {
				return d
			}
		}
	}
	return nil
}

// mixedKinds returns nil if the values are all words for a reshare, or are about something else, such as a kind of media.
func (r *Reader) mixedKinds(k *kindColumn) *doubt {
	values := distinct(slices.Concat(k.seen, r.values(k.name)))
	d := &doubt{cause: fmt.Sprintf("column %s shows rows of more than one kind, %s, and only reshares should count", step.Quote(k.name), list(values))}
	where := func(test string) {
		d.answers = append(d.answers, answer{apply: func(o *config.Files) { o.Where = append(slices.Clip(o.Where), r.flagName(k.name)+test) }})
	}
	only := func(kinds ...string) { where("=" + strings.Join(kinds, ",")) }
	isReshare := func(v string) bool {
		return reshareWords.MatchString(v) || r.options.Quotes && quoteWords.MatchString(v)
	}
	switch reshares := filter(values, isReshare); {
	case reshareFlags.fits(k.name):
		only("true")
	case otherFlags.fits(k.name):
		where("!=true")
	case len(filter(k.seen, isReshare)) == len(k.seen):
		return nil
	case reshares != nil:
		only(reshares...)
	case slices.ContainsFunc(values, isKindWord) || !r.hasOwnNames() && isCalledKind(k.name):
		for _, value := range values {
			if !isKindWord(value) {
				only(value)
			}
		}
		only(values...)
	default:
		return nil
	}
	return d
}
