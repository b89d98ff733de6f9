package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/avro/ocf"

	"bellwether/internal/formats/columns"
	"bellwether/internal/formats/rows"
)

// avro reads an object container file, whose records' fields are the columns. A record's number stands for its line.
func (s *scanner) avro(content io.Reader) error {
	file, err := ocf.NewReader(content)
	if err != nil {
		return fmt.Errorf("the Avro file is damaged, or its codec is not deflate, snappy or zstandard: %w", err)
	}
	defer file.Close()
	var names []string
	for _, field := range file.Schema().Root().Fields {
		names = append(names, field.Name)
	}
	if names == nil {
		return errors.New("the Avro file holds single values; it must hold records")
	}
	if err := s.startTable(columns.Table{Names: names}); err != nil {
		return err
	}
	cells := make([]columns.Cell, len(names))
	unused := make([]bool, len(names))
	record := map[string]any{}
	for line := 1; ; line++ {
		clear(record)
		if err := file.Decode(&record); errors.Is(err, io.EOF) {
			return s.table.Close()
		} else if err != nil {
			return fmt.Errorf("record %d: the Avro file is damaged, cut off, or has a block over the limit of 64 MiB: %w", line, err)
		}
		for i, name := range names {
			if line == batchRows {
				unused[i] = !s.table.Uses(i)
			}
			if !unused[i] {
				cells[i] = avroCell(record[name])
			}
		}
		if err := cmp.Or(s.table.Add(columns.Row{Line: line, Cells: cells}), s.ctx.Err()); err != nil {
			return err
		}
	}
}

func avroCell(value any) columns.Cell {
	switch value := spell(value).(type) {
	case nil:
		return columns.Cell{}
	case string:
		return columns.Cell{Text: value, Form: columns.Exact}
	default:
		text, _ := json.Marshal(value) // it holds only strings
		return columns.Cell{Text: string(text), Form: columns.Nested}
	}
}

// spell writes a value as a table would, and does the same in place within a list or a record.
func spell(value any) any {
	switch v := value.(type) {
	case nil, string:
	case []any:
		for i := range v {
			v[i] = spell(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = spell(v[key])
		}
	case int64:
		return strconv.FormatInt(v, 10)
	case float32:
		return floatText(float64(v), 1<<24)
	case float64:
		return floatText(v, 1<<53)
	case time.Time:
		return timeText(v)
	case *big.Rat:
		return fractionText(v)
	case [16]byte:
		return uuid.UUID(v).String()
	case []byte:
		return rows.BytesText(v)
	default:
		return fmt.Sprint(v)
	}
	return value
}
