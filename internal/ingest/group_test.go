package ingest_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/duration"
	"bellwether/pkg/stream"
)

// pair starts two ingesters, one after the other, and waits until the group has settled with half of four partitions each.
func (r *fixture) pair() (first, second *service) {
	r.t.Helper()
	first = r.start()
	first.caughtUp(4)
	second = r.startIn(r.t.TempDir())
	generation := func(s *service) int32 { return slices.Collect(maps.Values(s.caughtUp(2).Claims))[0].Generation }
	kafkatest.Eventually(r.t, "both are of one generation", func() bool { return generation(second) == generation(first) })
	return first, second
}

func TestPartitionsMoveAndComeBack(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 4)
	r.settings.SessionTimeout = duration.Duration(3 * time.Second)
	r.send(100)
	first, second := r.pair()
	r.send(100)
	shared := second.caughtUp(2)
	r.wantSteps(0, first.caughtUp(2), shared)

	second.stop()
	r.send(100)
	alone := first.caughtUp(4)
	r.wantSteps(0, alone)
	for id, was := range shared.Claims {
		if now := alone.Claims[id]; now.Generation <= was.Generation || now.Partial || was.Partial {
			t.Errorf("the claim to partition %d went from %+v to %+v", id, was, now)
		}
	}
	// It resumed from its own state, so it read nothing twice.
	first.await("/metrics", `records_total{outcome="accepted"} 300`)
	wantText(t, first.get("/metrics"), `records_total{outcome="duplicate"} 0`, `records_total{outcome="forwarded"} 0`)
	r.wantNoTopic(r.settings.RepartitionTopic())
}

func TestGainedPartitionIsPartialIfTheLogIsShort(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 4)
	r.settings.SessionTimeout = duration.Duration(3 * time.Second)
	r.send(100)
	r.readAll(4)
	for id := range int32(4) {
		r.expire(id, 1)
	}
	first, second := r.pair()
	moved := second.caughtUp(2).Claims
	for id, claim := range first.caughtUp(2).Claims {
		if claim.Partial {
			t.Errorf("partition %d is partial, though it never moved", id)
		}
	}

	// They come back after retention has passed the first's old offsets, which must not stop it.
	r.send(100)
	second.caughtUp(2)
	for id, claim := range moved {
		if !claim.Partial {
			t.Errorf("partition %d passes for whole", id)
		}
		r.expire(id, r.Ends(r.settings.Topic)[id])
	}
	second.stop()
	for id, claim := range first.caughtUp(4).Claims {
		if _, want := moved[id]; claim.Partial != want {
			t.Errorf("partition %d is partial: %v", id, claim.Partial)
		}
	}
}

// To the group, a paused process is one whose heartbeats stop; it hears of it on waking.
func TestExpelledIngesterGivesUpItsClaims(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t), 2)
	r.send(10)
	s := r.start()
	s.caughtUp(2)
	fault := r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat, kmsg.JoinGroup}, Err: kerr.UnknownMemberID, Count: -1})
	s.await("/v1/feed", "no partitions yet")
	wantText(t, s.get("/readyz"), "UNKNOWN_MEMBER_ID")
	fault.Remove()
	r.send(10)
	r.wantSteps(0, s.caughtUp(2))
}

// A deletion names only its boost, which may be in any partition.
func TestOneIngesterReadsAllTheEventsThatDrawOnEachOther(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 4)
	r.settings.SessionTimeout, r.settings.Input.InputFormat = duration.Duration(3*time.Second), "mastodon"
	first := r.start()
	first.caughtUp(4)
	second := r.startIn(t.TempDir())
	second.await("/readyz", "ok")
	events := []stream.Message{{Value: []byte(boost("kept"))}}
	for i := range 20 {
		id := fmt.Sprint("undone", i)
		events = append(events, stream.Message{Key: []byte(id), Value: []byte(boost(id))},
			stream.Message{Key: fmt.Append(nil, i), Value: []byte(`{"event":"delete","payload":"` + id + `"}`)})
	}
	r.Write(r.settings.Topic, events...)
	second.caughtUp(0)
	for _, s := range []*service{first, second} {
		got := s.caughtUp(4).targets
		if !slices.Equal(got, []string{"kept@example.org"}) {
			t.Errorf("the boosts that count are by %q", got)
		}
		s.stop()
	}
}

func TestSpareIngesterStandsBy(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	first := r.start()
	first.caughtUp(1)
	spare := r.startIn(t.TempDir())
	spare.await("/readyz", "ok")
	r.Write(r.settings.Topic, stream.Message{Value: message(nth(0)).Value})
	r.sent++
	r.wantSteps(0, first.caughtUp(1), spare.caughtUp(0))
}
