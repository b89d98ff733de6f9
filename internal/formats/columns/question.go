package columns

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"bellwether/config"
	"bellwether/pkg/step"
)

// doubt is something about a table that only the user can settle.
type doubt struct {
	cause   string
	answers []answer
}

func (d *doubt) Error() string { return d.cause }

// answer is one way to settle a doubt.
type answer struct {
	meaning string // needed only if the example of a reshare does not show it
	apply   func(*config.Files)
}

// Question is the error for a table that can be read in more than one way, or in one that is not certain.
// Each of its readings has been tried on the rows that were held, and leaves no further doubt there.
type Question struct {
	Cause    string
	Readings []Reading
}

// Reading is one way to read a table.
type Reading struct {
	If    string   // what must be true, as in "marlo reshared quill at 12:00"
	Flags []string // each name followed by its value, to replace any flag of that name; an empty value removes it
}

func (q *Question) Error() string { return q.Cause + q.Commands(nil) }

// Commands returns a few lines for each reading, which end in the command line args with its flags.
func (q *Question) Commands(args []string) string {
	var out strings.Builder
	for _, reading := range q.Readings {
		var words []string
		for i := 0; i < len(args); i++ {
			name, _, joined := strings.Cut(args[i], "=")
			if !strings.HasPrefix(name, "--") || !slices.Contains(reading.Flags, name) {
				words = append(words, shellQuote(args[i]))
			} else if !joined {
				i++
			}
		}
		for flag := range slices.Chunk(reading.Flags, 2) {
			if flag[1] != "" {
				words = append(words, flag[0], shellQuote(flag[1]))
			}
		}
		fmt.Fprintf(&out, "\nIf %s:\n  %s", reading.If, strings.Join(words, " "))
	}
	return out.String()
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// ask turns a doubt into a [*Question], and leaves any other error.
func (r *Reader) ask(err error) error {
	d, isDoubt := errors.AsType[*doubt](err)
	if !isDoubt {
		return err
	}
	const mostReadings = 32
	complete := true
	q := &Question{Cause: d.cause}
	var failure error
	var follow func(d *doubt, options config.Files, meanings []string, depth int)
	follow = func(d *doubt, options config.Files, meanings []string, depth int) {
		for _, a := range d.answers {
			if len(q.Readings) == mostReadings || depth > int(step.NumFields) {
				complete = false
				return
			}
			options, meanings := options, meanings
			a.apply(&options)
			if a.meaning != "" {
				meanings = append(slices.Clip(meanings), a.meaning)
			}
			trial, err := r.try(options)
			if next, isDoubt := errors.AsType[*doubt](err); isDoubt {
				follow(next, options, meanings, depth+1)
			} else if err != nil {
				failure = err
			} else if trial.example != "" {
				q.Readings = append(q.Readings, Reading{strings.Join(append(meanings, trial.example), ", and "), flags(r.options, options)})
			}
		}
	}
	follow(d, r.options, nil, 0)
	if q.Readings == nil && failure != nil {
		return fmt.Errorf("%s; and %w", d.cause, failure)
	}
	if q.Readings == nil {
		q.Cause += "; say where the fields are with --columns"
	} else if !complete {
		q.Cause += "; there are more readings than these, which --columns can give"
	}
	return q
}

// suggestExport replaces an error that only naming the target of a known export has caused.
func (r *Reader) suggestExport(err error) error {
	options := r.options
	options.Columns = config.Columns{}
	e, _ := r.export(options)
	if e == nil || r.options.Columns[step.FieldTarget] == "" || r.options.Columns[step.FieldSource] != "" {
		return err
	}
	cause, _, _ := strings.Cut(err.Error(), "; ") // without its advice
	return &doubt{fmt.Sprintf("%s; the file is known as %s, which needs no --columns", cause, e.Name), []answer{
		{apply: func(o *config.Files) { *o = options }},
	}}
}

// flags returns those that differ between two sets of options.
func flags(before, after config.Files) (flags []string) {
	add := func(name, old, value string) {
		if value != old {
			flags = append(flags, name, value)
		}
	}
	add("--columns", before.Columns.String(), after.Columns.String())
	add("--where", strings.Join(before.Where, ","), strings.Join(after.Where, ","))
	add("--accounts-are", before.AccountsAre, after.AccountsAre)
	add("--date-order", before.DateOrder, after.DateOrder)
	return flags
}

// Example spells a step, or a follow, which has no time, for a person to check.
func Example(target, verb, source, time string) string {
	shown := func(text string) string {
		if len(text) > 60 || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
			return step.Quote(text)
		}
		return text
	}
	switch {
	case time == "":
		return fmt.Sprintf("%s %s %s", shown(target), verb, shown(source))
	case source == "": // as in an activation log
		return fmt.Sprintf("%s took part at %s", shown(target), shown(time))
	}
	return fmt.Sprintf("%s %s %s at %s", shown(target), verb, shown(source), shown(time))
}
