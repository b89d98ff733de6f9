package engine

import (
	"maps"
	"math"
	"slices"

	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/votes"
)

// twin is the model written down as plainly as possible, with nothing kept between questions.
type twin struct {
	spec    Spec
	steps   []votes.Vote
	follows map[pair]bool
	clock   step.Time
}

type pair struct{ u, v string }

// graph is what the twin makes of its steps at one moment.
type graph struct {
	p, q   map[pair]float64
	weight map[string]float64
	self   float64
	size   snapshot.Size
}

func (t *twin) fade(age step.Time) float64 {
	if t.spec.Model == snapshot.Paper {
		return 1
	}
	return math.Pow(2, -float64(age)/float64(t.spec.Params.HalfLife.Micros()))
}

func (t *twin) graph() graph {
	paper := t.spec.Model == snapshot.Paper
	steps := slices.DeleteFunc(slices.Clone(t.steps), func(s votes.Vote) bool { return s.Time < t.spec.Params.Floor(t.clock) })
	latest, last := map[string]step.Time{}, map[pair]step.Time{}
	for _, s := range steps {
		latest[s.Target] = max(latest[s.Target], s.Time)
		last[pair{s.Source, s.Target}] = max(last[pair{s.Source, s.Target}], s.Time)
	}
	vot := map[pair]float64{}
	for e := range t.follows {
		if paper {
			vot[e] = 1
		}
	}
	for e, time := range last {
		vot[e] = t.fade(latest[e.v] - time)
	}
	for _, s := range steps {
		vot[pair{s.Source, s.Target}] += s.Weight * t.fade(latest[s.Target]-s.Time)
	}

	g := graph{p: map[pair]float64{}, q: map[pair]float64{}, weight: map[string]float64{}}
	total := map[string]float64{}
	for e, x := range vot {
		total[e.v] += x
		g.weight[e.u], g.weight[e.v] = 0, 0
	}
	for e, x := range vot {
		if p := x / total[e.v]; p >= t.spec.Beta-1e-12 {
			g.p[e], g.q[e] = p, p
			if !paper {
				g.q[e] *= total[e.v] / (total[e.v] + 32)
			}
		}
	}
	for v := range g.weight {
		if time, reshared := latest[v]; paper || reshared {
			g.weight[v] = t.fade(t.clock - time)
		}
	}
	if paper {
		g.self = 1
	}
	g.size = snapshot.Size{Steps: len(steps), Accounts: len(g.weight), Edges: len(vot)}
	return g
}

// influence is all of φ.
func (g graph) influence() map[pair]float64 {
	phi := maps.Clone(g.q)
	for first, a := range g.q {
		for v := range g.weight {
			phi[pair{first.u, v}] += a * g.q[pair{first.v, v}]
		}
	}
	for u := range g.weight {
		phi[pair{u, u}] = g.self
	}
	return phi
}

// gain is σ(S ∪ {u}) − σ(S), term by term so that a small gain is not lost in a large spread.
func (g graph) gain(phi map[pair]float64, seeds []string, u string) float64 {
	gain := 0.0
	for v, w := range g.weight {
		for _, s := range seeds {
			w *= max(0, 1-phi[pair{s, v}])
		}
		gain += w * phi[pair{u, v}]
	}
	return gain
}
