package history

import (
	"errors"
	"slices"
	"time"

	"bellwether/pkg/step"
)

const day = 24 * time.Hour

// tiers say how many sets are kept: up to each age, one for each period. That is about 4,300 a view.
var tiers = []struct{ age, period time.Duration }{
	{10 * time.Minute, time.Second},
	{6 * time.Hour, time.Minute},
	{7 * day, 10 * time.Minute},
	{90 * day, time.Hour},
	{maxAge, day},
}

const (
	maxAge = 400 * day // of any record, from when it was made

	// Of the changes, this many are kept, and any that has waited less than unsentAge for Kafka.
	keptChanges = 2000
	unsentAge   = 7 * day
)

// period is a stretch of time for which one set is kept.
type period struct {
	start  step.Time
	length time.Duration
}

// periodOf returns the period that holds t, when the clock reads now.
func periodOf(t, now step.Time) period {
	length, age := day, now.UTC().Sub(t.UTC()).Abs()
	for _, tier := range slices.Backward(tiers) {
		if age < tier.age {
			length = tier.period
		}
	}
	return period{step.At(t.UTC().Truncate(length)), length}
}

// Thin deletes what is no longer kept. A view's newest set and change always stay, and so do backfilled sets.
func (s *Store) Thin(now time.Time) (err error) {
	for _, v := range s.Views() {
		kept := keptSets(v.sets.list(), step.At(now))
		changes := v.changes.list()
		sent := step.Time(v.Sent())
		err = errors.Join(err,
			v.sets.keep(func(i int) bool { return kept[i] }),
			v.changes.keep(func(i int) bool {
				age := now.Sub(changes[i].version.UTC())
				return len(changes)-i <= keptChanges && age < maxAge || changes[i].version > sent && age < unsentAge
			}),
		)
	}
	return err
}

// keptSets chooses the last set of each period, by both clocks: a replay covers a month of steps in a minute.
// For a live stream the clocks agree, and the second adds almost nothing.
func keptSets(keys []key, now step.Time) []bool {
	kept, covered := make([]bool, len(keys)), map[period]bool{}
	young := func(k key) bool { return now.UTC().Sub(k.version.UTC()) < maxAge }
	hasSteps := func(k key) bool { return young(k) && k.asOf != step.NoTime }
	// The first set stays, and the first with steps, so that every later time keeps an answer.
	first := slices.IndexFunc(keys, young)
	firstWithSteps := slices.IndexFunc(keys, hasSteps)
	clock := step.NoTime
	for i, k := range slices.Backward(keys) {
		if clock == step.NoTime {
			clock = k.asOf
		}
		last := i == len(keys)-1 || periodOf(k.version, now) != periodOf(keys[i+1].version, now)
		kept[i] = young(k) && last || i == first || i == firstWithSteps
		if young(k) && last && hasSteps(k) {
			covered[periodOf(k.asOf, clock)] = true
		}
	}
	for i, k := range slices.Backward(keys) {
		if hasSteps(k) && !covered[periodOf(k.asOf, clock)] {
			kept[i], covered[periodOf(k.asOf, clock)] = true, true
		}
	}
	return kept
}
