package ingest

import (
	"os"
	"strings"
	"testing"

	"bellwether/config"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// testdata/repartition-2.tsv is keys and values that the ingesters of commit 7802d62 forwarded, with --columns tags=tags.
func TestRecordsThatTheReleaseForwardedAreRead(t *testing.T) {
	text, err := os.ReadFile("testdata/repartition-2.tsv")
	if err != nil {
		t.Fatal(err)
	}
	input := config.Input{InputFormat: "auto", Columns: config.Columns{step.FieldTags: "tags"}}
	r, ops := router{inputID: inputIDOf(stream.Topic{ID: "6hwuKtL1MjPjReZxmiecPA"}, input)}, map[step.Op]bool{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "\t")
		e, ok := r.decode(new(step.Decoder), key, value)
		if m := r.encode(&e); !ok || string(m.Key) != key || string(m.Value) != value {
			t.Errorf("%s was read as %+v", line, e)
		}
		ops[e.Op] = true
	}
	if len(ops) != int(step.OpPurge)+1 {
		t.Errorf("the ops are %v", ops)
	}
}
