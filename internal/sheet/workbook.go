package sheet

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/xuri/excelize/v2"
)

// Table is one sheet of a workbook. A string in a row stays text, so an id keeps every digit and
// nothing is run as a formula. A number is a number, a [time.Time] is a date in UTC, and nil is blank.
type Table struct {
	Name   string
	Header []string
	Rows   [][]any
}

// WriteWorkbook writes the tables as an Excel workbook, each under a header that stays in view.
func WriteWorkbook(w io.Writer, tables ...Table) error {
	book := excelize.NewFile()
	defer book.Close()
	for i, table := range tables {
		var err error
		if i == 0 {
			err = book.SetSheetName(book.GetSheetName(0), table.Name)
		} else {
			_, err = book.NewSheet(table.Name)
		}
		if err == nil {
			err = writeSheet(book, table)
		}
		if err != nil {
			return fmt.Errorf("sheet %q: %w", table.Name, err)
		}
	}
	return book.Write(w)
}

func writeSheet(book *excelize.File, table Table) error {
	const textFormat, width = 49, 22 // Excel's "Text", which keeps a cell as text when it is edited; room for an id or a date
	bold, err1 := book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	text, err2 := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	date, err3 := book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	out, err4 := book.NewStreamWriter(table.Name)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	var cells []any
	for _, name := range table.Header {
		cells = append(cells, excelize.Cell{StyleID: bold, Value: name})
	}
	if err := errors.Join(
		out.SetColWidth(1, max(1, len(cells)), width),
		out.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
		out.SetRow("A1", cells),
	); err != nil {
		return err
	}
	for i, row := range table.Rows {
		cells = cells[:0]
		for _, value := range row {
			switch v := value.(type) {
			case string:
				value = excelize.Cell{StyleID: text, Value: v}
			case time.Time:
				value = excelize.Cell{StyleID: date, Value: v.UTC()}
			}
			cells = append(cells, value)
		}
		if err := out.SetRow(fmt.Sprint("A", i+2), cells); err != nil {
			return err
		}
	}
	return out.Flush()
}
