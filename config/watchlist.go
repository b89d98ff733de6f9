package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bellwether/pkg/step"
)

// MaxWatched is the most entries that a watchlist can have.
const MaxWatched = 10_000

// ReadWatchlist reads a file with an id, an @handle or a #tag on each line, as an editor or a spreadsheet saves it.
func ReadWatchlist(path string) (List, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows := csv.NewReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	rows.FieldsPerRecord = -1
	var list List
	seen := map[string]bool{"": true}
	for len(list) <= MaxWatched {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		line, _ := rows.FieldPos(0)
		entry := strings.TrimSpace(row[0])
		switch {
		case strings.ContainsAny(entry, "\x00"+string(utf8.RuneError)):
			return nil, fmt.Errorf("%s: line %d is not UTF-8 text; save the list as plain text or CSV, in UTF-8", path, line)
		case strings.TrimSpace(strings.Join(row[1:], "")) != "" || strings.ContainsAny(entry, "\t\r"):
			return nil, fmt.Errorf("%s: line %d has several columns; put one id, @handle or #tag on each line", path, line)
		case !seen[entry]:
			seen[entry] = true
			list = append(list, entry)
		}
	}
	return list, checkWatchlist(list)
}

func checkWatchlist(list List) error {
	if len(list) > MaxWatched {
		return fmt.Errorf("a watchlist has at most %d entries", MaxWatched)
	}
	for _, entry := range list {
		if len(entry) > step.MaxText || entry == "#" || entry == "@" {
			return fmt.Errorf("the watchlist has %s; an entry is an id, an @handle or a #tag of up to %d bytes", step.Quote(entry), step.MaxText)
		}
	}
	return nil
}
