package ingest_test

import (
	"encoding/binary"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"

	"github.com/twmb/avro"
	"google.golang.org/protobuf/encoding/protowire"

	"bellwether/internal/process/cputime"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// BenchmarkFormats compares the CPU time of the whole service on the same steps in each format, with the shipped schemas.
//
//	go test ./internal/ingest -run '^$' -bench Formats -benchtime 3x -steps 400000
func BenchmarkFormats(b *testing.B) {
	k := benchmarkBroker(b)
	avsc, err := os.ReadFile("../../schema/step.avsc")
	must(b, err)
	proto, err := os.ReadFile("../../schema/step.proto")
	must(b, err)
	answers := map[string]map[string]string{"/schemas/ids/1": {"schema": string(avsc)}, "/schemas/ids/2": {"schema": string(proto), "schemaType": "PROTOBUF"}}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(answers[r.URL.Path]) }))
	defer registry.Close()
	times := map[string]float64{}
	for _, c := range []struct {
		name   string
		encode func(step.Record) stream.Message
	}{{"json", message}, {"avro", avroEncoder(b, string(avsc))}, {"protobuf", protobufMessage}} {
		b.Run(c.name, func(b *testing.B) {
			load := fillTopic(b, k, c.encode)
			load.registry.URLs = []string{registry.URL}
			runtime.GC()
			seconds := cputime.Start()
			for b.Loop() {
				readWithService(b, k, load)
			}
			times[c.name] = seconds() / float64(load.steps*b.N)
			b.ReportMetric(1/times[c.name], "steps/cpu-s")
			b.ReportMetric(times[c.name]/times["json"], "time/json")
		})
	}
}

func avroEncoder(b *testing.B, text string) func(step.Record) stream.Message {
	schema, err := avro.Parse(text)
	must(b, err)
	return func(r step.Record) stream.Message {
		row := map[string]any{"target": r.Target, "id": r.ID, "op": r.Op.String()}
		if r.Op == step.OpStep {
			row = map[string]any{"cascade": r.Cascade, "source": r.Source, "target": r.Target, "id": r.ID, "tags": r.Tags, "target_time": r.TargetTime.UTC()}
			if r.SourceTime != step.NoTime {
				row["source_time"] = r.SourceTime.UTC()
			}
		}
		value, err := schema.AppendEncode([]byte{0, 0, 0, 0, 1}, row)
		must(b, err)
		return stream.Message{Key: []byte(r.Key()), Value: value}
	}
}

func protobufMessage(r step.Record) stream.Message {
	value := []byte{0, 0, 0, 0, 2, 0}
	add := func(number protowire.Number, text string) {
		if text != "" {
			value = protowire.AppendString(protowire.AppendTag(value, number, protowire.BytesType), text)
		}
	}
	addTime := func(number protowire.Number, t step.Time) {
		if t != step.NoTime {
			seconds := binary.AppendUvarint([]byte{1 << 3}, uint64(t/1e6))
			add(number, string(binary.AppendUvarint(append(seconds, 2<<3), uint64(t%1e6*1e3))))
		}
	}
	add(1, r.Cascade)
	add(2, r.Source)
	add(3, r.Target)
	add(7, r.ID)
	if r.Op == step.OpStep {
		addTime(4, r.SourceTime)
		addTime(5, r.TargetTime)
	} else {
		add(8, r.Op.String())
	}
	for _, tag := range r.Tags {
		add(6, tag)
	}
	return stream.Message{Key: []byte(r.Key()), Value: value}
}
