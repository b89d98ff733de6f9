package synth

import (
	"iter"
	"time"

	"bellwether/pkg/step"
)

// Week is a stream whose first n steps take about a week, the default horizon,
// from the start of 2025. Benchmarks and `bellwether generate` use it.
func Week(accounts, n int, seed uint64) Stream {
	const week = 7 * 24 * time.Hour
	return Stream{
		Accounts: accounts,
		Seed:     seed,
		Start:    time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC),
		Rate:     float64(n) / week.Seconds(),
		Fashion:  week / 2,
	}
}

// First yields the first n steps.
func (s Stream) First(n int) iter.Seq[step.Record] {
	return func(yield func(step.Record) bool) {
		left := n
		for r := range s.Steps() {
			left--
			if left < 0 || !yield(r) {
				return
			}
		}
	}
}
