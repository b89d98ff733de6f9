package ingest_test

import (
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/internal/testkit/kafkatest"
)

// expire removes a partition's records before an offset, as retention would.
func (r *fixture) expire(partition int32, before int64) {
	r.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(r.settings.Topic, partition, before, -1)
	deleted, err := r.Admin().DeleteRecords(r.t.Context(), offsets)
	must(r.t, err)
	must(r.t, deleted.Error())
}

// readAll runs an ingester until it has caught up.
func (r *fixture) readAll(partitions int) *feedState {
	r.t.Helper()
	s := r.start()
	defer s.stop()
	return s.caughtUp(partitions)
}

// resume goes on after a gap, and returns what the feed then shows, which must be partial.
func (r *fixture) resume() *feedState {
	r.t.Helper()
	_, err := r.operator().Rebuild(r.t.Context(), false)
	wantText(r.t, err, "could lose steps", "--accept-loss")
	_, err = r.operator().Resume(r.t.Context())
	must(r.t, err)
	p := r.readAll(1)
	if !p.Claims[0].Partial {
		r.t.Error("the partition passes for whole")
	}
	return p
}

// reopen closes the fake cluster, and returns a function that starts another at its address.
func (r *fixture) reopen() func(...kfake.Opt) {
	_, text, _ := net.SplitHostPort(r.Brokers[0])
	port, _ := strconv.Atoi(text)
	r.Fake.Close()
	return func(options ...kfake.Opt) { r.Kafka = kafkatest.NewFake(r.t, append(options, kfake.Ports(port))...) }
}

func TestRetentionPassesTheOffset(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	r.send(5)
	r.readAll(1)
	r.send(10)
	r.expire(0, 12)
	wantText(t, r.start().failure(), "retention has passed partition 0", "7 records", "`ingest resume`")
	p := r.resume()
	if len(p.targets) != 5+3 {
		t.Errorf("got %q", p.targets)
	}
}

func TestRetentionPassesAPartitionThatWasEmpty(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	r.readAll(1)
	r.send(3)
	r.expire(0, 3)
	wantText(t, r.start().failure(), "retention has passed partition 0", "3 records")
}

func TestLogThatReachesBackAHorizonIsWhole(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 0)
	r.Create(r.settings.Topic, 1, map[string]*string{"retention.ms": new("-1")})
	producer := r.Connect()
	for range 2 {
		r.produce(producer, &kgo.Record{Value: []byte(`{"source":"a","target":"b","target_time":1}`), Timestamp: epoch.Add(-8 * 24 * time.Hour)})
	}
	r.send(3)
	r.expire(0, 1)
	p := r.readAll(1)
	if p.Claims[0].Partial {
		t.Error("it is partial, though only expired steps are gone")
	}
	_, err := r.operator().Rebuild(t.Context(), false)
	must(t, err)
	r.expire(0, 3)
	p = r.readAll(1)
	r.wantSteps(1, p)
	if !p.Claims[0].Partial {
		t.Error("it passes for whole, though a step is gone")
	}
}

func TestTruncatedLog(t *testing.T) {
	t.Parallel()
	for name, regrown := range map[string]int{"shorter": 1, "grown again": 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The broker comes back from an older copy of its disk.
			disk, older := t.TempDir(), t.TempDir()
			r := newFixture(t, kafkatest.NewFake(t, kfake.DataDir(disk)), 1)
			r.send(5)
			start := r.reopen()
			must(t, os.CopyFS(older, os.DirFS(disk)))
			start(kfake.DataDir(disk))
			r.send(4)
			r.readAll(1)
			r.reopen()(kfake.DataDir(older))
			must(t, r.Fake.MoveTopicPartition(r.settings.Topic, 0, 0)) // an election
			r.send(regrown)

			wantText(t, r.start().failure(), "partition 0 was truncated", "the last 4", "`ingest resume`")
			r.wantSteps(0, r.resume())
		})
	}
}

func TestTopicMadeAgain(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	r.send(5)
	s := r.start()
	was := s.caughtUp(1).TopicID
	admin := r.Admin()
	_, err := admin.DeleteTopic(t.Context(), r.settings.Topic)
	must(t, err)
	s.await("/readyz", "stalled") // by now the broker has dropped the old log too
	r.Create(r.settings.Topic, 1, nil)
	r.send(8)
	wantText(t, s.failure(), "deleted and made again", was, "5 offsets", "`ingest resume`")
	r.wantSteps(0, r.resume())
}

func TestDifferentCluster(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t, kfake.ClusterID("east")), 1)
	r.send(5)
	s := r.start()
	s.caughtUp(1)
	r.reopen()(kfake.ClusterID("west"), kfake.SeedTopics(1, r.settings.Topic))
	r.send(8)
	wantText(t, s.failure(), "different cluster", "east", "west", "`ingest rebuild --accept-loss`")
	_, err := r.operator().Rebuild(t.Context(), true)
	must(t, err)
	r.wantSteps(5, r.readAll(1))
}

func TestOutage(t *testing.T) {
	t.Parallel()
	disk := kfake.DataDir(t.TempDir())
	r := newFixture(t, kafkatest.NewFake(t, disk), 2)
	r.send(10)
	start := r.reopen()
	s := r.start() // before the broker
	s.await("/readyz", "refused")
	start(disk)
	s.caughtUp(2)

	start = r.reopen()
	r.wantSteps(0, s.watch("the feed says so", func(p *feedState) bool { return p.Stalled }))
	wantText(t, s.get("/readyz")+s.get("/metrics"), "stalled: ", "bellwether_ingest_stalled 1")
	start(disk)
	r.send(10)
	r.wantSteps(0, s.caughtUp(2))
	s.await("/readyz", "ok")

	r.reopen()
	s.stop() // must not wait for the broker
}
