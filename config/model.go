package config

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/voting"
)

// DefaultHalfLife is a store's half-life unless it is told another.
const DefaultHalfLife = duration.Duration(24 * time.Hour)

// MaxK is the largest seed set.
const MaxK = 1000

// Decay sets how votes are weighed and aged.
type Decay struct {
	Tau      duration.Duration `default:"24h" help:"A reshare this slow counts 1/e of an instant one; off counts all alike."`
	HalfLife duration.Duration `placeholder:"DURATION" help:"A vote halves in this time, or off. Default: 24h; for a short or sparse file, what suits it."`
	Horizon  duration.Duration `placeholder:"DURATION" help:"Older steps stop counting, or off. Default: 7 half-lives."`
}

// Params fills in what was not set, starting from the given half-life.
func (d Decay) Params(halfLife duration.Duration) voting.Params {
	halfLife = cmp.Or(d.HalfLife, halfLife)
	return voting.Params{Tau: d.Tau, HalfLife: halfLife, Horizon: cmp.Or(d.Horizon, halfLife.Times(7))}
}

// Model sets how seeds are chosen from votes.
type Model struct {
	Model string   `default:"forecast" enum:"forecast,live,paper" help:"The model: ${enum}."`
	K     int      `default:"50" help:"How many seeds to choose."`
	Beta  *float64 `help:"Drop edges with a probability below this. Default: 0 under forecast, and otherwise 0.05."`

	Ahead duration.Duration `placeholder:"DURATION" help:"How far the forecast looks. Default: half the half-life."`
}

// BetaOrDefault returns the β that was set, or else the model's own.
func (m Model) BetaOrDefault() float64 { return *cmp.Or(m.Beta, new(snapshot.Model(m.Model).Beta())) }

// Validate checks the ranges.
func (m Model) Validate() error {
	if m.K < 1 || m.K > MaxK {
		return fmt.Errorf("k is %d; it must be from 1 to %d", m.K, MaxK)
	}
	if beta := m.BetaOrDefault(); !(beta >= 0 && beta <= 1) {
		return fmt.Errorf("beta is %v; it must be from 0 to 1", beta)
	}
	if m.Ahead == duration.Off {
		return errors.New("ahead cannot be off; it must be a length of time, such as 6h")
	}
	return nil
}
