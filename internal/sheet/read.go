package sheet

import (
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"
)

// Workbook is an Excel workbook that is open for reading.
type Workbook struct {
	file     *excelize.File
	from1904 bool // its day numbers count from then, as on old Macs
}

// OpenWorkbook reads a workbook. Large sheets are kept in temporary files until Close.
func OpenWorkbook(r io.Reader) (*Workbook, error) {
	file, err := excelize.OpenReader(r)
	if err != nil {
		return nil, err
	}
	properties, err := file.GetWorkbookProps()
	return &Workbook{file, properties.Date1904 != nil && *properties.Date1904}, err
}

// Close removes the temporary files.
func (w *Workbook) Close() error { return w.file.Close() }

// Sheets returns the names of the sheets that are not hidden.
func (w *Workbook) Sheets() []string {
	return slices.DeleteFunc(w.file.GetSheetList(), func(name string) bool {
		visible, _ := w.file.GetSheetVisible(name)
		return !visible
	})
}

// Rows passes each row of a sheet to use. A number has all the digits that the workbook
// holds, whatever it shows, and a date is written as 2026-03-01 12:00:00.
func (w *Workbook) Rows(sheet string, use func(line int, values []string) error) error {
	rows, err1 := w.file.Rows(sheet)
	shown, err2 := w.file.Rows(sheet)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	defer rows.Close()
	defer shown.Close()
	dates := dateColumns{shown: shown, isDate: map[int]bool{}}
	for line := 1; rows.Next(); line++ {
		values, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		for column, value := range values {
			if day, is := dates.dayNumber(line, column, value); is {
				values[column] = w.dateText(day)
			}
		}
		if err := use(line, values); err != nil {
			return err
		}
	}
	return rows.Error()
}

// dateColumns tells dates from numbers, which differ only in how they are shown. The library gives
// a row either as held or as shown, so a second pass follows as far as each column's first number.
type dateColumns struct {
	shown  *excelize.Rows
	line   int
	values []string // of that line, as shown
	isDate map[int]bool
}

var showsDate = regexp.MustCompile(`\d[-/:年]\d|\d\.\d+\.\d|\d[- ]\pL{3}|\pL{3}[- ]\d`)

func (d *dateColumns) dayNumber(line, column int, value string) (day float64, isDate bool) {
	const lastDay = 2958466 // the end of 9999
	isDate, known := d.isDate[column]
	if known && !isDate || value == "" || value[0]-'0' > 9 {
		return 0, false
	}
	day, err := strconv.ParseFloat(value, 64)
	if err != nil || day >= lastDay {
		return 0, false
	}
	if !known {
		for d.line < line && d.shown.Next() {
			if d.line++; d.line == line {
				d.values, _ = d.shown.Columns() // the other pass has just read this row
			}
		}
		isDate = column < len(d.values) && d.values[column] != value && showsDate.MatchString(d.values[column])
		d.isDate[column] = isDate
	}
	return day, isDate
}

func (w *Workbook) dateText(day float64) string {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	t := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(day*86400e3))).UTC()
	switch {
	case day < 1:
		return t.Format("15:04:05.999")
	case day == math.Trunc(day):
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02 15:04:05.999")
}
