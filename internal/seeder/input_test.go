package seeder_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

func TestLastSetIsServedAsStaleWhileTheInputIs(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(3000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	in.read(steps[:1000]...)
	s.serves(steps[:1000], "")

	in.setLag(0, true)
	s.serves(steps[:1000], "cut off from Kafka")
	in.setLag(0, false)
	s.serves(steps[:1000], "")

	in.cutOff()
	s.serves(steps[:1000], in.url)
	s.stop()
	s = r.start()
	s.serves(steps[:1000], in.url)

	// While the seeder is away, all that it knew passes the horizon.
	in.read(steps[1000:]...)
	in.down.Store(false)
	s.serves(steps, "")
	r.published(steps)
	r.checkChain()
}

func TestSlowSeederCatchesUpWithoutLoadingAgain(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(60_000), newLoneSource(t)
	s := newRig(t, kafkatest.New(t), in).start()
	read := 1000
	in.read(steps[:read]...)
	s.serves(steps[:read], "")

	in.paused.Lock()
	// The seeder gets nothing meanwhile. Long tags soon fill the memory of the store's queue.
	for ; read < len(steps); read += 1000 {
		for i := read; i < read+1000; i++ {
			steps[i].Tags = []string{fmt.Sprintf("%0500d", i)}
		}
		in.read(steps[read : read+1000]...)
	}
	in.paused.Unlock()
	s.serves(steps, "")
	if loads := s.metric("snapshots_total"); loads != 1 {
		t.Errorf("the votes were loaded %v times", loads)
	}
}

func TestRestoredStoreDoesNotTakeTheSetsBack(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(3000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	in.read(steps[:2000]...)
	r.published(steps[:2000])

	in.open(params)
	in.read(steps[:500]...)
	in.setLag(2500, false)
	in.claim(1, 0, 1, 2, 3)
	s.serves(steps[:2000], "catching up")
	in.read(steps[500:1500]...)
	s.hears()
	s.serves(steps[:2000], "catching up")

	in.read(steps[1500:]...)
	in.setLag(0, false)
	s.serves(steps, "")
	r.published(steps)
	r.checkChain()
}

func TestErasureReachesASetThatIsHeld(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(2000), newLoneSource(t)
	s := newRig(t, kafkatest.New(t), in).start()
	in.read(steps...)
	top := s.serves(steps, "").Seeds[0].ID
	in.open(params)
	in.setLag(2000, false)
	in.claim(1, 0, 1, 2, 3)
	s.serves(steps, "catching up")

	in.read(seedtest.Erase(top))
	kafkatest.Eventually(t, "the account is gone", func() bool {
		set, err := s.Latest(all)
		return err == nil && !slices.Contains(set.IDs(), top)
	})
}

// Both stores end short of the last set. Only the one that reaches Kafka can know that the log does too.
func TestOnlyATruncatedLogTakesTheSetsBack(t *testing.T) {
	t.Parallel()
	steps := seedtest.Steps(2000)
	shorten := func(stalled bool, cause string) *service {
		in := newLoneSource(t)
		r := newRig(t, kafkatest.New(t), in)
		s := r.start()
		in.read(steps...)
		r.published(steps)
		in.open(params)
		in.read(steps[:1000]...)
		in.setLag(0, stalled)
		in.claim(1, 0, 1, 2, 3)
		s.serves(steps, cause)
		return s
	}
	cutOff, truncated := shorten(true, "cut off"), shorten(false, "catching up")
	truncated.serves(steps[:1000], "")
	truncated.published(steps[:1000])
	cutOff.hears()
	cutOff.serves(steps, "cut off")
}

func TestEachPartitionComesFromItsLatestOwner(t *testing.T) {
	t.Parallel()
	steps, sleeper, first, second := seedtest.Steps(3000), newLoneSource(t), newSource(t), newSource(t)
	sleeper.read(steps[:1000]...)
	sleeper.down.Store(true)
	first.read(steps[:2000]...)
	second.read(steps[:2000]...)
	first.claim(2, 0, 1)
	s := newRig(t, kafkatest.New(t), sleeper, first, second).start()
	kafkatest.Eventually(t, "it names the partitions that it lacks", func() bool {
		return strings.Contains(s.Status().Stale, "owns partitions [2 3]")
	})
	if set, err := s.Latest(all); err == nil {
		t.Errorf("a set of %v is served", set.Offsets)
	}
	second.claim(2, 2, 3)
	s.serves(steps[:2000], "")

	sleeper.down.Store(false)
	first.claim(3, 0, 1)
	first.read(steps[2000:]...)
	second.read(steps[2000:]...)
	s.serves(steps, "")
}

// No feed ends here: the old owner cannot hear the group, and the new one had nothing to feed.
func TestSpareTakesOverFromAnIngesterThatIsCutOff(t *testing.T) {
	t.Parallel()
	steps, owner, spare := seedtest.Steps(2000), newLoneSource(t), newSource(t)
	s := newRig(t, kafkatest.New(t), owner, spare).start()
	owner.read(steps[:1000]...)
	s.serves(steps[:1000], "")
	owner.setLag(0, true)
	s.serves(steps[:1000], "cut off")

	spare.read(steps...)
	spare.claim(2, 0, 1, 2, 3)
	s.serves(steps, "")
}

func TestTheSeederRemembersAnErasureThatTheStoreHasLost(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(1000), newLoneSource(t)
	steps[len(steps)-1].Source, steps[len(steps)-1].Target = "sets", "the-clock" // which only a store that knows of an erasure can move back
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	in.read(steps...)
	erased := append(slices.Clip(steps), seedtest.Erase(s.serves(steps, "").Seeds[0].ID))
	in.read(erased[len(steps)])
	s.serves(erased, "")
	s.stop()

	// As when a backup is restored after retention has passed the erasure: its offset is there, and it is not.
	in.open(params)
	in.read(steps...)
	offsets := r.want(erased).Offsets
	_, err := in.store.Load().Commit(nil, offsets)
	must(t, err)
	in.claim(1, 0, 1, 2, 3)
	r.start().serves(erased, "")
}

func TestStepsThatCameUnderAStrayClockCountOnceItIsRetracted(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(2000), newLoneSource(t)
	stray := steps[0]
	stray.ID = "stray"
	stray.TargetTime += step.Time(10 * params.Horizon.Micros())
	records := slices.Concat(steps[:1000], []step.Record{stray}, steps[1000:], []step.Record{seedtest.Retract(stray)})
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	s.hears()
	in.read(records[:1000]...)
	r.published(records[:1000])
	in.read(stray)
	in.read(steps[1000:]...)
	in.read(seedtest.Retract(stray))
	r.published(records)
}
