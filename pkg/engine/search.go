package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"bellwether/internal/greedy"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Search returns up to n subjects of a kind that have some text in them: accounts in their id or handle, and posts in
// their text, or as their whole id. Letter case, accents and a leading @ or # make no difference. Whole matches
// come first, then those that start with the text, and then the most reshared.
func (r *Reader) Search(ctx context.Context, kind steplog.Subject, text string, n int) ([]Label, error) {
	steps, matches := r.Steps(), r.matches(kind, text)
	resharers := func(account uint32) uint32 { return r.tally.Degree(account).Resharers }
	if kind == steplog.Accounts {
		maps.DeleteFunc(matches, func(account uint32, _ int) bool { return !r.known(account) })
	} else if len(matches) > 0 {
		counts := steps.About(kind, slices.Collect(maps.Keys(matches))...).Reshared(kind)
		resharers = func(subject uint32) uint32 { return counts[subject] }
		maps.DeleteFunc(matches, func(subject uint32, _ int) bool { return counts[subject] == 0 })
	}
	byName := steps.Order(kind)
	order := func(a, b uint32) int {
		if by := cmp.Or(matches[b]-matches[a], cmp.Compare(resharers(b), resharers(a))); by != 0 {
			return by
		}
		return byName(a, b)
	}
	labels := Labels(steps, kind, greedy.First(maps.Keys(matches), 2*n, order))
	labels = slices.DeleteFunc(labels, func(l Label) bool { return l.ID == "" })
	return labels[:min(n, len(labels))], ctx.Err()
}

// matches returns the closeness of each subject that has some.
func (r *Reader) matches(kind steplog.Subject, text string) map[uint32]int {
	wanted, matches := plain(cmp.Or(strings.TrimLeft(text, "@#＃"), text)), map[uint32]int{}
	offer := func(subject uint32, name string) {
		if c := closeness(plain(name), wanted); c > 0 {
			matches[subject] = max(matches[subject], c)
		}
	}
	names, others := r.steps.Accounts(), r.steps.Handles()
	switch kind {
	case steplog.Posts:
		names, others = new(steplog.Names), r.steps.Texts()
	case steplog.Tags:
		names, others = r.steps.Tags(), maps.All(map[uint32]string{})
	default:
	}
	for subject := range uint32(names.Len()) {
		offer(subject, string(names.Bytes(subject)))
	}
	for subject, name := range others {
		offer(subject, name)
	}
	if subject, found := r.steps.Find(kind, text); found {
		matches[subject] = sameID
	}
	return matches
}

// plain returns some text in lower case, and without accents.
func plain(text string) string {
	if utf8.RuneCountInString(text) == len(text) {
		return strings.ToLower(text)
	}
	return step.FoldTag(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text)))
}

// The kinds of closeness.
const (
	contains = 1 + iota
	begins
	equal
	sameID
)

func closeness(name, wanted string) int {
	switch bare := strings.TrimPrefix(name, "@"); {
	case name == "" || !strings.Contains(name, wanted):
		return 0
	case bare == wanted:
		return equal
	case strings.HasPrefix(bare, wanted):
		return begins
	}
	return contains
}
