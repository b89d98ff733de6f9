package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// summary is the leaders of a lesson taken together, in such a way that no few of them can move it far.
type summary struct {
	lag               float64
	signals           Signals
	forecast, outcome float64
	momentum          float64 // high when their fresh resharers are many beside their forecast
	wholeMiss         float64 // see [summary.miss], but with every leader counted in full
}

// summarise counts no leader for more than the fifth, so that the level follows the typical leader.
// A group with one audience takes up only a few ranks, as the rest of it has little share.
func summarise(ls *lesson, shape *Signals) summary {
	const rank, mostOver = 5, 4 // outcomes vary more than forecasts, and may be so many times the fifth
	var forecasts, shares, outcomes, alone []float64
	for _, l := range ls.leaders {
		forecasts = append(forecasts, ls.signals[l.index].dot(shape)+tiny*tiny)
		shares = append(shares, l.share)
	}
	sum, greatest := summary{lag: ls.lag}, valueAt(rank, forecasts, shares)
	whole := summary{forecast: floats.Dot(shares, forecasts)}
	for i, l := range ls.leaders {
		whole.outcome += l.outcome
		scale := min(1, greatest/forecasts[i])
		shares[i] *= scale
		floats.AddScaled(sum.signals[:], shares[i], ls.signals[l.index][:])
		outcomes = append(outcomes, scale*l.outcome)
		alone = append(alone, scale*l.alone)
	}
	greatest = mostOver * (1 + valueAt(rank, alone, nil))
	for i, outcome := range outcomes {
		sum.outcome += outcome * greatest / max(greatest, alone[i])
	}
	sum.forecast = sum.signals.dot(shape)
	sum.wholeMiss = whole.miss()
	sum.momentum = momentum(ls, shape, shares)
	return sum
}

// momentum is that of a lesson's leaders, given the share of each that counts. Those with an audience of their own have most say, and
// none has more fresh resharers than the second. The constants keep a few fresh resharers from doubling it where there were none.
func momentum(ls *lesson, shape *Signals, shares []float64) float64 {
	const rank, sayRank, someLatest, someForecast, leastRatio = 2, 5, 0.3, 3, 0.05
	var latests, says []float64
	var fresh, forecast float64
	for i, l := range ls.leaders {
		latests = append(latests, shares[i]*ls.fresh[l.index])
		says = append(says, square(ls.says[l.index]))
	}
	mostSay := valueAt(sayRank, says, nil) // or one account with strangers for an audience would speak for a stream of regulars
	for i, l := range ls.leaders {
		says[i] = min(says[i], mostSay)
		forecast += says[i] * shares[i] * ls.signals[l.index].dot(shape)
	}
	greatest := valueAt(rank*mostSay, latests, says)
	for i := range latests {
		fresh += says[i] * min(latests[i], greatest)
	}
	return math.Log((fresh + someLatest + leastRatio*forecast) / (forecast + someForecast))
}

// valueAt returns the value at a rank, from the greatest down, where each takes up as many places as
// its say, or one if there are no says. It goes no further down than a fifth of all the places.
func valueAt(rank float64, values, says []float64) float64 {
	if says == nil {
		says = slices.Repeat([]float64{1}, len(values))
	}
	sorted, order := slices.Clone(values), make([]int, len(values))
	floats.Argsort(sorted, order)
	rank = min(rank, floats.Sum(says)/5)
	for _, i := range slices.Backward(order) {
		rank -= says[i]
		if rank <= tiny {
			return values[i]
		}
	}
	return 0
}

// miss is the logarithm of the factor by which the forecast fell short.
func (s summary) miss() float64 { return math.Log((s.outcome + 1) / (s.forecast + 1)) }

// logLevel predicts the miss of a forecast from those of the lessons that had ended by its time, which come first.
// It follows the latest misses, and allows for momentum by a ridge regression.
func logLevel(past []summary, now summary) float64 {
	const memory, ridge, usualSlope = 1.25, 0.03, 0.3
	say := func(s summary) float64 { return math.Exp2((past[len(past)-1].lag - s.lag) / memory) }
	var total, x, y, xx, xy float64
	for _, s := range past {
		total += say(s)
		x += say(s) * s.momentum
		y += say(s) * s.miss()
	}
	x, y = x/total, y/total
	for _, s := range past {
		dx := s.momentum - x
		xx += say(s) / total * dx * dx
		xy += say(s) / total * dx * (s.miss() - y)
	}
	slope := min(1, max(0, (xy+ridge*usualSlope)/(xx+ridge)))
	return y + slope*(now.momentum-x)
}
