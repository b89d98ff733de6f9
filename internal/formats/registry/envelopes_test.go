package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"google.golang.org/protobuf/encoding/protowire"

	"bellwether/config"
)

const (
	aRow     = `{"id":7,"source":"ada","target":"bo","target_time":1772366400000000}`
	itsStep  = plainStep + `,"id":"7"}`
	itsUndo  = `{"op":"retract","target":"bo","id":"7"}`
	itsUndos = itsUndo + "\n" + `{"op":"retract","target":"bo","id":"da9c3a850db5176e597b52f5c1175f40"}` // and the id that an update would have given it
	aFollow  = `{"op":"follow","source":"ada","target":"bo"}`
	otherRow = `{"key":7,"author":"ada","user":"bo","at":"2026-03-01T12:00:00Z"}`
)

func change(op, before, after string) string {
	return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"connector":"postgresql","table":"shares"},"op":%q,"ts_ms":1772366400000}`, before, after, op)
}

func withSchema(payload string) string {
	return `{"schema":{"type":"struct","fields":[],"optional":false},"payload":` + payload + `}`
}

func TestEnvelopesInJSON(t *testing.T) {
	const mapped = "id=key,source=author,target=user,target_time=at"
	for _, c := range []struct{ columns, value, want string }{
		{"", change("c", "null", aRow), itsStep},
		{"", change("r", "null", aRow), itsStep},
		{"", change("u", "null", aRow), itsStep},
		{"", change("u", aRow, aRow), itsStep},
		{"", change("u", `{"id":7,"source":"ada","target":"cy"}`, aRow), `{"op":"retract","target":"cy","id":"7"}` + "\n" + itsStep},
		{"", change("d", aRow, "null"), itsUndos},
		{"", change("d", `{"id":7,"target":"bo"}`, "null"), itsUndo},
		{"", change("c", "null", aFollow), aFollow},
		{"", change("d", aFollow, "null"), `{"op":"unfollow","source":"ada","target":"bo"}`},
		{"", change("d", `{"op":"erase","account":"ada"}`, "null"), "ignored"},
		{"", change("d", fmt.Sprintf("%q", aRow), "null"), itsUndos},
		{"", aRow[:len(aRow)-1] + `,"__deleted":"false"}`, itsStep},
		{"", aRow[:len(aRow)-1] + `,"__deleted":"true"}`, itsUndos},
		{"", aRow[:len(aRow)-1] + `,"__deleted":true}`, itsUndos},
		{"", change("d", `{"id":{"scale":1,"value":"Rg=="},"target":"bo"}`, "null"), itsUndo},
		{mapped, change("c", "null", otherRow), itsStep},
		{mapped, change("d", otherRow, "null"), itsUndos},
		{"id=after.key,source=after.author,target=after.user,target_time=ts_ms,op=", change("c", "null", otherRow), itsStep},
		{"id=payload.after.key,source=payload.after.author,target=payload.after.user", change("d", otherRow, "null"), itsUndo},
		{"", aRow, itsStep},
		{mapped, otherRow, itsStep},
		// A step may have fields of its own that only look like an envelope's.
		{"", aRow[:len(aRow)-1] + `,"schema":1,"payload":{},"after":{}}`, itsStep},
	} {
		for _, value := range []string{c.value, withSchema(c.value), "\x00\x00\x00\x00\x01" + c.value} {
			if got := outcome(t, newDecoder(t, config.Registry{}, c.columns), &kgo.Record{Value: []byte(value)}); got != c.want {
				t.Errorf("%s\n got %s\nwant %s", value, got, c.want)
			}
		}
	}
}

func TestARowHasOneStepThroughItsUpdates(t *testing.T) {
	d := newDecoder(t, config.Registry{}, "")
	standing, retracted := map[string]string{}, map[string]bool{}
	before, op := "null", "c"
	for _, pair := range []string{"ada>bo", "cy>bo", "cy>bo", "cy>di", "cy>di", "ada>di", ""} {
		source, target, _ := strings.Cut(pair, ">")
		after := fmt.Sprintf(`{"id":7,"source":%q,"target":%q,"target_time":1772366400}`, source, target)
		if pair == "" {
			after, op = "null", "d"
		}
		for line := range strings.Lines(outcome(t, d, &kgo.Record{Value: []byte(change(op, before, after))})) {
			var r struct{ Op, Source, Target, ID string }
			if err := json.Unmarshal([]byte(line), &r); err != nil {
				t.Fatal(line, err)
			}
			identity := r.Target + " " + r.ID
			retracted[identity] = retracted[identity] || r.Op == "retract"
			standing[identity] = cmp.Or(standing[identity], r.Source+">"+r.Target) // a copy need not take the place of the first
			if retracted[identity] {
				delete(standing, identity)
			}
		}
		if got := strings.Join(slices.Collect(maps.Values(standing)), " "); got != pair {
			t.Errorf("the steps are %q, want %q", got, pair)
		}
		before, op = after, "u"
	}
}

func TestAChangeThatCannotBeReadSaysWhatToDo(t *testing.T) {
	d := newDecoder(t, config.Registry{}, "")
	for value, advice := range map[string]string{
		change("d", `{"id":7}`, "null"):                                       "REPLICA IDENTITY FULL",
		change("d", `{"id":7,"source":"","target":""}`, "null"):               "REPLICA IDENTITY FULL",
		change("d", `{"id":7,"source":0,"target":0,"target_time":0}`, "null"): "REPLICA IDENTITY FULL",
		change("d", `{"source":"ada","target":"bo"}`, "null"):                 "--columns id=",
		change("t", "null", "null"):                                           "truncated",
		change("c", "null", otherRow):                                         "[at author key user], and --columns",
		withSchema(otherRow):                                                  "[at author key user], and --columns",
		withSchema(`{"source":1.5,"target":"bo","target_time":1}`):            "a fraction",
		withSchema(`{"source":1.8e18,"target":"bo","target_time":1}`):         "rounded",
	} {
		expect(t, d, []byte(value), "", advice)
	}
}

func TestConnectsSchemaSaysWhatADecimalAndADateAre(t *testing.T) {
	const value = `{"schema":{"type":"struct","fields":[
		{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"0"},"field":"source"},
		{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"},"field":"target"},
		{"type":"int32","name":"org.apache.kafka.connect.data.Date","field":"target_time"}]},
		"payload":{"source":"AP//////////","target":"/tQ=","target_time":20513}}`
	expect(t, newDecoder(t, config.Registry{}, ""), []byte(value), `{"source":"18446744073709551615","target":"-3","target_time":1772323200}`)
}

func TestEnvelopesInAvroAndProtobuf(t *testing.T) {
	f := newFake(t)
	const schema = `{"type":"record","name":"Envelope","fields":[
		{"name":"before","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"int"},{"name":"source","type":"string"},
			{"name":"target","type":"string"},{"name":"target_time","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}}]}]},
		{"name":"after","type":["null","Value"]},
		{"name":"source","type":{"type":"record","name":"Source","fields":[{"name":"table","type":"string"}]}},{"name":"op","type":"string"}]}`
	row, source := object{"id": 7, "source": "ada", "target": "bo", "target_time": 1772366400000000}, object{"table": "shares"}
	d := f.decoder(t, "")
	expect(t, d, avroValue(t, f, schema, object{"before": nil, "after": row, "source": source, "op": "c"}), itsStep)
	expect(t, d, avroValue(t, f, schema, object{"before": row, "after": nil, "source": source, "op": "d"}), itsUndo)

	prefix := append(f.register("PROTOBUF", `syntax = "proto3"; message Envelope { Value before = 1; Value after = 2; string op = 4;
		message Value { int32 id = 1; string source = 2; string target = 3; int64 target_time = 4; } }`), 0)
	wire := protowire.AppendVarint([]byte("\x08\x07\x12\x03ada\x1a\x02bo\x20"), 1772366400000000)
	expect(t, d, slices.Concat(prefix, protowire.AppendBytes([]byte{0x12}, wire), []byte("\x22\x01c")), itsStep)
	expect(t, d, slices.Concat(prefix, protowire.AppendBytes([]byte{0x0a}, wire), []byte("\x22\x01d")), itsUndo)
}

func TestATombstoneIsRefusedOnlyWhereADeleteWouldBeLost(t *testing.T) {
	for _, c := range []struct{ earlier, key, want string }{
		{change("d", aRow, "null"), `{"id":7}`, "ignored"},
		{change("d", aRow, "null"), "7", "ignored"},
		{"", `{"id":7}`, "ignored"},
		{"", "\x00\x00\x00\x00\x01\x0e", "ignored"},
		{"", "bo", "null_value: the value is null"},
		{aRow, "bo", "null_value: the value is null"},
		{aRow, `{"id":7}`, "null_value: a tombstone does not say"},
	} {
		d := newDecoder(t, config.Registry{}, "")
		if c.earlier != "" {
			expect(t, d, []byte(c.earlier), "{")
		}
		expectOf(t, d, &kgo.Record{Key: []byte(c.key)}, c.want)
	}
}
