package forecast

import (
	"slices"

	"bellwether/internal/greedy"
	"bellwether/internal/reach"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// teacher makes the lessons of a history.
type teacher struct {
	history
	audiences *audiences // nil unless the subjects are accounts
	window    reach.Window
	links     []reach.Step // a buffer
}

// lesson returns that of the ith time, without outcomes. It has the subjects that lead by any of several signals, as only those can become seeds.
func (t *teacher) lesson(i int) lesson {
	ls := lesson{start: t.times[i], lag: float64(t.steps.End()-t.times[i]) / float64(t.scale.ahead())}
	byName := t.steps.Order(t.subject)
	compare := func(a, b uint32) int { return byName(t.pool.subjects[a], t.pool.subjects[b]) }
	values := make([]float64, len(t.pool.subjects))
	for _, signal := range []int{latest, recent, standing, record} {
		for place := range uint32(len(values)) {
			values[place] = t.at(place, i)[signal]
		}
		ls.places = append(ls.places, greedy.Top(values, candidates, compare)...)
		if t.audiences != nil && (signal == recent || signal == standing) { // a group with one audience could take all those places
			for place := range values {
				values[place] *= t.audiences.sole[place]
			}
			ls.places = append(ls.places, greedy.Top(values, 2*leaders, compare)...)
		}
	}
	slices.SortFunc(ls.places, compare)
	ls.places = slices.Compact(ls.places)
	for _, place := range ls.places {
		say := 1.0
		if t.audiences != nil {
			say = t.audiences.sole[place]
		}
		ls.signals = append(ls.signals, *t.at(place, i))
		ls.says = append(ls.says, say)
	}
	return ls
}

// after returns the steps of the time ahead of a lesson.
func (t *teacher) after(ls *lesson) steplog.Steps {
	return t.steps.Between(ls.start, ls.start+t.scale.ahead())
}

func (t *teacher) openWindow(ls *lesson) {
	t.links = t.links[:0]
	for c := range t.after(ls).Chunks() {
		for i, source := range c.Source {
			t.links = append(t.links, reach.Step{Source: source, Target: c.Target[i], Cascade: c.Post[i]})
		}
	}
	t.window.Reset(t.links)
}

// count fills in a lesson's outcomes. It reports false if there is a gap in the stream, which says nothing about who is reshared.
func (t *teacher) count(ls *lesson) bool {
	if _, found := t.after(ls).First(); !found || len(ls.places) == 0 {
		return false
	}
	var reached []int
	if t.subject == steplog.Accounts {
		t.openWindow(ls)
		reached = t.window.Each(t.pool.at(ls.places...))
	} else { // a post or a tag reaches its own resharers and no further
		reached = t.after(ls).Resharers(t.subject, t.pool.at(ls.places...))
	}
	for _, n := range reached {
		ls.outcomes = append(ls.outcomes, float64(n))
	}
	return true
}

// lead fills in a lesson's leaders by some weights. Accounts lead as a set, in which an account that
// several reach counts once, so that one fake adds at most one to the outcome. Posts and tags lead each alone.
func (t *teacher) lead(ls *lesson, w *Weights) {
	if t.subject != steplog.Accounts {
		values := make([]float64, len(ls.signals))
		for i := range values {
			values[i] = w.Reach(ls.signals[i])
		}
		for _, i := range greedy.Top(values, leaders, func(a, b uint32) int { return int(a) - int(b) }) {
			l := leader{index: int(i), share: 1}
			if ls.outcomes != nil {
				l.outcome = ls.outcomes[i]
			}
			ls.leaders = append(ls.leaders, l)
		}
		return
	}
	ls.leaders = t.audiences.lead(ls, w)
	if ls.outcomes == nil {
		return
	}
	t.openWindow(ls)
	t.window.Begin()
	for i, l := range ls.leaders {
		account := t.pool.subjects[ls.places[l.index]]
		ls.leaders[i].outcome = float64(t.window.Gain(account))
		t.window.Add(account)
	}
}

// ceiling is all the accounts that have reshared anything, and as many more as were new in the latest time ahead.
func (t *teacher) ceiling() float64 {
	all := t.steps.Distinct(steplog.Target)
	earlier := t.steps.Between(step.NoTime, t.steps.End()-t.scale.ahead()).Distinct(steplog.Target)
	return float64(all + all - earlier)
}
