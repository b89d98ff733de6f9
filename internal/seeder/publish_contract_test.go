package seeder_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"bellwether/internal/question"
	"bellwether/internal/seeder"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// last returns the record that compaction would keep under a key, or nil.
func last[T any](r *rig, topic, key string) (record *T) {
	r.t.Helper()
	cluster, err := r.settings.Kafka.Cluster()
	must(r.t, err)
	if values, _ := cluster.Latest(r.t.Context(), topic); values[key] != nil { // it fails while the topic is being made
		must(r.t, json.Unmarshal(values[key], &record))
	}
	return record
}

func TestTheStatusTopicTellsStaleFromQuiet(t *testing.T) {
	t.Parallel()
	in := newLoneSource(t)
	in.down.Store(true)
	r := newRig(t, kafkatest.New(t), in)
	key := r.start().StatusRecord().Seeder
	await := func(what string, holds func(*seeder.StatusRecord) bool) (status *seeder.StatusRecord) {
		t.Helper()
		kafkatest.Eventually(t, what, func() bool {
			status = last[seeder.StatusRecord](r, r.settings.StatusTopic(), key)
			return status != nil && holds(status)
		})
		return status
	}
	cutOff := func(s *seeder.StatusRecord) bool { return s.Stale && s.Cause == seeder.NoIngester }
	current := func(s *seeder.StatusRecord) bool { return !s.Stale && slices.Equal(s.Publishes, []string{all}) }

	await("a seeder that has never reached an ingester says so", cutOff)
	in.down.Store(false)
	in.read(seedtest.Steps(200)...)
	quiet := await("it is current", current)
	await("it repeats that with no new input", func(s *seeder.StatusRecord) bool { return current(s) && s.Now.Sub(quiet.Now) > 4*time.Second })
	in.cutOff()
	await("it is stale again", cutOff)
}

func TestAViewThatNoSeederHasGetsTombstones(t *testing.T) {
	t.Parallel()
	in := newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	in.read(seedtest.Steps(1000)...)
	without := r.settings.Seeding
	must(t, r.settings.Seeding.Views.UnmarshalText([]byte("{old: {k: 3}}")))
	with := r.settings.Seeding
	records := func() (n int) {
		for _, topic := range []string{r.settings.OutTopic, r.settings.TrendsTopic()} {
			if last[struct{}](r, topic, "old") != nil {
				n++
			}
		}
		return n
	}
	first := r.start()
	kafkatest.Eventually(t, "the view is published", func() bool { return records() == 2 })
	r.settings.DataDir = t.TempDir()
	second := r.start()
	kafkatest.Eventually(t, "the second seeder has the view", func() bool { _, err := second.Trends("old"); return err == nil })

	first.Reload(t.Context(), without)
	kafkatest.Eventually(t, "the second takes it over", func() bool { return second.Publishes("old") })
	first.hears()
	if records() != 2 {
		t.Error("a view that another seeder runs was deleted")
	}
	second.Reload(t.Context(), without)
	kafkatest.Eventually(t, "the view is deleted", func() bool { return records() == 0 })

	second.Reload(t.Context(), with)
	kafkatest.Eventually(t, "the view is back", func() bool { return records() == 2 })
	first.stop()
	second.stop()
	r.settings.Seeding = without
	r.start()
	kafkatest.Eventually(t, "a view that went during a restart is deleted", func() bool { return records() == 0 })
}

func TestTrendsFitTheTopicsLimitAndTheirVersionsRise(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	long := func(n int) string { // it does not compress, and JSON spells some of it in six bytes
		text := make([]byte, n)
		for i := range text {
			text[i] = "abcdefghijklmnopqrstuvw<>&"[random.IntN(26)]
		}
		return string(text)
	}
	var steps []step.Record
	for post := range 25 {
		s := step.Record{Cascade: long(4000), Target: long(500), SourceTime: step.NoTime}
		for range step.MaxTags {
			s.Tags = append(s.Tags, long(500))
		}
		for i := range 8 {
			s.Source, s.Target = s.Target, long(500)
			s.TargetTime = step.At(time.Date(2025, 3, 1, 12, i, post, 0, time.UTC))
			steps = append(steps, s)
		}
	}
	for _, limit := range []int{1 << 20, 60_000} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			in := newLoneSource(t)
			r := newRig(t, kafkatest.New(t), in)
			topic := r.settings.TrendsTopic()
			future := time.Now().Add(time.Hour).UnixMicro()
			r.Create(topic, 1, map[string]*string{"max.message.bytes": new(fmt.Sprint(limit))})
			r.Write(topic, stream.Message{Key: []byte(all), Value: fmt.Appendf(nil, `{"version":%d}`, future)})
			in.read(steps...)
			r.start()
			var trends *question.Trends
			kafkatest.Eventually(t, "the trends are published", func() bool {
				trends = last[question.Trends](r, topic, all)
				return trends != nil && len(trends.Posts) > 0
			})
			if trends.Version <= future || trends.Truncated != (len(trends.Posts) < question.ListedTrends) || limit < 1<<20 && !trends.Truncated {
				t.Errorf("version %d after %d, with %d posts and truncated %v", trends.Version, future, len(trends.Posts), trends.Truncated)
			}
		})
	}
}

func TestASetOrChangeOverTheTopicsLimitIsShortened(t *testing.T) {
	t.Parallel()
	const k = 60
	random := rand.NewChaCha8([32]byte{})
	var steps []step.Record
	for i := range k {
		id := make([]byte, 250) // it does not compress
		_, _ = random.Read(id)
		at := step.At(time.Date(2025, 3, 1, 12, 0, i, 0, time.UTC))
		steps = append(steps, step.Record{Cascade: fmt.Sprint("post", i), Source: fmt.Sprintf("%x", id), Target: fmt.Sprint("fan", i), SourceTime: step.NoTime, TargetTime: at})
	}
	in := newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	r.settings.OutTopic, r.settings.Seeding.Model.K = r.Name(), k
	for _, topic := range []string{r.settings.OutTopic, r.settings.ChangesTopic()} {
		r.Create(topic, 1, map[string]*string{"max.message.bytes": new("12000")})
	}
	in.read(steps...)
	s := r.start()
	var set *seedset.Set
	var change *seedset.Change
	kafkatest.Eventually(t, "the set and the change are published", func() bool {
		set = last[seedset.Set](r, r.settings.OutTopic, all)
		change = last[seedset.Change](r, r.settings.ChangesTopic(), all)
		return set != nil && change != nil
	})
	whole, err := s.Latest(all)
	must(t, err)
	if !set.Truncated || whole.Truncated || len(set.Seeds) == 0 || !slices.Equal(set.IDs(), whole.IDs()[:len(set.Seeds)]) || set.Spread >= whole.Spread {
		t.Errorf("the set has the first %d seeds of %d, spread %v of %v, and truncated %v", len(set.Seeds), len(whole.Seeds), set.Spread, whole.Spread, set.Truncated)
	}
	if !change.Truncated || len(change.Members) == 0 {
		t.Errorf("the change has %d members, and truncated %v", len(change.Members), change.Truncated)
	}
}

func TestLateStepsGiveAWarningOnlyUntilStepsCountAgain(t *testing.T) {
	t.Parallel()
	in := newLoneSource(t)
	s := newRig(t, kafkatest.New(t), in).start()
	steps := seedtest.Steps(200)
	old := steps[0]
	old.SourceTime = step.NoTime
	old.TargetTime -= 2 * step.Time(params.Horizon.Micros())
	warned := func() bool {
		return slices.ContainsFunc(s.Status().Warnings, func(w seeder.Warning) bool { return w.Kind == "late_steps" })
	}
	in.read(steps[:100]...)
	in.read(old)
	kafkatest.Eventually(t, "it warns", warned)
	in.read(steps[100:]...)
	kafkatest.Eventually(t, "the warning has gone", func() bool { return !warned() })
}

func TestAColdStartPublishesNothingEmptyOrUntrainedAndMarksItsBacklog(t *testing.T) {
	t.Parallel()
	steps := seedtest.Steps(6000)
	in := newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	s.serves(nil, "")
	kafkatest.Eventually(t, "it leads", func() bool { return s.Publishes(all) })
	s.hears()

	in.setLag(1_000_000, false)
	in.read(steps[:2000]...)
	kafkatest.Eventually(t, "a set is published", func() bool { return r.output.Last(all) != nil })
	s.hears()
	first := r.output.Sets(all)[0]
	if err := seedtest.Differ(first, r.want(steps[:2000])); err != nil || !first.CatchingUp {
		t.Errorf("the first set has catching_up %v, and differs from a trained one: %v", first.CatchingUp, err)
	}
	in.read(steps[2000:]...)
	in.setLag(0, false)
	kafkatest.Eventually(t, "a set is current", func() bool { return !r.output.Last(all).CatchingUp })
	current := r.published(steps)

	var change seedset.Change
	must(t, json.Unmarshal(r.Read(r.settings.ChangesTopic(), 1)[0].Value, &change))
	if len(change.Entered) != len(current.Seeds) || !change.AsOf.Equal(current.AsOf) {
		t.Errorf("the first change is %+v; want the seeds as of %v", change, current.AsOf)
	}
}
