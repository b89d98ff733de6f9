package seeder_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

func (s *service) hasLoaded(partitions float64) {
	s.t.Helper()
	if loads := s.metric("partition_loads_total"); loads != partitions {
		s.t.Errorf("%v partitions have been loaded, want %v", loads, partitions)
	}
}

func TestABrokenFeedResumes(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(3000), newLoneSource(t)
	s := newRig(t, kafkatest.New(t), in).start()
	in.read(steps[:2000]...)
	s.serves(steps[:2000], "")
	in.cutOff()
	in.read(steps[2000:]...)
	in.down.Store(false)
	s.serves(steps, "")
	s.hasLoaded(partitions)
}

func TestOnlyAMovedPartitionIsLoaded(t *testing.T) {
	t.Parallel()
	steps, first, second := seedtest.Steps(3000), newSource(t, 0, 1, 2), newSource(t, 3)
	first.read(steps[:2000]...)
	second.read(steps[:2000]...)
	s := newRig(t, kafkatest.New(t), first, second).start()
	s.serves(steps[:2000], "")
	first.claim(2, 0, 1)
	first.read(steps[2000:]...)
	second.read(steps[2000:]...)
	second.claim(2, 2, 3)
	s.serves(steps, "")
	s.hasLoaded(partitions + 1)
}

func TestASnapshotOutlastsTheEndOfAnotherFeed(t *testing.T) {
	t.Parallel()
	steps, slow, quick := seedtest.Steps(300), newSource(t, 0, 1), newSource(t, 2, 3)
	slow.read(steps...)
	quick.read(steps...)
	slow.paused.Lock()
	s := newRig(t, kafkatest.New(t), slow, quick).start()
	kafkatest.Eventually(t, "the quick snapshot is in", func() bool { return s.metric("changes_total") > 0 })
	quick.claim(2, 2, 3)               // which ends its feed
	time.Sleep(500 * time.Millisecond) // for a seeder that would start again to do so
	slow.paused.Unlock()
	s.serves(steps, "")
	s.hasLoaded(partitions)
}

func TestOldStepsCountAgainWhenTheNewestIsErased(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		steps, in := seedtest.Steps(1000), newLoneSource(t)
		r := newRig(t, kafkatest.New(t), in)
		s := r.start()
		late := steps[len(steps)-1].TargetTime + step.Time(2*params.Horizon.Micros())
		steps = append(steps, step.Record{Source: "probe", Target: "tester", SourceTime: step.NoTime, TargetTime: late})
		in.read(steps...)
		s.serves(steps, "")
		if restart { // this one never has the old steps, so it cannot know that it lacks them
			s.stop()
			s = r.start()
			s.serves(steps, "")
		}
		steps = append(steps, seedtest.Erase("tester"))
		in.read(steps[len(steps)-1])
		if set := s.serves(steps, ""); set.Steps < 100 {
			t.Errorf("%d steps count", set.Steps)
		}
	}
}

func TestANewViewIsMadeFromTheVotesInMemory(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(2000), newLoneSource(t)
	for i := range steps {
		steps[i].Tags = [][]string{nil, {"A"}, {"a", "b"}}[i%3]
	}
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	in.read(steps[:1000]...)
	s.serves(steps[:1000], "")
	seeding := r.settings.Seeding
	must(t, seeding.Views.UnmarshalText([]byte("{new: {tags: [a, B]}}")))
	s.Reload(t.Context(), seeding)
	in.read(steps[1000:]...)
	want := r.want(slices.DeleteFunc(slices.Clone(steps), func(r step.Record) bool { return r.Tags == nil }))
	seedtest.Await(t, func() error {
		if stale := s.Status().Stale; stale != "" {
			t.Errorf("the sets went stale: %s", stale)
		}
		return seedtest.Differ(r.output.Last("new"), want)
	})
	s.hasLoaded(partitions)
}

// It does not run in parallel, as it counts the files of the whole process, the broker's ends of connections included.
func TestAThousandViewsNeedFewOpenFiles(t *testing.T) {
	const views = 1000
	open := func() int {
		files, err := os.ReadDir("/dev/fd")
		must(t, err)
		return len(files)
	}
	steps, in := seedtest.Steps(2*views), newLoneSource(t)
	var entries []string
	for i := range views {
		entries = append(entries, fmt.Sprintf("v%d: {tags: t%d}", i, i))
		steps[len(steps)-views+i].Tags = []string{fmt.Sprint("t", i)}
	}
	in.read(steps...)
	r := newRig(t, kafkatest.New(t), in)
	must(t, r.settings.Seeding.Views.UnmarshalText([]byte("{"+strings.Join(entries, ", ")+"}")))
	before, start := open(), time.Now()
	r.start()
	kafkatest.Eventually(t, "the last view is published", func() bool { return r.output.Last(fmt.Sprint("v", views-1)) != nil })
	t.Logf("%d more open files after %v", open()-before, time.Since(start))
	if more := open() - before; more > 100 {
		t.Errorf("%d more files are open", more)
	}
}

func TestEachViewEndsWithTheWeightsOfItsOwnSteps(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(3000), newLoneSource(t)
	r, ignored := newRig(t, kafkatest.New(t), in), steps[len(steps)-2].Target
	must(t, r.settings.Seeding.Views.UnmarshalText([]byte("{clean: {ignore: "+ignored+"}}")))
	in.read(steps...)
	r.start()
	want := r.want(slices.DeleteFunc(slices.Clone(steps), func(r step.Record) bool { return r.Target == ignored }))
	if maps.Equal(r.published(steps).Model.Weights, want.Model.Weights) {
		t.Fatal("the account has no bearing on the weights")
	}
	seedtest.Await(t, func() error { return seedtest.Differ(r.output.Last("clean"), want) })
}
