// Package graphfile reads the lists that are not records: of edges, of accounts and of costs.
package graphfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bellwether/internal/formats/input"
	"bellwether/pkg/step"
)

var (
	sourceName = regexp.MustCompile(`(?i)^(source|src|from|followee)[ _]?(node)?[ _]?(id)?$`)
	targetName = regexp.MustCompile(`(?i)^(target|dst|dest|destination|to|follower)[ _]?(node)?[ _]?(id)?$`)
	pName      = regexp.MustCompile(`(?i)^(p|prob|probability)$`)
	weightName = regexp.MustCompile(`(?i)^(w|weight)$`)
	timeName   = regexp.MustCompile(`(?i)time|date|created|(^|_)(ts|at)$`)
	undirected = regexp.MustCompile(`(?im)^[#%]\s*(undirected|sym)\b`) // as SNAP and KONECT put it
	rounded    = regexp.MustCompile(`^\d\.\d+[eE]\+\d+$`)
)

// HoldsSteps tells a file of steps from an edge list by how it starts. Binary
// files count as steps, whose reader knows Parquet and what to say of the rest.
func HoldsSteps(head string) bool {
	if start := strings.TrimSpace(head); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") || strings.Contains(head, "\x00") {
		return true
	}
	for line, err := range input.Lines(strings.NewReader(head)) {
		if err == nil && !isComment(line) {
			has := func(test func(string) bool) bool { return slices.ContainsFunc(line.Cells, test) }
			return len(line.Cells) >= 3 && !has(isNumber) && has(timeName.MatchString) && !has(pName.MatchString)
		}
	}
	return false
}

func isComment(line *input.Line) bool {
	return len(line.Cells) == 0 || line.Text[0] == '#' || line.Text[0] == '%' || strings.HasPrefix(line.Text, "sep=")
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

// Probability reads a number from 0 to 1.
func Probability(text string) (float64, bool) {
	p, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return p, err == nil && p >= 0 && p <= 1
}

// columns places the fields of an edge list.
type columns struct {
	source, target int
	p              int  // -1 for none
	isProbability  bool // the header calls p a probability
}

// columnsOf reads a first row, and reports whether it is a header.
func columnsOf(cells []string) (_ columns, header bool) {
	find := func(name *regexp.Regexp) int { return slices.IndexFunc(cells, name.MatchString) }
	c := columns{find(sourceName), find(targetName), find(pName), find(pName) >= 0}
	if !c.isProbability {
		c.p = find(weightName)
	}
	switch {
	case c.source >= 0 && c.target >= 0:
		return c, true
	case c.p == 2:
		return columns{0, 1, 2, c.isProbability}, true
	case len(cells) > 2 && cells[2] != "" && cells[2] != "{}": // NetworkX writes {} for no data
		return columns{0, 1, 2, false}, false
	}
	return columns{0, 1, -1, false}, false
}

func (c columns) parse(cells []string, withP bool) (source, target string, p float64, err error) {
	if len(cells) <= max(c.source, c.target) || cells[c.source] == "" || cells[c.target] == "" {
		return "", "", 0, errors.New("an edge needs a source and a target; if these are steps, add --input-format steps")
	}
	source, target = cells[c.source], cells[c.target]
	if strings.Contains(source, "+") && rounded.MatchString(source) || strings.Contains(target, "+") && rounded.MatchString(target) {
		return "", "", 0, errors.New("a spreadsheet has rounded an id here; export the ids as text")
	}
	if c.p < 0 || !withP {
		return source, target, 0, nil
	}
	text := ""
	if c.p < len(cells) {
		text = cells[c.p]
	}
	p, ok := Probability(text)
	if !ok {
		err = errors.New(step.Quote(text) + " is not a probability from 0 to 1; --probabilities weighted passes over that column")
	}
	return source, target, p, err
}

// EdgeList is what [Edges] found out about a list.
type EdgeList struct {
	Undirected    bool   // an opening comment says so
	Weighted      bool   // the edges have a third value
	Probabilities bool   // the header calls that value a probability
	SkippedHeader string // a first row with unknown names, or with counts
}

// Edges passes each row's source, target and, if withP, any probability to add, which returns the number of accounts so far.
func Edges(ctx context.Context, text io.Reader, withP bool, add func(source, target string, p float64) int) (list EdgeList, err error) {
	var first input.Line
	var c columns
	var header, words bool
	var rows, accounts int
	for line, err := range input.Lines(text) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return list, err
		}
		switch {
		case first.Cells == nil && isComment(line):
			list.Undirected = list.Undirected || undirected.MatchString(line.Text)
			line.Delimiter = 0
			continue
		case first.Cells == nil:
			first = input.Line{Number: line.Number, Cells: slices.Clone(line.Cells)}
			c, header = columnsOf(first.Cells)
			continue
		case len(line.Cells) == 0, !header && isComment(line), header && slices.Equal(line.Cells, first.Cells):
			continue
		case rows == 0 && !header && len(first.Cells) == 2:
			c, _ = columnsOf(line.Cells) // the first row may yet prove to be a header
		}
		source, target, p, err := c.parse(line.Cells, withP)
		if err == nil && !header && c.p < 0 && withP && len(line.Cells) > 2 && isNumber(line.Cells[2]) {
			err = errors.New("it has a probability, and the rows above have none")
		}
		if err != nil {
			return list, line.Errorf("%w", err)
		}
		words = words || !isNumber(source) || !isNumber(target)
		accounts = add(source, target, p)
		rows++
	}
	list.Weighted, list.Probabilities = c.p >= 0, c.isProbability
	switch {
	case header || first.Cells == nil:
	case !words && isHeading(first.Cells, rows, accounts):
		list.SkippedHeader = strings.Join(first.Cells, " ")
	default:
		source, target, p, err := c.parse(first.Cells, withP)
		if err != nil {
			return list, first.Errorf("%w", err)
		}
		add(source, target, p)
	}
	return list, nil
}

// isHeading reports whether the first row, above the given number of numeric rows, is a header.
// It is if it holds only words, or the counts of accounts and edges that other solvers' files start with.
func isHeading(first []string, rows, accounts int) bool {
	if rows > 0 && !slices.ContainsFunc(first, isNumber) {
		return true
	}
	claimed, _ := strconv.Atoi(first[0])
	return len(first) == 2 && rows >= 100 && first[1] == strconv.Itoa(rows) && claimed >= accounts
}
