package ingest_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
)

// removed waits for n records on the removals topic, and returns the key and the value of each, sorted.
func (r *fixture) removed(n int) (all []string) {
	r.t.Helper()
	for _, record := range r.Read(r.settings.RemovalsTopic(), n) {
		all = append(all, string(record.Key)+" "+string(record.Value))
	}
	slices.Sort(all)
	return all
}

func TestRemovalsArePublished(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 2)
	sent := time.Now().Add(-time.Minute).Truncate(time.Second).UTC()
	var records []*kgo.Record
	for _, value := range []string{
		`{"op":"hide","account":"cy","reason":"protected"}`, `{"op":"erase","account":"ada"}`, `{"op":"purge","account":"bo","target_time":1772366400}`,
		`{"op":"unhide","account":"di","target_time":1772366400.5}`, `{"op":"delete","cascade":"post-17"}`,
		`{"op":"name","account":"ed","name":"Ed"}`, `{"op":"post","cascade":"post-18","text":"Kites"}`, `{"op":"retract","target":"ed","id":"1"}`,
	} {
		records = append(records, &kgo.Record{Value: []byte(value), Timestamp: sent})
	}
	r.produce(r.Connect(), records...)
	r.start().caughtUp(2)
	at := `"at":"` + sent.Format(time.RFC3339) + `"}`
	want := []string{
		`ada {"op":"erase","account":"ada",` + at, `bo {"op":"purge","account":"bo","at":"2026-03-01T12:00:00Z"}`,
		`cy {"op":"hide","account":"cy","reason":"protected",` + at[:len(at)-1] + `,"sequence":2}`,
		`di {"op":"unhide","account":"di","at":"2026-03-01T12:00:00.5Z","sequence":1}`,
		`post-17 {"op":"delete","cascade":"post-17",` + at,
	}
	if got := slices.Compact(r.removed(len(want))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	configs, err := r.Admin().DescribeTopicConfigs(t.Context(), r.settings.RemovalsTopic())
	must(t, err)
	for _, c := range configs[0].Configs {
		if c.Key == "retention.ms" && c.MaybeValue() != "604800000" {
			t.Errorf("the topic keeps its records for %s ms", c.MaybeValue())
		}
	}
}

func TestARemovalThatCannotBePublishedWaitsAcrossARestart(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t), 1)
	fault := r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: r.settings.RemovalsTopic(), Err: kerr.TopicAuthorizationFailed, Count: -1})
	r.Write(r.settings.Topic, message(seedtest.Erase("ada")))
	r.send(2)
	s := r.start()
	r.wantSteps(0, s.caughtUp(1))
	wantText(t, s.get("/metrics"), "bellwether_ingest_removals_unpublished 1")
	s.stop()
	wantText(t, r.statusTable(), "offsets 0 to 0, are not yet in the removals topic")

	fault.Remove()
	r.start()
	wantText(t, r.removed(1), `ada {"op":"erase","account":"ada"`)
}
