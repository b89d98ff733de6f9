package render

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

// Series writes one answer, or one for each of several times: tables one below another, a line of JSON each, or one CSV table.
type Series struct {
	Out    io.Writer
	Format string // table, json or csv
	Timed  bool   // each answer is marked with the time that it is for

	started bool
}

// mark is the time that an answer was asked for. Its own clock is that of the last step up to then.
type mark struct {
	At time.Time `json:"at,omitzero"`
}

func (s *Series) mark(at step.Time) (m mark) {
	if s.Timed {
		m.At = at.UTC()
	}
	return m
}

// Set writes a seed set.
func (s *Series) Set(at step.Time, set *seedset.Set) error {
	value := struct {
		*seedset.Set
		mark
	}{set, s.mark(at)}
	rows := seedRows(set.Seeds, s.Timed || named(set.Seeds))
	return s.write(at, value, rows, func() error { return Table(s.Out, set.Seeds, Summary(set)) })
}

// Trends writes the trends.
func (s *Series) Trends(at step.Time, trends *engine.Trends) error {
	value := struct {
		*engine.Trends
		mark
	}{trends, s.mark(at)}
	return s.write(at, value, trendRows(trends), func() error { return trendTables(s.Out, trends) })
}

func (s *Series) write(at step.Time, value any, rows [][]string, table func() error) error {
	started, when := s.started, at.UTC().Format(time.RFC3339Nano)
	switch s.started = true; s.Format {
	case "json":
		return json.NewEncoder(s.Out).Encode(value)
	case "csv":
		for i := 0; s.Timed && i < len(rows); i++ {
			rows[i] = slices.Insert(rows[i], 0, when)
			rows[0][0] = "at"
		}
		if started {
			rows = rows[1:]
		}
		return csv.NewWriter(s.Out).WriteAll(rows)
	}
	if started {
		fmt.Fprintln(s.Out)
	}
	if s.Timed {
		fmt.Fprintf(s.Out, "At %s\n", when)
	}
	return table()
}
