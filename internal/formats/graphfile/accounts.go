package graphfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bellwether/internal/formats/input"
	"bellwether/internal/sheet"
)

var idName = regexp.MustCompile(`(?i)^(id|account|seed|user|node)s?$`)

// Accounts reads a seed set in JSON, a table with a column of ids, or only ids.
// A line that is itself a known account is not split.
func Accounts(text string, known func(id string) bool) (ids []string, err error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		return jsonIDs([]byte(text))
	}
	if strings.HasPrefix(text, "RANK  ") { // its ranks and gains would pass for ids
		return nil, errors.New("it is a table that was printed for people; write it with --format csv or json")
	}
	column := -1
	for line, err := range input.Lines(strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		whole := sheet.Unescape(line.Text)
		switch {
		case column >= len(line.Cells):
		case column < 0 && known(whole):
			ids = append(ids, whole)
		case column >= 0:
			ids = append(ids, line.Cells[column])
		case strings.HasPrefix(whole, "#"):
		case ids == nil && slices.ContainsFunc(line.Cells, idName.MatchString) && !slices.ContainsFunc(line.Cells, known):
			if len(line.Cells) > 1 {
				column = slices.IndexFunc(line.Cells, idName.MatchString)
			}
		default:
			ids = append(ids, line.Cells...)
		}
		if column < 0 {
			line.Delimiter = 0 // each line of a typed list has its own
		}
	}
	return ids, nil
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
