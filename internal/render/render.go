// Package render writes the answers of questions, for people, programs and spreadsheets.
package render

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"text/tabwriter"
	"time"

	"bellwether/internal/analysis/activity"
	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/post"
	"bellwether/internal/analysis/report"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/formats/input"
	"bellwether/internal/question"
	"bellwether/internal/sheet"
	"bellwether/pkg/engine"
)

// Writer writes an answer, or a series: tables one below another, a line of JSON each, or one CSV table.
type Writer struct {
	Out    io.Writer
	Format string // one of the question's
	Page   fs.FS  // the web page's files, which draw a report

	started bool
}

// form is the ways to write one kind of answer, other than as JSON.
type form struct {
	table  func(io.Writer) // tabs set its columns apart
	header []string
	rows   func(row func(cells ...any) bool)
}

// Write writes an answer.
func (w *Writer) Write(a question.Answer) error {
	defer func() { w.started = true }()
	var f form
	switch body := a.Body.(type) {
	case *report.Data:
		if w.Format == "html" {
			return report.Write(w.Out, body, w.Page)
		}
	case communities.Drawing:
		return GEXF(w.Out, body)
	case question.Surroundings:
		return neighbourhoodGEXF(w.Out, body.Seeds, body.Links)
	case question.Edges:
		f = edgesForm(body.All)
	case question.Seeds:
		if w.Format == "xlsx" {
			return workbook(w.Out, body.Set)
		}
		f = seedsForm(body.Seeds, Summary(body.Set), !a.At.IsZero())
	case question.Explanation:
		f = explanationForm(body)
	case *post.Story:
		f = storyForm(body)
	case *activity.Activity:
		f = activityForm(body)
	case *question.Trends:
		f = trendsForm(&body.Trends)
	case question.Rings:
		if w.Format == "ignore" {
			return ignoreList(w.Out, body)
		}
		f = ringsForm(body.Report)
	case iter.Seq[rings.Pair]:
		if w.Format == "json" {
			return jsonLines(w.Out, body)
		}
		f = pairsForm(body)
	case question.Coverage:
		f = communitiesForm(body)
	case engine.Plan:
		f = planForm(&body)
	}
	switch w.Format {
	case "csv":
		return w.csv(f, a.At)
	case "table":
		return w.table(f, a)
	}
	return json.NewEncoder(w.Out).Encode(a)
}

func (w *Writer) table(f form, a question.Answer) error {
	table := tabwriter.NewWriter(w.Out, 0, 0, 2, ' ', 0)
	if w.started {
		fmt.Fprintln(table)
	}
	if !a.At.IsZero() {
		fmt.Fprintf(table, "At %s\n", a.At.Format(time.RFC3339Nano))
	}
	f.table(table)
	if note := Unknown(a); note != "" {
		fmt.Fprintln(table, note)
	}
	if !a.AsOf.IsZero() {
		fmt.Fprintln(table, dateline(a))
	}
	return table.Flush()
}

// dateline says what time an answer is of, and what it was worked out from.
func dateline(a question.Answer) string {
	line := "As of " + clock(a.AsOf)
	if a.Tag != "" {
		line += ", for #" + Printable(a.Tag)
	}
	if a.Basis != "" {
		line += ", from the seeder's " + a.Basis
	}
	if !a.HeldFrom.IsZero() {
		line += ", which begin at " + clock(a.HeldFrom)
	}
	return line + "."
}

// csv writes a table that is safe to open in a spreadsheet. In a series, each row starts with its answer's time.
func (w *Writer) csv(f form, at time.Time) error {
	out := csv.NewWriter(w.Out)
	var start []string
	if !at.IsZero() {
		f.header = slices.Insert(f.header, 0, "at")
		start = []string{cell(at)}
	}
	if !w.started {
		_ = out.Write(f.header) // out.Error reports it
	}
	f.rows(func(cells ...any) bool {
		row := slices.Clone(start)
		for _, value := range cells[:min(len(cells), len(f.header)-len(start))] {
			row = append(row, cell(value))
		}
		return out.Write(row) == nil
	})
	out.Flush()
	return out.Error()
}

func cell(value any) string {
	switch v := value.(type) {
	case string:
		return sheet.Escape(v)
	case float64:
		return Exact(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

func jsonLines[T any](w io.Writer, items iter.Seq[T]) error {
	lines := json.NewEncoder(w)
	for item := range items {
		if err := lines.Encode(item); err != nil {
			return err
		}
	}
	return nil
}

// called writes an account for a terminal: by its handle if it has one.
func called(id, handle string) string { return Printable(cmp.Or(handle, id)) }

func clock(t time.Time) string { return t.Format(time.RFC3339) }

// Unknown is a sentence that names the entries of a list that match nothing, or "".
func Unknown(a question.Answer) string {
	var role string
	var entries []string
	switch body := a.Body.(type) {
	case question.Seeds:
		role, entries = "pinned account", body.Unknown
	case engine.Plan:
		role, entries = "candidate", body.Unknown
	case *activity.Activity:
		role, entries = "listed item", body.Unknown
	}
	if len(entries) == 0 {
		return ""
	}
	return fmt.Sprintf("Leaving out %s that no step names: %s.", input.Plural(len(entries), role), handles(nil).list(entries))
}
