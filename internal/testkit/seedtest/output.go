package seedtest

import (
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/seedset"
)

// Output is every set that has appeared on a topic.
type Output struct {
	mu   sync.Mutex
	sets map[string][]*seedset.Set // by key
}

// Watch reads a topic, which need not exist yet, until the test ends.
func Watch(t testing.TB, k *kafkatest.Kafka, topic string) *Output {
	o := &Output{sets: map[string][]*seedset.Set{}}
	client := k.Connect(kgo.ConsumeTopics(topic), kgo.MetadataMaxAge(250*time.Millisecond))
	var reading sync.WaitGroup
	t.Cleanup(reading.Wait)
	reading.Go(func() {
		for t.Context().Err() == nil {
			for _, r := range client.PollFetches(t.Context()).Records() {
				if r.Value == nil { // the view was removed
					o.mu.Lock()
					delete(o.sets, string(r.Key))
					o.mu.Unlock()
					continue
				}
				set := new(seedset.Set)
				if err := json.Unmarshal(r.Value, set); err != nil || set.View != string(r.Key) {
					t.Errorf("%s has %s under the key %s: %v", topic, r.Value, r.Key, err)
				}
				o.mu.Lock()
				o.sets[set.View] = append(o.sets[set.View], set)
				o.mu.Unlock()
			}
		}
	})
	return o
}

// Sets returns a view's sets in the topic's order.
func (o *Output) Sets(view string) []*seedset.Set {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clip(o.sets[view])
}

// Last returns the set that compaction would keep, or nil.
func (o *Output) Last(view string) *seedset.Set {
	if sets := o.Sets(view); len(sets) > 0 {
		return sets[len(sets)-1]
	}
	return nil
}

// CheckChain checks what a consumer relies on: versions rise, except that a set may
// come twice, offsets never go back, and entered and left lead from the previous
// version to this one. Erased accounts leave without a word.
func (o *Output) CheckChain(t testing.TB, view string, erased func(id string) bool) {
	t.Helper()
	seen, last := map[int64]*seedset.Set{0: {}}, new(seedset.Set)
	for _, set := range o.Sets(view) {
		if twin := seen[set.Version]; twin != nil && twin.ComputedAt.Equal(set.ComputedAt) {
			continue
		}
		previous := seen[set.PreviousVersion]
		if previous == nil || set.Version <= last.Version {
			t.Fatalf("version %d, after %d, names %d as the previous", set.Version, last.Version, set.PreviousVersion)
		}
		if last.Beyond(set.TopicID, set.Offsets) {
			t.Errorf("the offsets went back from %v to %v", last.Offsets, set.Offsets)
		}
		got, want := set.Without(erased), set.After(previous).Without(erased)
		if !slices.Equal(got.Entered, want.Entered) || !slices.Equal(got.Left, want.Left) {
			t.Errorf("version %d says that %v entered and %v left, want %v and %v", set.Version, got.Entered, got.Left, want.Entered, want.Left)
		}
		seen[set.Version], last = set, set
	}
}
