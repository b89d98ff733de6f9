// Package voting says what a step's vote is worth, and for how long. It has no I/O.
package voting

import (
	"math"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

// Params fix what a vote is worth and for how long. They belong to a store.
type Params struct {
	Tau      duration.Duration `json:"tau"`       // how fast a slow reshare loses weight
	HalfLife duration.Duration `json:"half_life"` // how fast an old vote fades
	Horizon  duration.Duration `json:"horizon"`   // when it stops counting
}

// Vote is what one step casts for the edge from Source to Target.
type Vote struct {
	Source  string
	Target  string
	Time    step.Time
	Weight  float64 // see [Params.Weight]
	Cascade uint64  // a hash of the cascade's name, or 0 for none
	Tags    []string

	// What to show. Any of them may be empty.
	Post                   string // the cascade's name
	SourceName, TargetName string // handles
	Text                   string // the post's; of several, the greatest by bytes stands
}

// Cast returns the vote of a step.
func (p Params) Cast(r *step.Record) Vote {
	return Vote{
		Source: r.Source, Target: r.Target, Time: r.TargetTime, Weight: p.Weight(r.Delay()), Cascade: Cascade(r.Cascade), Tags: r.Tags,
		Post: r.Cascade, SourceName: r.SourceName, TargetName: r.TargetName, Text: r.Text,
	}
}

// Cascade returns the hash of a cascade's name, which is 0 only for none.
func Cascade(name string) uint64 {
	if name == "" {
		return 0
	}
	return max(1, xxh3.HashString(name))
}

// Weight is exp(−Δ/τ), Zhou's equation 3.2, for a delay in microseconds.
func (p Params) Weight(delay int64) float64 {
	if delay == 0 || p.Tau == duration.Off {
		return 1
	}
	return Exp2(-math.Log2E * float64(delay) / float64(p.Tau.Micros()))
}

// Floor is the earliest time that still counts when the clock reads clock.
func (p Params) Floor(clock step.Time) step.Time {
	if p.Horizon == duration.Off || clock == step.NoTime {
		return step.NoTime
	}
	return clock - step.Time(p.Horizon.Micros())
}

// Recent is one half-life before the clock. A step is recent if it is later than that.
func (p Params) Recent(clock step.Time) step.Time {
	if p.HalfLife == duration.Off || clock == step.NoTime {
		return step.NoTime
	}
	return clock - step.Time(p.HalfLife.Micros())
}
