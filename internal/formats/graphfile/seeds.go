package graphfile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/sheet"
)

const maxSeedBytes = 16 << 20

// Seeds reads a list of accounts, without repeats, and sets apart those that the graph lacks.
//
// The place is a file, "-", a seeder's URL or, if no file has that name, the
// list itself. It holds what solve, rank or /v1/seeds write, or only ids.
func (g *Graph) Seeds(ctx context.Context, place string, token config.Secret) (known []uint32, unknown []string, err error) {
	return Finder(g.Find).Seeds(ctx, place, token)
}

// Finder returns the number of an account, if it has one.
type Finder func(name string) (uint32, bool)

// Seeds is [Graph.Seeds] for any accounts.
func (find Finder) Seeds(ctx context.Context, place string, token config.Secret) (known []uint32, unknown []string, err error) {
	text, name := []byte(place), fmt.Sprintf("%q is not a file, and as a list", place)
	if _, missing := os.Stat(place); missing == nil || place == "-" || isURL(place) {
		if text, name, err = readAll(ctx, place, token); err != nil {
			return nil, nil, err
		}
		name += ":"
	}
	ids, err := find.ids(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, nil, fmt.Errorf("%s %w", name, err)
	}
	seen := map[string]bool{"": true}
	for _, id := range ids {
		if u, found := find(id); !seen[id] && found {
			known = append(known, u)
		} else if !seen[id] {
			unknown = append(unknown, id)
		}
		seen[id] = true
	}
	if len(known) == 0 {
		return nil, nil, fmt.Errorf("%s it names no account of the graph", name)
	}
	return known, unknown, nil
}

func readAll(ctx context.Context, place string, token config.Secret) (text []byte, name string, err error) {
	source, err := open(ctx, place, "/v1/seeds", token)
	if err != nil {
		return nil, "", err
	}
	defer source.Close()
	plain, err := input.Plain(source)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(plain, maxSeedBytes+1))
	}
	if len(text) > maxSeedBytes {
		err = fmt.Errorf("it is over %d MiB, which is too much for a list of seeds", maxSeedBytes>>20)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", source.name, err)
	}
	return text, source.name, nil
}

var (
	idName      = regexp.MustCompile(`(?i)^(id|account|seed|user|node)s?$`)
	tableHeader = regexp.MustCompile(`^RANK +ACCOUNT `)
	tableRow    = regexp.MustCompile(`(?m)^ *\d+  +(.*)$`)
)

func (find Finder) ids(text string) (ids []string, err error) {
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		return jsonIDs([]byte(text))
	}
	if tableHeader.MatchString(text) {
		for _, row := range tableRow.FindAllStringSubmatch(text, -1) {
			ids = append(ids, find.firstCell(row[1]))
		}
		return ids, nil
	}
	r := newRows(strings.NewReader(text))
	if r.headed = true; r.next() && len(r.cells) > 1 {
		if column := slices.IndexFunc(r.cells, idName.MatchString); column >= 0 && !slices.ContainsFunc(r.cells, find.has) {
			for r.next() && column < len(r.cells) {
				ids = append(ids, r.cells[column])
			}
			return ids, r.err
		}
	}
	for i, line := range strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		switch id := sheet.Unescape(strings.TrimSpace(line)); {
		case find.has(id):
			ids = append(ids, id)
		case strings.HasPrefix(id, "#"), i == 0 && idName.MatchString(strings.Trim(id, `"`)):
		default:
			r = newRows(strings.NewReader(line))
			if r.next() {
				ids = append(ids, r.cells...)
			} else if r.err != nil {
				return nil, r.err
			}
		}
	}
	return ids, nil
}

// firstCell returns the id at the start of the rest of a table's row. Two spaces end a cell, but an id may hold them too.
func (find Finder) firstCell(row string) string {
	cells := strings.Split(row, "  ")
	for n := len(cells); n > 0; n-- {
		id := strings.Join(cells[:n], "  ")
		if find.has(id) {
			return id
		}
		if id, err := strconv.Unquote(id); err == nil {
			return id
		}
	}
	return cells[0]
}

func (find Finder) has(name string) bool {
	_, found := find(name)
	return found
}

// jsonIDs reads a seed set, or an array of its seeds or of ids.
func jsonIDs(text []byte) (ids []string, err error) {
	var set struct{ Seeds []json.RawMessage }
	if text[0] == '[' {
		err = json.Unmarshal(text, &set.Seeds)
	} else {
		err = json.Unmarshal(text, &set)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not one seed set in JSON: %w", err)
	}
	for _, item := range set.Seeds {
		var seed struct{ ID json.RawMessage }
		if json.Unmarshal(item, &seed) == nil {
			item = seed.ID
		}
		id := string(item) // an integer is its digits
		if len(bytes.Trim(item, "-0123456789")) > 0 && json.Unmarshal(item, &id) != nil || id == "" {
			return nil, errors.New("a seed has no id")
		}
		ids = append(ids, id)
	}
	return ids, nil
}
