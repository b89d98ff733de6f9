package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const tiny = 1e-9

// regression finds how much the signals matter beside each other. It is a Poisson regression with an
// identity link and weights of at least 0, by multiplicative updates. Each lesson has a level of its own.
type regression struct {
	lessons []lesson
	says    []float64 // how much each lesson counts
	sums    []Signals // of each lesson's signals
	sum     Signals   // of those
	reached float64   // the sum of all outcomes
}

// newRegression halves a lesson's say with each memory of lag.
func newRegression(lessons []lesson, memory float64) regression {
	r := regression{sums: make([]Signals, len(lessons))}
	for i, ls := range lessons {
		ls = ls.weighed()
		r.lessons = append(r.lessons, ls)
		for j := range ls.signals {
			r.sums[i].add(&ls.signals[j])
		}
		r.sum.add(&r.sums[i])
		r.reached += floats.Sum(ls.outcomes)
	}
	mean := r.reached / float64(len(lessons))
	for _, ls := range r.lessons { // a busy day must not drown the others
		r.says = append(r.says, math.Exp2(-ls.lag/memory)/(floats.Sum(ls.outcomes)+mean/5+tiny))
	}
	return r
}

// weighed returns a lesson in which each subject's signals and outcome are scaled by its say, and none towers over the rest.
func (ls *lesson) weighed() lesson {
	const rank, most = 3, 1.5 // none counts for more than half as much again as the third
	sizes := make([]float64, len(ls.signals))
	for i := range sizes {
		sizes[i] = ls.signals[i][current] + ls.signals[i][standing] + tiny
	}
	weighed := lesson{lag: ls.lag, signals: slices.Clone(ls.signals), outcomes: slices.Clone(ls.outcomes)}
	greatest := most * valueAt(rank, sizes, ls.says)
	for i, size := range sizes {
		floats.Scale(ls.says[i]*min(1, greatest/size), weighed.signals[i][:])
		weighed.outcomes[i] *= min(1, greatest/size)
	}
	greatest = most * (1 + valueAt(rank, weighed.outcomes, ls.says))
	for i, outcome := range weighed.outcomes {
		weighed.outcomes[i] = ls.says[i] * min(outcome, greatest)
	}
	return weighed
}

// valueAt returns the value at a rank, from the greatest down, where each takes up as many places as
// its say. It goes no further down than a fifth of all the places.
func valueAt(rank float64, values, says []float64) float64 {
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

// gradient returns the two parts of the log-likelihood's gradient, which is up − down.
func (r regression) gradient(w *Signals) (up, down Signals) {
	for i, ls := range r.lessons {
		total := 1.0
		for j := range ls.signals {
			if s, outcome := &ls.signals[j], ls.outcomes[j]; outcome > 0 {
				floats.AddScaled(up[:], r.says[i]*outcome/(s.dot(w)+tiny*tiny), s[:])
				total += outcome
			}
		}
		floats.AddScaled(down[:], r.says[i]*total/(r.sums[i].dot(w)+tiny*tiny), r.sums[i][:])
	}
	return up, down
}

// fit returns the best weights, at a level that keeps the lessons' forecasts near their outcomes.
func (r regression) fit() (w Signals) {
	const rounds = 100
	for i, sum := range r.sum {
		if sum > 1 { // less than one resharer's worth is no evidence
			w[i] = 1 / sum
		}
	}
	for range rounds {
		up, down := r.gradient(&w)
		for i := range w {
			w[i] *= (up[i] + tiny) / (down[i] + tiny)
		}
	}
	w[record] = max(w[record], tiny)
	floats.Scale((r.reached+1)/(r.sum.dot(&w)+tiny), w[:])
	return w
}

// blend leans a shape towards the aged count of resharers, in a way that keeps the lessons' forecasts.
// The fewer were reached, the further: a handful of outcomes cannot say which signals matter.
func (r regression) blend(shape Signals) (w Signals) {
	const handful, mostTrust = 30, 0.9
	aged := Signals{current: 1, record: 0.3}
	trust := mostTrust * r.reached / (r.reached + handful)
	agedLevel := min(Limit, r.sum.dot(&shape)/max(r.sum.dot(&aged), math.SmallestNonzeroFloat32))
	floats.AddScaled(w[:], trust, shape[:])
	floats.AddScaled(w[:], (1-trust)*agedLevel, aged[:])
	return w
}

// withinLimit lowers the weights until a new resharer is worth no more than the [Limit]. It moves weight from signals
// that forget fast to those that forget slowly, which keeps the forecast for subjects with the typical signals.
func withinLimit(w Signals, typical *Signals) Signals {
	const limit = Limit * 0.999 // leaves room for rounding
	excess := func() float64 { return max(0, floats.Sum(w[:ownLatest])-limit) }
	for _, move := range [][2]int{
		{instant, latest}, {latest, recent}, {returning, current}, {recent, current},
		{returningRecord, record}, {current, standing}, {standing, record},
	} {
		from, to := move[0], move[1]
		if rate := typical[from] / typical[to]; rate < 1 {
			amount := min(w[from], excess()/(1-rate))
			w[from] -= amount
			w[to] += amount * rate
		}
	}
	floats.Scale(limit/(limit+excess()), w[:ownLatest])
	return w
}
