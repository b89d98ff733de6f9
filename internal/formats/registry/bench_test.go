package registry

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// BenchmarkDecode goes from a Kafka record to a checked step, for the shipped schemas and for nested ones.
func BenchmarkDecode(b *testing.B) {
	f := newFake(b)
	const share = `{"post":17,"labels":{"event":"00000000-0000-0000-0000-000000000001"},"topics":["news"],"posted_ms":1772366400000,` +
		`"chain":[{"id":9007199254740993,"handle":"ada"}],"sharer":{"id":"bo","handle":null},"shared_at":1772366520250}`
	for _, c := range []struct {
		name, columns string
		value         []byte
	}{
		{"step/json", "", []byte(wholeStep)}, {"step/avro", "", f.value("avro/step")}, {"step/protobuf", "", f.value("protobuf/step")},
		{"nested/json", shareColumns, []byte(share)}, {"nested/avro", shareColumns, f.value("shares/2")}, {"nested/protobuf", shareColumns, f.value("events/share")},
	} {
		b.Run(c.name, func(b *testing.B) {
			d, r, ctx := f.decoder(b, c.columns), &kgo.Record{Value: c.value}, b.Context()
			b.ReportAllocs()
			for b.Loop() {
				if outcomes, err := d.Decode(ctx, r, latest); err != nil || outcomes[0].Err != nil {
					b.Fatal(outcomes, err)
				}
			}
		})
	}
}
