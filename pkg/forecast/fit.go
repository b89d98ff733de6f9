package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"bellwether/pkg/steplog"
)

// fit returns the weights that the history teaches.
func (t *teacher) fit(ctx context.Context) (Weights, error) {
	lessons := make([]lesson, len(t.times)-1)
	t.each(ctx, len(lessons), func(w *worker, i int) {
		lessons[i] = t.lesson(i)
		t.count(ctx, w, &lessons[i])
	})
	lessons = slices.DeleteFunc(lessons, func(ls lesson) bool { return ls.outcomes == nil })
	now := t.lesson(len(t.times) - 1)
	if len(lessons) == 0 {
		return unlearned(&now), ctx.Err()
	}
	taught := slices.Clone(lessons)
	if t.audiences != nil {
		t.each(ctx, len(lessons), func(_ *worker, i int) { taught[i] = t.audiences.discounted(lessons[i], t.scale.ahead()) })
	}
	shape := Weights{signals: newRegression(taught, 4*float64(t.scale.HalfLife)/float64(t.scale.Ahead)).fit()}
	past := make([]summary, len(lessons))
	t.each(ctx, len(lessons), func(w *worker, i int) {
		t.lead(ctx, w, &lessons[i], &shape)
		past[i] = summarise(&lessons[i], &shape.signals)
	})
	if ctx.Err() != nil {
		return Weights{}, ctx.Err()
	}
	t.lead(ctx, nil, &now, &shape)
	level := math.Exp(logLevel(past, summarise(&now, &shape.signals)))

	var usual Signals
	reached := 0.0
	for _, s := range past {
		usual.add(&s.signals)
		reached += s.outcome
	}
	w := Weights{signals: blend(&shape.signals, level, &usual, reached), ceiling: t.ceiling}
	if t.subject == steplog.Accounts { // whose gains could be bought
		w.signals = withinLimit(w.signals, &usual)
		w.margin = setMargin(past)
	} else {
		w.margin = itemMargin(lessons, past, &shape.signals)
	}
	w.signals[record] = max(w.signals[record], leastRecord)
	return w.rounded(), nil
}

// leastRecord gives every account that has been reshared some forecast, so that a set is filled.
const leastRecord = 1e-4

// blend sets a shape at a level, and leans it towards the aged count of resharers in a way that keeps the forecast for the
// usual signals. The fewer were reached, the further: a handful of outcomes cannot say which signals matter.
func blend(shape *Signals, level float64, usual *Signals, reached float64) (w Signals) {
	const handful, mostTrust = 30, 0.9
	plain := Signals{current: 1, record: 0.3}
	trust := mostTrust * reached / (reached + handful)
	plainLevel := min(Limit, level*usual.dot(shape)/max(usual.dot(&plain), math.SmallestNonzeroFloat32))
	floats.AddScaled(w[:], trust*level, shape[:])
	floats.AddScaled(w[:], (1-trust)*plainLevel, plain[:])
	return w
}

// unlearned is a share of the aged count of resharers. The fewer of them there are of late, the further back it has to look.
func unlearned(now *lesson) Weights {
	const few = 10
	if len(now.signals) == 0 {
		return Untrained
	}
	resharers := 0.0
	for i := range now.signals {
		resharers += now.signals[i][standing]
	}
	share := Untrained.signals[standing] / (resharers + few)
	return Weights{signals: Signals{standing: share * resharers, record: share * few}}.rounded()
}
