package e2e_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/config"
	"bellwether/internal/testkit/benchdata"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/voting"
)

const benchPartitions = 4

// loaded is the services with their default settings, holding one horizon of a generated stream.
type loaded struct {
	*pipeline
	ingester, peer, seeder *service // the peer joins last
	next                   func() (step.Record, bool)
	offsets                map[int32]int64 // where the topic ends once all messages made so far are sent
	clock                  step.Time       // of the latest step made
	file                   *os.File        // of the same records
}

func load(b *testing.B) *loaded {
	kafkatest.Patience += time.Duration(*benchdata.Steps) * 20 * time.Microsecond
	client.Timeout = kafkatest.Patience
	broker := newBroker(b)
	l := &loaded{pipeline: newPipeline(b, kafkatest.At(b, broker.address), benchPartitions), offsets: map[int32]int64{}}
	l.configure(map[string]string{"half-life": "", "k": "", "session-timeout": "", "interval": "100ms"})
	var stop func()
	var err error
	l.next, stop = iter.Pull(benchdata.Shaped(b, synth.Week(benchdata.AccountsFor(*benchdata.Steps), *benchdata.Steps, 20).Steps()))
	b.Cleanup(stop)
	l.file, err = os.Create(filepath.Join(cmp.Or(*keep, b.TempDir()), "steps.jsonl"))
	must(b, err)
	b.Cleanup(func() { l.file.Close() })
	l.ingester, l.peer = l.pipeline.ingester().start(), l.pipeline.ingester()
	batches := *benchdata.Steps / 10_000
	for i := range batches {
		l.sendNext(10_000)
		if i == batches/2 {
			l.ingester.kill()
			l.ingester.start()
		}
	}
	l.ingester.awaitMetric(`offset{partition="0"}`, float64(l.offsets[0]))
	start := time.Now()
	l.seeder = l.pipeline.seeder(l.ingester, l.peer).start()
	l.await()
	b.Logf("ingest took %.1f s of CPU since its restart, and the first load %.1f s", l.ingester.cpuSeconds(), time.Since(start).Seconds())
	return l
}

func (l *loaded) batch(n int) []stream.Message {
	return l.batchOf(n, func(int) step.Record {
		r, _ := l.next()
		return r
	})
}

func (l *loaded) batchOf(n int, record func(i int) step.Record) []stream.Message {
	messages, lines := make([]stream.Message, n), make([]byte, 0, 256*n)
	for i := range messages {
		r := record(i)
		l.clock = max(l.clock, r.TargetTime)
		start := len(lines)
		lines = append(r.AppendJSON(lines), '\n')
		messages[i] = stream.Message{Key: []byte(r.Key()), Value: lines[start : len(lines)-1]}
		l.offsets[voting.Home(r.Key(), benchPartitions)]++
	}
	_, err := l.file.Write(lines)
	must(l.t, err)
	return messages
}

func (l *loaded) sendNext(n int) { must(l.t, l.writer.Write(l.t.Context(), l.batch(n)...)) }

func reflects(set *seedset.Set, offsets map[int32]int64) bool {
	return set != nil && !(&seedset.Set{Offsets: offsets}).Beyond("", set.Offsets)
}

func (l *loaded) await() (set *seedset.Set) {
	seedtest.Await(l.t, func() (err error) {
		set, err = l.seeder.seeds("all")
		if err == nil && (set.Stale || !reflects(set, l.offsets)) {
			err = fmt.Errorf("the set is at %v, and the topic at %v", set.Offsets, l.offsets)
		}
		return err
	})
	return set
}

// BenchmarkServices loads the services once, measures them in several ways, and then checks their set against rank's.
func BenchmarkServices(b *testing.B) {
	l := load(b)
	b.Run("restart", l.restart)
	b.Run("analyses", l.analyses)
	b.Run("refresh", l.refresh)
	for _, rate := range []int{0, 10_000} {
		b.Run(fmt.Sprint("burst/rate=", rate), func(b *testing.B) { l.burst(b, rate) })
	}
	b.Run("routes", l.routes)
	for _, rate := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("freshness/rate=", rate), func(b *testing.B) { l.freshness(b, rate) })
	}
	b.Run("rebalance", l.rebalance)
	b.Run("rank", l.agreeWithRank)
}

// agreeWithRank stops the services, whose memory rank needs, and gives it every record that they had.
func (l *loaded) agreeWithRank(b *testing.B) {
	set := l.await()
	for _, s := range []*service{l.seeder, l.ingester, l.peer} {
		if s.cmd != nil {
			s.stop()
		}
	}
	text, _ := json.Marshal(set)
	must(b, os.WriteFile(filepath.Join(filepath.Dir(l.file.Name()), "set.json"), text, 0o600))
	b.ResetTimer()
	must(b, seedtest.Differ(set, l.rankFile(l.file.Name(), config.DefaultView, set)))
	b.ReportMetric(float64(set.Steps), "steps")
}

func (l *loaded) reportMemory(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(l.seeder.mebibytes("RssAnon"), "anonymous-MiB")
	b.ReportMetric(l.seeder.mebibytes("RssFile"), "mapped-MiB")
}

// analyses waits for the first trends and rings, which follow a start at once.
func (l *loaded) analyses(b *testing.B) {
	start := time.Now()
	for _, name := range []string{"trends", "rings"} {
		seedtest.Await(b, func() error {
			_, err := l.seeder.get("/v1/" + name)
			return err
		})
	}
	b.ReportMetric(time.Since(start).Seconds(), "first-s")
	for _, name := range []string{"weights", "trend_weights", "trends", "rings"} {
		b.ReportMetric(l.seeder.metric(fmt.Sprintf("analysis_seconds_total{analysis=%q}", name)), name+"-s")
	}
	l.reportMemory(b)
}

// refresh gives the median time of one after 20 steps.
func (l *loaded) refresh(b *testing.B) {
	var seconds []float64
	for range 21 {
		l.sendNext(20)
		seconds = append(seconds, l.await().RefreshSeconds)
	}
	slices.Sort(seconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*seconds[len(seconds)/2], "refresh-ms")
}

// burst gives the slower of two times from sending 5,000 reshares of a new post until the trends list it, while so many other records come each second.
func (l *loaded) burst(b *testing.B, rate int) {
	const gap = 50 * time.Millisecond
	var slowest time.Duration
	for round := range 2 {
		post := fmt.Sprintf("burst-%d-%d", rate, round)
		burst := l.batchOf(5000, func(i int) step.Record {
			return step.Record{Cascade: post, Source: post + "-author", Target: fmt.Sprint(post, "-", i), SourceTime: l.clock, TargetTime: l.clock}
		})
		start := time.Now()
		must(b, l.writer.Write(b.Context(), burst...))
		for due := start; ; due = due.Add(gap) {
			if trends, _ := l.seeder.get("/v1/trends"); bytes.Contains(trends, []byte(`"`+post+`"`)) {
				break
			}
			if time.Since(start) > kafkatest.Patience {
				b.Fatal("the burst is no trend")
			}
			time.Sleep(time.Until(due))
			l.sendNext(rate / int(time.Second/gap))
		}
		slowest = max(slowest, time.Since(start))
	}
	l.await()
	l.reportMemory(b)
	b.ReportMetric(slowest.Seconds(), "trend-s")
}

// routes times one request of each kind, from a seeder that has no steps coming but may still be analysing the last.
func (l *loaded) routes(b *testing.B) {
	set := l.await()
	first, _ := json.Marshal(set.Seeds[0].ID)
	id, daysAgo := url.QueryEscape(set.Seeds[0].ID), func(n int) int64 { return set.AsOf.AddDate(0, 0, -n).Unix() }
	for _, request := range [][3]string{
		{"page", "/"}, {"seeds", "/v1/seeds"}, {"trends", "/v1/trends"}, {"rings", "/v1/rings"}, {"explain", "/v1/explain?id=" + id},
		{"tag", "/v1/seeds?tag=sport"}, {"memory"}, {"search", "/v1/search?q=1234"}, {"post", "/v1/post?id=burst-0-0"},
		{"activity-day", fmt.Sprint("/v1/activity?from=", daysAgo(1))}, {"activity-week", fmt.Sprint("/v1/activity?from=", daysAgo(7))},
		{"activity-tag-day", fmt.Sprint("/v1/activity?tag=sport&from=", daysAgo(1))},
		{"evaluate", "/v1/evaluate", fmt.Sprintf(`{"accounts": [%s], "additions": 5}`, first)},
		{"plan", "/v1/plan", fmt.Sprintf(`{"budget": 1, "candidates": [{"id": %s, "cost": 1}]}`, first)},
		{"communities", "/v1/communities"}, {"graph", "/v1/graph"}, {"report", "/v1/report"},
	} {
		if request[0] == "memory" {
			b.ReportMetric(l.seeder.mebibytes("RssAnon"), "anonymous-after-tag-MiB")
			continue
		}
		start := time.Now()
		_, err := l.seeder.ask(request[1], request[2])
		for err != nil && (strings.Contains(err.Error(), ": 503") || strings.Contains(err.Error(), ": 429")) && time.Since(start) < kafkatest.Patience {
			_, err = l.seeder.ask(request[1], request[2])
		}
		if err != nil && *programs == "" { // another release may lack the route
			b.Error(err)
		} else if err == nil {
			b.ReportMetric(float64(time.Since(start).Microseconds())/1000, request[0]+"-ms")
		}
	}
	l.reportMemory(b)
}

// rebalance times a second ingester from its start until a set is current again. It has to read its half of the topic.
func (l *loaded) rebalance(b *testing.B) {
	start, loads := time.Now(), l.seeder.metric("partition_loads_total")
	l.peer.start().awaitMetric("partitions", benchPartitions/2)
	l.sendNext(10_000)
	l.await()
	b.ReportMetric(time.Since(start).Seconds(), "fresh-set-s")
	b.ReportMetric(l.seeder.metric("partition_loads_total")-loads, "partitions-loaded")
	l.reportMemory(b)
}

// freshness sends so many records a second for 15 s, and times each batch from when
// it was due to be sent until a consumer has a set that includes it.
func (l *loaded) freshness(b *testing.B, rate int) {
	const gap, batches = 20 * time.Millisecond, 750
	size := rate / 50
	var messages [][]stream.Message
	var ends []map[int32]int64
	for range batches {
		messages, ends = append(messages, l.batch(size)), append(ends, maps.Clone(l.offsets))
	}
	consumer, err := l.Client(kgo.ConsumeTopics(l.topic + ".seeds"))
	must(b, err)
	defer consumer.Close()

	start, seeder, ingester := time.Now().Add(time.Second), l.seeder.cpuSeconds(), l.ingester.cpuSeconds()
	due := func(i int) time.Time { return start.Add(time.Duration(i) * gap) }
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		for i := range messages {
			time.Sleep(time.Until(due(i)))
			if err := l.writer.Write(b.Context(), messages[i]...); err != nil {
				b.Error(err)
			}
		}
	})
	var delays []float64
	for len(delays) < batches && !b.Failed() {
		for record := range consumer.PollFetches(b.Context()).RecordsAll() {
			set := new(seedset.Set)
			must(b, json.Unmarshal(record.Value, set))
			for len(delays) < batches && reflects(set, ends[len(delays)]) {
				delays = append(delays, time.Since(due(len(delays))).Seconds())
			}
		}
	}
	slices.Sort(delays)
	l.reportMemory(b)
	b.ReportMetric((l.seeder.cpuSeconds()-seeder)/time.Since(start).Seconds(), "seeder-cores")
	b.ReportMetric((l.ingester.cpuSeconds()-ingester)/time.Since(start).Seconds(), "ingest-cores")
	b.ReportMetric(delays[len(delays)/2], "p50-s")
	b.ReportMetric(delays[len(delays)*99/100], "p99-s")
}

// restart measures memory in service, and then how soon both services are back after kill -9.
func (l *loaded) restart(b *testing.B) {
	var set *seedset.Set
	for range 20 {
		l.sendNext(2000)
		set = l.await()
	}
	time.Sleep(12 * time.Second) // for a checkpoint, which a seeder in service has
	l.reportMemory(b)
	b.ReportMetric(float64(set.Edges), "edges")
	b.ReportMetric(float64(set.Accounts), "accounts")
	b.ReportMetric(l.ingester.mebibytes("VmHWM"), "ingest-peak-MiB")
	b.ReportMetric(l.ingester.metric("store_bytes")/float64(set.Steps), "disk-B/step")

	l.seeder.kill()
	l.ingester.kill()
	l.sendNext(100)
	start := time.Now()
	l.ingester.start()
	l.seeder.start()
	l.ingester.awaitMetric(`offset{partition="0"}`, float64(l.offsets[0]))
	b.ReportMetric(time.Since(start).Seconds(), "consuming-s")
	l.await()
	b.ReportMetric(time.Since(start).Seconds(), "fresh-set-s")
}

// BenchmarkRank compares `bellwether rank` with only decompressing its file.
func BenchmarkRank(b *testing.B) {
	file := *benchdata.File
	if file == "" {
		b.Skip("it needs a gzipped -file")
	}
	timed := func(cmd *exec.Cmd) float64 {
		start := time.Now()
		must(b, cmd.Run())
		return time.Since(start).Seconds()
	}
	var ranks, gzips []float64
	for b.Loop() {
		ranks, gzips = append(ranks, timed(command(b, "bellwether", "rank", file))), append(gzips, timed(exec.Command("gzip", "-dc", file)))
	}
	slices.Sort(ranks)
	slices.Sort(gzips)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ranks[b.N/2], "rank-s")
	b.ReportMetric(gzips[b.N/2], "gzip-s")
	b.ReportMetric(ranks[b.N/2]/gzips[b.N/2], "times-gzip")
}
