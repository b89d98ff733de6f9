package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A margin is the logarithm of the factor that holds 80% of outcomes. One that is learned lies between the first two,
// as a range of more than ten times either way says nothing. One that is read may go up to the third.
const leastMargin, widestMargin, maxMargin = 0.01, math.Ln10, 10

// held is the share of the trials that a range is to hold. It is under 80%, as a trial has less past to go on than a forecast, and errs more.
const held = 0.78

// leastTrials is how many errors it takes to give a range.
const leastTrials = 3

// trial is a lesson that is forecast from those which had ended before it.
type trial struct {
	*lesson
	before []lesson
	say    float64
	window float64 // the part of its time ahead that is not also the previous lesson's
}

func trials(past []lesson) (all []trial) {
	const memory = 8
	ended := 0
	first := slices.IndexFunc(past, func(ls lesson) bool { return !ls.quiet })
	for i := range past {
		ls := &past[i]
		for past[ended].lag >= ls.lag+1 {
			ended++
		}
		if ended > first && !ls.quiet {
			all = append(all, trial{ls, past[:ended], math.Exp2((past[len(past)-1].lag - ls.lag) / memory), min(1, past[i-1].lag-ls.lag)})
		}
	}
	return all
}

// setMargin returns that of a set's spread, by a t-interval on the trials' errors, or 0 if they are too few.
func setMargin(past []lesson, shape *Signals) float64 {
	all := trials(past)
	if len(all) < leastTrials {
		return 0
	}
	var total, sum, windows float64
	for _, t := range all {
		w := calibrate(t.before, t.lesson, shape)
		var expected, outcome float64
		for _, l := range t.leaders {
			expected += l.share * w.Reach(t.signals[l.index])
			outcome += l.outcome
		}
		total += t.say
		sum += t.say * math.Abs(math.Log((outcome+1)/(expected+1)))
		windows += t.window // lessons that overlap are not independent
	}
	// The scale comes from the mean error, which one burst inflates less than it does the mean square.
	t := distuv.StudentsT{Sigma: math.Sqrt(math.Pi/2) * sum / total, Nu: windows + 1}
	return min(widestMargin, max(leastMargin, t.Quantile((1+held)/2)))
}

// itemMargin returns the least that would have held the outcomes of the trials' leaders, each alone, or 0 if the trials are too few.
func itemMargin(past []lesson, shape *Signals) float64 {
	all := trials(past)
	var needed, says []float64
	for _, t := range all {
		w := scaled(t.before, shape)
		for _, l := range t.leaders {
			expected := w.Reach(t.signals[l.index])
			nearest := min(max(expected, l.outcome-0.5), l.outcome+0.5) // a range is shown in whole accounts
			miss := math.Log((nearest + 1) / (expected + 1))
			needed = append(needed, math.Sqrt(max(0, miss*miss-square(chance(expected)))))
			says = append(says, t.say*expected/(expected+few)) // chance alone covers a small forecast, whatever the margin
		}
	}
	if len(all) < leastTrials || len(needed) == 0 {
		return 0
	}
	stat.SortWeighted(needed, says)
	return min(widestMargin, max(leastMargin, stat.Quantile(held, stat.Empirical, needed, says)))
}
