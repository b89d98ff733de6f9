package snapshot

import (
	"math"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

// maxHalfLives is how far the clock may run past the landmark.
// A weight to the power [momentum] must not overflow.
const maxHalfLives = 8

// Advance moves the clock forward, which expires the votes behind the horizon.
//
// Weights are relative to a landmark in the past, so time passing changes none
// of them, only [Table.Unit]. When the landmark has to follow the clock, the
// weights given out so far must be multiplied by the result; otherwise it is 1.
func (t *Table) Advance(clock step.Time) (rescale float64) {
	if clock <= t.clock {
		return 1
	}
	if t.clock = clock; t.landmark == step.NoTime {
		t.landmark = clock
	}
	t.markExpired()
	if t.params.HalfLife == duration.Off {
		return 1
	}
	halfLife := step.Time(t.params.HalfLife.Micros())
	n := (clock - t.landmark) / halfLife
	if n <= maxHalfLives {
		return 1
	}
	t.landmark += n * halfLife
	rescale = math.Exp2(-float64(n))
	t.tally.scale(rescale)
	return rescale
}

// Unit is the weight of an account that reshared just now.
func (t *Table) Unit() float64 { return t.weight(t.clock) }

// weight is w_v times the unit, for an account whose latest step was at latest.
func (t *Table) weight(latest step.Time) float64 { return t.params.Fade(t.landmark - latest) }

// markExpired marks the targets that have a vote behind the horizon. A pass
// over one array costs less than keeping a heap of them in order.
func (t *Table) markExpired() {
	floor := t.params.Floor(t.clock)
	if floor <= t.earliest {
		return
	}
	t.earliest = never
	for target, oldest := range t.oldest {
		if oldest < floor {
			t.touch(Account(target))
		} else {
			t.earliest = min(t.earliest, oldest)
		}
	}
}
