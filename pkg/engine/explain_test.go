package engine

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

func busyWalk(spec Spec) *walk {
	w := newWalk(spec, rand.New(rand.NewPCG(5, 0)), 20)
	for len(w.twin.steps) < 80 {
		w.change()
	}
	return w
}

func TestExplanationsAgreeWithTheTwin(t *testing.T) {
	for _, spec := range []Spec{
		{Model: snapshot.Forecast, Params: ageing, Beta: 0.05}, {Model: snapshot.Live, Params: ageing, Beta: 0.05}, {Model: snapshot.Paper, Params: still},
	} {
		w, choice := busyWalk(spec), withGiven(Choice{K: 3})
		r := w.reader(choice)
		set := r.Seeds()
		g, ids := w.twin.graph(choice), set.IDs()
		phi := g.influence()
		for u := range g.weight {
			x, err := r.Explain(t.Context(), u)
			rank := slices.Index(ids, u) + 1
			gain, shortfall, firstHop := 0.0, 0.0, 0.0
			if rank > 0 {
				gain = set.Seeds[rank-1].Gain
			} else {
				gain = g.gain(phi, ids[:2], u)
				shortfall = set.Seeds[2].Gain - gain
			}
			for v, weight := range g.weight {
				firstHop += weight * g.q[pair{u, v}]
			}
			if g.forecast {
				firstHop = x.FirstHop
			}
			parts := 0.0
			for _, part := range x.Parts {
				parts += part.Gain
			}
			if err != nil || x.Audience != g.accounts[u].audience || math.Abs(parts-x.Gain) > 1e-9 || x.Rank != rank || !near(x.Gain, gain) || math.Abs(x.Shortfall-shortfall) > 1e-9 || !near(x.FirstHop, firstHop) ||
				!near(x.Reach, g.gain(phi, nil, u)) || !near(x.Own+x.FirstHop+x.SecondHop, x.Reach) {
				t.Errorf("%s: got %+v; want rank %d, gain %v, shortfall %v, first hop %v", spec.Model, x, rank, gain, shortfall, firstHop)
			}
			checkLists(t, g, phi, x)
		}
		if _, err := r.Explain(t.Context(), "stranger"); !errors.Is(err, ErrUnknown) {
			t.Error("explained an account that has no votes")
		}
	}
}

func TestAStarHasNoSecondHop(t *testing.T) {
	var steps []voting.Vote
	for i := range 200 {
		steps = append(steps, voting.Vote{Source: fmt.Sprint("hub", i%23), Target: fmt.Sprint(i % 60), Time: step.Time(i) * 1e6, Weight: 1, Cascade: 1})
	}
	r := opened(Spec{Params: ageing}, Choice{K: 3}, steps)
	for i := range 23 {
		if x := must(r.Explain(t.Context(), fmt.Sprint("hub", i))); x.FirstHop == 0 || x.SecondHop != 0 {
			t.Errorf("%s has hops of %v and %v", x.ID, x.FirstHop, x.SecondHop)
		}
	}
}

func checkLists(t *testing.T, g plainGraph, phi map[pair]float64, x Explanation) {
	t.Helper()
	u := x.ID
	for _, o := range x.Overlaps {
		if want := g.rawGain(phi, nil, u) - g.rawGain(phi, []string{o.ID}, u); !near(o.Shared, want) {
			t.Errorf("%s shares %v with %s; want %v", u, o.Shared, o.ID, want)
		}
	}
	for _, r := range x.Reaches {
		if !near(r.Phi, phi[pair{u, r.ID}]) || !slices.ContainsFunc(x.Links, func(l Link) bool { return l.Target == r.ID }) {
			t.Errorf("%s reaches %+v; want φ %v, and a link to it", u, r, phi[pair{u, r.ID}])
		}
	}
}

func TestEvaluatingTheFirstSeedsSuggestsTheRest(t *testing.T) {
	w, choice := busyWalk(Spec{Model: snapshot.Live, Params: ageing}), Choice{K: 5}
	r := w.reader(choice)
	set := r.Seeds()
	ids := set.IDs()
	x := r.Evaluate([]string{ids[1], "stranger", ids[0], ids[1]}, 3)
	var added []string
	for _, seed := range x.Additions {
		added = append(added, seed.ID)
	}
	firstTwo := set.Seeds[0].Gain + set.Seeds[1].Gain
	if !near(x.Spread, firstTwo) || !near(x.ChosenSpread, set.Spread) || !near(x.SameSize, firstTwo+set.Seeds[2].Gain) ||
		!slices.Equal(added, ids[2:]) || !slices.Equal(x.Unknown, []string{"stranger"}) {
		t.Errorf("got %+v against %+v", x, set.Seeds)
	}
}

func TestSearchFindsNamesAndTextsInAnyCaseAndWithoutAccents(t *testing.T) {
	log := logOf(ageing, nil)
	for i, source := range []string{"NASA_fan", "NASA_fan", "NASA_fan", "my-nasa", "my-nasa", "11348282", "ÉCOLE"} {
		log.Apply(voting.Change{Vote: voting.Vote{Source: source, Target: fmt.Sprint("t", i), Time: 1}})
	}
	log.Apply(
		voting.Change{Op: step.OpName, Vote: voting.Vote{Target: "11348282", TargetName: "NASA"}},
		voting.Change{Vote: voting.Vote{Source: "a", Target: "b", Time: 1, Post: "p", Cascade: voting.Cascade("p"), Text: "Hola, José", Tags: []string{"José"}}},
	)
	r := must(Open(t.Context(), Spec{Params: ageing}, Choice{}, log.Steps()))
	for text, want := range map[string][]Label{
		"@nasa": {{ID: "11348282", Name: "NASA"}, {ID: "NASA_fan"}, {ID: "my-nasa"}}, "ecole": {{ID: "ÉCOLE"}}, "1134": {{ID: "11348282", Name: "NASA"}},
		"nobody": nil, "#jose": {{ID: "p", Text: "Hola, José"}, {ID: "josé", Name: "José"}},
	} {
		var got []Label
		for _, kind := range steplog.Subjects {
			got = append(got, must(r.Search(t.Context(), kind, text, 5))...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v; want %v", text, got, want)
		}
	}
}

func TestAReaderStaysAtItsMomentWhileTheEngineGoesOn(t *testing.T) {
	w, choice := busyWalk(Spec{Params: ageing, Beta: 0.05}), withGiven(Choice{K: 3})
	r := w.reader(choice)
	set, _, _ := w.engine.Solve(t.Context(), choice)
	first := set.Seeds[0]
	var asking sync.WaitGroup
	for range 3 {
		asking.Go(func() {
			for range 20 {
				if x := must(r.Explain(t.Context(), first.ID)); x.Gain != first.Gain || x.Audience != first.Audience {
					t.Errorf("%+v is explained as %+v", first, x)
				}
			}
		})
	}
	for i := range 100 {
		w.apply(step.OpStep, voting.Vote{Source: first.ID, Target: fmt.Sprint("new", i), Time: w.now + 1})
		must(0, w.engine.Refresh(t.Context(), w.log.Steps()))
		_, _, _ = w.engine.Solve(t.Context(), choice)
	}
	asking.Wait()
}

func TestASmallAccountIsExplainedThoughTheSampleMissesItsResharers(t *testing.T) {
	spec, steps := daily, week(1)
	spec.columns = 10
	now := steps[len(steps)-1].Time
	steps = append(steps, voting.Vote{Source: "small", Target: "fan", Time: now}, voting.Vote{Source: "fan", Target: "friend", Time: now})
	x := must(opened(spec, Choice{K: 5}, steps).Explain(t.Context(), "small"))
	if len(x.Reaches) != 2 || x.Reaches[0].ID != "fan" || x.Reaches[1].ID != "friend" || x.Audience != 1 || x.Reach <= 0 {
		t.Errorf("got %+v", x)
	}
}
