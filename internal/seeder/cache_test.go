package seeder_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

func (r *rig) cacheFiles() []string {
	files, err := filepath.Glob(filepath.Join(r.settings.DataDir, ".cache", "*"))
	must(r.t, err)
	return files
}

func (r *rig) cacheNames(account string) bool {
	return slices.ContainsFunc(r.cacheFiles(), func(file string) bool {
		content, _ := os.ReadFile(file) // a checkpoint may have deleted it
		return bytes.Contains(content, []byte(account))
	})
}

func TestARestartTakesOnlyWhatItMissed(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(80_000), newLoneSource(t) // more than a segment
	last := steps[len(steps)-1].TargetTime
	for _, account := range []string{"erased-while-up", "erased-while-down", "hidden-while-down", "shown-while-down"} {
		for i := range 300 {
			steps = append(steps, step.Record{Source: account, Target: steps[i].Target, SourceTime: step.NoTime, TargetTime: last})
		}
	}
	steps = append(steps, step.Record{Op: step.OpHide, Account: "shown-while-down", TargetTime: last})
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	read := func(records ...step.Record) {
		in.read(records...)
		steps = append(steps, records...)
	}
	in.read(steps...)
	s.serves(steps, "")
	kafkatest.Eventually(t, "the cache has the account", func() bool { return r.cacheNames("erased-while-up") })
	read(seedtest.Erase("erased-while-up"))
	s.serves(steps, "")
	s.stop()
	if r.cacheNames("erased-while-up") {
		t.Error("the cache names an erased account")
	}

	read(seedtest.Erase("erased-while-down"), seedtest.Retract(steps[79_998]), seedtest.Retract(steps[60_000]),
		step.Record{Op: step.OpHide, Account: "hidden-while-down", TargetTime: last},
		step.Record{Op: step.OpUnhide, Account: "shown-while-down", TargetTime: last + 1},
		step.Record{Source: "newcomer", Target: "fan", SourceTime: step.NoTime, TargetTime: last + 1})
	s = r.start()
	kafkatest.Eventually(t, "the set is fresh", func() bool {
		set, err := s.Latest(all)
		return err == nil && !set.Stale
	})
	s.serves(steps, "")
	s.hasLoaded(0)
	if changes := s.metric("changes_total"); changes > 1000 {
		t.Errorf("the restart took %v changes", changes)
	}
	s.stop()
	if r.cacheNames("erased-while-down") {
		t.Error("the cache names an account that was erased while the seeder was down")
	}
}

func TestADamagedCacheCostsOnlyALoad(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(2000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	in.read(steps...)
	s := r.start()
	s.serves(steps, "")
	s.stop()
	harms := []func(file string, content []byte) error{
		func(file string, _ []byte) error { return os.Remove(file) },
		func(file string, content []byte) error { return os.WriteFile(file, content[:len(content)/2], 0o600) },
		func(file string, _ []byte) error { return os.WriteFile(file, nil, 0o600) },
		func(file string, content []byte) error {
			content[len(content)/3] ^= 1
			return os.WriteFile(file, content, 0o600)
		},
	}
	for i := range len(r.cacheFiles()) {
		file := r.cacheFiles()[i]
		content, err := os.ReadFile(file)
		must(t, errors.Join(err, harms[i%len(harms)](file, content)))
		s = r.start()
		s.serves(steps, "")
		s.hasLoaded(partitions)
		s.stop()
	}

	in.open(params) // another store, with other steps
	in.claim(1, 0, 1, 2, 3)
	steps = seedtest.Steps(2500)
	in.read(steps...)
	s = r.start()
	s.serves(steps, "")
	s.hasLoaded(partitions)
}

func TestASeederRunsWithoutItsCache(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(80_000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	in.read(steps[:1000]...)
	s := r.start()
	s.serves(steps[:1000], "")
	// A file in the directory's place makes every write fail.
	dir := filepath.Join(r.settings.DataDir, ".cache")
	kafkatest.Eventually(t, "the cache is blocked", func() bool { return errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600)) == nil })
	in.read(steps[1000:]...)
	s.serves(steps, "")
}
