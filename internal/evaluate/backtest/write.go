package backtest

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"bellwether/internal/formats/input"
	"bellwether/internal/render"
)

// section is the part of a report that is about one kind of subject.
type section struct {
	subject string
	*Report
}

func (r Report) trends() (sections []section) {
	for _, s := range []section{{"post", r.Posts}, {"tag", r.Tags}} {
		if s.Report != nil {
			sections = append(sections, s)
		}
	}
	return sections
}

// WriteTable writes the report for a person to read.
func (r Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	r.writeMethods(table)
	when := r.Cuts[0].Format(time.RFC3339)
	if n := len(r.Cuts); n > 1 {
		when = fmt.Sprintf("each of %d cuts, from %s to %s", n, when, r.Cuts[n-1].Format(time.RFC3339))
	}
	fmt.Fprintf(table, "\nReached by %s in the %v after %s.\nRatios are of accounts, to the aged count's. Half-life %v, tau %v, beta %v.\n",
		input.Plural(r.K, "seed"), r.Window, when, render.About(r.Settings.HalfLife), r.Settings.Tau, r.Settings.Beta)
	if i := slices.IndexFunc(r.Methods, func(m Result) bool { return m.Name != Rival }); r.Methods[i].ResharersRatio != nil {
		m := r.Methods[i]
		fmt.Fprintf(table, "Against the aged count of distinct resharers, the ratio of %s is %.3f", m.Name, *m.ResharersRatio)
		if m.ResharersInterval != nil {
			fmt.Fprintf(table, " (%.2f to %.2f)", m.ResharersInterval.Low, m.ResharersInterval.High)
		}
		fmt.Fprintln(table, ".")
	}
	for _, m := range r.Methods {
		if m.Accuracy != nil {
			fmt.Fprintf(table, "The spread of %s %v.\n", m.Name, m.Accuracy)
		}
	}
	for _, s := range r.trends() {
		fmt.Fprintf(table, "\nAccounts that reshared the top %s, against the better of the two rivals:\n\n", input.Plural(r.K, s.subject))
		s.writeMethods(table)
		if accuracy := s.Methods[0].Accuracy; accuracy != nil {
			fmt.Fprintf(table, "\nThe forecast for one %s %v.\n", s.subject, accuracy)
		}
	}
	if t := r.Tuning; t != nil {
		fmt.Fprintf(table, "\nTuned on %s, where the aged count did best with a half-life of %v. For the settings file:\n\n%s",
			input.Plural(len(t.Cuts), "earlier cut"), t.CountHalfLife, t.YAML())
	}
	return table.Flush()
}

func (r Report) writeMethods(table io.Writer) {
	fmt.Fprintf(table, "METHOD\t%9s\t%9s\t%9s\t%6s\t95%% INTERVAL\tAT SINGLE CUTS\n", "ACCOUNTS", "RESHARES", "IS(S)", "RATIO")
	for _, m := range r.Methods {
		ratio, interval, extremes := "-", "-", "-"
		if r.HasRatios() {
			ratio, extremes = fmt.Sprintf("%.3f", m.Ratio), fmt.Sprintf("%.2f to %.2f", m.Lowest, m.Highest)
		}
		if m.Interval != nil {
			interval = fmt.Sprintf("%.2f to %.2f", m.Interval.Low, m.Interval.High)
		}
		if m.Variant != "" {
			extremes = fmt.Sprintf("%-14s  %s", extremes, m.Variant)
		}
		fmt.Fprintf(table, "%s\t%9d\t%9d\t%9d\t%6s\t%s\t%s\n", m.Name, m.Accounts, m.Reshares, m.IS, ratio, interval, extremes)
	}
}

// YAML gives the settings as lines of the settings file.
func (t Tuning) YAML() string {
	return fmt.Sprintf("model: %s\nhalf-life: %v\nhorizon: %v\ntau: %v\nbeta: %v\n", t.Model, t.HalfLife, t.Horizon, t.Tau, t.Beta)
}

// WriteCSV writes a row for each method and each k. The methods for posts and tags are named as "posts: forecast".
func (r Report) WriteCSV(w io.Writer) error {
	rows := [][]string{{"method", "k", "accounts", "reshares", "is", "ratio", "lowest", "highest", "interval_low", "interval_high"}}
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	add := func(prefix string, methods []Result) {
		for _, m := range methods {
			for i, p := range m.Curve {
				low, high := "", ""
				if p.Interval != nil {
					low, high = number(p.Interval.Low), number(p.Interval.High)
				}
				rows = append(rows, []string{
					prefix + m.Name, strconv.Itoa(i + 1), strconv.Itoa(p.Accounts), strconv.Itoa(p.Reshares), strconv.Itoa(p.IS),
					number(p.Ratio), number(p.Lowest), number(p.Highest), low, high,
				})
			}
		}
	}
	add("", r.Methods)
	for _, s := range r.trends() {
		add(s.subject+"s: ", s.Methods)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
