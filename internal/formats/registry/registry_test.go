package registry

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/config"
	"bellwether/pkg/step"
)

const (
	latest step.Time = 1772400000e6

	wholeStep = `{"cascade":"p1","source":"ada","target":"bo","source_time":1772366400,"target_time":1772366520.25,"id":"e1","source_name":"Ada","tags":["news","kites"]}`
	// shareColumns finds a step in the schemas named Share.
	shareColumns = "op=kind,cascade=post,source=chain.0.id,source_name=chain.0.handle,target=sharer.id," +
		"source_time=posted_ms,target_time=shared_at,id=labels.event,tags=topics"
)

// fakeRegistry repeats what a real one answered when testdata/write.py wrote its records.
type fakeRegistry struct {
	Values  map[string]string // in hexadecimal, by name
	Answers map[string]file   // by path

	mu       sync.Mutex
	guard    func(http.ResponseWriter, *http.Request) (answered bool)
	requests int
}

func newFake(t testing.TB) *fakeRegistry {
	f := new(fakeRegistry)
	must(t, json.Unmarshal(readFile(t, "testdata/written.json"), f))
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return text
}

func (f *fakeRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests++
	if f.guard != nil && f.guard(w, r) {
		return
	}
	if answer, found := f.Answers[r.URL.Path]; found {
		_ = json.NewEncoder(w).Encode(answer)
	} else {
		http.Error(w, `{"error_code":40403,"message":"Schema not found"}`, http.StatusNotFound)
	}
}

func (f *fakeRegistry) edit(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fakeRegistry) value(name string) []byte {
	value, _ := hex.DecodeString(f.Values[name])
	return value
}

// register adds a schema, and returns the prefix of its records.
func (f *fakeRegistry) register(kind, text string) (prefix []byte) {
	f.edit(func() {
		id := 100 + len(f.Answers)
		f.Answers[fmt.Sprint("/schemas/ids/", id)], prefix = file{Type: kind, Text: text}, binary.BigEndian.AppendUint32([]byte{0}, uint32(id))
	})
	return slices.Clip(prefix)
}

func (f *fakeRegistry) decoder(t testing.TB, columns string) *Decoder {
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return newDecoder(t, config.Registry{URLs: []string{server.URL}}, columns)
}

func newDecoder(t testing.TB, settings config.Registry, columns string) *Decoder {
	t.Helper()
	var in config.Input
	if columns != "" {
		must(t, in.Columns.UnmarshalText([]byte(columns)))
	}
	must(t, settings.Validate())
	d, err := New(settings, in)
	must(t, err)
	return d
}

// outcome spells what becomes of a record: JSON, a refusal after its reason, or the cause after "wait".
func outcome(t testing.TB, d *Decoder, r *kgo.Record) string {
	outcomes, err := d.Decode(t.Context(), r, latest)
	if errors.Is(err, ErrUnavailable) {
		return "wait: " + err.Error()
	}
	must(t, err)
	var spelled []string
	for _, o := range outcomes {
		if refusal, refused := errors.AsType[*step.Refusal](o.Err); refused {
			spelled = append(spelled, fmt.Sprintf("%s: %s", refusal.Reason, refusal.Detail))
		} else if o.Err != nil {
			spelled = append(spelled, "ignored")
		} else {
			spelled = append(spelled, string(o.Record.AppendJSON(nil)))
		}
	}
	return strings.Join(spelled, "\n")
}

// expect checks that the outcome begins with the first of want, and contains the rest.
func expect(t *testing.T, d *Decoder, value []byte, want ...string) {
	t.Helper()
	expectOf(t, d, &kgo.Record{Topic: "shares", Value: value}, want...)
}

func expectOf(t *testing.T, d *Decoder, r *kgo.Record, want ...string) {
	t.Helper()
	got := outcome(t, d, r)
	if !strings.HasPrefix(got, want[0]) || slices.ContainsFunc(want[1:], func(part string) bool { return !strings.Contains(got, part) }) {
		t.Errorf("\n got %s\nwant %s", got, strings.Join(want, " … "))
	}
}

func TestRecordsOfConfluentsSerializers(t *testing.T) {
	f := newFake(t)
	steps, shares := f.decoder(t, ""), f.decoder(t, shareColumns)
	for range 2 { // nothing of one record may stay for the next
		for _, name := range []string{"avro/step", "protobuf/step", "json/step"} {
			expect(t, steps, f.value(name), wholeStep)
			expect(t, steps, f.value("avro/erase"), `{"op":"erase","account":"ada"}`)
			expect(t, steps, []byte(wholeStep), wholeStep)
		}
		expect(t, shares, f.value("shares/1"), `{"source":"9007199254740993","target":"bo","target_time":1772366520.25,"source_name":"ada"}`)
		expect(t, shares, f.value("shares/2"), `{"cascade":"17","source":"9007199254740993","target":"bo","source_time":1772366400,`+
			`"target_time":1772366520.25,"id":"00000000-0000-0000-0000-000000000001","source_name":"ada","tags":["news"]}`)
		expect(t, shares, f.value("events/share"), `{"cascade":"0","source":"18446744073709551615","target":"2","source_time":1772366400,`+
			`"target_time":1772366520.25,"id":"e1","source_name":"ada","tags":["news"]}`)
		expect(t, shares, f.value("events/retract"), `{"op":"retract","target":"2","id":"e1"}`)
	}
	if f.requests != 8 {
		t.Errorf("five schemas with three references took %d requests", f.requests)
	}
	expect(t, steps, f.value("shares/1"), "missing_field", "[chain shared_at sharer]", "--columns")
}

func TestTheShippedSchemasHaveEveryField(t *testing.T) {
	for kind, name := range map[string]string{"AVRO": "step.avsc", "PROTOBUF": "step.proto"} {
		f := newFake(t)
		d, value := f.decoder(t, ""), f.value(strings.ToLower(kind)+"/step")
		if kind == "AVRO" {
			value = append(value, 0, 0) // a null text and reason
		}
		prefix := f.register(kind, string(readFile(t, "../../../schema/"+name)))
		expect(t, d, append(prefix, value[5:]...), wholeStep)
		for _, s := range d.schemas {
			row, err := s.reader.read(value[5:])
			must(t, err)
			for field := range step.NumFields {
				if !slices.Contains(row.Keys(), field.String()) {
					t.Errorf("%s lacks %s", name, field)
				}
			}
		}
	}
}

func TestJSONNeedsNoRegistry(t *testing.T) {
	f := newFake(t)
	for _, d := range []*Decoder{newDecoder(t, config.Registry{}, ""), f.decoder(t, "")} {
		expect(t, d, f.value("json/step"), wholeStep)
		expect(t, d, []byte("\x00\x00\x00\x00\x63"+`{"source":"ada"}`), "missing_field")
		expect(t, d, nil, "null_value")
	}
	if f.requests > 0 {
		t.Error("the registry was asked")
	}
	expect(t, newDecoder(t, config.Registry{}, ""), f.value("avro/step"), "avro", "--schema-registry")
}

func TestTheSchemaIDMayBeInAHeader(t *testing.T) {
	f, guid := newFake(t), uuid.New()
	value := f.value("protobuf/step")
	f.Answers["/schemas/guids/"+guid.String()] = f.Answers[fmt.Sprint("/schemas/ids/", value[4])]
	header := kgo.RecordHeader{Key: "__value_schema_id", Value: slices.Concat([]byte{1}, guid[:], value[5:6])}
	if got := outcome(t, f.decoder(t, ""), &kgo.Record{Value: value[6:], Headers: []kgo.RecordHeader{header}}); got != wholeStep {
		t.Errorf("got %s", got)
	}
}

func TestOtherFramingsAreNamed(t *testing.T) {
	f := newFake(t)
	avro, version := f.value("avro/step")[5:], uuid.New()
	header := []kgo.RecordHeader{{Key: "apicurio.value.globalId", Value: binary.BigEndian.AppendUint64(nil, 1)}}
	for _, d := range []*Decoder{newDecoder(t, config.Registry{}, ""), f.decoder(t, "")} {
		expect(t, d, slices.Concat([]byte{3, 0}, version[:], avro), "avro", "AWS Glue")
		expect(t, d, slices.Concat([]byte{3, 5}, version[:], avro), "avro", "AWS Glue")
		expect(t, d, slices.Concat([]byte{0}, header[0].Value, avro), "avro", "Apicurio", "8 bytes", "as-confluent")
		expectOf(t, d, &kgo.Record{Value: f.value("avro/erase")[5:], Headers: header}, "avro", "Apicurio", "in a header")
		expectOf(t, d, &kgo.Record{Value: []byte(wholeStep), Headers: header}, wholeStep)
		expect(t, d, []byte("\x00\xff\xff\xff\xff\x02"), "unknown_schema")
	}
	if f.requests > 0 {
		t.Error("the registry was asked")
	}
}

func TestWhatCanNeverBeReadIsRefusedWithItsCause(t *testing.T) {
	f := newFake(t)
	delete(f.Answers, "/subjects/user/versions/1")
	d, avro, protobuf := f.decoder(t, ""), f.value("avro/step"), f.value("protobuf/step")
	for range 3 {
		expect(t, d, []byte("\x00\x00\x00\x00\x63\x02"), "unknown_schema", "no schema 99")
	}
	if f.requests != 1 {
		t.Errorf("a missing schema was asked for %d times", f.requests)
	}
	expect(t, d, f.value("shares/1"), "unknown_schema", `version 1 of "user"`)
	expect(t, d, avro[:len(avro)-9], "damaged")
	expect(t, d, append(avro, 0), "damaged", "left over")
	expect(t, d, protobuf[:len(protobuf)-1], "damaged")
	expect(t, d, slices.Concat(protobuf[:5], []byte{2, 8}, protobuf[6:]), "damaged", "no message at [4]")
	expect(t, d, append(f.register("AVRO", `{"type":"recor"}`), 0), "bad_schema")
	expect(t, d, append(f.register("PROTOBUF", "message {"), 0), "bad_schema")
	expect(t, d, append(f.register("XML", "<a/>"), 0), "bad_schema", "XML")
	expect(t, d, avro, wholeStep)
}

func TestANewSchemaIsGivenTimeToArrive(t *testing.T) {
	f := newFake(t)
	f.guard = func(w http.ResponseWriter, _ *http.Request) bool {
		f.guard = nil
		http.Error(w, `{"error_code":40403}`, http.StatusNotFound)
		return true
	}
	if got := outcome(t, f.decoder(t, ""), &kgo.Record{Value: f.value("avro/step"), Timestamp: time.Now()}); got != wholeStep {
		t.Errorf("got %s", got)
	}
}

func TestMadeUpIDsDoNotFillMemory(t *testing.T) {
	d := newFake(t).decoder(t, "")
	for id := range uint32(maxSchemas + 10) {
		expect(t, d, append(binary.BigEndian.AppendUint32([]byte{0}, 1000+id), 2), "unknown_schema")
	}
	if len(d.schemas) > maxSchemas {
		t.Errorf("it holds %d", len(d.schemas))
	}
}

// FuzzDecode checks that any value has an outcome, and that every record is a valid one.
func FuzzDecode(f *testing.F) {
	fake := newFake(f)
	for name := range fake.Values {
		f.Add(fake.value(name))
	}
	decoders := []*Decoder{fake.decoder(f, ""), fake.decoder(f, shareColumns)}
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, d := range decoders {
			for got := range strings.Lines(outcome(t, d, &kgo.Record{Value: value})) {
				if got[0] == '{' {
					_, err := new(step.Decoder).Decode(got, latest)
					must(t, err)
				}
			}
		}
	})
}
