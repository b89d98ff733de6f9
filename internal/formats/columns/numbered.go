package columns

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

// Dates of this century are also written as numbers, which would pass for Unix times in 1970.
// The forms are named as --date-order names them.
const (
	dayNumbers = "days"    // a spreadsheet's, as in 46082.5
	digitDates = "ymd"     // as in 20260301, or 202603011200
	bothForms  = "both"    // for a table whose times are known to be dates
	unixTimes  = "seconds" // neither
)

var (
	dayNumber = regexp.MustCompile(`^\d{5}([.,]\d+)?( .+)?$`) // a second column may add the time of day
	digitDate = regexp.MustCompile(`^(20\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:([0-2]\d)([0-5]\d))?(?:\.0)?$`)
)

// numberedForm returns the form of date that a number may have, or "".
func numberedForm(text string) string {
	const year2000, year2100 = "36526", "73051"
	digits := 0
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	switch {
	case digits == 5 && text >= year2000 && text < year2100 && dayNumber.MatchString(text):
		return dayNumbers
	case (digits == 8 || digits == 12) && digitDate.MatchString(text):
		return digitDates
	}
	return ""
}

// MayBeNumberedDate reports whether a Unix time could also be a date that is written as a number.
func MayBeNumberedDate(text string) bool { return numberedForm(text) != "" }

// numberedDates returns the form in which the table's numbers are dates. The error is a [*doubt].
func (h *header) numberedDates(l *layout, o config.Files) (form string, err error) {
	switch {
	case o.DateOrder == dayNumbers || o.DateOrder == digitDates || o.DateOrder == unixTimes:
		return o.DateOrder, nil
	case l.export:
		return bothForms, nil
	case o.KeepStrays:
		return unixTimes, nil
	}
	times := h.values(l.shapes[0].columns[step.FieldTargetTime])
	for form, meaning := range map[string]string{dayNumbers: "a spreadsheet's day numbers", digitDates: "dates without their dashes"} {
		fit := filter(times, func(text string) bool { return numberedForm(text) == form })
		if fit != nil && len(fit) >= len(times)-len(times)/20 {
			return "", &doubt{fmt.Sprintf("times such as %s look like %s, and as Unix time would be in the 1970s", step.Quote(fit[0]), meaning), []answer{
				{"they are " + meaning, dateOrder(form)}, {"they count seconds from some start", dateOrder(unixTimes)},
			}}
		}
	}
	if slices.ContainsFunc(times, func(text string) bool { return strings.ContainsAny(text, ":/-") && isTime(text) }) {
		return bothForms, nil
	}
	return unixTimes, nil
}

func dateOrder(order string) func(*config.Files) {
	return func(o *config.Files) { o.DateOrder = order }
}

// spellNumbered writes a number of the layout's form as a date, and leaves any other time.
func (r *Reader) spellNumbered(text string) string {
	if r.layout.numbered == unixTimes {
		return text
	}
	switch form := numberedForm(text); {
	case form != r.layout.numbered && r.layout.numbered != bothForms:
	case form == dayNumbers:
		day, clock, _ := strings.Cut(strings.ReplaceAll(text, ",", "."), " ")
		return strings.TrimSpace(r.Calendar.Date(day) + " " + r.Calendar.Date(clock))
	case form == digitDates:
		return strings.TrimSuffix(digitDate.ReplaceAllString(text, "$1-$2-$3 $4:$5"), " :")
	}
	return text
}
