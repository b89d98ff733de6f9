package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// Workbook is an Excel workbook that is open for reading.
type Workbook struct {
	Calendar Calendar

	file      *excelize.File
	cellsLeft int64
}

// OpenWorkbook reads a workbook, which is given both as a file and as the archive that the file is.
// Large sheets are kept in temporary files until Close.
func OpenWorkbook(r io.Reader, archive *zip.Reader) (*Workbook, error) {
	size, err := checkSize(archive)
	if err != nil {
		return nil, err
	}
	file, err := excelize.OpenReader(r)
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	properties, err := file.GetWorkbookProps()
	if err := errors.Join(err, markDates(file)); err != nil {
		return nil, errors.Join(fmt.Errorf("the workbook is damaged: %w", err), file.Close())
	}
	return &Workbook{Calendar{properties.Date1904 != nil && *properties.Date1904}, file, size + spareCells}, nil
}

// Close removes the temporary files.
func (w *Workbook) Close() error { return w.file.Close() }

// Sheets returns the names of the sheets.
func (w *Workbook) Sheets() []string { return w.file.GetSheetList() }

// Visible reports whether a sheet is not hidden.
func (w *Workbook) Visible(sheet string) bool {
	visible, _ := w.file.GetSheetVisible(sheet)
	return visible
}

// dateMark follows the day number of a date. It is a noncharacter, which text does not hold.
const dateMark = "\ufdd0"

// markDates replaces the number formats, in memory. The library streams a cell's text but not its
// style, so each format of a date is made to show the day number and a mark, and any other to do nothing.
func markDates(file *excelize.File) error {
	styles := file.Styles
	if styles == nil || styles.CellXfs == nil {
		return nil
	}
	custom := map[int]bool{}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = showsDate(format.FormatCode)
		}
	}
	const marked, undefined = 164, 165
	for i, style := range styles.CellXfs.Xf {
		id := undefined
		if old := style.NumFmtID; old != nil {
			if isDate, isCustom := custom[*old]; isDate || !isCustom && isBuiltInDate(*old) {
				id = marked
			}
		}
		styles.CellXfs.Xf[i].NumFmtID = &id
	}
	styles.NumFmts = nil
	return xml.Unmarshal(fmt.Appendf(nil, `<numFmts><numFmt numFmtId="%d" formatCode='0.000000000"%s"'/></numFmts>`, marked, dateMark), &styles.NumFmts)
}

// isBuiltInDate knows the formats that ECMA-376, section 18.8.30, gives to dates and times, in any language.
func isBuiltInDate(id int) bool {
	return 14 <= id && id <= 22 || 27 <= id && id <= 36 || 45 <= id && id <= 47 || 50 <= id && id <= 58 || 71 <= id && id <= 81
}

func showsDate(code string) bool {
	parser := nfp.NumberFormatParser()
	return slices.ContainsFunc(parser.Parse(code), func(section nfp.Section) bool {
		return slices.ContainsFunc(section.Items, func(token nfp.Token) bool {
			return token.TType == nfp.TokenTypeDateTimes || token.TType == nfp.TokenTypeElapsedDateTimes
		})
	})
}

// Rows passes each row of a sheet that holds anything to use. A number has all the digits that the
// workbook holds, whatever it shows, and one that is formatted as a date is written as 2026-03-01 12:00:00.
func (w *Workbook) Rows(sheet string, use func(line int, values []string) error) error {
	rows, err := w.file.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	raw := rawRows{file: w.file, sheet: sheet}
	defer raw.close()
	for line := 1; rows.Next(); line++ {
		values, err := rows.Columns()
		if err != nil {
			return err
		}
		w.cellsLeft -= int64(len(values)) + 1
		if w.cellsLeft < 0 {
			last, _ := excelize.ColumnNumberToName(max(1, len(values)))
			return fmt.Errorf("row %d reaches column %s, and the workbook is over its limit of blank cells; delete the stray cells far from the table, or copy the table to a new workbook", line, last)
		}
		for column, value := range values {
			if day, isDate := strings.CutSuffix(value, dateMark); isDate {
				values[column] = w.Calendar.Date(day)
			} else if mayBeRounded(value) {
				values[column] = raw.cell(line, column)
			}
		}
		if len(values) == 0 {
			continue
		}
		if err := errors.Join(raw.err, use(line, values)); err != nil {
			return err
		}
	}
	return rows.Error()
}

// mayBeRounded reports whether text could be a number that the library has cut to Excel's 15 digits.
func mayBeRounded(text string) bool {
	if !strings.Contains(text, "E+") && (len(text) < 12 || !strings.Contains(text, ".")) {
		return false
	}
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && math.Abs(number) >= 1e9 // as ids and Unix times are
}

// rawRows is a second pass over a sheet, which goes only as far as a cell is asked for.
type rawRows struct {
	file   *excelize.File
	sheet  string
	rows   *excelize.Rows
	line   int
	values []string // of that line
	err    error
}

func (r *rawRows) cell(line, column int) string {
	if r.rows == nil {
		r.rows, r.err = r.file.Rows(r.sheet)
	}
	for r.err == nil && r.line < line && r.rows.Next() {
		r.line++
		if r.line == line {
			r.values, r.err = r.rows.Columns(excelize.Options{RawCellValue: true})
		}
	}
	if column >= len(r.values) {
		return ""
	}
	return r.values[column]
}

func (r *rawRows) close() {
	if r.rows != nil {
		_ = r.rows.Close() // it was only read
	}
}

// Calendar says where a spreadsheet's day numbers begin. The zero value is the usual one.
type Calendar struct {
	from1904 bool // as on old Macs
}

// Date spells a day number as a date, as a time of day, or as both. It leaves a number that can be none.
func (c Calendar) Date(number string) string {
	const lastDay = 2958466 // the end of 9999
	day, err := strconv.ParseFloat(number, 64)
	if err != nil || !(day >= 0 && day < lastDay) {
		return strings.TrimSuffix(number, ".000000000")
	}
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if c.from1904 {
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
