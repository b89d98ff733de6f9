package graphs

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"bellwether/config"
	"bellwether/internal/formats/graphfile"
	"bellwether/internal/formats/input"
	"bellwether/pkg/seedset"
)

const maxSeedBytes = 16 << 20

// Seeds reads a list of accounts, without repeats, and sets apart those that the graph lacks.
//
// The place is a file, "-", a seeder's URL or, if no file has that name, the
// list itself. It holds what solve, rank or /v1/seeds write as CSV or JSON, or only ids.
func (g *Graph) Seeds(ctx context.Context, place string, token config.Secret) (known []uint32, unknown []string, err error) {
	return Finder(g.Find).Seeds(ctx, place, token)
}

// Finder returns the number of an account, if it has one.
type Finder func(name string) (uint32, bool)

// Seeds is [Graph.Seeds] for any accounts.
func (find Finder) Seeds(ctx context.Context, place string, token config.Secret) (known []uint32, unknown []string, err error) {
	text := []byte(place)
	name := fmt.Sprintf("%q is not a file, and as a list", place)
	if _, missing := os.Stat(place); missing == nil || place == "-" || isURL(place) {
		text, name, err = readAll(ctx, place, token)
		if err != nil {
			return nil, nil, err
		}
		name += ":"
	}
	ids, err := graphfile.Accounts(string(text), find.has)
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

func (find Finder) has(name string) bool {
	_, found := find(name)
	return found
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
