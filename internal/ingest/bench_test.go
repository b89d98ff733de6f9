package ingest_test

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/segmentio/kafka-go"

	"bellwether/config"
	"bellwether/internal/ingest"
	"bellwether/internal/process/cputime"
	"bellwether/internal/testkit/benchdata"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/tools/broker"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

const benchPartitions = 4

// BenchmarkIngest reads one topic with the service and then with the ingester that
// anyone would write first, and compares the CPU time of this process.
//
//	go test ./internal/ingest -run '^$' -bench Ingest -benchtime 1x -timeout 1h -steps 20000000
func BenchmarkIngest(b *testing.B) {
	k := benchmarkBroker(b)
	load := fillTopic(b, k, message)
	rates := map[string]float64{}
	for _, c := range []struct {
		name string
		read func(*testing.B, *kafkatest.Kafka, benchTopic)
	}{{"service", readWithService}, {"obvious", readObviously}} {
		b.Run(c.name, func(b *testing.B) {
			runtime.GC()
			seconds := cputime.Start()
			for b.Loop() {
				c.read(b, k, load)
			}
			rates[c.name] = float64(load.steps*b.N) / seconds()
			b.ReportMetric(rates[c.name], "steps/cpu-s")
			if len(rates) == 2 {
				b.ReportMetric(rates["service"]/rates["obvious"], "service/obvious")
			}
		})
	}
}

// BenchmarkTexts compares the service's CPU time on the same steps without texts and with one on each post's first step.
//
//	go test ./internal/ingest -run '^$' -bench Texts -benchtime 5x -steps 1000000
func BenchmarkTexts(b *testing.B) {
	k := benchmarkBroker(b)
	random, said := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	topics := []benchTopic{fillTopic(b, k, message), fillTopic(b, k, func(r step.Record) stream.Message {
		if r.Op == step.OpStep && !said[r.Cascade] {
			said[r.Cascade] = true
			r.Text = randomText(random, 140)
		}
		return message(r)
	})}
	posts := len(said)
	said = nil
	var seconds [2]float64
	for b.Loop() {
		for i, topic := range topics { // in turns, so that other load falls on both
			runtime.GC()
			spent := cputime.Start()
			readWithService(b, k, topic)
			seconds[i] += spent()
		}
	}
	b.ReportMetric(float64(topics[0].steps)/float64(posts), "steps/text")
	b.ReportMetric(float64(topics[0].steps*b.N)/seconds[0], "steps/cpu-s")
	b.ReportMetric(seconds[1]/seconds[0], "with/without")
}

func randomText(random *rand.Rand, bytes int) string {
	const letters = "     abcdefghijklmnopqrstuvwxyz"
	text := make([]byte, bytes)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

type benchTopic struct {
	name    string
	steps   int
	records int   // the steps and their retractions
	live    int64 // those within the horizon at the end
	decay   config.Decay

	registry config.Registry
}

// fillTopic writes twice the steps of a horizon, so that expiry runs for half of them.
func fillTopic(b *testing.B, k *kafkatest.Kafka, message func(step.Record) stream.Message) benchTopic {
	source := benchdata.Generated(*benchdata.Steps/10, *benchdata.Steps/2)
	source.Steps = benchdata.Shaped(b, source.Steps)
	if *benchdata.File != "" {
		source = benchdata.Recorded(b, 0.5)
	}
	topic := benchTopic{name: k.Topic(benchPartitions), decay: source.Decay}
	var messages []stream.Message
	var times []step.Time
	for r := range source.Steps {
		messages = append(messages, message(r))
		if len(messages) == 10_000 {
			k.Write(topic.name, messages...)
			messages = messages[:0]
		}
		topic.records++
		if r.Op == step.OpStep {
			times = append(times, r.TargetTime)
		}
		if len(times) == 2*source.Held {
			break
		}
	}
	k.Write(topic.name, messages...)
	floor := source.Decay.Params(0).Floor(slices.Max(times))
	topic.steps = len(times)
	topic.live = int64(len(slices.DeleteFunc(times, func(t step.Time) bool { return t < floor })))
	return topic
}

func readWithService(b *testing.B, k *kafkatest.Kafka, topic benchTopic) {
	settings := config.Ingest{
		Topic: topic.name, Group: k.Name(), DataDir: b.TempDir(), Decay: topic.decay, Registry: topic.registry,
		Kafka: k.Settings(), Server: config.Server{Listen: "127.0.0.1:0"},
	}
	operator := ingest.Operator{Settings: settings, Log: slog.New(slog.DiscardHandler)}
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	service, err := ingest.New(ctx, settings, operator.Log)
	must(b, err)
	done := make(chan error, 1)
	go func() { done <- service.Run(ctx) }()
	for read := 0; read < topic.records; {
		select {
		case err := <-done:
			b.Fatal(err)
		case <-time.After(100 * time.Millisecond):
		}
		status, err := operator.Status(ctx)
		must(b, err)
		read = 0
		for _, offset := range status.Offsets {
			read += int(offset)
		}
		if read == topic.records && status.Votes < topic.live*9/10 { // some are retracted, or to oneself
			b.Fatalf("only %d votes are stored, of %d", status.Votes, topic.live)
		}
	}
	stop()
	must(b, <-done)
}

// readObviously is kafka-go's Reader, encoding/json, and a Get and a Set for each
// step, in synced batches of 1,000, with Pebble tuned for look-ups. It finds no
// duplicates and expires nothing.
func readObviously(b *testing.B, k *kafkatest.Kafka, topic benchTopic) {
	options := &pebble.Options{CacheSize: 512 << 20, MemTableSize: 64 << 20, Logger: quietPebble{pebble.DefaultLogger}}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(b.TempDir(), options)
	must(b, err)
	defer db.Close()
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: k.Brokers, Topic: topic.name, GroupID: k.Name(), MaxBytes: 10e6, QueueCapacity: 10_000, MaxWait: 250 * time.Millisecond,
	})
	defer reader.Close()

	batch := db.NewIndexedBatch()
	for i := 1; i <= topic.records; i++ {
		m, err := reader.FetchMessage(b.Context())
		var s struct {
			Cascade, Source, Target string
			SourceTime              float64 `json:"source_time"`
			TargetTime              float64 `json:"target_time"`
		}
		if err == nil {
			err = json.Unmarshal(m.Value, &s)
		}
		if err != nil {
			b.Fatal(err)
		}
		key, total := []byte(s.Target+"\x00"+s.Source), math.Exp(-max(0, s.TargetTime-s.SourceTime)/86400)
		if old, closer, err := batch.Get(key); err == nil {
			total += math.Float64frombits(binary.LittleEndian.Uint64(old))
			closer.Close()
		}
		_ = batch.Set(key, binary.LittleEndian.AppendUint64(nil, math.Float64bits(total)), nil)
		if i%1000 == 0 || i == topic.records {
			must(b, batch.Commit(pebble.Sync))
			batch.Reset()
		}
	}
}

type quietPebble struct{ pebble.Logger }

func (quietPebble) Infof(string, ...any) {}

const brokerDirVariable = "BELLWETHER_TEST_BROKER_DIR"

// benchmarkBroker returns a broker whose CPU time is not this process's: the real one, or else a child.
func benchmarkBroker(b *testing.B) *kafkatest.Kafka {
	if os.Getenv(kafkatest.BrokersVariable) != "" {
		return kafkatest.New(b)
	}
	child := exec.Command(os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), brokerDirVariable+"="+b.TempDir()), os.Stderr
	in, err := child.StdinPipe()
	must(b, err)
	out, err := child.StdoutPipe()
	must(b, err)
	must(b, child.Start())
	b.Cleanup(func() {
		in.Close()
		must(b, child.Wait())
	})
	address, err := bufio.NewReader(out).ReadString('\n')
	must(b, err)
	return kafkatest.At(b, strings.TrimSpace(address))
}

// serveBenchmarkBroker is that child's main. It lasts until its input closes.
func serveBenchmarkBroker() {
	dir := os.Getenv(brokerDirVariable)
	if dir == "" {
		return
	}
	embedded, err := broker.Start(broker.Options{DataDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(embedded.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}
