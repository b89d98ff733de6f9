package ingest_test

import (
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// scatter writes the records without keys, dealing them to the partitions from the given one on.
func (r *fixture) scatter(from int, records ...step.Record) {
	r.t.Helper()
	shares := make([][]stream.Message, len(r.Ends(r.settings.Topic)))
	for i, record := range records {
		p := (from + i) % len(shares)
		shares[p] = append(shares[p], stream.Message{Value: record.AppendJSON(nil)})
	}
	w, err := r.Writer(r.settings.Topic)
	must(r.t, err)
	defer w.Close()
	for p, share := range shares {
		_, err := w.WriteTo(r.t.Context(), int32(p), share...)
		must(r.t, err)
	}
}

// newSteps returns the next n steps, each with an id, and counts them as sent.
func (r *fixture) newSteps(n int) (steps []step.Record) {
	for range n {
		s := nth(r.sent)
		s.ID = "id-" + s.Target
		steps = append(steps, s)
		r.sent++
	}
	return steps
}

func retractions(steps []step.Record) (all []step.Record) {
	for _, s := range steps {
		all = append(all, seedtest.Retract(s))
	}
	return all
}

func (r *fixture) wantNoTopic(name string) {
	r.t.Helper()
	topics, err := r.Admin().ListTopics(r.t.Context())
	must(r.t, err)
	if topics.Has(name) {
		r.t.Errorf("%s was created", name)
	}
}

func (s *service) awaitErased(account string, partitions int) {
	s.t.Helper()
	kafkatest.Eventually(s.t, account+" is erased", func() bool { return s.caughtUp(partitions).Standings.Erased(account) })
}

func TestCopiesAndRetractionsMeetWhateverTheirKeys(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 4)
	first, second := r.pair()
	steps := r.newSteps(200)
	r.scatter(0, steps...)
	r.scatter(1, steps...)
	r.awaitSteps(0, 2, first, second)
	r.scatter(2, retractions(steps[:150])...)
	r.awaitSteps(150, 2, first, second)

	added, err := r.Admin().CreatePartitions(t.Context(), 4, r.settings.Topic)
	must(t, errors.Join(err, added.Error()))
	r.awaitSteps(150, 4, first, second)
	r.scatter(5, steps...)
	r.scatter(6, retractions(steps[150:180])...)
	r.awaitSteps(180, 4, first, second)
}

func TestWhatWasReadAloneIsForwardedWhenAPeerComes(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 4)
	r.settings.SessionTimeout = duration.Duration(3 * time.Second)
	steps := r.newSteps(200)
	r.scatter(0, steps...)
	r.scatter(1, retractions(steps[4:50])...)
	for i := range 4 {
		r.scatter(i, seedtest.Erase(steps[i].Target))
	}
	r.wantSteps(50, r.readAll(4))
	r.wantNoTopic(r.settings.RepartitionTopic())

	first, second := r.pair()
	r.awaitSteps(50, 2, first, second)
	r.scatter(2, append(retractions(steps[50:100]), r.newSteps(100)...)...)
	r.awaitSteps(100, 2, first, second)

	// The first has forwarded records that it did not store, and needs them back.
	second.stop()
	r.awaitSteps(100, 4, first)
}

func TestRecordIsForwardedBeforeItsOffsetIsStored(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t), 4)
	first, second := r.pair()
	before := first.caughtUp(2)
	fault := r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: r.settings.RepartitionTopic(), Err: kerr.TopicAuthorizationFailed, Count: -1})
	for own := range before.Claims {
		r.scatter(int(own), seedtest.Erase("ada"))
	}
	first.await("/readyz", "forwarding records")
	first.await("/metrics", "} 1\nbellwether_ingest_lag_records") // the lag is true during the stall
	if p := first.watch("it stalls", func(p *feedState) bool { return p.Stalled }); !maps.Equal(p.Offsets, before.Offsets) {
		t.Errorf("the offsets went from %v to %v", before.Offsets, p.Offsets)
	}
	first.stop()
	fault.Remove()
	r.start()
	second.awaitErased("ada", 2)
}

func TestDeletedRepartitionTopicIsFilledAgain(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t), 4)
	r.settings.SessionTimeout = duration.Duration(3 * time.Second)
	first, second := r.pair()
	r.scatter(0, r.newSteps(200)...)
	r.awaitSteps(0, 2, first, second)
	second.stop()
	first.stop()
	_, err := r.Admin().DeleteTopic(t.Context(), r.settings.RepartitionTopic())
	must(t, err)
	r.awaitSteps(0, 4, r.start())
}

// A deployment that has rights only on the topics of the first release goes on working.
func TestWellKeyedTopicNeedsNoRightsOnTheOthers(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t), 4)
	for _, topic := range []string{r.settings.RepartitionTopic(), r.settings.AccountsTopic()} {
		r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata, kmsg.CreateTopics}, Topic: topic, Err: kerr.TopicAuthorizationFailed, Count: -1})
	}
	first, second := r.pair()
	r.send(100)
	r.awaitSteps(0, 2, first, second)
	wantText(t, first.logs.String(), "erasures will not outlive this store")
}
