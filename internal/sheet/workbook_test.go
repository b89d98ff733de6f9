package sheet

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestTextStaysTextInAWorkbook(t *testing.T) {
	noon := time.Date(2026, 3, 1, 13, 0, 0, 0, time.FixedZone("", 3600))
	var out bytes.Buffer
	err := WriteWorkbook(&out,
		Table{"Seeds", []string{"id", "name", "gain", "none", "at"}, [][]any{{"1500000000000001237", "=1+1", 2.5, nil, noon}}},
		Table{Name: "Empty"})
	if err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&out)
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	if got := book.GetSheetList(); !slices.Equal(got, []string{"Seeds", "Empty"}) {
		t.Errorf("the sheets are %q", got)
	}
	rows, _ := book.GetRows("Seeds")
	if want := []string{"1500000000000001237", "=1+1", "2.5", "", "2026-03-01 12:00:00"}; len(rows) != 2 || !slices.Equal(rows[1], want) {
		t.Errorf("the rows are %q", rows)
	}
	for cell, isText := range map[string]bool{"A2": true, "B2": true, "C2": false} {
		kind, _ := book.GetCellType("Seeds", cell)
		formula, _ := book.GetCellFormula("Seeds", cell)
		if (kind == excelize.CellTypeInlineString) != isText || formula != "" {
			t.Errorf("%s has type %v and formula %q", cell, kind, formula)
		}
	}
}
