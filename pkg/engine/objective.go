package engine

import (
	"iter"

	"bellwether/pkg/forecast"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
)

// Part is a named share of a gain.
type Part = forecast.Part

// objective is how a model values seeds. The rest of the engine is the same for every model.
type objective interface {
	// forecast returns what the search ranks by, or nil for reach over known edges.
	forecast() lim.Forecast
	// spread turns a sum of the search's gains into the model's unit. It is concave, and never more than the sum.
	spread(sum float64) float64
	// interval returns the range of a spread, if it has one.
	interval(spread float64) *seedset.Range
	// learned returns the weights that are needed to make a set again, if there are any.
	learned() map[string]float64
	// parts splits an account's reach, which x has by path, by what it comes from.
	parts(u uint32, x *Explanation) []Part
}

// knownReach values seeds by what they reach over known edges: the paper's σ.
type knownReach struct{}

func (knownReach) forecast() lim.Forecast          { return nil }
func (knownReach) spread(sum float64) float64      { return sum }
func (knownReach) interval(float64) *seedset.Range { return nil }
func (knownReach) learned() map[string]float64     { return nil }

func (knownReach) parts(_ uint32, x *Explanation) []Part {
	return []Part{{Name: "itself", Gain: x.Own}, {Name: "its resharers", Gain: x.FirstHop}, {Name: "their resharers", Gain: x.SecondHop}}
}

// expectedReach values seeds by the accounts that they are forecast to reach.
type expectedReach struct {
	state   *state
	graph   *graph
	weights forecast.Weights
	scale   forecast.Scale
}

func (o *expectedReach) signals(u lim.Account) forecast.Signals {
	return o.state.tally.Signals(o.graph.accounts[u])
}

func (o *expectedReach) Reach(u lim.Account) float64 { return o.weights.Reach(o.signals(u)) }

func (o *expectedReach) Audience(u lim.Account) (float64, func(float64, bool) float64) {
	s := o.signals(u)
	w := o.weights.For(s)
	return w.Audience(s), func(vote float64, returned bool) float64 { return w.Worth(o.scale, vote, returned) }
}

func (o *expectedReach) Sources() int { return forecast.SourcesCounted }

func (o *expectedReach) Ranked() iter.Seq2[lim.Account, float64] {
	return func(yield func(lim.Account, float64) bool) {
		for account, reach := range o.state.tally.Ranked(o.weights, o.state.steps.Accounts().Compare) {
			if !yield(o.graph.node(account), reach) {
				return
			}
		}
	}
}

func (o *expectedReach) forecast() lim.Forecast      { return o }
func (o *expectedReach) spread(sum float64) float64  { return o.weights.Spread(sum) }
func (o *expectedReach) learned() map[string]float64 { return o.weights.Map() }

func (o *expectedReach) interval(spread float64) *seedset.Range { return rangeOf(o.weights, spread) }

func rangeOf(w forecast.Weights, spread float64) *seedset.Range {
	if low, high, known := w.Range(spread); known && spread > 0 {
		return &seedset.Range{Low: low, High: high}
	}
	return nil
}

func (o *expectedReach) parts(u uint32, x *Explanation) []Part {
	parts := o.weights.Parts(o.signals(u))
	for i := range parts { // crowding takes its share of each
		parts[i].Gain *= x.Reach / max(o.Reach(u), lim.MinGain)
	}
	return parts
}
