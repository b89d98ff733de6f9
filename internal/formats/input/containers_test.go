package input

import (
	"archive/zip"
	"cmp"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/xuri/excelize/v2"

	"bellwether/config"
	"bellwether/internal/sheet"
	"bellwether/pkg/step"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zipped(t *testing.T, files map[string]string) string {
	t.Helper()
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(name)
		check(t, err)
		_, err = w.Write([]byte(files[name]))
		check(t, err)
	}
	check(t, archive.Close())
	return out.String()
}

func directory(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return root
}

// report reads paths, and returns their records with what is said of them.
func report(t *testing.T, paths ...string) (records []step.Record, said string) {
	t.Helper()
	var r Report
	var out strings.Builder
	files, _, err := List(paths, config.Files{})
	for i := 0; i < len(files) && err == nil; i++ {
		err = files[i].Scan(t.Context(), func(rows []Row) error {
			for _, row := range rows {
				if r.Count(&row) {
					records = append(records, row.Record)
				}
			}
			return nil
		})
	}
	r.Print(&out)
	if err != nil {
		return nil, err.Error()
	}
	return records, strings.ReplaceAll(out.String(), filepath.Dir(paths[0])+"/", "")
}

func workbookOf(t *testing.T, tables ...sheet.Table) string {
	t.Helper()
	var out strings.Builder
	check(t, sheet.WriteWorkbook(&out, tables...))
	return out.String()
}

var first, second = time.Unix(1772366400, 0), time.Unix(1773489600, 0)

func TestEveryContainerGivesTheSameSteps(t *testing.T) {
	names := []string{"source", "target", "time"}
	book := workbookOf(t,
		sheet.Table{Name: "Notes", Header: []string{"Collected", "by"}, Rows: [][]any{{first, "hand"}}},
		sheet.Table{Name: "Day 1", Header: []string{"Reshares"}, Rows: [][]any{nil, {"source", "target", "time"}, {"ada", "Zoë", first, nil, "check this"}}},
		sheet.Table{Name: "Day 2", Header: names, Rows: [][]any{{"Zoë", 17, second.Unix()}}})

	type event struct {
		Source *string   `avro:"source"`
		Target any       `avro:"target"`
		Time   time.Time `avro:"createdAt"`
	}
	var events strings.Builder
	w, err := ocf.NewWriter(&events, avro.MustParse(`{"type":"record","name":"e","fields":[{"name":"source","type":["null","string"]},
		{"name":"target","type":["string","long"]},{"name":"createdAt","type":{"type":"long","logicalType":"timestamp-millis"}}]}`), ocf.WithCodec(ocf.SnappyCodec()))
	check(t, err)
	check(t, cmp.Or(w.Encode(event{new("ada"), "Zoë", first}), w.Encode(event{new("Zoë"), int64(17), second}), w.Close()))

	padding := `"about":["` + strings.Repeat(strings.Repeat("x", 1<<20)+`","`, 5) + `"],`
	for name, content := range map[string]string{
		"workbook":         book,
		"gzipped workbook": gzipped(book),
		"Avro":             events.String(),
		"zip":              zipped(t, map[string]string{"a/1.json": one, "a/2.jsonl.gz": gzipped(two), "README.txt": "hello", "__MACOSX/a/._1.json": "\x00", "a.png": "\x00"}),
		"zipped workbook":  zipped(t, map[string]string{"book.xlsx": book}),
		"a large wrapper":  `{` + padding + padding + `"n":12,"chats":{"list":[{"messages":[` + one + `]},{` + padding + padding + `"messages":[` + two + `]}]}}`,
	} {
		if got := summary(t, content, File{}); got != both {
			t.Errorf("%s: %s", name, got)
		}
	}
	if got := summary(t, events.String()[:events.Len()-20], File{}); !strings.Contains(got, "cut off") {
		t.Errorf("Avro that is cut off gave %s", got)
	}
}

func TestALargeWrapperIsReadAsItComes(t *testing.T) {
	item := `{"text":"` + strings.Repeat("x", 1<<20) + `",` + one[1:]
	content := `{"name":"club","steps":[` + strings.Repeat(item+",", 9) + two + `],"cursor":7}`
	if got := summary(t, content, File{}); got != strings.Repeat("ada>Zoë@1772366400 ", 8)+both {
		t.Errorf("got %s", got)
	}
	if got := summary(t, content[:len(content)-30], File{}); !strings.Contains(got, "cut_off") {
		t.Errorf("cut off, it gave %s", got)
	}
}

func TestWorkbookNumbersAndDates(t *testing.T) {
	book := excelize.NewFile()
	day, _ := book.NewStyle(&excelize.Style{NumFmt: 14})
	clock, _ := book.NewStyle(&excelize.Style{NumFmt: 21})
	grouped, _ := book.NewStyle(&excelize.Style{NumFmt: 4})
	var out strings.Builder
	check(t, cmp.Or(
		book.SetSheetRow("Sheet1", "A1", &[]any{"from", "to", "Date", "Time"}),
		book.SetSheetRow("Sheet1", "A2", &[]any{46000, 123456789012345, 46082, 0.5}),
		book.SetSheetRow("Sheet1", "A3", &[]any{1.5e18, 1.51e18, 46082, 0.5}),
		book.SetCellStyle("Sheet1", "A2", "A3", grouped), book.SetCellStyle("Sheet1", "C2", "C3", day), book.SetCellStyle("Sheet1", "D2", "D3", clock),
		book.Write(&out)))
	if got := summary(t, out.String(), File{}); got != "46000>123456789012345@1772366400 rounded_id:3" {
		t.Errorf("got %s", got)
	}
}

func TestAvroValuesAreSpelledAsInATable(t *testing.T) {
	got := avroCell(map[string]any{"a": []any{big.NewRat(1700, 100), 9.06e17, int32(-1), nil, []byte{0xff}}})
	if want := `{"a":["17","9.06e+17","-1",null,"ff"]}`; got.Text != want {
		t.Errorf("got %s", got.Text)
	}
}

func TestADirectoryAsSparkWritesIt(t *testing.T) {
	type hashtag struct {
		Text string `parquet:"text"`
	}
	type row struct {
		Target   string    `parquet:"target"`
		Time     time.Time `parquet:"created_at,timestamp(millisecond)"`
		Hashtags []hashtag `parquet:"hashtags,list"`
	}
	part := parquetOf(t, row{"bo", first, []hashtag{{"kites"}, {"wind"}}})
	root := directory(t, map[string]string{
		"_SUCCESS": "", "_temporary/0/part-1.parquet": "PAR1", "notes.md": "",
		"date=2026-03-01/source=a%2Fb/part-0.snappy.parquet": part, "date=2026-03-01/source=a%2Fb/.part-0.crc": "\x00",
		"date=2026-03-01/source=__HIVE_DEFAULT_PARTITION__/000000_0": part,
	})
	records, said := report(t, root)
	if len(records) != 1 || records[0].Source != "a/b" || records[0].TargetTime != step.At(first) || !slices.Equal(records[0].Tags, []string{"kites", "wind"}) {
		t.Errorf("got %+v, %s", records, said)
	}
	for _, want := range []string{"000000_0 and 1 other, read as", "bo reshared a/b at 2026-03-01T12:00:00Z", "notes.md: not a kind of file that holds records", "000000_0: line 1: source is missing"} {
		if !strings.Contains(said, want) {
			t.Errorf("%q is not in %s", want, said)
		}
	}
	if _, said := report(t, directory(t, map[string]string{"part-0.parquet": part, "_delta_log/0.json": ""})); !strings.Contains(said, "Delta Lake") {
		t.Errorf("got %s", said)
	}
}

func TestEachFileThatGivesNoStepIsNamedWithTheCause(t *testing.T) {
	root := directory(t, map[string]string{
		"a.csv": clean, "b.csv": "", "c.csv": "who,what\n", "d.csv": header + "ada,ada,1\n", "e.csv": "retweeted_user,user,ts\n,bo,1\n",
		"f.json": `{"id_str":"1","user":{"id":2}}`, "g.xlsx": workbookOf(t, sheet.Table{Name: "Edges", Header: []string{"one", "other"}}),
		"h.xlsx": workbookOf(t, sheet.Table{Name: "Steps", Header: []string{"from", "to", "ts"}, Rows: [][]any{{"a", "b", first}}}, sheet.Table{Name: "Notes", Header: []string{"hi"}}),
	})
	_, said := report(t, root)
	said = strings.ReplaceAll(said, filepath.Base(root)+"/", "")
	want := `no step from b.csv: no rows
no step from c.csv, g.xlsx: no rows below the header
no step from d.csv: every reshare is from an account to itself
no step from e.csv: no row has a source at retweeted_user
no step from f.json: no row is a reshare
no step from h.xlsx, sheet Notes: not the columns of a step
6 rows read`
	if !strings.Contains(said, want) {
		t.Errorf("got %s", said)
	}
}

func TestBinaryIDsInParquetAreSpelledAsFromATopic(t *testing.T) {
	type row struct {
		Source []byte  `parquet:"source"`
		Target [2]byte `parquet:"target"`
		Time   int64   `parquet:"time"`
	}
	if got := summary(t, parquetOf(t, row{[]byte{0xff, 1}, [2]byte{0, 7}, 1}, row{[]byte("ada"), [2]byte{0, 0x80}, 2}), File{}); got != "ff01>\x00\a@1 ada>0080@2" {
		t.Errorf("got %s", got)
	}
}

func TestFilesThatNeedACompanion(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"X's JSON: Bo reshared Ada": {
			"data/account.js": `window.YTD.account.part0 = [{"account":{"accountId":"2","username":"Bo"}}]`, "data/like.js": "window.YTD.like.part0 = []",
			"data/tweets.js": "window.YTD.tweets.part0 = [\n" + `{"tweet":{"id_str":"9","full_text":"RT @Ada: hi","created_at":"Sun Mar 01 12:00:00 +0000 2026",
				"entities":{"user_mentions":[{"id_str":"1","screen_name":"Ada"}]}}}]`,
		},
		"Mastodon's JSON: bo@m.example reshared ada@n.example": {
			"actor.json": `{"id":"https://m.example/ap/users/2","preferredUsername":"bo","outbox":"outbox.json"}`, "likes.json": `{"orderedItems":["x"]}`,
			"outbox.json": `{"orderedItems":[],"orderedItems":[{"id":"https://m.example/9","type":"Announce","actor":"https://m.example/ap/users/2",
				"published":"2026-03-01T12:00:00Z","object":"https://n.example/users/ada/statuses/1"}]}`,
		},
		"X's JSON: 2 reshared Ada": {
			"data_9.json":  `[{"id":"9","author_id":"2","created_at":"2026-03-01T12:00:00Z","referenced_tweets":[{"type":"retweeted","id":"8"}]}]`,
			"users_9.json": `{"users":[{"id":"1","username":"Ada"}],"tweets":[{"id":"8","author_id":"1"}]}`,
		},
	} {
		root := directory(t, files)
		ways := [][]string{{root}, {filepath.Join(directory(t, map[string]string{"a.zip": zipped(t, files)}), "a.zip")}}
		if files["data_9.json"] != "" {
			ways = append(ways, []string{root + "/users_9.json", root + "/data_9.json"})
		}
		for _, paths := range ways {
			if _, said := report(t, paths...); !strings.Contains(said, want) || !strings.HasSuffix(said, "1 row read: 1 used, 0 repeated, 0 refused\n") {
				t.Errorf("%v: %s", paths, said)
			}
		}
	}
}

func TestArchivesThatUnpackTooLargeAreRefusedUnread(t *testing.T) {
	for name, want := range map[string]string{"a.csv": "unpacks to 5.0 GiB, and the limit is 4", "xl/workbook.xml": "the workbook unpacks to 5.0 GiB"} {
		var out strings.Builder
		archive := zip.NewWriter(&out)
		_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: 5 << 30})
		check(t, cmp.Or(err, archive.Close()))
		if got := summary(t, out.String(), File{}); !strings.Contains(got, want) {
			t.Errorf("got %s", got)
		}
	}
	if got := summary(t, zipped(t, map[string]string{"a.csv": zipped(t, nil)}), File{}); !strings.Contains(got, "within another") {
		t.Errorf("got %s", got)
	}
}
