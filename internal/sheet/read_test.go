package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// rowsOf reads an empty workbook in which some parts are replaced.
func rowsOf(t *testing.T, parts map[string]string) (rows []string, err error) {
	t.Helper()
	empty, err := excelize.NewFile().WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	base, _ := zip.NewReader(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
	var file bytes.Buffer
	out := zip.NewWriter(&file)
	for _, part := range base.File {
		if parts[part.Name] == "" {
			_ = out.Copy(part)
		}
	}
	for name, content := range parts {
		w, _ := out.Create(name)
		_, _ = io.WriteString(w, content)
	}
	_ = out.Close()
	archive, _ := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	book, err := OpenWorkbook(&file, archive)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	err = book.Rows("Sheet1", func(_ int, values []string) error {
		rows = append(rows, strings.Join(values, "|"))
		return nil
	})
	return rows, err
}

const sheetPart, stylesPart = "xl/worksheets/sheet1.xml", "xl/styles.xml"

func sheetOf(rows string) string { return "<worksheet><sheetData>" + rows + "</sheetData></worksheet>" }

func TestACellIsADateByItsNumberFormat(t *testing.T) {
	const number, noon = "46082.5", "2026-03-01 12:00:00"
	for format, want := range map[string]string{
		"14": noon, "22": noon, "31": noon, "57": noon, "d. m. yyyy": noon, "dddd": noon, "yyyymmdd": noon, "DD.MM.YYYY": noon,
		`[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`: noon, `yyyy"年"m"月"d"日"`: noon, "[$-409]h:mm AM/PM;@": noon,
		"0": number, "4": number, "11": number, "49": number, "000-0000": number, `00\/00\/00`: number, `0 "days"`: number,
		"General": number, "GENERAL": number, "0.00E+00": number, "[Red]#,##0": number, `#,##0\ [$USD]`: number, "@": number,
	} {
		id, custom := format, ""
		if strings.Trim(format, "0123456789") != "" {
			id, custom = "170", fmt.Sprintf(`<numFmts><numFmt numFmtId="170" formatCode='%s'/></numFmts>`, format)
		}
		rows, err := rowsOf(t, map[string]string{
			stylesPart: fmt.Sprintf(`<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">%s<cellXfs><xf/><xf numFmtId="%s"/></cellXfs></styleSheet>`, custom, id),
			sheetPart: sheetOf(`<row><c><v>46000</v></c></row><row><c s="1"><v>46082.5</v></c><c s="1" t="inlineStr"><is><t>17</t></is></c></row>` +
				`<row><c><v>46001</v></c></row>`),
		})
		if got := strings.Join(rows, ", "); got != "46000, "+want+"|17, 46001" {
			t.Errorf("%s gave %s, %v", format, got, err)
		}
	}
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	rows, err := rowsOf(t, map[string]string{
		stylesPart: `<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><cellXfs><xf/><xf numFmtId="22"/></cellXfs></styleSheet>`,
		sheetPart: sheetOf(`<row r="1"><c><v>7</v></c></row><row r="4"><c><v>2028000000000000101</v></c><c><v>1772366400.123456</v></c></row>` +
			`<row r="5"><c s="1"><v>46082.50000142361</v></c><c s="1"><v>1772366400</v></c><c t="b"><v>1</v></c></row>`),
	})
	if got := strings.Join(rows, ", "); got != "7, 2028000000000000101|1772366400.123456, 2026-03-01 12:00:00.123|1772366400|TRUE" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestASmallWorkbookCannotAskForMuchWork(t *testing.T) {
	for want, parts := range map[string]map[string]string{
		"styles.xml is over the limit":        {stylesPart: "<styleSheet><cellXfs>" + strings.Repeat("<xf/>", 2*maxTags) + "</cellXfs></styleSheet>"},
		"sharedStrings.xml is over the limit": {"xl/sharedStrings.xml": "<sst>" + strings.Repeat("<si/>", 2*maxTags) + "</sst>"},
		"reaches column XFD":                  {sheetPart: sheetOf(strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 1000))},
	} {
		if _, err := rowsOf(t, parts); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
	if rows, err := rowsOf(t, map[string]string{sheetPart: sheetOf(`<row><c r="XFD1"><v>1</v></c></row>`)}); len(rows) != 1 {
		t.Errorf("one stray cell gave %v", err)
	}
}
