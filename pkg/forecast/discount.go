package forecast

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"bellwether/pkg/step"
)

// discounted returns a lesson in which a resharer of unusually many accounts counts for less with each, in their signals and
// their outcomes alike. Otherwise a handful that reshare all the leaders would teach as much as hundreds.
func (a *audiences) discounted(ls lesson, ahead step.Time) lesson {
	const timesTheMean = 4
	usual := timesTheMean * floats.Sum(a.sources) / float64(len(a.sources))
	say := func(x listed) float64 { return square(min(1, usual/a.sources[x.resharer])) }
	ls.signals = slices.Clone(ls.signals)
	ls.outcomes = slices.Clone(ls.outcomes)
	var audience []listed
	places := make([]int, len(a.sources))
	for i, place := range ls.places {
		var all, kept, unused Signals
		audience = a.appendAt(audience[:0], places, place, ls.start)
		for _, x := range audience {
			a.rates.add(&all, &unused, ls.start-x.time, x.returned, 1)
			if say(x) < 1 {
				a.rates.add(&kept, &unused, ls.start-x.time, x.returned, say(x)-1)
			}
		}
		kept.add(&all)
		for j := range ownLatest {
			ls.signals[i][j] *= (kept[j] + tiny) / (all[j] + tiny)
		}
		later, keptLater := tiny, tiny
		for _, x := range a.steps[place] {
			if x.time > ls.start && x.time <= ls.start+ahead {
				later++
				keptLater += say(x)
			}
		}
		ls.outcomes[i] *= keptLater / later
	}
	return ls
}
