package forecast

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A margin is the logarithm of the factor that holds 80% of outcomes. One that is learned lies between the first two,
// as a range of more than ten times either way says nothing. One that is read may go up to the third.
const leastMargin, widestMargin, maxMargin = 0.01, math.Ln10, 10

// leastTrials is how many errors it takes to give a range.
const leastTrials = 3

// trial is a lesson that is forecast from those which had ended before it.
type trial struct {
	index    int
	logLevel float64
	say      float64
}

func trials(past []summary) iter.Seq[trial] {
	const memory = 8
	return func(yield func(trial) bool) {
		for i, s := range past {
			ended := 0
			for past[ended].lag >= s.lag+1 {
				ended++
			}
			if ended > 0 && !yield(trial{i, logLevel(past[:ended], s), math.Exp2((past[len(past)-1].lag - s.lag) / memory)}) {
				return
			}
		}
	}
}

// setMargin returns that of a set's spread, by a t-interval on the trials' errors, or 0 if they are too few.
// The level follows the typical leader, but an error is that of the whole set, which may be off the same way every time.
func setMargin(past []summary) float64 {
	var errors int
	var total, sum, windows float64
	for t := range trials(past) {
		errors++
		total += t.say
		sum += t.say * math.Abs(past[t.index].wholeMiss-t.logLevel)
		windows += min(1, past[t.index-1].lag-past[t.index].lag) // lessons that overlap are not independent
	}
	if errors < leastTrials {
		return 0
	}
	// The scale comes from the mean error, which one burst inflates less than it does the mean square.
	// The quantile is a little under 0.9, as a trial has less past to go on than a forecast, and errs more.
	t := distuv.StudentsT{Sigma: math.Sqrt(math.Pi/2) * sum / total, Nu: windows + 1}
	return min(widestMargin, max(leastMargin, t.Quantile(0.88)))
}

// itemMargin returns the least that would have held 80% of the outcomes of the trials' leaders, each alone, or 0 if the trials are too few.
func itemMargin(lessons []lesson, past []summary, shape *Signals) float64 {
	var errors int
	var needed, says []float64
	for t := range trials(past) {
		errors++
		ls := &lessons[t.index]
		for _, l := range ls.leaders {
			s := &ls.signals[l.index]
			expected := min(math.Exp(t.logLevel)*s.dot(shape), Limit*s[record])
			nearest := min(max(expected, l.outcome-0.5), l.outcome+0.5) // a range is shown in whole accounts
			miss := math.Log((nearest + 1) / (expected + 1))
			needed = append(needed, math.Sqrt(max(0, miss*miss-square(chance(expected)))))
			says = append(says, t.say)
		}
	}
	if errors < leastTrials || len(needed) == 0 {
		return 0
	}
	stat.SortWeighted(needed, says)
	return min(widestMargin, max(leastMargin, stat.Quantile(0.8, stat.Empirical, needed, says)))
}
