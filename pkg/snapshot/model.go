package snapshot

import (
	"bellwether/pkg/duration"
	"bellwether/pkg/voting"
)

// Model names a way to turn votes into edge strengths and weights.
type Model string

const (
	// Paper is Zhou, Han and Wang (2015) to the letter.
	Paper Model = "paper"
	// Live adds ageing, and Aral and Dhillon's susceptibility.
	Live Model = "live"
	// Forecast learns how many an account will reach. Its edges only say how far seeds overlap.
	Forecast Model = "forecast"
)

// Models lists them all, the default first.
var Models = []Model{Forecast, Live, Paper}

// rules is all that differs between models. Other code asks a [Model] what it does, never which it is.
type rules struct {
	static, learns bool
	beta           float64 // the default
	sums           bool    // each step adds its weight to its pair's one vote
	// column gives s_v and w_v from an account's total of votes, M_v.
	column func(total float64) (susceptibility, weight float64)
}

var models = map[Model]rules{
	Paper: {static: true, beta: 0.05, sums: true, column: func(float64) (float64, float64) { return 1, 1 }},
	Live:  {beta: 0.05, sums: true, column: func(total float64) (float64, float64) { return total / (total + 32), 1 }},
	// The weight undoes the normalising, so that an edge is worth its pair's aged vote, however busy the account is.
	Forecast: {learns: true, column: func(total float64) (float64, float64) { return total / (total + 2), total + 2 }},
}

// Weighs reports whether the model reads the weights of votes, which a log and a [Table] must then keep.
func (m Model) Weighs() bool { return models[m].sums }

// Static reports whether the model describes a fixed network: votes do not age,
// declared follows are edges, and a seed counts itself as reached.
func (m Model) Static() bool { return models[m].static }

// Learns reports whether the model's gains come from learned weights, and are accounts expected.
func (m Model) Learns() bool { return models[m].learns }

// Beta is the model's default β. A forecast prunes nothing, or the overlap among busy resharers would be hidden.
func (m Model) Beta() float64 { return models[m].beta }

// Params returns p without ageing if the model has none.
func (m Model) Params(p voting.Params) voting.Params {
	if m.Static() {
		p.HalfLife, p.Horizon = duration.Off, duration.Off
	}
	return p
}
