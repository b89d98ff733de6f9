package registry

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"google.golang.org/protobuf/encoding/protowire"
)

// plainStep lacks its closing brace.
const plainStep = `{"source":"ada","target":"bo","target_time":1772366400`

type object = map[string]any

func avroValue(t *testing.T, f *fakeRegistry, schema string, value any) []byte {
	t.Helper()
	parsed, err := avro.Parse(schema)
	must(t, err)
	encoded, err := parsed.AppendEncode(f.register("AVRO", schema), value)
	must(t, err)
	return encoded
}

func TestAvroTypes(t *testing.T) {
	noon := time.Unix(1772366400, 0)
	logical := func(base, name string) string { return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, name) }
	for _, c := range []struct {
		field, schema string
		value         any
		want          string
	}{
		{"source_time", logical("long", "timestamp-nanos"), noon, `"source_time":1772366400,`},
		{"source_time", logical("long", "local-timestamp-millis"), noon.UTC(), `"source_time":1772366400,`},
		{"source_time", `["null","string",` + logical("long", "timestamp-millis") + `]`, noon, `"source_time":1772366400,`},
		{"source_time", logical("int", "date"), noon.UTC(), `"source_time":1772323200,`},
		{"source_time", `"long"`, noon.UnixMicro(), `"source_time":1772366400,`},
		{"source_time", `"string"`, "2026-03-01T13:00:00+01:00", `"source_time":1772366400,`},
		{"source_time", `{"type":"bytes","logicalType":"decimal","precision":13,"scale":3}`, big.NewRat(1772366399500, 1000), `"source_time":1772366399.5,`},
		{"source_time", `"double"`, math.NaN(), plainStep + "}"},
		{"source_time", `"float"`, float32(1772366400), "bad_time"},
		{"source_time", logical("long", "timestamp-millis"), noon.UnixMicro(), "check that the producer writes the unit"},
		{"source_time", logical("int", "time-millis"), time.Hour, "a time of day"},
		{"id", `"int"`, -7, `"id":"-7"`},
		{"id", `"double"`, 17.0, `"id":"17"`},
		{"id", `"double"`, 1.8e18, "rounded_id"},
		{"id", `"bytes"`, []byte{0xff, 1}, `"id":"ff01"`},
		{"id", `{"type":"fixed","name":"F","size":2}`, []byte("e1"), `"id":"e1"`},
		{"id", `{"type":"fixed","name":"F","size":16,"logicalType":"uuid"}`, [16]byte{15: 1}, `"id":"00000000-0000-0000-0000-000000000001"`},
		{"id", `["string","null"]`, nil, plainStep + "}"},
		{"id", `"boolean"`, true, "bad_id"},
		{"id", `{"type":"record","name":"R","fields":[]}`, object{}, "bad_id"},
		{"op", `{"type":"enum","name":"Op","symbols":["STEP","FOLLOW"]}`, "FOLLOW", `"op":"follow"`},
		{"tags", `{"type":"array","items":{"type":"enum","name":"T","symbols":["news"]}}`, []string{"news"}, `"tags":["news"]`},
		{"tags", `{"type":"map","values":"int"}`, object{"news": 1}, "bad_tags"},
		{"tags", `"string"`, "news kites", "bad_tags"},
		{"id", `{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`, big.NewRat(-300, 1), `"id":"-300"`},
		{"other", `["null",{"type":"map","values":{"type":"array","items":["boolean","float","Step"]}}]`, object{"a": []any{true, float32(1)}}, plainStep + "}"},
		{"text", `{"type":"record","name":"R","fields":[]}`, object{}, plainStep + "}"},
		{"CASCADE", `"string"`, "p1", `"cascade":"p1"`},
		{"sourceName", `"string"`, "Ada", `"source_name":"Ada"`},
		{"post", `"string","aliases":["cascade"]`, "p1", `"cascade":"p1"`},
		{"parent", `["null","Step"]`, object{"source": "x", "target": "y", "target_time": 1, "parent": nil}, plainStep + "}"},
	} {
		f := newFake(t)
		schema := fmt.Sprintf(`{"type":"record","name":"Step","fields":[{"name":%q,"type":%s},`+
			`{"name":"source","type":"string"},{"name":"target","type":"string"},{"name":"target_time","type":"long"}]}`, c.field, c.schema)
		value := avroValue(t, f, schema, object{c.field: c.value, "source": "ada", "target": "bo", "target_time": noon.Unix()})
		expect(t, f.decoder(t, ""), value, "", c.want)
	}
}

func TestAvroUnionOfRecords(t *testing.T) {
	const schema = `[{"type":"record","name":"Share","fields":[{"name":"SOURCE","type":"string"},{"name":"target","type":"string"},{"name":"target_time","type":"long"}]},
		{"type":"record","name":"Erase","fields":[{"name":"op","type":"string"},{"name":"account","type":"string"}]}]`
	f := newFake(t)
	d, share := f.decoder(t, ""), avroValue(t, f, schema, object{"Share": object{"SOURCE": "ada", "target": "bo", "target_time": 1772366400}})
	erase := avroValue(t, f, schema, object{"Erase": object{"op": "erase", "account": "ada"}})
	copy(erase, share[:5])
	for range 2 {
		expect(t, d, share, plainStep+"}")
		expect(t, d, erase, `{"op":"erase","account":"ada"}`)
	}
}

func TestAvroCountsAreNotBelieved(t *testing.T) {
	f := newFake(t)
	for _, field := range []string{"tags", "other"} {
		for _, items := range []string{"string", "null"} {
			prefix := f.register("AVRO", `{"type":"record","name":"R","fields":[{"name":"`+field+`","type":{"type":"array","items":"`+items+`"}}]}`)
			expect(t, f.decoder(t, ""), append(binary.AppendVarint(prefix, 1<<50), 0), "damaged")
		}
	}
}

func TestALargeRecordIsNotDecoded(t *testing.T) {
	f := newFake(t)
	expect(t, f.decoder(t, ""), append(f.value("protobuf/step"), make([]byte, maxBytes)...), "too_large", "1 MiB")
	prefix := f.register("AVRO", `{"type":"record","name":"R","fields":[{"name":"x","type":{"type":"array","items":{"type":"array","items":"null"}}}]}`)
	nulls := append(binary.AppendVarint(nil, 4000), 0)
	expect(t, f.decoder(t, ""), slices.Concat(binary.AppendVarint(prefix, 3000), slices.Repeat(nulls, 3000), []byte{0}), "damaged", "array of nulls")
}

func TestAvroBlocksNamespacesAndRecursion(t *testing.T) {
	f := newFake(t)
	prefix := f.register("AVRO", `{"type":"record","name":"a.Share","fields":[
		{"name":"by","type":{"type":"record","name":"User","fields":[{"name":"id","type":"string"}]}},
		{"name":"other","type":{"type":"record","name":"User","namespace":"b","fields":[{"name":"id","type":"long"}]}},
		{"name":"of","type":"User"},{"name":"tags","type":{"type":"array","items":"string"}},{"name":"parent","type":["null","Share"]}]}`)
	d := f.decoder(t, "source=parent.of.id,target=by.id,target_time=other.id")
	// The tags are a block of one with its size, and a block of one without.
	value := append(slices.Clone(prefix), "\x04bo\x0e\x04cy"+"\x01\x04\x02x\x02\x02y\x00"+"\x02\x00\x00\x06ada\x00\x00"...)
	expect(t, d, value, `{"source":"ada","target":"bo","target_time":7,"tags":["x","y"]}`)
	expect(t, d, append(prefix, strings.Repeat("\x00\x00\x00\x00\x02", 100_000)...), "damaged", "recursion limit")
}

func TestProtobufTypes(t *testing.T) {
	text := func(number protowire.Number, s string) []byte {
		return protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), s)
	}
	varint := func(number protowire.Number, n uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), n)
	}
	for _, c := range []struct {
		declaration string
		value       []byte
		want        string
	}{
		{"int32 id = 4;", varint(4, math.MaxUint64), `"id":"-1"`},
		{"optional int64 id = 4;", varint(4, 0), `"id":"0"`},
		{"fixed64 id = 4;", protowire.AppendFixed64([]byte{4<<3 | 1}, math.MaxUint64), `"id":"18446744073709551615"`},
		{"double source_time = 4;", protowire.AppendFixed64([]byte{4<<3 | 1}, math.Float64bits(1772366399.5)), `"source_time":1772366399.5,`},
		{"string CASCADE = 4;", text(4, "p1"), `"cascade":"p1"`},
		{"string id = 4;", slices.Concat(text(4, "first"), text(4, "last"), text(99, "unknown")), `"id":"last"`},
		{"string id = 4;", varint(4, 1), "damaged"},
		{"string id = 4;", text(4, "\xff"), "bad_utf8"},
		{"string tags = 4;", text(4, "news kites"), "bad_tags"},
		{"bool id = 4;", varint(4, 1), "bad_id"},
		{"repeated int32 tags = 4;", text(4, "\x01\x02"), `"tags":["1","2"]`},
		{"enum Op { FOLLOW = 0; STEP = 1; } Op op = 4;", nil, `"op":"follow"`},
		{"enum Op { OP_UNSPECIFIED = 0; } Op op = 4;", varint(4, 9), "bad_op"},
		{"confluent.type.Decimal price = 4 [(confluent.field_meta) = { doc: 'x' }];", text(4, ""), plainStep + "}"},
		{"map<string, google.type.Date> days = 4;", text(4, string(text(1, "key"))), plainStep + "}"},
		{"google.type.DayOfWeek day = 4;", varint(4, 1), plainStep + "}"},
		{"repeated Tag tags = 4; message Tag { string text = 1; }", text(4, ""), "bad_tags"},
		{"google.type.Date source_time = 4;", text(4, ""), "bad_time"},
		{"repeated EEntry e = 4; message EEntry { option map_entry = true; string key = 1; string value = 2; }", text(4, ""), plainStep + "}"},
	} {
		f := newFake(t)
		prefix := f.register("PROTOBUF", `syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto"; import "google/type/date.proto";
			message Step { string source = 1; string target = 2; int64 targetTime = 3; `+c.declaration+`}`)
		expect(t, f.decoder(t, ""), slices.Concat(prefix, []byte{0}, text(1, "ada"), text(2, "bo"), varint(3, 1772366400), c.value), "", c.want)
	}
}

// Some registries give back the descriptor that a client registered. This is confluent-kafka's for user.proto.
func TestProtobufDescriptorInPlaceOfText(t *testing.T) {
	f := newFake(t)
	f.Answers["/subjects/user.proto/versions/1"] = file{Type: "PROTOBUF", Text: "Cgp1c2VyLnByb3RvEgRzaG9wIiIKBFVzZXISCgoCaWQYASABKAQSDgoGaGFuZGxlGAIgASgJYgZwcm90bzM="}
	expect(t, f.decoder(t, shareColumns), f.value("events/retract"), `{"op":"retract","target":"2","id":"e1"}`)
}
