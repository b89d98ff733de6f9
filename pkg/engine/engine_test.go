package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"bellwether/internal/tools/synth"
	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

const hour = duration.Duration(time.Hour)

var (
	ageing  = voting.Params{Tau: hour, HalfLife: hour, Horizon: 7 * hour}
	endless = voting.Params{Tau: hour, HalfLife: hour, Horizon: duration.Off}
	still   = voting.Params{Tau: hour, HalfLife: duration.Off, Horizon: duration.Off}
)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-13+1e-8*math.Abs(b) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func logOf(params voting.Params, steps []voting.Vote) *steplog.Log {
	log := steplog.New(steplog.Options{Params: params, Weights: true})
	for _, v := range steps {
		log.Apply(voting.Change{Vote: v})
	}
	return log
}

// opened returns a reader of some steps.
func opened(spec Spec, choice Choice, steps []voting.Vote) *Reader {
	return must(Open(context.Background(), spec, choice, logOf(spec.Params, steps).Steps()))
}

// walk sends one random stream to an engine and to its twin.
type walk struct {
	*rand.Rand
	log      *steplog.Log
	engine   *Engine
	trender  Trender
	twin     *twin
	now      step.Time
	accounts int
	coarse   bool // whole hours and equal weights, which makes ties
}

func newWalk(spec Spec, random *rand.Rand, accounts int) *walk {
	return &walk{
		Rand: random, log: logOf(spec.Params, nil), engine: must(New(spec)), accounts: accounts, now: 1e15,
		twin: &twin{spec: spec, follows: map[pair]bool{}},
	}
}

// reader brings the engine and the twin to the log's present.
func (w *walk) reader(choice Choice) *Reader {
	ctx, t := context.Background(), w.twin
	if !w.log.Steps().Whole() { // as a seeder loads afresh
		w.log = logOf(t.spec.Params, t.steps)
		for e := range t.follows {
			w.apply(step.OpFollow, voting.Vote{Source: e.u, Target: e.v})
		}
	}
	t.clock = step.NoTime
	for _, v := range t.steps {
		t.clock = max(t.clock, v.Time)
	}
	must(0, w.engine.Refresh(ctx, w.log.Steps()))
	return must(w.engine.Reader(ctx, choice))
}

func (w *walk) account() string {
	return fmt.Sprint("a", int(float64(w.accounts)*math.Pow(w.Float64(), 2.5)))
}

func (w *walk) apply(op step.Op, v voting.Vote) { w.log.Apply(voting.Change{Op: op, Vote: v}) }

func (w *walk) change() {
	const micros = step.Time(time.Hour / time.Microsecond)
	t, u, v := w.twin, w.account(), w.account()
	switch roll := w.IntN(400); {
	case u == v:
	case roll == 0:
		w.now += micros * step.Time(w.IntN(3000)) // thousands of half-lives
	case roll < 6 && roll > 1:
		w.rewind()
	case roll == 1:
		w.apply(step.OpErase, voting.Vote{Target: v})
		w.log.Wipe()
		w.log.Reclaim()
		t.steps = slices.DeleteFunc(t.steps, func(s voting.Vote) bool { return s.Source == v || s.Target == v })
		for e := range t.follows {
			if e.u == v || e.v == v {
				delete(t.follows, e)
			}
		}
	case roll < 20 && t.follows[pair{u, v}]:
		w.apply(step.OpUnfollow, voting.Vote{Source: u, Target: v})
		delete(t.follows, pair{u, v})
	case roll < 20:
		w.apply(step.OpFollow, voting.Vote{Source: u, Target: v})
		t.follows[pair{u, v}] = true
	case roll < 60 && len(t.steps) > 0:
		i := len(t.steps) - 1 - w.IntN(min(len(t.steps), 1+w.IntN(100)))
		w.apply(step.OpRetract, t.steps[i])
		t.steps = slices.Delete(t.steps, i, i+1)
	default:
		if roll%2 == 0 && u != "a0" { // a busy resharer, which has more sources than it counts for
			u, v = fmt.Sprint("a", 1+w.IntN(w.accounts)), "a0"
		}
		vote := voting.Vote{Source: u, Target: v, Weight: w.Float64(), Cascade: uint64(w.IntN(6))}
		vote.Tags = [][]string{nil, nil, {"x"}, {"Y", "x"}, {"y", "z"}}[w.IntN(5)]
		if vote.Cascade != 0 {
			vote.Post = fmt.Sprint("p", vote.Cascade)
		}
		vote.Time = w.now + step.Time(w.Int64N(int64(micros/20)))
		if w.IntN(4) == 0 { // out of order, and sometimes late
			vote.Time -= step.Time(w.Int64N(int64(9 * micros)))
		}
		w.now = max(w.now, vote.Time)
		if w.coarse {
			vote.Time, vote.Weight = vote.Time-vote.Time%micros, 1
		}
		w.apply(step.OpStep, vote)
		t.steps = append(t.steps, vote)
	}
}

// rewind retracts the latest step, which sets the clock back.
func (w *walk) rewind() {
	t := w.twin
	slices.SortFunc(t.steps, func(a, b voting.Vote) int { return cmp.Compare(a.Time, b.Time) })
	if len(t.steps) < 2 {
		return
	}
	w.apply(step.OpRetract, t.steps[len(t.steps)-1])
	t.steps = t.steps[:len(t.steps)-1]
	w.now = t.steps[len(t.steps)-1].Time
}

// checkSubjects requires the posts or the tags in order of their forecasts.
func checkSubjects(t *testing.T, w *walk, r *Reader, kind steplog.Subject) {
	t.Helper()
	want, got := w.twin.subjects(w.twin.counted(r.choice), kind), must(w.trender.Forecasts(t.Context(), r, kind, 99))
	for i, trend := range got {
		if s := want[trend.ID]; !near(trend.Expected, crowded(s.reach)) || trend.Audience != s.audience || i > 0 && trend.Expected > got[i-1].Expected*(1+1e-8) {
			t.Fatalf("%+v at place %d; want %+v", trend, i, s)
		}
		delete(want, trend.ID)
	}
	for id, s := range want {
		if s.resharers > 1 && s.reach > 1e-5 {
			t.Fatalf("%s is missing: %+v", id, s)
		}
	}
}

func TestMatchesTheTwinAfterEveryBatch(t *testing.T) {
	specs := []Spec{
		{Model: snapshot.Forecast, Params: ageing},
		{Model: snapshot.Forecast, Params: endless},
		{Model: snapshot.Forecast, Params: still},
		{Model: snapshot.Forecast, Params: ageing, columns: 6},
		{Model: snapshot.Live, Params: ageing},
		{Model: snapshot.Live, Params: endless},
		{Model: snapshot.Paper, Params: still},
	}
	for seed := range uint64(42) {
		spec := specs[seed%uint64(len(specs))]
		random := rand.New(rand.NewPCG(seed, 0))
		spec.Beta = []float64{0, 0.05, 0.25}[random.IntN(3)]
		t.Run(fmt.Sprint(spec.Model, "/", seed), func(t *testing.T) {
			t.Parallel()
			w := newWalk(spec, random, 4+random.IntN(30))
			w.coarse = random.IntN(3) == 0
			for range 40 {
				for range 1 + w.IntN(1<<w.IntN(9)) {
					w.change()
				}
				choice := withGiven(Choice{K: 1 + w.IntN(8)})
				for w.IntN(3) == 0 {
					choice.Ignore = append(choice.Ignore, w.account())
				}
				if w.IntN(4) == 0 {
					choice.Pin, choice.Exclude = []string{w.account()}, []string{w.account()}
				}
				r := w.reader(choice)
				g := w.twin.graph(choice)
				set, _, _ := w.engine.Solve(t.Context(), choice)
				afresh := must(Open(t.Context(), spec, choice, w.log.Steps()))
				choice.Pin = slices.DeleteFunc(slices.Clone(choice.Pin), func(pin string) bool { _, known := g.weight[pin]; return !known })
				for _, set := range []seedset.Set{set, r.Seeds(), afresh.Seeds()} {
					checkSet(t, g, choice, set)
				}
				checkSnapshot(t, g, r)
				checkSubjects(t, w, r, steplog.Posts)
				checkSubjects(t, w, r, steplog.Tags)
				if got, want := must(w.trender.Trends(t.Context(), r, 3)), must(new(Trender).Trends(t.Context(), afresh, 3)); rounded(got) != rounded(want) {
					t.Fatalf("kept current, the trends are\n%s\nand afresh\n%s", rounded(got), rounded(want))
				}
			}
		})
	}
}

// checkSet requires each seed to be the best at its turn, and of tied accounts the first by name.
func checkSet(t *testing.T, g plainGraph, choice Choice, set seedset.Set) {
	t.Helper()
	if got := (size{Steps: set.Steps, Accounts: set.Accounts, Edges: set.Edges, Kept: set.EdgesKept}); got != g.size {
		t.Fatalf("size %+v; want %+v", got, g.size)
	}
	phi, ids, spread := g.influence(), set.IDs(), 0.0
	for i, seed := range set.Seeds {
		want := g.gain(phi, ids[:i], seed.ID)
		spread += want
		if !near(seed.Gain, want) || seed.Pinned != (i < len(choice.Pin)) || seed.Audience != g.accounts[seed.ID].audience {
			t.Fatalf("seed %+v; want gain %v and %+v", seed, want, g.accounts[seed.ID])
		}
		want = g.rawGain(phi, ids[:i], seed.ID)
		for u, gain := range g.rivals(phi, choice, ids[:i]) {
			tied := math.Abs(gain-want) < 1e-13*want && want > 1e-6
			if !seed.Pinned && (gain > want && !near(gain, want) || tied && u < seed.ID) {
				t.Fatalf("seed %+v, but %s gains %v", seed, u, gain)
			}
		}
	}
	checkBound(t, g, phi, choice, set, spread)
}

// rivals gives the gain of each account that could follow those chosen.
func (g plainGraph) rivals(phi map[pair]float64, choice Choice, chosen []string) map[string]float64 {
	gains := map[string]float64{}
	for u := range g.weight {
		if !slices.Contains(chosen, u) && !slices.Contains(choice.Exclude, u) {
			gains[u] = g.rawGain(phi, chosen, u)
		}
	}
	return gains
}

// checkBound also requires that the search did not stop while there was something to gain.
func checkBound(t *testing.T, g plainGraph, phi map[pair]float64, choice Choice, set seedset.Set, spread float64) {
	t.Helper()
	ids := set.IDs()
	var rest []float64
	for _, gain := range g.rivals(phi, choice, ids) {
		if gain > 1.01e-12 {
			rest = append(rest, gain)
		}
	}
	if len(ids) > choice.K || len(ids) < choice.K && len(rest) > 0 || !near(set.Spread, spread) {
		t.Fatalf("%d of %d seeds with %v left, spread %v; want spread %v", len(ids), choice.K, rest, set.Spread, spread)
	}
	spread = g.rawSpread(phi, ids)
	ceiling := spread
	if g.forecast { // no account gains more than its forecast
		ceiling, rest = g.rawSpread(phi, choice.Pin), nil
		for u := range g.rivals(phi, choice, choice.Pin) {
			rest = append(rest, g.accounts[u].reach)
		}
	}
	slices.Sort(rest)
	ceiling += floats.Sum(rest[max(0, len(rest)-choice.K+len(choice.Pin)):])
	if want := max(1-1/math.E, spread/ceiling); ceiling > 1e-3 && !near(set.Bound, want) {
		t.Fatalf("bound %v; want %v", set.Bound, want)
	}
}

var decimals = regexp.MustCompile(`\d+\.\d+(e[-+]\d+)?`)

// rounded spells an answer with no rounding errors.
func rounded(answer any) string {
	return decimals.ReplaceAllStringFunc(string(must(json.Marshal(answer))), func(number string) string {
		return fmt.Sprintf("%.6g", must(strconv.ParseFloat(number, 64)))
	})
}

func checkSnapshot(t *testing.T, g plainGraph, r *Reader) {
	t.Helper()
	n := 0
	err := r.Edges(t.Context(), func(edge Edge) {
		if want, kept := g.p[pair{edge.Source, edge.Target}]; !kept || !near(edge.P, want) {
			t.Errorf("edge %+v; want p %v", edge, want)
		}
		n++
	})
	if n != len(g.p) || err != nil {
		t.Fatalf("%d edges; want %d: %v", n, len(g.p), err)
	}
}

func TestTwentyEqualEdgesSurviveTheDefaultBeta(t *testing.T) {
	for sources, want := range map[int]int{20: 20, 21: 0} {
		var steps []voting.Vote
		for u := range sources {
			steps = append(steps, voting.Vote{Source: fmt.Sprint(u), Target: "v", Time: 1, Weight: 0.1})
		}
		if set := opened(Spec{Model: snapshot.Paper, Params: still, Beta: 0.05}, Choice{K: 1}, steps).Seeds(); set.EdgesKept != want {
			t.Errorf("%d equal edges: %d kept; want %d", sources, set.EdgesKept, want)
		}
	}
}

func TestTagsAndIgnoreSelectSteps(t *testing.T) {
	spec := Spec{Model: snapshot.Live, Params: ageing, Tags: []string{"Éte", "ski"}}
	steps := []voting.Vote{
		{Source: "twice-tagged", Target: "x", Tags: []string{"éTE", "ski"}},
		{Source: "other-tag", Target: "x", Tags: []string{"news"}},
		{Source: "no-tag", Target: "x"},
		{Source: "boosted", Target: "bot", Tags: []string{"ski"}},
		{Source: "bot", Target: "y", Tags: []string{"ski"}},
	}
	if set := opened(spec, Choice{K: 9, Ignore: []string{"bot"}}, steps).Seeds(); set.Steps != 2 || !slices.Equal(set.IDs(), []string{"bot", "twice-tagged"}) {
		t.Errorf("got %d steps and seeds %v", set.Steps, set.IDs())
	}
}

func TestMemoryFollowsTheHorizon(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector, and other tests reach the same goroutines")
	}
	const perHour = 2000
	log, e, most := logOf(ageing, nil), must(New(Spec{Model: snapshot.Live, Params: ageing, Beta: 0.05})), 0
	for i := range 20 * 7 * perHour {
		now := step.Time(int64(i) * hour.Micros() / perHour)
		log.Apply(voting.Change{Vote: voting.Vote{Source: fmt.Sprint("s", i/3), Target: fmt.Sprint("t", i), Time: now, Weight: 1,
			Cascade: uint64(1 + i), Tags: []string{fmt.Sprint(i)}}})
		if i%perHour == 0 {
			log.Reclaim()
			steps := log.Steps()
			must(0, e.Refresh(t.Context(), steps))
			most = max(most, steps.Len(steplog.Accounts)*3/4, steps.Len(steplog.Posts), steps.Len(steplog.Tags), len(e.graph.accounts)*3/4)
		}
	}
	if most > 3*7*perHour {
		t.Errorf("it held the names of %d steps, in 20 horizons of %d new ones", most, 7*perHour)
	}
}

func TestAZeroSpecWorksAndACancelledCallFails(t *testing.T) {
	steps := logOf(voting.Params{}, week(1)).Steps()
	e, r := must(New(Spec{})), must(Open(t.Context(), Spec{}, Choice{K: 3}, steps))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, opening := Open(ctx, Spec{}, Choice{}, steps)
	_, learning := r.Learn(ctx, steplog.Posts)
	_, trending := new(Trender).Trends(ctx, r, 3)
	_, evidence := r.Evidence(ctx, r.Seeds().Seeds[0].ID)
	for i, err := range []error{opening, learning, trending, evidence, e.Refresh(ctx, steps)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
	must(0, e.Refresh(t.Context(), steps))
	if set, _, err := e.Solve(t.Context(), Choice{K: 3}); err != nil || len(set.Seeds) != 3 || rounded(set.Seeds) != rounded(r.Seeds().Seeds) {
		t.Errorf("after a cancelled refresh the seeds are %v: %v", set.Seeds, err)
	}
	if _, err := New(Spec{Model: "other"}); err == nil {
		t.Error("an unknown model was taken")
	}
}

func TestReplayGivesWhatOpenGives(t *testing.T) {
	spec, votes := Spec{Params: voting.Params{HalfLife: 6 * hour, Horizon: 42 * hour}, Beta: 0.05}, week(3)
	var times []step.Time
	for i := 500; i < len(votes); i += 900 {
		times = append(times, votes[i].Time)
	}
	visited := 0
	err := Replay(t.Context(), spec, Choice{K: 10}, logOf(spec.Params, votes).Steps(), times, func(at step.Time, r *Reader) error {
		got, want := r.Seeds(), opened(spec, Choice{K: 10}, votes[:500+900*visited+1]).Seeds()
		got.ComputedAt = want.ComputedAt
		if at != times[visited] || rounded(got) != rounded(want) {
			t.Errorf("at %v: got %s; want %s", at, rounded(got), rounded(want))
		}
		visited++
		return nil
	})
	if err != nil || visited != len(times) {
		t.Errorf("%d of %d times: %v", visited, len(times), err)
	}
}

func TestTheEngineOfARareTagAnswersAsTheWholeLogDoes(t *testing.T) {
	made := synth.Week(2000, 20_000, 4)
	made.Scenes = true
	spec := Spec{Params: voting.Params{HalfLife: 6 * hour, Horizon: 42 * hour}, Tags: []string{"Rare"}}
	log, e, choice := logOf(spec.Params, nil), must(New(spec)), withGiven(Choice{K: 5, Ignore: []string{synth.Name(7)}})
	var trender Trender
	for records := range slices.Chunk(slices.Collect(made.First(20_000)), 1000) {
		for i := range records {
			vote := spec.Params.Cast(&records[i])
			if vote.Cascade%12 == 0 {
				vote.Tags, vote.Text = append(slices.Clone(vote.Tags), "rare"), "about "+vote.Post
				log.Apply(voting.Change{Op: step.OpPost, Vote: voting.Vote{Post: vote.Post, Cascade: vote.Cascade, Source: "writer of " + vote.Post}})
			}
			log.Apply(voting.Change{Vote: vote})
		}
		log.Apply(voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: records[0].Source}})
		log.Wipe()
		must(0, e.Refresh(t.Context(), log.Steps()))
		kept, whole := must(e.Reader(t.Context(), choice)), must(Open(t.Context(), spec, choice, log.Steps()))
		got := rounded([]any{kept.Seeds().Seeds, must(trender.Trends(t.Context(), kept, 3)), must(kept.Search(t.Context(), steplog.Posts, "about", 3))})
		if want := rounded([]any{whole.Seeds().Seeds, trendsOf(whole, 3), must(whole.Search(t.Context(), steplog.Posts, "about", 3))}); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	if own, all := e.steps.Len(steplog.Posts), log.Steps().Len(steplog.Posts); 2*own > all {
		t.Errorf("the engine numbers %d posts, of the log's %d", own, all)
	}
}
