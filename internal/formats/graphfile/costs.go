package graphfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bellwether/internal/formats/input"
	"bellwether/pkg/engine"
)

const maxCosts = 1_000_000

var (
	costName     = regexp.MustCompile(`(?i)^(cost|price|fee)s?$`)
	handleName   = regexp.MustCompile(`(?i)^(handle|(user|screen)[ _]?name)s?$`)
	groupedByDot = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	plainNumber  = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	decimalComma = regexp.MustCompile(`^\d+,\d\d?$`)
)

// Costs reads a table of candidates, with the columns id and cost, from a file or "-".
// With no header, those are its two columns.
func Costs(ctx context.Context, path string) ([]engine.Offer, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
	}
	offers, err := readCosts(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", input.File{Path: path}.Name(), err)
	}
	return offers, nil
}

func readCosts(ctx context.Context, file io.Reader) (offers []engine.Offer, err error) {
	text, err := input.Plain(file)
	if err != nil {
		return nil, err
	}
	id, cost, width := 0, 1, 2
	for line, err := range input.Lines(text) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		cells := line.Cells
		switch {
		case len(cells) == 0:
		case len(offers) == maxCosts:
			return nil, fmt.Errorf("it has over %d rows, which is too many for a list of candidates", maxCosts)
		case offers == nil && slices.ContainsFunc(cells, costName.MatchString):
			offers, width = []engine.Offer{}, len(cells)
			cost = slices.IndexFunc(cells, costName.MatchString)
			id = slices.IndexFunc(cells, idName.MatchString)
			if id < 0 {
				id = slices.IndexFunc(cells, handleName.MatchString)
			}
			if id < 0 {
				return nil, line.Errorf("no column is called id or handle")
			}
		case len(cells) <= max(id, cost) || strings.Join(cells[min(width, len(cells)):], "") != "":
			return nil, line.Errorf("it has %d cells, not %d; the file must be like id,cost and then ada,1200.50", len(cells), width)
		default:
			value, ok := parseCost(cells[cost], line.Delimiter)
			if !ok {
				return nil, line.Errorf("the cost is %q; it must be a plain number such as 1200.50, with no currency or thousands separator", cells[cost])
			}
			offers = append(offers, engine.Offer{ID: cells[id], Cost: value})
		}
	}
	return offers, nil
}

func parseCost(number string, delimiter byte) (_ float64, ok bool) {
	if decimalComma.MatchString(number) {
		number = strings.Replace(number, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(number, 64)
	// Spreadsheets write semicolons where the decimal mark is a comma, and there 1.200 is over a thousand.
	return value, err == nil && plainNumber.MatchString(number) && (delimiter != ';' || !groupedByDot.MatchString(number))
}
