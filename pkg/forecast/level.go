package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// plain is the forecast that needs no learning. It is about right for a steady account, and soon forgets a burst.
var plain = Signals{latest: 0.7, recent: 0.4, current: 0.3, record: 0.003}

// calibrate returns the weights that have a shape, and give the leaders of now the spread that they should have.
// The few greatest leaders count only in part, or one hit would set the level for all. The rest of theirs is the plain forecast's.
func calibrate(past []lesson, now *lesson, shape *Signals) Weights {
	const kneeOfTail, leastThreshold = 0.2, 0.22
	// Only the even lessons count, and a quiet one as no outcome, so that no stray step changes which lessons have a say.
	past = slices.DeleteFunc(slices.Clone(past), func(ls lesson) bool { return !ls.even })
	spread := expectedSpread(past, now)
	tailOfOwn := tail(now.values(func(s *Signals, l leader) float64 { return l.own * s.dot(shape) }))
	w := Weights{signals: *shape, knee: few + kneeOfTail*tailOfOwn}
	var typical Signals
	for _, l := range now.leaders {
		s := &now.signals[l.index]
		kept := w.kept(s.dot(shape))
		// Leaders far past the knee that share an audience count as one, or they would leave little of the spread to the rest.
		floats.AddScaled(typical[:], l.share*kept*min(1, l.own+kept), s[:])
	}
	level := spread / (typical.dot(shape) + tiny)
	floats.Scale(level, w.signals[:])
	w.knee *= level
	w.threshold = now.threshold(few+leastThreshold*spread, shortfall(past))
	w.signals = withinLimit(w.signals, &typical)
	return w
}

// expectedSpread is a sum of counts of distinct accounts: those that the leaders of past lessons reached, and those
// that reshare the leaders now. So one account adds little to it, whatever it does to the shape.
func expectedSpread(past []lesson, now *lesson) float64 {
	const ofReached, ofAudience, ofUnseen = 0.75, 0.33, 0.5
	// Without this limit, one backdated reshare could make a leader of an unknown account that was about to have a hit.
	const mostPerResharer = 6
	// Lessons say little of an audience more than so many times theirs, as at the start or after an outage.
	const mostGrowth = 4
	audienceOf := func(_ *Signals, l leader) float64 { return l.audience }
	reached := ofLate(past, func(s *Signals, l leader) float64 { return min(l.outcome, mostPerResharer*l.own*s[record]) })
	audience := trimmedSum(now.values(audienceOf))
	unseen := max(0, audience-mostGrowth*ofLate(past, audienceOf))
	return ofReached*reached + ofAudience*audience + ofUnseen*unseen
}

// values returns one for each leader.
func (ls *lesson) values(value func(*Signals, leader) float64) (values []float64) {
	for _, l := range ls.leaders {
		values = append(values, value(&ls.signals[l.index], l))
	}
	return values
}

// scaled returns the weights that have a shape, and would have been right for the leaders of late. It serves posts and tags, which
// differ too much in how fast they die for the plain forecast to help.
func scaled(past []lesson, shape *Signals) Weights {
	w := Weights{signals: *shape}
	reached := ofLate(past, func(_ *Signals, l leader) float64 { return l.outcome })
	expected := ofLate(past, func(s *Signals, _ leader) float64 { return s.dot(shape) })
	floats.Scale((reached+1)/(expected+1), w.signals[:])
	return w
}

// ofLate is a mean, in which the latest lessons count most, of the trimmed sum of a value over their leaders.
func ofLate(past []lesson, value func(*Signals, leader) float64) float64 {
	const memory = 0.6
	var sum, total float64
	for _, ls := range past {
		say := math.Exp2((past[len(past)-1].lag - ls.lag) / memory)
		sum += say * trimmedSum(ls.values(value))
		total += say
	}
	return sum / max(1, total)
}

// shortfall is the most by which a subject usually falls short of its plain forecast. It is large where bursts end at once.
func shortfall(past []lesson) float64 {
	greatest := make([]float64, max(1, len(past)))
	for i, ls := range past {
		for j := range ls.signals {
			greatest[i] = max(greatest[i], ls.signals[j].dot(&plain)-ls.outcomes[j])
		}
	}
	slices.Sort(greatest)
	return greatest[(len(greatest)-1)/2]
}

// threshold returns the least at which the leaders' excess is no more than what their
// audiences have beyond a floor, less a shortfall. So a resharer of many counts once in it.
func (ls *lesson) threshold(floor, shortfall float64) float64 {
	allowed := -shortfall
	for _, l := range ls.leaders {
		allowed += max(0, l.audience-floor)
	}
	allowed = max(0, allowed)
	threshold := floor
	for range ls.leaders { // Newton's method, which is exact once no more leaders drop out
		var excess, slope float64
		for _, l := range ls.leaders {
			if over := ls.signals[l.index].dot(&plain) - threshold; over > tiny {
				excess += l.share * over
				slope += l.share
			}
		}
		if excess <= allowed+tiny {
			break
		}
		threshold += (excess - allowed) / slope
	}
	return threshold
}

// few accounts are never too many for one leader, so that a tiny stream is not trimmed to nothing.
const few = 2

// trimmedSum counts no value for much more than two fifths of the tail.
func trimmedSum(values []float64) (sum float64) {
	most := few + 0.4*tail(values)
	for _, value := range values {
		sum += min(value, most)
	}
	return sum
}

// tail is the sum of all values but the three greatest.
func tail(values []float64) float64 {
	return floats.Sum(slices.Sorted(slices.Values(values))[:max(0, len(values)-3)])
}
