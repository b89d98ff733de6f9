package columns

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

// pair is one reading of which columns hold the accounts.
type pair struct{ source, target string }

// accounts finds the source and the target.
func (g *guess) accounts() error {
	sources, targets := g.namedAccounts()
	app := g.appColumn(sources, targets)
	sources = filter(sources, func(name string) bool { return name != app })
	switch authors := g.free(author); {
	case targets == nil:
		targets = authors
	case sources == nil && app == "" && !author.fits(targets[0]) && g.options.InputFormat != "activations":
		sources = authors
	}
	if g.Follows && (len(sources) != 1 || len(targets) != 1) && !g.hasOp() {
		return fmt.Errorf("the columns %s do not say who follows whom; head them source,target or followee,follower", list(g.leaves))
	}
	var derived []string
	if sources == nil {
		derived = g.derivedSources()
	}
	if g.options.InputFormat == "activations" || sources == nil && derived == nil && app == "" && g.mayBeActivations(targets) {
		return g.activationLog(targets)
	}
	if g.hasOp() && (targets != nil || g.columns[step.FieldAccount] != "") && (sources == nil || targets == nil) {
		return cmp.Or(g.assign(step.FieldSource, sources), g.assign(step.FieldTarget, targets))
	}
	pairs, cause := g.readings(sources, derived, targets)
	if app != "" {
		pairs = filter(pairs, func(p pair) bool { return p.source != app && p.target != app })
		cause = fmt.Sprintf("%s holds values such as %s, so it looks like the app or site that was posted from, and not an account",
			step.Quote(app), step.Quote(append(g.values(app), "")[0]))
	}
	switch {
	case cause == "" && len(pairs) == 1:
		g.columns[step.FieldSource], g.columns[step.FieldTarget] = pairs[0].source, pairs[0].target
		return nil
	case pairs == nil && app != "":
		return errors.New(cause + "; no column names the account that was reshared, so export that too, or name it with --columns source=NAME")
	case pairs == nil && g.Headerless && len(g.Names) < 3:
		return errors.New("the file has no header and too few columns for a step's two accounts and time; a bare graph is for solve, or --follows")
	case pairs == nil && g.Headerless:
		return errors.New("the file has no header; number its columns, as in --columns source=1,target=2,target_time=3")
	case pairs == nil && sources == nil:
		return g.missing(step.FieldSource)
	case pairs == nil:
		return g.missing(step.FieldTarget)
	}
	d := &doubt{cause: cause}
	for _, p := range pairs {
		d.answers = append(d.answers, answer{apply: func(o *config.Files) {
			o.Columns[step.FieldSource] = g.flagName(p.source)
			o.Columns[step.FieldTarget] = g.flagName(p.target)
			if retweetedPlace.MatchString(p.source) && o.AccountsAre != "ids" { // people type a handle in any letter case
				o.AccountsAre = "handles"
			}
		}})
	}
	return d
}

// namedAccounts returns the columns that the user, or their names, put on each side.
func (g *guess) namedAccounts() (sources, targets []string) {
	switch {
	case g.Follows:
		return g.candidates(step.FieldSource, followed), g.candidates(step.FieldTarget, follower)
	case g.hasOwnNames():
		sources = g.candidates(step.FieldSource)
	default:
		sources = distinct(slices.Concat(g.candidates(step.FieldSource, edgeSource), g.free(resharedAccount)))
	}
	targets = g.candidates(step.FieldTarget, edgeTarget, resharer)
	// Beside a reshared account or a text that begins "RT @", "from" wrote the row, and "to" is whom it replied to.
	if senders := g.free(sender); senders != nil && g.free(resharer) == nil && (g.free(resharedAccount) != nil || g.retweetTexts() != nil) && !g.hasOwnNames() {
		sources, targets = filter(sources, func(name string) bool { return !sender.fits(name) }), senders
	}
	if given := g.columns[step.FieldSource]; given != "" {
		sources = []string{given}
	}
	if given := g.columns[step.FieldTarget]; given != "" {
		targets = []string{given}
	}
	return sources, targets
}

// appColumn returns the column "source" if, as in most tables of tweets, it does not hold accounts.
func (g *guess) appColumn(sources, targets []string) string {
	name := g.named(step.FieldSource)
	if !slices.Contains(sources, name) || g.Follows || g.columns[step.FieldSource] != "" {
		return ""
	}
	values := g.values(name)
	often := func(names *regexp.Regexp) bool { return 4*len(filter(values, names.MatchString)) > len(values) }
	edgeList := targets != nil && (edgeTarget.fits(targets[0]) || resharer.fits(targets[0]))
	neverPosts := targets != nil && author.fits(targets[0]) && !g.holdsIDs(name) &&
		!slices.ContainsFunc(g.values(targets[0]), func(account string) bool { return slices.Contains(values, account) })
	if often(appNames) || !edgeList && (g.free(postText, resharedAccount, eitherAccount) != nil || often(shortAppNames) || neverPosts) {
		return name
	}
	return ""
}

// retweetTexts returns the places that find a handle after "RT @" in the sample.
func (g *guess) retweetTexts() (places []string) {
	for _, name := range g.leaves {
		if place := "retweeted(" + g.flagName(name) + ")"; !g.taken(name) && g.values(place) != nil {
			places = append(places, place)
		}
	}
	return places
}

// derivedSources are the places that give a source in a table of posts that has no column for it.
func (g *guess) derivedSources() []string {
	places := append(filter(g.free(eitherAccount), func(name string) bool { return g.values(name) != nil }), g.retweetTexts()...)
	if places == nil && g.free(postID) != nil {
		for _, name := range g.free(originalID) {
			places = append(places, authorOf+"("+name+")")
		}
	}
	return places
}

// readings returns the pairs that could be meant, with the cause for doubt if there is any.
func (g *guess) readings(sources, derived, targets []string) (pairs []pair, cause string) {
	given := g.options.Columns[step.FieldSource] != "" || g.options.Columns[step.FieldTarget] != ""
	switch {
	case sources == nil && derived == nil || targets == nil:
		return g.unnamedPairs(sources, targets)
	case sources == nil:
		pairs, cause = g.alike(derived, targets), "no column is plainly the account that was reshared"
		for _, p := range pairs {
			if eitherAccount.fits(p.source) && !given && len(g.values(p.source)) == len(g.values(p.target)) { // no plain posts
				pairs = append(pairs, pair{p.target, p.source})
			}
		}
		return pairs, cause
	}
	pairs = g.alike(sources, targets)
	if pairs == nil {
		for _, target := range targets {
			pairs = append(pairs, pair{sources[0], target})
		}
	}
	var reversed []pair // of those whose names say only which end of an edge each is
	for _, p := range pairs {
		if !given && !g.Follows && !g.hasOwnNames() && edgeSource.fits(p.source) && !resharer.fits(p.target) {
			reversed = append(reversed, pair{p.target, p.source})
		}
	}
	switch p := pairs[0]; {
	case len(sources) > 1:
		return append(pairs, reversed...), fmt.Sprintf("each of %s could be the account that was reshared", list(sources))
	case len(pairs) > 1:
		return append(pairs, reversed...), fmt.Sprintf("each of %s could be the account that reshared", list(targets))
	case reversed == nil, !g.mayPointFromActor(p) && (edgeTarget.fits(p.target) || plain(p.source) != "source"):
		return pairs, ""
	default:
		return append(reversed, p), fmt.Sprintf(
			"%s and %s do not say who reshared whom, and tools such as Gephi point an edge from the resharer", step.Quote(p.source), step.Quote(p.target))
	}
}

var graphMarks = means(`(edge)?weight|timeset|timeinterval|label|edge(type|kind)|relation(ship)?(type)?`)

// mayPointFromActor reports whether an edge list was made for drawing, from messages, or from what accounts did to others.
func (g *guess) mayPointFromActor(p pair) bool {
	return g.free(graphMarks) != nil || sender.fits(p.source) && g.free(postText) != nil || slices.ContainsFunc(g.leaves, g.namesInteractions) ||
		mostly(g.values("type"), func(v string) bool { return strings.HasSuffix(strings.ToLower(v), "directed") })
}

// alike pairs ids with ids and handles with handles. A mixed pair would make two accounts of one.
func (g *guess) alike(sources, targets []string) (pairs []pair) {
	for _, source := range sources {
		for _, target := range targets {
			if source != target && (strings.HasPrefix(source, authorOf+"(") || g.holdsIDs(source) == g.holdsIDs(target) && g.holdsFullNames(source) == g.holdsFullNames(target)) {
				pairs = append(pairs, pair{source, target})
			}
		}
	}
	return pairs
}

func (g *guess) holdsIDs(name string) bool {
	return endsInID(name) || mostly(g.values(name), isNumeric)
}

func (g *guess) holdsFullNames(name string) bool {
	return slices.ContainsFunc(g.values(name), func(v string) bool { return strings.Contains(v, " ") })
}

// unnamedPairs goes by the values, in a table so narrow that only two columns could hold accounts.
func (g *guess) unnamedPairs(sources, targets []string) (pairs []pair, cause string) {
	times := g.timeColumns()
	names := filter(g.leaves, func(name string) bool {
		values := g.values(name)
		return values != nil && !slices.Contains(times[max(0, len(times)-1):], name) && !g.isKindColumn(name) && !g.holdsFlags(name) &&
			!slices.ContainsFunc([]meaning{timeNames, sourceTimeNames, postID, anyPost, resharedPost, tagNames, weight}, func(m meaning) bool { return m.fits(name) })
	})
	if g.Headerless && len(names) > 2 && (g.holdsIDs(names[0]) || len(times) < 2) {
		names = names[:2] // as graphs are published
	}
	if len(names) > 2 {
		names = filter(names, func(name string) bool { return !slices.Contains(times, name) })
	}
	timeless := times == nil && g.columns[step.FieldTargetTime] == "" && g.candidates(step.FieldTargetTime, timeNames) == nil
	if len(names) != 2 || timeless || g.free(postText) != nil || author.fits(names[0]) && author.fits(names[1]) {
		return nil, ""
	}
	pairs = filter([]pair{{names[1], names[0]}, {names[0], names[1]}}, func(p pair) bool {
		return (sources == nil || g.sameColumn(sources[0], p.source)) && (targets == nil || author.fits(targets[0]) || g.sameColumn(targets[0], p.target))
	})
	if g.Headerless {
		return pairs, "the file has no header, so it does not say who reshared whom"
	}
	return pairs, fmt.Sprintf("the names %s do not say who reshared whom", list(names))
}

func (g *guess) sameColumn(a, b string) bool {
	return g.place(a).lastColumn() == g.place(b).lastColumn()
}

// mayBeActivations reports whether rows name a cascade and a "user". With a "target", they are steps that lack a column.
func (g *guess) mayBeActivations(targets []string) bool {
	return g.options.InputFormat != "steps" && !g.hasOp() && targets != nil && (g.columns[step.FieldTarget] != "" || author.fits(targets[0]) || g.options.SourceOptional) &&
		(g.columns[step.FieldCascade] != "" || g.free(resharedPost, anyPost) != nil)
}

func (g *guess) activationLog(targets []string) error {
	g.activations = true
	if len(g.options.Follows) == 0 && !g.options.SourceOptional {
		return fmt.Errorf("no column is the source among %s; name it with --columns source=NAME or, for an activation log, add --follows FILE", list(g.leaves))
	}
	if err := cmp.Or(g.assign(step.FieldTarget, targets), g.assign(step.FieldCascade, g.candidates(step.FieldCascade, resharedPost, anyPost))); err != nil {
		return err
	}
	for _, field := range []step.Field{step.FieldCascade, step.FieldTarget} {
		if g.columns[field] == "" {
			return g.missing(field)
		}
	}
	return nil
}
