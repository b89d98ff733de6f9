package ingest_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

func TestRefusedRecordsAreCopiedAndPassed(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	at := func(target time.Time) []byte {
		s := nth(99)
		s.TargetTime = step.At(target)
		return s.AppendJSON(nil)
	}
	soon := time.Now().Add(30 * time.Minute)
	records := []*kgo.Record{
		{Value: []byte("{nonsense}")},
		{Value: nil},
		{Value: at(soon), Timestamp: soon},                   // ahead of the wall clock
		{Value: at(epoch), Timestamp: epoch.Add(-time.Hour)}, // ahead of its own timestamp
	}
	reasons := []step.Reason{step.BadJSON, step.NullValue, step.FutureTime, step.FutureTime}
	r.produce(r.Connect(), records...)
	r.send(1)
	s := r.start()
	r.wantSteps(0, s.caughtUp(1))
	for i, got := range r.rejected(len(records)) {
		if got["reason"] != string(reasons[i]) || got["topic"] != r.settings.Topic || got["partition"] != "0" ||
			got["offset"] != fmt.Sprint(i) || got["value"] != string(records[i].Value) || got["detail"] == "" {
			t.Errorf("record %d, want %s: %q", i, reasons[i], got)
		}
	}
	s.await("/metrics", `bellwether_ingest_refusals_total{reason="future_time"} 2`)
}

func TestOversizedRecordsAndAFloodDoNotWedge(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	r.Create(r.settings.Topic+".rejected", 1, map[string]*string{"max.message.bytes": new("100000")})
	noise := make([]byte, 900_000)
	rand.Read(noise)
	r.Write(r.settings.Topic, stream.Message{Value: noise})
	bomb := []byte(strings.Repeat(" ", 20<<20)) // past a sixteenth of the memory
	r.produce(r.Connect(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(32<<20)), &kgo.Record{Value: bomb})
	const flood = 20_000
	r.Write(r.settings.Topic, make([]stream.Message, flood)...)
	r.send(1)

	s := r.start()
	r.wantSteps(0, s.caughtUp(1))
	offsets := map[string]map[string]string{}
	for _, got := range r.rejected(flood + 2) {
		offsets[got["offset"]] = got
	}
	if cut := offsets["0"]; len(offsets) != flood+2 || cut["cut_from"] != "900000" || cut["value"] != string(noise[:len(cut["value"])]) {
		t.Errorf("%d offsets were copied, the first cut from %q", len(offsets), cut["cut_from"])
	}
	wantText(t, offsets["1"]["reason"]+offsets["1"]["detail"], string(step.TooLarge), "--memory")
	if lines := strings.Count(s.logs.String(), "refusing"); lines > 10 {
		t.Errorf("the flood made %d lines of log", lines)
	}
}

func TestDeniedRejectsTopicNeitherStopsTheStreamNorLosesRecords(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t), 1)
	fault := r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: r.settings.RejectsTopic(), Err: kerr.TopicAuthorizationFailed, Count: -1})
	s := r.start()
	for _, bad := range []string{"bad", "worse"} {
		r.send(2)
		r.Write(r.settings.Topic, stream.Message{Value: []byte(bad)})
		r.send(2)
		r.wantSteps(0, s.caughtUp(1))
	}
	s.await("/metrics", "\nbellwether_ingest_rejects_uncopied 1")
	wantText(t, r.statusTable(), "offsets 2 to 7, are not yet in the rejects topic")

	s.stop()
	fault.Remove()
	s = r.start()
	got := r.rejected(2)
	if len(got) != 2 || got[0]["value"] != "bad" || got[1]["value"] != "worse" {
		t.Errorf("got %q", got)
	}
	s.await("/metrics", "\nbellwether_ingest_rejects_uncopied 0")
}

func TestRefusedRecordsDoNotNameAnErasedAccount(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	const erased = "did:plc:ada"
	naming := []stream.Message{
		{Value: []byte(`{"source":"did:plc:ada","target":"bo"}`)},
		{Value: []byte(`{"source":"bo","target":"cy","target_time":"did:plc:ada"}`)},
		{Value: []byte(`{"cascade":"at://did:plc:ada/post/1"`)},
		{Value: []byte(`{"source":"did:plc:\u0061da"}`)},
		{Value: []byte(`did:plc:ada,bo,yesterday`)},
		{Value: []byte("\x00\x16did:plc:adabo")},
		{Key: []byte(erased), Value: []byte(`{}`)},
	}
	other := stream.Message{Value: []byte(`{"source":"did:plc:adam","target":"bo"}`)}
	r.Write(r.settings.Topic, slices.Concat([]stream.Message{message(seedtest.Erase(erased))}, naming, []stream.Message{other})...)
	r.start()
	for i, record := range r.Read(r.settings.RejectsTopic(), len(naming)+1) {
		text := fmt.Sprintf("%s %s %s", record.Key, record.Value, record.Headers)
		if i == len(naming) {
			wantText(t, text, string(other.Value))
		} else if strings.Contains(text, erased) || record.Value != nil || !strings.Contains(text, "withheld") {
			t.Errorf("record %d was copied as %s", i, text)
		}
	}
}
