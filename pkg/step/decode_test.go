package step_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"bellwether/pkg/step"
)

const (
	noon    step.Time = 1772366400e6 // 2026-03-01T12:00:00Z
	typical           = `{"cascade":"post-17","source":"1823034723867713","target":"90600123","source_time":1772366400,"target_time":1772366460}`
)

var latest = step.Latest(noon.UTC().Add(time.Hour))

func ExampleDecoder() {
	var d step.Decoder
	r, _ := d.Decode(`{"source":"ada","target":9007199254740993,"target_time":"2026-03-01T12:00:00Z"}`, step.Latest(time.Now().AddDate(10, 0, 0)))
	fmt.Println(string(r.AppendJSON(nil)))

	_, err := d.Decode(`{"source":9.06e+17,"target":"bo","target_time":0}`, 0)
	if refusal, ok := errors.AsType[*step.Refusal](err); ok {
		fmt.Println(refusal.Reason)
	}
	// Output:
	// {"source":"ada","target":"9007199254740993","target_time":1772366400}
	// rounded_id
}

func reason(err error) step.Reason {
	if refusal, ok := errors.AsType[*step.Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}

func TestIDs(t *testing.T) {
	for written, want := range map[string]string{
		`17`: "17", `"17"`: "17", `17.0`: "17", `"17.0"`: "17", `"1.700e+01"`: "17", `-100123`: "-100123", `"007"`: "007",
		`9007199254740993`: "9007199254740993", `123456789012345678901234567890`: "123456789012345678901234567890",
		`"1e5a"`: "1e5a", `"12e45"`: "12e45", `"1.10"`: "1.10", `" Ada "`: " Ada ", `"\u00e9\ud83d\ude00"`: "é😀",

		`9.06000000000e+17`: "rounded_id", `"1.8230347238677133e+18"`: "rounded_id", `"9,06E+17"`: "rounded_id",
		`"1.82303472386771328e+17"`: "rounded_id", `"1.23457e+06"`: "rounded_id", `"9007199254740992.0"`: "rounded_id", `12e45`: "rounded_id",
		`17.5`: "bad_id", `true`: "bad_id", `["a"]`: "bad_id", `"` + strings.Repeat("é", 257) + `"`: "bad_id",
		`"\ud83d"`: "bad_utf8", "\"caf\xe9\"": "bad_utf8", `""`: "missing_field", `null`: "missing_field",
	} {
		r, err := new(step.Decoder).Decode(`{"target":"bo","target_time":1,"source":`+written+`}`, latest)
		if got := r.Source + string(reason(err)); got != want {
			t.Errorf("%s gave %q, %v; want %q", written, got, err, want)
		}
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]step.Time{
		"1772366400": noon, "1772366400.314905": noon + 314905, "1772366400.9999999": noon + 999999, "1.7723664e9": noon,
		"1772366400001.5": noon + 1500, "1772366400000001": noon + 1, "1772366400000001999": noon + 1, "0": 0, "-1.5": -1500000,
		"99999999999": 99999999999e6, "100000000000": 1e14, "99999999999999": 99999999999999e3, "1e14": 1e14, "1e17": 1e14, "5e-7": 0,
		"2026-03-01T12:00:00Z": noon, "2026-03-01t13:00:00.25+01:00": noon + 250000, "2026-03-01T12:00:00": noon,
		"2026-03-01 07:00:00-05": noon, "2026-03-01 12:00:00.000 UTC": noon, "2026-03-01 13:00:00 +0100": noon, "2026-03-01 12:00": noon,
		"2026-03-01 12:00:00": noon, "2026-03-01 13:00+01": step.NoTime, "1772366:00": step.NoTime, "17723/6400": step.NoTime,
		"2026-03-01": noon - 12*3600e6, "Sun Mar 01 12:00:00 +0000 2026": noon, "Sun, 01 Mar 2026 12:00:00 GMT": noon,

		"": step.NoTime, "soon": step.NoTime, "1e20": step.NoTime, "1.77237E+12": step.NoTime, "2026-02-30": step.NoTime,
		"2026-03-01 12:00:00 EST": step.NoTime, "01/03/2026": step.NoTime, "9999-12-31": step.NoTime, "NaN": step.NoTime,
	} {
		if got, err := step.ParseTime(text); got != want || (err != nil) != (want == step.NoTime) {
			t.Errorf("%q gave %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestUnixTimesMatchExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(n int) (text string) {
		for range n {
			text += string("0001234567899"[random.IntN(13)])
		}
		return text
	}
	for range 2000 {
		text := strings.TrimSuffix(digits(1+random.IntN(20))+"."+digits(random.IntN(13)), ".")
		exact, _ := new(big.Rat).SetString(text)
		for exact.Cmp(big.NewRat(1e11, 1)) >= 0 {
			exact.Quo(exact, big.NewRat(1000, 1))
		}
		exact.Mul(exact, big.NewRat(1e6, 1))
		want := new(big.Int).Quo(exact.Num(), exact.Denom()).Int64()
		if got, err := step.ParseTime(text); int64(got) != want {
			t.Fatalf("%s gave %d, %v; want %d", text, got, err, want)
		}
	}
}

var refusals = map[string]step.Reason{
	"":                                  step.NullValue,
	"null":                              step.NullValue,
	typical[:40]:                        step.CutOff,
	"{\"source\":\"\xc3":                step.CutOff,
	"{\"x\":\"\xff\"," + typical[1:]:    step.BadUTF8,
	"\x00\x00\x00\x00\x07" + typical:    step.SchemaRegistry,
	"\x00\x00\x00\x00\x07\x06ada\x04bo": step.Avro,
	"\x06ada\x04bo\x80\xd0":             step.Avro,
	"Obj\x01\x04\x14avro.codec":         step.Avro,
	"ada,bo,1772366400":                 step.BadJSON,
	"[" + typical + "]":                 step.BadJSON,
	typical + typical:                   step.BadJSON,
	`{"source":"a",` + typical[1:]:      step.BadJSON,
	strings.Repeat("[", 5000):           step.BadJSON,
	`{"op":"purge","account":"a"}`:      step.MissingField,
	`{"op":"name","account":"a"}`:       step.MissingField,
	`{"ID":1,"Id":2,` + typical[1:]:     step.BadJSON,
	`{"op":"remove"}`:                   step.BadOp,
	`{"op":"retract","target":"bo"}`:    step.MissingField,
	`{"op":"erase","target":"bo"}`:      step.MissingField,
	`{"source":"a","target":"b"}`:       step.MissingField,
	`{"tags":"news",` + typical[1:]:     step.BadTags,
	`{"tags":[` + strings.Repeat(`"a",`, 64) + `"a"],` + typical[1:]:   step.BadTags,
	`{"source":"a","target":"b","target_time":true}`:                   step.BadTime,
	`{"source":"a","target":"b","target_time":"2027-03-01T12:00:00Z"}`: step.FutureTime,
}

func TestEachFaultHasItsReason(t *testing.T) {
	var d step.Decoder
	for value, want := range refusals {
		if _, err := d.Decode(value, latest); reason(err) != want {
			t.Errorf("%.70q gave %s: %v; want %s", value, reason(err), err, want)
		}
	}
	if _, err := d.Decode(typical+strings.Repeat(" ", step.MaxBytes), latest); reason(err) != step.TooLarge {
		t.Errorf("a huge record gave %v", err)
	}
}

func TestPythonsNaNIsNamed(t *testing.T) {
	if _, err := new(step.Decoder).Decode(`{"source_time": NaN}`, latest); !strings.Contains(fmt.Sprint(err), "write null") {
		t.Errorf("got %v", err)
	}
}

func TestRecords(t *testing.T) {
	for value, want := range map[string]step.Record{
		"\ufeff" + `{"s\u006furce":"a","target":"b","target_time":"1","source_time":"","cascade":null,"tags":["#x","","#"],"text":"\ud83d"}`: {
			Source: "a", Target: "b", SourceTime: step.NoTime, TargetTime: 1e6, Tags: []string{"x"},
		},
		`{"op":"unfollow","source":"a","target":"b","target_time":"?"}`: {Op: step.OpUnfollow, Source: "a", Target: "b", SourceTime: step.NoTime},
		`{"op":"retract","target":"b","id":7}`:                          {Op: step.OpRetract, Target: "b", ID: "7", SourceTime: step.NoTime},
		`{"SOURCE":"a","Target":"x","TARGET":"y","target":"b","targetTime":1772366400,"Source Time":0,"_id":{},"name":[],"source_name":"Ada"}`: {
			Source: "a", Target: "b", SourceTime: step.NoTime, TargetTime: noon, SourceName: "Ada",
		},
		`{"source":"a","target":"b","source_time":0,"target_time":5,"target_name":{}}`: {Source: "a", Target: "b", TargetTime: 5e6},
		`{"op":"name","account":"a","name":"17.0"}`:                                    {Op: step.OpName, Account: "a", Name: "17.0", SourceTime: step.NoTime},
		`{"op":"hide","account":"a","target_time":1772366400}`:                         {Op: step.OpHide, Account: "a", SourceTime: step.NoTime, TargetTime: noon},
		`{"op":"erase","account":"a"}`:                                                 {Op: step.OpErase, Account: "a", SourceTime: step.NoTime},
	} {
		if got, err := new(step.Decoder).Decode(value, latest); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", value, got, err)
		}
	}
}

func TestSourceTimeAfterTargetTimeIsNoDelay(t *testing.T) {
	r, err := new(step.Decoder).Decode(`{"source":"a","target":"b","source_time":"2030-01-01","target_time":1772366400}`, latest)
	if err != nil || r.Delay() != 0 {
		t.Errorf("delay = %d, %v", r.Delay(), err)
	}
}

func TestPaths(t *testing.T) {
	d := step.Decoder{Paths: [step.NumFields]string{step.FieldSource: "from.0.id", step.FieldTarget: "user.id"}}
	r, err := d.Decode(`{"source":"an app","from":[{"id":1}],"user.id":"flat","target_time":1}`, latest)
	if err != nil || r.Source != "1" || r.Target != "flat" {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestTypicalRecordAllocatesNothing(t *testing.T) {
	var d step.Decoder
	if n := testing.AllocsPerRun(100, func() { _, _ = d.Decode(typical, latest) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzDecode checks that an error is a refusal, that a record agrees with
// encoding/json, and that both ways of writing it read back as it was.
func FuzzDecode(f *testing.F) {
	f.Add(typical)
	f.Add(`{"op":"follow","source":17.0,"target":"\"\n\u00e9"}`)
	f.Add(`{"source":"a","target":"b","id":"1.7e+01","tags":["x"],"target_time":"0001-01-01","source_time":1.5e-3}`)
	f.Add(`{"op":"name","account":"a","name":"Ada","target_time":7}`)
	f.Add(`{"op":"unhide","account":"a"}`)
	f.Add(`{"source_name":"Ada","target_name":"Bo",` + typical[1:])
	for value := range refusals {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		var d step.Decoder
		r, err := d.Decode(value, latest)
		if err != nil {
			if reason(err) == "" {
				t.Fatalf("%v is not a refusal", err)
			}
			return
		}
		var reference map[string]json.RawMessage
		if err := json.Unmarshal([]byte(strings.TrimPrefix(value, "\ufeff")), &reference); err != nil {
			t.Fatalf("accepted, but %v", err)
		}
		var target string
		if json.Unmarshal(reference["target"], &target) == nil && !r.Op.OnAccount() && r.Target != target && !strings.ContainsAny(target, ".,+") {
			t.Fatalf("target = %q; want %q", r.Target, target)
		}
		fields := r.Fields()
		fromText, _ := fields.Record(latest)
		if fromJSON, err := d.Decode(string(r.AppendJSON(nil)), latest); !reflect.DeepEqual(fromJSON, r) || !reflect.DeepEqual(fromText, r) {
			t.Fatalf("%+v came back as %+v and %+v, %v", r, fromJSON, fromText, err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	value := []byte(typical)
	b.Run("step", func(b *testing.B) {
		var d step.Decoder
		for b.Loop() {
			_, _ = d.Decode(string(value), latest)
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		var r struct {
			Cascade, Source, Target string
			SourceTime              json.Number `json:"source_time"`
			TargetTime              json.Number `json:"target_time"`
		}
		for b.Loop() {
			_ = json.Unmarshal(value, &r)
		}
	})
}

func TestEveryFieldIsFoundByItsName(t *testing.T) {
	for field := range step.NumFields {
		if got, found := step.FieldNamed(field.String()); !found || got != field {
			t.Errorf("%q gives %v, %v", field, got, found)
		}
	}
	if _, found := step.FieldNamed("sourcd"); found {
		t.Error("a misspelt name is found")
	}
}
