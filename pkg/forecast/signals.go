// Package forecast says how many distinct accounts something will reach in the
// time ahead, and learns from the stream itself what predicts that.
//
// The subject of a forecast is an account, a post or a tag. Its signals are sums
// over its distinct resharers, each aged from its last reshare, so one resharer
// counts once however it acts. A forecast is a weighted sum of the signals.
// A [Tally] keeps the signals current, and a [Study] of the past gives the [Weights].
//
// The package has no I/O or clock.
package forecast

import (
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// The signals. The first six count resharers, and differ only in how fast they forget.
const (
	instant  = iota // halves in 1/64 of the time ahead
	latest          // in 1/16 of it
	recent          // in 1/4 of it
	current         // in the time ahead
	standing        // in the half-life
	record          // in four half-lives

	returning       // current, of those that reshared it more than once
	returningRecord // record, of the same

	// An account's own activity: the distinct accounts that it has reshared.
	ownLatest
	ownRecent
	ownCurrent

	signalCount
)

// SourcesCounted is how many accounts one resharer counts for: those that it reshared last. Without
// it, m accounts that reshare each other would make m² pairs. Posts and tags have no such limit.
const SourcesCounted = 32

// LeastResharers is how many it takes to be a trend, so that one account cannot make one.
const LeastResharers = 2

// Signals is what is known of one subject, or one number for each such thing.
type Signals [signalCount]float64

func (s *Signals) dot(weights *Signals) (sum float64) {
	for i := range s {
		sum += s[i] * weights[i]
	}
	return sum
}

func (s *Signals) add(other *Signals) {
	for i := range s {
		s[i] += other[i]
	}
}

func (s Signals) times(other *Signals) Signals {
	for i := range s {
		s[i] *= other[i]
	}
	return s
}

// Scale fixes how fast the signals forget.
type Scale struct {
	Ahead    duration.Duration // how far the forecast looks
	HalfLife duration.Duration
}

// rates is a [Scale] as halvings for each microsecond.
type rates struct{ current, record float64 }

func (s Scale) rates() rates {
	r := rates{current: 1 / float64(s.Ahead.Micros())}
	if s.HalfLife != duration.Off {
		r.record = 1 / (4 * float64(s.HalfLife.Micros()))
	}
	return r
}

// fade sets each signal to what is left of it after age microseconds.
func (r rates) fade(s *Signals, age step.Time) {
	slow := voting.Exp2(-float64(age) * r.record)
	f1 := square(square(square(slow))) // which is right for the default time ahead, and saves a power
	if r.current != 8*r.record || slow < 0x1p-100 {
		f1 = voting.Exp2(-float64(age) * r.current)
	}
	f4 := fourth(f1)
	f16 := fourth(f4)
	s[instant], s[latest], s[recent], s[current], s[standing], s[record] = fourth(f16), f16, f4, f1, fourth(slow), slow
	s[returning], s[returningRecord], s[ownLatest], s[ownRecent], s[ownCurrent] = f1, slow, f16, f4, f1
}

func square(x float64) float64 { return x * x }

func fourth(x float64) float64 {
	if x < 0x1p-240 { // less is as good as 0, and subnormal numbers are slow
		return 0
	}
	return square(square(x))
}
