package render

import (
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"bellwether/internal/formats/input"
	"bellwether/internal/question"
	"bellwether/internal/sheet"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

// CSV writes any seeds as a table that is safe to open in a spreadsheet.
func CSV(w io.Writer, seeds []seedset.Seed) error {
	return (&Writer{Out: w}).csv(seedsForm(seeds, "", false), time.Time{})
}

// Table writes any seeds, and a line that sums them up.
func Table(w io.Writer, seeds []seedset.Seed, summary string) error {
	return (&Writer{Out: w}).table(seedsForm(seeds, summary, false), question.Answer{})
}

// seedsForm has columns for audiences and handles if there are any. In a series, a later set may have handles.
func seedsForm(seeds []seedset.Seed, summary string, series bool) form {
	withNames := slices.ContainsFunc(seeds, func(seed seedset.Seed) bool { return seed.Name != "" })
	withAudience := slices.ContainsFunc(seeds, func(seed seedset.Seed) bool { return seed.Audience > 0 })
	table := func(w io.Writer) {
		row := func(rank, id, gain, spread, audience, name string) {
			fmt.Fprintf(w, "%4s\t%s\t%10s\t%10s", rank, id, gain, spread)
			if withAudience {
				fmt.Fprintf(w, "\t%8s", audience)
			}
			if withNames {
				fmt.Fprintf(w, "\t%s", name)
			}
			fmt.Fprintln(w)
		}
		row("RANK", "ACCOUNT", "GAIN", "SPREAD", "AUDIENCE", "NAME")
		spread := 0.0
		for _, seed := range seeds {
			spread += seed.Gain
			row(strconv.Itoa(seed.Rank), Printable(seed.ID), Figure(seed.Gain), Figure(spread), strconv.Itoa(seed.Audience), Printable(seed.Name))
		}
		fmt.Fprintf(w, "\n%s\n", summary)
	}
	header := []string{"rank", "id", "gain"}
	if withNames || series {
		header = append(header, "name")
	}
	return form{table, header, func(row func(...any) bool) {
		for _, seed := range seeds {
			row(seed.Rank, seed.ID, seed.Gain, seed.Name)
		}
	}}
}

func workbook(w io.Writer, set *seedset.Set) error {
	table := sheet.Table{Name: "Seeds", Header: []string{"rank", "id", "name", "gain", "audience", "as_of"}}
	for _, seed := range set.Seeds {
		table.Rows = append(table.Rows, []any{seed.Rank, seed.ID, seed.Name, seed.Gain, seed.Audience, set.AsOf})
	}
	return sheet.WriteWorkbook(w, table)
}

func edgesForm(edges iter.Seq[engine.Edge]) form {
	return form{nil, []string{"source", "target", "p"}, func(row func(...any) bool) {
		edges(func(edge engine.Edge) bool { return row(edge.Source, edge.Target, edge.P) })
	}}
}

// Exact writes a number with every digit that it takes to read it back.
func Exact(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// Summary says in a line what the set is worth and what it came from.
func Summary(s *seedset.Set) string {
	from := fmt.Sprintf("%s model, %s, %s.", s.Model.Name, input.Plural(s.Steps, "step"), input.Plural(s.Accounts, "account"))
	if s.Model.Ahead != 0 {
		return fmt.Sprintf("Expected to reach %s in the next %s (%s); %s", input.Plural(int(math.Round(s.Spread)), "account"), Span(s.Model.Ahead), likely(s.Range), from)
	}
	worth := "the best possible"
	if percent := int(100*s.Bound + 1e-6); percent < 100 { // a bound of 1 may be a rounding error short
		worth = fmt.Sprintf("at least %d%% of %s", percent, worth)
	}
	return fmt.Sprintf("Spread %s, %s; %s", Figure(s.Spread), worth, from)
}

// likely writes a range in whole accounts, rounded as the page rounds it.
func likely(r *seedset.Range) string {
	if r == nil {
		return "too few outcomes yet for a range"
	}
	return fmt.Sprintf("80%% range %s to %s", input.Commas(int(math.Round(r.Low))), input.Commas(int(math.Round(r.High))))
}

// Span writes a duration as a person would say it: rounded, and in hours or days from two of them on.
func Span(d duration.Duration) string {
	switch hours := time.Duration(d).Hours(); {
	case hours >= 48 && d != duration.Off:
		return fmt.Sprintf("%gd", math.Round(10*hours/24)/10)
	case hours >= 2 && hours < 10:
		return fmt.Sprintf("%gh", math.Round(10*hours)/10)
	}
	return d.Rough().String()
}

// About is [Span], and says so if it rounds.
func About(d duration.Duration) string {
	if exact, _ := duration.Parse(Span(d)); exact != d {
		return "about " + Span(d)
	}
	return Span(d)
}

// Figure writes a gain or a spread with two decimals, or two digits if it is smaller.
func Figure(x float64) string {
	if x > 0 && x < 0.1 {
		return strconv.FormatFloat(x, 'g', 2, 64)
	}
	return strconv.FormatFloat(x, 'f', 2, 64)
}

// Printable quotes an id that holds control characters, which a terminal would obey.
func Printable(id string) string {
	if strings.ContainsFunc(id, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(id)
	}
	return id
}
