package graphfile

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bellwether/config"
	"bellwether/internal/sheet"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

var (
	costName     = regexp.MustCompile(`(?i)^(cost|price|fee)s?$`)
	handleName   = regexp.MustCompile(`(?i)^(handle|(user|screen)[ _]?name)s?$`)
	groupedByDot = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	plainNumber  = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	decimalComma = regexp.MustCompile(`^\d+,\d\d?$`)
)

// Costs reads a table of candidates, with the columns id and cost. With no header, those are its two columns.
func Costs(ctx context.Context, place string) (offers []engine.Offer, err error) {
	text, name, err := readAll(ctx, place, config.Secret{})
	if err != nil {
		return nil, err
	}
	r, id, cost, columns := newRows(bytes.NewReader(text)), 0, 1, 2
	for r.headed = true; r.next(); {
		if i := slices.IndexFunc(r.cells, costName.MatchString); i >= 0 && offers == nil {
			id, cost, columns, offers = slices.IndexFunc(r.cells, idName.MatchString), i, len(r.cells), []engine.Offer{}
			if id < 0 {
				id = slices.IndexFunc(r.cells, handleName.MatchString)
			}
			if id < 0 {
				return nil, fmt.Errorf("%s: %w", name, r.errorf("no column is called id or handle"))
			}
			continue
		}
		if len(r.cells) <= max(id, cost) || strings.Join(r.cells[min(columns, len(r.cells)):], "") != "" {
			return nil, fmt.Errorf("%s: %w", name, r.errorf("it has %d cells, not %d; the file must be like id,cost and then ada,1200.50", len(r.cells), columns))
		}
		number := r.cells[cost]
		if decimalComma.MatchString(number) {
			number = strings.Replace(number, ",", ".", 1)
		}
		value, err := strconv.ParseFloat(number, 64)
		// Spreadsheets write semicolons where the decimal mark is a comma, and there 1.200 is over a thousand.
		if err != nil || !plainNumber.MatchString(number) || r.delimiter == ';' && groupedByDot.MatchString(number) {
			return nil, fmt.Errorf("%s: %w", name, r.errorf("the cost is %q; it must be a plain number such as 1200.50, with no currency or thousands separator", number))
		}
		offers = append(offers, engine.Offer{ID: sheet.Unescape(r.cells[id]), Cost: value})
	}
	if r.err != nil {
		return nil, fmt.Errorf("%s: %w", name, r.err)
	}
	return offers, nil
}

// Set reads one seed set in JSON, from a file, "-" or a seeder's URL.
func Set(ctx context.Context, place string, token config.Secret) (*seedset.Set, error) {
	text, name, err := readAll(ctx, place, token)
	if err != nil {
		return nil, err
	}
	var set seedset.Set
	if err := json.Unmarshal(text, &set); err != nil {
		return nil, fmt.Errorf("%s is not one seed set in JSON: %w", name, err)
	}
	return &set, nil
}
