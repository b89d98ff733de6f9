package input

import (
	"archive/zip"
	"cmp"
	"errors"
	"io"
	"slices"

	"bellwether/internal/formats/columns"
	"bellwether/internal/sheet"
)

// workbook reads each visible sheet that has the header of a table of records.
// If none has, it reads the one that comes closest, so as to say what that lacks.
func (s *scanner) workbook(file io.Reader, archive *zip.Reader) error {
	book, err := sheet.OpenWorkbook(file, archive)
	if err != nil {
		return err
	}
	defer book.Close()
	name := s.name
	var sheets []worksheet
	for _, title := range book.Sheets() {
		if !book.Visible(title) {
			s.passOver(name+", sheet "+title, "hidden")
			continue
		}
		w := worksheet{headerSearch: headerSearch{scanner: s}, sheet: title}
		if err := w.findHeader(book); err != nil {
			return err
		}
		if w.cells != nil {
			sheets = append(sheets, w)
		}
	}
	if sheets == nil {
		return nil
	}
	closest := slices.MaxFunc(sheets, func(a, b worksheet) int { return cmp.Compare(a.found, b.found) })
	for _, w := range sheets {
		if len(sheets) > 1 {
			s.name = name + ", sheet " + w.sheet
		}
		if w.found < columns.AllFound && !slices.Equal(w.describe().Names, closest.describe().Names) {
			s.passOver(s.name, "not the columns of a step")
		} else if err := s.part(func() error { return w.read(book) }); err != nil {
			return err
		}
	}
	return nil
}

// worksheet is one sheet, with where its table begins.
type worksheet struct {
	headerSearch
	sheet string
	line  int // of the header
}

var errEnough = errors.New("the header is found")

func (w *worksheet) findHeader(book *sheet.Workbook) error {
	err := book.Rows(w.sheet, func(line int, values []string) error {
		if cells := sheetCells(nil, values); w.offer(cells, 0) {
			w.line = line
		}
		if w.done() || line >= titleLines {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (w *worksheet) read(book *sheet.Workbook) error {
	table := w.describe()
	header := w.cells
	if table.Headerless {
		header, w.line = nil, w.line-1
	}
	table.Whole, table.Calendar = true, book.Calendar
	if err := w.startTable(table); err != nil {
		return err
	}
	var cells []columns.Cell
	err := book.Rows(w.sheet, func(line int, values []string) error {
		cells = sheetCells(cells[:0], values[:min(len(values), len(table.Names))]) // cells past the header are notes in the margin
		if line <= w.line || isBlankOr(header, cells) {
			return nil
		}
		return cmp.Or(w.table.Add(columns.Row{Line: line, Cells: cells}), w.ctx.Err())
	})
	if err != nil {
		return err
	}
	return w.table.Close()
}

func sheetCells(cells []columns.Cell, values []string) []columns.Cell {
	for _, value := range values {
		cells = append(cells, columns.Cell{Text: trim(value)})
	}
	return cells
}
