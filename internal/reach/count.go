package reach

import (
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// AgedCount is the obvious way to rank accounts, which the seeds have to beat:
// by their reshares, each of which halves in worth with every half-life.
type AgedCount struct {
	Clock    step.Time
	HalfLife duration.Duration
	Counts   []float64 // by account
}

// Add counts a reshare of an account. One after the clock does not count.
func (c *AgedCount) Add(source uint32, time step.Time) {
	if more := int(source) + 1 - len(c.Counts); more > 0 {
		c.Counts = append(c.Counts, make([]float64, more)...)
	}
	if time <= c.Clock {
		c.Counts[source] += voting.Params{HalfLife: c.HalfLife}.Fade(c.Clock - time)
	}
}
