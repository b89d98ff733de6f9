package backtest

import (
	"context"
	"errors"
	"slices"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/snapshot"
)

// Tuning is what a search found.
type Tuning struct {
	Model snapshot.Model `json:"model"`
	Settings
	CountHalfLife duration.Duration `json:"count_half_life"` // the aged count gets the same chance
	Cuts          []time.Time       `json:"cuts"`            // searched on
}

// margin is how much better a setting must do to replace another. Less is noise.
const margin = 1.002

// Tune searches the half-life, τ and β in turn on the earlier half of the cuts.
// It returns the plan of the later half, whose windows the search has not seen.
func (p Plan) Tune(ctx context.Context, model snapshot.Model, start Settings) (Tuning, Plan, error) {
	if len(p.Cuts) < 2 {
		return Tuning{}, p, errors.New("tuning needs two cuts or more, at different times")
	}
	early, late := p, p
	early.Cuts, late.Cuts = p.Cuts[:len(p.Cuts)/2], p.Cuts[len(p.Cuts)/2:]
	early.Timeline = Timeline{p.Timeline.Past(late.Cuts[0])}
	tuning := Tuning{Model: model, Settings: start}
	tuning.Beta = start.spec(model, p.Window).Beta
	tuning.OwnBetas = false
	tuning.Params = model.Params(start.Params) // the seeder would refuse any other
	for _, cut := range early.Cuts {
		tuning.Cuts = append(tuning.Cuts, cut.UTC())
	}
	for _, vary := range []func(Settings) []Settings{halfLives, taus, betas} {
		var err error
		tuning.Settings, err = early.best(ctx, vary(tuning.Settings), func(s Settings) Method { return Model(model, s) })
		if err != nil {
			return tuning, late, err
		}
	}
	count, err := early.best(ctx, halfLives(start), func(s Settings) Method { return AgedCount(Baseline, s.HalfLife, s.Horizon) })
	tuning.CountHalfLife = count.HalfLife
	return tuning, late, err
}

// Methods returns the tuned model and the tuned count.
func (t Tuning) Methods() []Method {
	model := Model(t.Model, t.Settings)
	model.Name = "tuned " + model.Name
	return []Method{model, AgedCount("tuned "+Baseline, t.CountHalfLife, t.CountHalfLife.Times(7))}
}

// best returns the settings that reach most. The first are those in force.
func (p Plan) best(ctx context.Context, options []Settings, method func(Settings) Method) (Settings, error) {
	var methods []Method
	for _, s := range options {
		methods = append(methods, method(s))
	}
	results, err := p.try(ctx, methods)
	if err != nil {
		return Settings{}, err
	}
	reach := make([]float64, len(results))
	for i, r := range results {
		for _, o := range r.Cuts {
			reach[i] += float64(o.Accounts)
		}
	}
	reach[0] *= margin
	return options[slices.Index(reach, slices.Max(reach))], nil
}

func halfLives(s Settings) []Settings {
	options, base := []Settings{s}, s.HalfLife
	for _, eighths := range []int{1, 2, 4, 16, 32} {
		if base != duration.Off {
			s.HalfLife = max(duration.Duration(time.Second), (base / 8).Times(eighths).Rough())
			s.Horizon = s.HalfLife.Times(7)
			options = append(options, s)
		}
	}
	return options
}

func taus(s Settings) []Settings {
	options := []Settings{s}
	for _, tau := range []time.Duration{10 * time.Minute, time.Hour, 24 * time.Hour, 7 * 24 * time.Hour, time.Duration(duration.Off)} {
		s.Tau = duration.Duration(tau)
		if s != options[0] {
			options = append(options, s)
		}
	}
	return options
}

func betas(s Settings) []Settings {
	options := []Settings{s}
	for _, s.Beta = range []float64{0, 0.05, 0.1, 0.2} {
		if s != options[0] {
			options = append(options, s)
		}
	}
	return options
}
