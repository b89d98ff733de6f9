package input

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"bellwether/config"
	"bellwether/pkg/step"
)

const (
	header = "source,target,target_time\n"
	clean  = header + "ada,Zoë,1772366400\nZoë,17,1773489600\n"
	one    = `{"source":"ada","target":"Zoë","target_time":1772366400}`
	two    = `{"source":"Zoë","target":17,"target_time":"2026-03-14T12:00:00Z"}`
	both   = "ada>Zoë@1772366400 Zoë>17@1773489600"
)

func scan(dir, content string, f File) (rows []Row, err error) {
	f.Path = filepath.Join(dir, "file")
	if err := os.WriteFile(f.Path, []byte(content), 0o600); err != nil {
		return nil, err
	}
	err = f.Scan(context.Background(), func(batch []Row) error {
		rows = append(rows, batch...)
		return nil
	})
	return rows, err
}

// summary spells each record as SOURCE>TARGET@TIME, each refusal as REASON:LINE, and then any error.
func summary(t *testing.T, content string, f File) string {
	t.Helper()
	rows, err := scan(t.TempDir(), content, f)
	var words []string
	for _, row := range rows {
		if refusal, ok := errors.AsType[*step.Refusal](row.Err); ok {
			words = append(words, fmt.Sprintf("%s:%d", refusal.Reason, row.Line))
		} else if !errors.As(row.Err, new(PassedOver)) {
			words = append(words, fmt.Sprintf("%s>%s@%s", row.Record.Source, row.Record.Target, row.Record.TargetTime.AppendUnix(nil)))
		}
	}
	if err != nil {
		words = append(words, err.Error())
	}
	return strings.Join(words, " ")
}

func withColumns(t *testing.T, text string) (f File) {
	t.Helper()
	if err := f.Options.Columns.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return f
}

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestEveryWayToSaveAFileGivesTheSameSteps(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	z, _ := zstd.NewWriter(nil)
	for name, content := range map[string]string{
		"clean":            clean,
		"no last newline":  strings.TrimSpace(clean),
		"Excel UTF-8":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n") + ",,\r\n",
		"Excel Unicode":    utf16,
		"Excel for Mac":    strings.ReplaceAll(clean, "\n", "\r"),
		"Excel in Germany": "sep=;\nReshares, March\n\nTarget;Source;Time (UTC)\nZoë;ada;01.03.2026 12:00\n=\"17\";Zoë;14.03.2026 12:00:00\n",
		"Excel in the US":  header + "ada,Zoë,3/1/26 12:00 PM\nZoë,17,3/14/26 12:00 PM\n",
		"named months":     header + "ada,Zoë,01-Mar-2026 12:00\nZoë,17,\"March 14, 2026 1:00 pm +01:00\"\n",
		"grouped digits":   header + "ada,Zoë,\"1,772,366,400\"\nZoë,17,\"1773489600,0\"\n",
		"pandas":           ",source,target,source_time,target_time\n0,ada,Zoë,NaT,2026-03-01 12:00:00+00:00\n1,Zoë,17.0,,1773489600.0\n",
		"R write.table":    "\"source\" \"target\" \"source_time\" \"time\"\n\"1\" \"ada\" \"Zoë\" NA 1772366400\n\"2\" \"Zoë\" \"17\" NA 1773489600\n",
		"psql":             " src | dst | created_at\n-----+-----+-----\n ada | Zoë | 2026-03-01 12:00:00+00\n Zoë |  17 | 2026-03-14 13:00:00+01\n(2 rows)\n",
		"mysql":            "+---+\n| from | to | ts |\n+---+\n| ada | Zoë | 1772366400000 |\n| Zoë | 17 | 1773489600000 |\n+---+\n",
		"author,retweeter": "Author ID,Retweeter ID,Timestamp,text\nada,Zoë,1772366400,\"two\n\"\"lines\"\"\"\nZoë,17,1773489600\n",
		"joined files":     header + "ada,Zoë,1772366400\n# part 2\n# ada,bo,1772366401\n\ufeff" + header + "Zoë,17,1773489600\n",
		"gzip in parts":    gzipped(clean[:30]) + gzipped(clean[30:]),
		"zstd":             string(z.EncodeAll([]byte(clean), nil)),
		"JSON Lines":       "// exported\n" + one + "\r\n\r\n" + two,
		"JSON array":       "[" + one + "," + two + "]",
		"fenced array":     "```json\n[\n  " + one + ",\n  " + two + ",\n]\n```\n",
		"indented objects": strings.ReplaceAll(one+"\n"+two, ",", ",\n  "),
		"wrapped array":    "{\n\"steps\": [" + one + ",\n" + two + "]}",
		"a record a line":  "{\"steps\": [\n" + one + ",\n" + two + "]}",
		"JSON synonyms":    strings.NewReplacer("target_time", "createdAt", "source", "From", "target", "To", "{", `{"_id":{},`).Replace(one + "\n" + two),
	} {
		if got := summary(t, content, File{}); got != both {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestColumns(t *testing.T) {
	for columns, content := range map[string]string{
		"target,_,source,time":                           "Zoë\tx\tada\t1772366400\n17\ty\tZoë\t1773489600\n",
		"source=1,target=2,target_time=3":                strings.Replace(clean, header, "a,b,c\n", 1),
		"source: Original Poster\ntarget: by\ntime: 'w'": strings.Replace(clean, header, "original_poster,by,w\n", 1),
		"source=o.id,time=at.0":                          `{"o":{"id":"ada"},"target":"Zoë","at":[1772366400]}` + "\n" + `{"o":{"id":"Zoë"},"target":17,"at":[1773489600]}`,
	} {
		if got := summary(t, content, withColumns(t, columns)); got != both {
			t.Errorf("%s: %s", columns, got)
		}
	}
}

func TestAPathThatLeadsNowhereFails(t *testing.T) {
	if got := summary(t, one, withColumns(t, "cascade=post.id")); !strings.Contains(got, `puts cascade at "post.id", where no record`) {
		t.Errorf("got %s", got)
	}
	if got := summary(t, one+"\n"+`{"post":{"id":1},`+two[1:], withColumns(t, "cascade=post.id")); got != both {
		t.Errorf("got %s", got)
	}
}

func TestFollowsPointFromTheFollowedToTheFollower(t *testing.T) {
	for _, content := range []string{
		"source,target\n1,2\n", "follower_id,followee_id\n2,1\n", "user_id,follower_id\n1,2\n", "user,friend\n2,1\n",
		"# a graph\n1\t2\n", `{"source":1,"target":2}`,
	} {
		rows, err := scan(t.TempDir(), content, File{Follows: true})
		if want := (step.Record{Op: step.OpFollow, Source: "1", Target: "2", SourceTime: step.NoTime}); len(rows) != 1 || !reflect.DeepEqual(rows[0].Record, want) {
			t.Errorf("%q gave %+v, %v", content, rows, err)
		}
	}
	if got := summary(t, "from,to\n1,2\n", File{Follows: true}); !strings.Contains(got, "followee,follower") {
		t.Errorf("from,to could mean either, and gave %s", got)
	}
}

func TestBadRowsAreRefusedByLine(t *testing.T) {
	const first = "ada>Zoë@1772366400 "
	for content, want := range map[string]string{
		clean[:len(clean)-4]:                       first + "cut_off:3",
		clean[:len(clean)-12]:                      first + "cut_off:3",
		clean + strings.Repeat(",", 1<<20) + "a\n": both + " too_large:4",
		clean + `"bo`:                              both + " cut_off:4",
		header + "a,b,c,1\nNA,b,1\n\"NA\",None,1\ncaf\xe9,b,1\n9.06E+17,b,1\n\"1,001\",b,1\na,b,2999-01-01\n": "bad_row:2 missing_field:3 NA>None@1 bad_utf8:5 rounded_id:6 1001>b@1 future_time:8",
		header + "a,b,13/03/2026\na,b,03/14/2026\na,b,26-03-01\n":                                             "a>b@1773360000 bad_time:3 bad_time:4",
		header + strings.Repeat("x", step.MaxBytes) + "\na,b,1\n":                                             "too_large:2 a>b@1",
		one[:20] + "\n" + one + "\n{\"source\":1}\nnull\n" + two[:30]:                                         "cut_off:1 " + first + "missing_field:3 null_value:4 cut_off:5",
		"[\n" + one + ",\n7,\n" + two[:30]:                                                                    first + "bad_json:3 cut_off:4",
		"[" + one + ",":                                                                                       first + "cut_off:1",
	} {
		if got := summary(t, content, File{}); got != want {
			t.Errorf("%.80q:\n got %s\nwant %s", content, got, want)
		}
	}
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		header + "a,b,01/02/2026\n":                      `line 2: day and month are ambiguous in "01/02/2026"`,
		header + "\"a,b,1\nc,d,2\ne,\"f\",3\n":           "line 2: a quote opens here",
		"[" + one[:15] + ",\n" + one + "]":               "line 1: the record is not JSON, so those after it",
		"My export\nwho,target,time\n,b,1\n":             `no column is the source among "who", "target", "time"`,
		"source,user,created_at\nWeb App,bo,1\n":         "looks like the app",
		"source,target,date,time\na,b,1,2\n":             `each of "date", "time" could be the target_time`,
		"cascade,user,time\n1,a,1\n":                     "add --follows",
		"PK\x03\x04":                                     "zip archive or workbook is damaged",
		"s\x00o\x00u\x00":                                "UTF-16",
		strings.Repeat(",", 1<<20):                       "line 1: the row is over the limit of 16,384 cells",
		gzipped("X\n\x00\x00\x00\x03"):                   "an .rds file",
		strings.Repeat("\x00", 257) + "ustar":            "a tar archive",
		"PAR1 and no more":                               "Parquet file is damaged",
		gzipped(clean)[:40]:                              "compressed data is cut off",
		`[{"a":"` + strings.Repeat("a", 2*step.MaxBytes): "over the limit of 8 MiB",
		// Members of a gzip file follow one another, so this is one line of 10 GB.
		gzipped(header) + strings.Repeat(gzipped(strings.Repeat("x", 10<<20)), 1000): "line 2: the record is over the limit",
	} {
		if got := summary(t, content, File{}); !strings.Contains(got, want) {
			t.Errorf("%.60q:\n got %s\nwant %s", content, got, want)
		}
	}
}

func TestDateOrderCanBeGiven(t *testing.T) {
	for order, want := range map[string]string{"dmy": "a>b@1769904000", "mdy": "a>b@1767312000"} {
		if got := summary(t, header+"a,b,01/02/2026\n", File{Options: config.Files{DateOrder: order}}); got != want {
			t.Errorf("%s: %s", order, got)
		}
	}
}

func TestWhatEncodingCSVCannotDo(t *testing.T) {
	const rows = "\"Big\" Al,b,1\nc,d,2\n\"NA\",e,3\nNA,e,3\n"
	if got := summary(t, header+rows, File{}); got != `"Big" Al>b@1 c>d@2 NA>e@3 missing_field:5` {
		t.Errorf("got %s", got)
	}
	library := csv.NewReader(strings.NewReader(rows))
	if _, err := library.Read(); err == nil {
		t.Error("the library now reads a stray quote")
	}
	if rest, _ := library.ReadAll(); !slices.Equal(rest[1], rest[2]) {
		t.Error("the library now tells a quoted cell from a bare one")
	}
	library = csv.NewReader(strings.NewReader(rows))
	library.LazyQuotes = true
	if first, _ := library.Read(); !strings.Contains(first[0], "c,d,2") {
		t.Error("a stray quote no longer swallows the next row")
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	awkward := []string{"=1+1", "@ada", "'", "-", "-5", "+", "NA", "null", " ", "\t", "\r", "\n", `"`, ",", ";", "#", "1,001", `="x"`, "é", "\ufeff", "a", "source", "```"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (text string) {
		for range 1 + random.IntN(3) {
			text += awkward[random.IntN(len(awkward))]
		}
		return text
	}
	dir := t.TempDir()
	for range 100 {
		var records []step.Record
		for range 10 {
			fields := step.Fields{Tags: []string{text(), text()}[:random.IntN(3)]}
			for field := range fields.Text {
				fields.Text[field] = text()
			}
			fields.Text[step.FieldOp] = step.Op(random.IntN(5)).String()
			fields.Text[step.FieldSourceTime], fields.Text[step.FieldTargetTime] = "-0.5", "1772366400.000001"
			record, err := fields.Record(1 << 62)
			if err != nil {
				t.Fatal(err)
			}
			records = append(records, record)
		}
		var table, lines strings.Builder
		if err := errors.Join(WriteCSV(&table, slices.Values(records)), WriteJSONLines(&lines, slices.Values(records))); err != nil {
			t.Fatal(err)
		}
		for _, content := range []string{table.String(), lines.String()} {
			rows, err := scan(dir, content, File{})
			if !slices.EqualFunc(rows, records, func(row Row, r step.Record) bool { return reflect.DeepEqual(row.Record, r) }) {
				t.Fatalf("%q read back as %+v, %v", content, rows, err)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{clean, one + "\n" + two, "[" + one + "]", `{"a":[` + one + "]}", header + "\"a\n\",b,1/2/26 3:04 pm\na,b,13/2/26", gzipped(clean), `"a`} {
		f.Add(seed, false)
	}
	f.Add("1 2\n", true)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string, follows bool) {
		rows, _ := scan(dir, content, File{Follows: follows})
		for _, row := range rows {
			if row.Line < 1 || row.Err == nil && row.Record.Key() == "" {
				t.Fatalf("got %+v", row)
			}
		}
	})
}
