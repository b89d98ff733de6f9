package forecast

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"bellwether/pkg/steplog"
)

// Fit returns the weights that the study teaches.
//
// spread, if not nil, gives what some subjects reach together under given weights, after the overlap of their
// known audiences, and the sum of what each reaches alone. The weights' crowding accounts for the rest.
func (s *Study) Fit(spread func(Weights, []uint32) (together, sum float64)) Weights {
	if len(s.lessons) == 0 && len(s.now.signals) == 0 {
		return Untrained
	}
	lessons, now := s.lessons, s.now
	plain := plainShape(now)
	if len(lessons) == 0 {
		floats.Scale(Untrained.signals[standing], plain[:])
		return Weights{signals: plain}.rounded()
	}
	shape := newRegression(lessons, 4*float64(s.scale.HalfLife)/float64(s.scale.Ahead)).fit()
	present := summarise(now, &shape)
	var past []summary
	reached := 0.0
	for _, ls := range lessons {
		past, reached = append(past, summarise(ls, &shape)), reached+floats.Sum(ls.outcomes)
	}

	// A handful of outcomes cannot say which signals matter, only how many are reached.
	const handful = 30
	trust, level := reached/(reached+handful), math.Exp(logLevel(past, present))
	plainLevel := min(Limit, level*present.forecast/max(present.signals.dot(&plain), math.SmallestNonzeroFloat32))
	w := Weights{margin: margin(past)}
	for i := range shape {
		w.signals[i] = trust*level*shape[i] + (1-trust)*plainLevel*plain[i]
	}
	if s.subject == steplog.Accounts { // whose gains could be bought
		w.signals = withinLimit(w.signals, &present.signals)
	}
	w.signals[record] = max(w.signals[record], leastRecord)

	if spread != nil {
		together, sum := spread(w, s.leaders)
		w.crowding = crowding(lessons, sum, together)
	}
	return w.rounded()
}

// plainShape is the aged count of resharers, which ranks where the lessons cannot.
// The fewer of them there are of late, the further back it has to look.
func plainShape(now lesson) Signals {
	const few = 10
	resharers := 0.0
	for i := range now.signals {
		resharers += now.signals[i][standing]
	}
	return Signals{standing: resharers / (resharers + few), record: few / (resharers + few)}
}

// leastRecord gives every account that has been reshared some forecast, so that a set is filled.
const leastRecord = 1e-4

// summary is the leaders of a lesson by the fitted shape, taken together.
type summary struct {
	lag               float64
	signals           Signals
	forecast, outcome float64
}

func summarise(ls lesson, shape *Signals) summary {
	order := make([]int, len(ls.signals))
	for i := range order {
		order[i] = i
	}
	value := func(i int) float32 { return float32(ls.signals[i].dot(shape)) }
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(value(b), value(a)) })
	sum := summary{lag: ls.lag}
	for rank, i := range order {
		// Those that tie with the last come too, so that their order does not matter.
		if rank >= leaders && value(i) < value(order[leaders-1]) {
			break
		}
		if sum.signals.add(&ls.signals[i]); ls.outcomes != nil {
			sum.outcome += ls.outcomes[i]
		}
	}
	sum.forecast = sum.signals.dot(shape)
	return sum
}
