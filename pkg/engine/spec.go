package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// Spec fixes an engine's graph. Views with equal specs can share one engine. The zero value is a forecast with no ageing.
type Spec struct {
	Model  snapshot.Model // the default is [snapshot.Forecast]
	Params voting.Params  // a zero among them is off
	Beta   float64
	Ahead  duration.Duration // how far forecasts look; the default is [DefaultAhead]
	Tags   []string          // if any, only steps with one of them count, in any spelling

	columns int // takes the place of mostColumns in tests
}

func (s Spec) withDefaults() Spec {
	s.Model = cmp.Or(s.Model, snapshot.Forecast)
	for _, d := range []*duration.Duration{&s.Params.Tau, &s.Params.HalfLife, &s.Params.Horizon} {
		*d = cmp.Or(*d, duration.Off)
	}
	s.Ahead = cmp.Or(s.Ahead, DefaultAhead(s.Params))
	return s
}

// Validate says what is wrong with a spec, if anything. It also requires a horizon that holds enough to learn from.
func (s Spec) Validate() error {
	s = s.withDefaults()
	if s.Ahead > s.Params.Horizon/2 {
		return fmt.Errorf("ahead is %v; a forecast learns from the steps within the horizon of %v, so it can look at most half as far", s.Ahead, s.Params.Horizon)
	}
	return s.check()
}

// check says why no engine can run a spec that has its defaults, if none can.
func (s Spec) check() error {
	switch {
	case !slices.Contains(snapshot.Models, s.Model):
		return fmt.Errorf("the model is %q; it must be one of %v", s.Model, snapshot.Models)
	case s.Model.Static() && s.Params.HalfLife != duration.Off:
		return fmt.Errorf("the half-life is %v; the model %s needs it off", s.Params.HalfLife, s.Model)
	case min(s.Params.HalfLife, s.Ahead).Micros() < 1:
		return fmt.Errorf("the half-life is %v and ahead is %v; each must be at least a microsecond", s.Params.HalfLife, s.Ahead)
	}
	return nil
}

// Describe returns the settings that a set of k seeds names, without any weights.
func (s Spec) Describe(k int) seedset.Model {
	s = s.withDefaults()
	m := seedset.Model{Name: string(s.Model), K: k, Beta: s.Beta, Params: s.Params}
	if s.Model.Learns() {
		m.Ahead = s.Ahead
	}
	return m
}

// Select returns the steps that count under a spec and a choice.
func (s Spec) Select(steps steplog.Steps, choice Choice) steplog.Steps {
	return steps.Under(s.withDefaults().Params).Tagged(s.Tags...).Ignoring(choice.Ignore...)
}

func (s Spec) scale() forecast.Scale {
	return forecast.Scale{Ahead: s.Ahead, HalfLife: s.Params.HalfLife}
}

func (s Spec) normaliser() *snapshot.Normaliser {
	return &snapshot.Normaliser{Model: s.Model, Params: s.Params, Beta: s.Beta}
}

// DefaultAhead is half the half-life, and well within the horizon. If votes do not age it is at most 12 hours.
func DefaultAhead(p voting.Params) duration.Duration {
	if p.HalfLife == duration.Off {
		p.HalfLife = duration.Duration(24 * time.Hour)
	}
	return max(duration.Duration(time.Microsecond), (min(p.HalfLife, p.Horizon) / 2).Truncate())
}

// Choice is what one view asks of the graph.
type Choice struct {
	K       int
	Pin     []string // chosen first, if a step names them; they count towards K
	Exclude []string // never chosen
	Ignore  []string // accounts whose reshares do not count
	// Weights are what [Lessons.Learn] gave. Any that a question needs and does not find, it learns first.
	Weights map[steplog.Subject]forecast.Weights
}
