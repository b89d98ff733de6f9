// Package render writes answers for people and spreadsheets.
package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"bellwether/internal/formats/input"
	"bellwether/internal/sheet"
	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
)

// CSV writes the seeds as a table that is safe to open in a spreadsheet.
func CSV(w io.Writer, seeds []seedset.Seed) error {
	return csv.NewWriter(w).WriteAll(seedRows(seeds, named(seeds)))
}

func named(seeds []seedset.Seed) bool {
	return slices.ContainsFunc(seeds, func(seed seedset.Seed) bool { return seed.Name != "" })
}

func seedRows(seeds []seedset.Seed, withNames bool) [][]string {
	rows := [][]string{{"rank", "id", "gain", "name"}}
	for _, seed := range seeds {
		rows = append(rows, []string{strconv.Itoa(seed.Rank), sheet.Escape(seed.ID), Exact(seed.Gain), sheet.Escape(seed.Name)})
	}
	for i := 0; !withNames && i < len(rows); i++ {
		rows[i] = rows[i][:3]
	}
	return rows
}

// Exact writes a number with every digit that it takes to read it back.
func Exact(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// Table writes any seeds, and a line that sums them up. Audiences and handles have columns if there are any.
func Table(w io.Writer, seeds []seedset.Seed, summary string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	withNames, withAudience := named(seeds), slices.ContainsFunc(seeds, func(seed seedset.Seed) bool { return seed.Audience > 0 })
	row := func(rank, id, gain, spread, audience, name string) {
		if fmt.Fprintf(table, "%4s\t%s\t%10s\t%10s", rank, id, gain, spread); withAudience {
			fmt.Fprintf(table, "\t%8s", audience)
		}
		if withNames {
			fmt.Fprintf(table, "\t%s", name)
		}
		fmt.Fprintln(table)
	}
	row("RANK", "ACCOUNT", "GAIN", "SPREAD", "AUDIENCE", "NAME")
	spread := 0.0
	for _, seed := range seeds {
		spread += seed.Gain
		row(strconv.Itoa(seed.Rank), Printable(seed.ID), Figure(seed.Gain), Figure(spread), strconv.Itoa(seed.Audience), Printable(seed.Name))
	}
	fmt.Fprintf(table, "\n%s\n", summary)
	return table.Flush()
}

// Summary says in a line what the set is worth and what it came from.
func Summary(s *seedset.Set) string {
	from := fmt.Sprintf("%s model, %s, %s.", s.Model.Name, input.Plural(s.Steps, "step"), input.Plural(s.Accounts, "account"))
	if s.Model.Ahead != 0 {
		likely := "too few outcomes yet for a range"
		if s.Range != nil {
			likely = fmt.Sprintf("80%% range %.0f to %.0f", math.Floor(s.Range.Low), math.Ceil(s.Range.High))
		}
		return fmt.Sprintf("Expected to reach %s in the next %v (%s); %s", input.Plural(int(math.Round(s.Spread)), "account"), s.Model.Ahead.Rough(), likely, from)
	}
	worth := "the best possible"
	if percent := int(100*s.Bound + 1e-6); percent < 100 { // a bound of 1 may be a rounding error short
		worth = fmt.Sprintf("at least %d%% of %s", percent, worth)
	}
	return fmt.Sprintf("Spread %s, %s; %s", Figure(s.Spread), worth, from)
}

// About writes a duration as a person would say it, and says so if that rounds it.
func About(d duration.Duration) string {
	if d.Rough() == d {
		return d.String()
	}
	return "about " + d.Rough().String()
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
