package columns

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"bellwether/pkg/step"
)

var (
	clockOnly = regexp.MustCompile(`^\d\d?[:.]\d\d([:.]\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(Z|UTC|[-+]\d\d:?\d\d))?$`)
	zoned     = regexp.MustCompile(`^[\d.]+$|\dZ$|UTC|GMT|[-+]\d\d:?\d\d\b( \d{4})?$`)
)

// targetTime finds the time of the reshare.
func (g *guess) targetTime() error {
	if g.columns[step.FieldTargetTime] != "" || g.Follows {
		return nil
	}
	names := g.candidates(step.FieldTargetTime, timeNames)
	if names == nil && !g.hasOp() {
		names = g.timeColumns()
		if names == nil {
			return g.missing(step.FieldTargetTime)
		}
		if g.Headerless {
			names = names[len(names)-1:]
		} else if moments := filter(names, func(name string) bool { return !mostly(g.values(name), isDay) }); moments != nil {
			names = moments
		}
		return g.which(step.FieldTargetTime, names, "no column is named as the time of the reshare")
	}
	days := filter(names, func(name string) bool { return mostly(g.values(name), isDay) })
	clocks := filter(g.leaves, func(name string) bool { return mostly(g.values(name), clockOnly.MatchString) })
	moments := filter(names, func(name string) bool { return !slices.Contains(days, name) && !slices.Contains(clocks, name) })
	switch {
	case moments == nil && len(days) == 1 && len(clocks) == 1:
		names = []string{days[0] + "+" + clocks[0]}
	case moments != nil:
		names = g.oneMoment(moments)
	}
	return g.assign(step.FieldTargetTime, names)
}

// isDay reports whether text is a date with no time of day.
func isDay(text string) bool {
	t, known := parseTime(text)
	return known && !isInteger(text) && t.UTC().Equal(t.UTC().Truncate(24*time.Hour))
}

// oneMoment reduces columns that give the same moment in different zones to the one that names its zone.
func (g *guess) oneMoment(names []string) []string {
	var first step.Time
	best := names[0]
	for i, name := range names {
		text := append(g.values(name), "")[0]
		t, known := parseTime(text)
		if i == 0 {
			first = t
		}
		apart := t.UTC().Sub(first.UTC()).Abs().Truncate(time.Second)
		if !known || apart > 14*time.Hour || apart%(15*time.Minute) != 0 {
			return names
		}
		if zoned.MatchString(text) {
			if apart != 0 && zoned.MatchString(g.values(best)[0]) {
				return names
			}
			best = name
		}
	}
	return []string{best}
}

// timeColumns returns the columns whose values look like times. With no header, a last column of smaller numbers will do.
func (g *guess) timeColumns() []string {
	names := filter(g.leaves, func(name string) bool { return !endsInID(name) && mostly(g.values(name), isTime) })
	if last := len(g.Names) - 1; names == nil && g.Headerless && last >= 2 && mostly(g.values(g.names[last]), isInteger) {
		return g.names[last : last+1]
	}
	return names
}

// isTime reports whether text is a time since 1990, and not so long a number that it is more likely an id.
func isTime(text string) bool {
	const year1990, longest = 631152000e6, 14
	if len(text) < 6 || len(text) > 80 || isInteger(text) && len(text) > longest || !strings.ContainsAny(text, "0123456789") {
		return false
	}
	t, known := parseTime(text)
	return known && t > year1990
}

// parseTime reads a time in any form, taking either order of day and month.
func parseTime(text string) (_ step.Time, known bool) {
	t, err := step.ParseTime(text)
	for _, order := range []string{"mdy", "dmy"} {
		if err != nil {
			respelled, _ := (&dates{order: order}).respell(text)
			t, err = step.ParseTime(respelled)
		}
	}
	return t, err == nil
}
