package ingest_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/config"
	"bellwether/internal/ingest"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
)

func TestStepsCountOnceAcrossARestart(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 4)
	r.send(40_000) // more than one load
	s := r.start()
	r.wantSteps(0, s.caughtUp(4))
	s.await("/readyz", "ok")
	s.stop()

	offsets, err := r.Admin().FetchOffsets(t.Context(), r.settings.Group)
	must(t, err)
	mirrored := map[int32]int64{}
	offsets.Each(func(o kadm.OffsetResponse) { mirrored[o.Partition] = o.At })
	if ends := r.Ends(r.settings.Topic); !maps.Equal(mirrored, ends) {
		t.Errorf("the group's offsets are %v, want %v", mirrored, ends)
	}

	r.Write(r.settings.Topic, stream.Message{Value: message(nth(5)).Value}) // a copy, under no key
	s = r.start()
	s.caughtUp(4)
	r.send(10)
	r.wantSteps(0, s.caughtUp(4))
	s.await("/metrics", `bellwether_ingest_records_total{outcome="accepted"} 10`+"\n")
	wantText(t, s.get("/metrics"), `records_total{outcome="duplicate"} 1`+"\n", `bellwether_ingest_lag_records{partition="3"} 0`,
		"bellwether_ingest_votes 40010", "bellwether_ingest_clock_seconds", "bellwether_ingest_disk_free_bytes",
		"bellwether_ingest_store_bytes", "bellwether_ingest_memory_bytes", "bellwether_ingest_commit_seconds_count")
}

func TestWipedDirectoryTakesItsPlaceAtOnce(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 2)
	r.send(10)
	for range 2 {
		s := r.start()
		r.wantSteps(0, s.caughtUp(2))
		s.stop()
		must(t, os.RemoveAll(s.dir))
	}
}

func TestOffsetsPassAbortedRecordsAndMarkers(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 2)
	producer := r.Connect(kgo.TransactionalID(r.Name()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	s := r.start()
	for i, how := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		must(t, producer.BeginTransaction())
		r.produce(producer, &kgo.Record{Value: message(nth(i)).Value})
		must(t, producer.EndTransaction(t.Context(), how))
	}
	p := s.watch("it is past the last marker", func(p *feedState) bool { return p.Offsets[0] == 4 })
	if !slices.Equal(p.targets, []string{"t0"}) || !maps.Equal(p.Offsets, map[int32]int64{0: 4, 1: 0}) {
		t.Errorf("got %q at %v", p.targets, p.Offsets)
	}
}

func TestEveryCodec(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		var records []*kgo.Record
		for range 100 {
			records = append(records, &kgo.Record{Value: message(nth(r.sent)).Value})
			r.sent++
		}
		r.produce(r.Connect(kgo.ProducerBatchCompression(codec)), records...)
	}
	r.wantSteps(0, r.start().caughtUp(1))
}

func TestCompactedTopic(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 0)
	topic := r.settings.Topic
	r.Create(topic, 1, map[string]*string{"cleanup.policy": new("compact"), "segment.ms": new("1"), "min.cleanable.dirty.ratio": new("0")})
	r.Write(topic, stream.Message{Key: []byte("t0"), Value: []byte("superseded")})
	r.send(20)
	kafkatest.Eventually(t, "the log is compacted", func() bool {
		r.send(1) // which rolls the segment
		if r.Fake != nil {
			r.Fake.Compact()
		}
		return r.Read(topic, 1)[0].Offset > 0
	})
	s := r.start()
	r.wantSteps(0, s.caughtUp(1))
	wantText(t, &s.logs, "the topic is compacted")
}

func TestWaitsForTheTopicAndFollowsNewPartitions(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 0)
	s := r.start()
	s.await("/readyz", "create it")
	s.await("/v1/feed", "no partitions yet")
	r.Create(r.settings.Topic, 1, map[string]*string{"retention.ms": new("3600000")})
	r.send(10)
	s.caughtUp(1)
	wantText(t, &s.logs, "retention is shorter than the horizon")

	_, err := r.Admin().UpdatePartitions(t.Context(), 3, r.settings.Topic)
	must(t, err)
	// Records without keys, all through the change: a lone ingester must never take itself for one of several.
	kafkatest.Eventually(t, "it has the new partitions", func() bool {
		r.Write(r.settings.Topic, stream.Message{Value: message(nth(r.sent)).Value})
		r.sent++
		return strings.Contains(s.get("/metrics"), "bellwether_ingest_partitions 3")
	})
	r.send(30)
	p := s.caughtUp(3)
	r.wantSteps(0, p)
	if p.Partitions != 3 {
		t.Errorf("the header has %d partitions", p.Partitions)
	}
}

func TestLeadersMove(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t, kfake.NumBrokers(3)), 3)
	s := r.start()
	for i := range int32(6) {
		r.send(50)
		must(t, r.Fake.MoveTopicPartition(r.settings.Topic, i%3, (r.Fake.LeaderFor(r.settings.Topic, i%3)+1)%3))
		s.caughtUp(3)
	}
	r.wantSteps(0, s.caughtUp(3))
}

// boost is a Mastodon event.
func boost(id string) string {
	return `{"id":"` + id + `","uri":"https://example.org/` + id + `","created_at":"2026-03-01T12:00:00Z","account":{"id":"` + id + `","acct":"` + id + `@example.org"},` +
		`"reblog":{"uri":"https://example.org/p","created_at":"2026-03-01T11:00:00Z","account":{"id":"ada","acct":"ada@example.org"}}}`
}

func TestMappedFieldsAndPagesOfEvents(t *testing.T) {
	t.Parallel()
	for value, input := range map[string]config.Input{
		"[" + boost("bo") + "," + boost("cy") + "]":                  {InputFormat: "mastodon"},
		`{"by":{"id":"ada"},"target":"bo","target_time":1772366460}`: {Columns: config.Columns{step.FieldSource: "by.id"}},
	} {
		r := newFixture(t, kafkatest.New(t), 1)
		r.settings.Input = input
		r.Write(r.settings.Topic, stream.Message{Value: []byte(value)})
		got, want := r.start().caughtUp(1).targets, max(1, strings.Count(value, "reblog"))
		if len(got) != want {
			t.Errorf("got %q, want %d steps from %s", got, want, value)
		}
	}
}

func TestAnEventDrawsOnOneFromBeforeARestart(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 2)
	r.settings.Input = config.Input{InputFormat: "mastodon"}
	r.Write(r.settings.Topic, stream.Message{Value: []byte(boost("bo"))}, stream.Message{Value: []byte(boost("cy"))})
	s := r.start()
	s.caughtUp(2)
	s.stop()

	r.Write(r.settings.Topic, stream.Message{Value: []byte(`{"event":"delete","payload":"bo"}`)})
	got := r.start().caughtUp(2).targets
	if !slices.Equal(got, []string{"cy@example.org"}) {
		t.Errorf("the boosts that count are by %q", got)
	}
}

func TestFeedsAreLimited(t *testing.T) {
	t.Parallel()
	s := newFixture(t, kafkatest.New(t), 1).start()
	s.await("/readyz", "ok")
	for range 32 {
		response := s.open("/v1/feed")
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Fatal(response.Status)
		}
	}
	wantText(t, s.get("/v1/feed"), "limit of 32 feeds")
	s.stop()
}

func TestOneServiceToADirectory(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	r.start()
	if _, err := ingest.New(t.Context(), r.settings, r.operator().Log); !errors.Is(err, votes.ErrLocked) {
		t.Errorf("got %v", err)
	}
	if status, err := r.operator().Status(t.Context()); err != nil || status.Service == nil {
		t.Errorf("the first no longer answers: %v", err)
	}
}

func TestWrongPasswordIsNamedAndNeverShown(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ada", "hunter2")), 0)
	file := filepath.Join(t.TempDir(), "password")
	r.settings.Kafka.SASL, r.settings.Kafka.User, r.settings.Kafka.PasswordFile = "scram-sha-512", "ada", file
	must(t, os.WriteFile(file, []byte("hunter3"), 0o600))
	wrong := r.start()
	wrong.await("/readyz", "SASL")
	shown := wrong.get("/readyz") + wrong.get("/metrics")
	wrong.stop()

	must(t, os.WriteFile(file, []byte("hunter2"), 0o600))
	var err error
	r.Cluster, err = r.settings.Kafka.Cluster()
	must(t, err)
	r.Create(r.settings.Topic, 1, nil)
	r.send(3)
	r.Write(r.settings.Topic, stream.Message{Value: []byte("bad")})
	right := r.start()
	r.wantSteps(0, right.caughtUp(1))
	shown += wrong.logs.String() + right.logs.String()
	if strings.Contains(shown, "hunter") {
		t.Errorf("a password shows in %s", shown)
	}
}

func TestRegistryThatIsDownMakesIngestWait(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case !up.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case request.URL.Path == "/schemas/ids/7":
			fmt.Fprintf(w, `{"schema":%q}`, `{"type":"record","name":"Step","fields":[{"name":"source","type":"string"},`+
				`{"name":"target","type":"string"},{"name":"target_time","type":"long"}]}`)
		default:
			http.Error(w, `{"error_code":40403,"message":"Schema not found"}`, http.StatusNotFound)
		}
	}))
	t.Cleanup(registry.Close)
	r := newFixture(t, kafkatest.New(t), 1)
	r.settings.Registry.URLs = []string{registry.URL}
	avro := func(schema byte) stream.Message {
		return stream.Message{Value: binary.AppendVarint([]byte{0, 0, 0, 0, schema, 2, 's', 4, 't', '2'}, epoch.Unix())}
	}
	r.Write(r.settings.Topic, message(nth(0)), message(nth(1)), avro(7), avro(8))
	r.sent = 3
	r.send(2)

	s := r.start()
	s.await("/readyz", "the schema registry is unavailable")
	if p := s.watch("it stalls", func(p *feedState) bool { return p.Stalled }); p.Offsets[0] != 2 || p.Lag != 4 {
		t.Errorf("it waits at offset %d with a lag of %d, want 2 and 4", p.Offsets[0], p.Lag)
	}
	up.Store(true)
	r.wantSteps(0, s.caughtUp(1))
	got := r.rejected(1)
	if len(got) != 1 || got[0]["reason"] != "unknown_schema" || got[0]["offset"] != "3" {
		t.Errorf("got %q", got)
	}
}
