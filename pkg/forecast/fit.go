package forecast

import (
	"context"
	"slices"

	"bellwether/pkg/steplog"
)

// fit returns the weights that the history teaches.
func (t *teacher) fit(ctx context.Context) (Weights, error) {
	lessons := make([]lesson, len(t.times)-1)
	t.each(ctx, len(lessons), func(w *worker, i int) {
		lessons[i] = t.lesson(i)
		t.count(ctx, w, &lessons[i])
	})
	now := t.lesson(len(t.times) - 1)
	if len(now.signals) == 0 || ctx.Err() != nil {
		return Untrained, ctx.Err()
	}
	shape := Untrained
	if taught := eventful(lessons); len(taught) > 0 {
		r := newRegression(taught, 4*float64(t.scale.HalfLife)/float64(t.scale.Ahead))
		shape.signals = r.blend(r.fit())
	}
	t.each(ctx, len(lessons), func(w *worker, i int) { t.lead(ctx, w, &lessons[i], &shape) })
	if ctx.Err() != nil {
		return Weights{}, ctx.Err()
	}
	w := shape
	if t.subject == steplog.Accounts {
		for range 3 { // the level changes how far the leaders overlap, and the limit changes the shape
			t.lead(ctx, nil, &now, &w)
			w = calibrate(lessons, &now, &w.signals)
		}
		w.margin = setMargin(lessons, &shape.signals)
	} else {
		w = scaled(eventful(lessons), &shape.signals)
		w.margin = itemMargin(eventful(lessons), &shape.signals)
	}
	w.ceiling = t.ceiling
	w.signals[record] = max(w.signals[record], leastRecord)
	return w.rounded(), nil
}

func eventful(lessons []lesson) []lesson {
	return slices.DeleteFunc(slices.Clone(lessons), func(ls lesson) bool { return ls.quiet })
}

// leastRecord gives every account that has been reshared some forecast, so that a set is filled.
const leastRecord = 1e-4
