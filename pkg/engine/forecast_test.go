package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/internal/tools/synth"
	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

var daily = Spec{Params: voting.Params{Tau: hour, HalfLife: 24 * hour, Horizon: 168 * hour}}

func week(seed uint64) (steps []voting.Vote) {
	for r := range synth.Week(1000, 6000, seed).First(6000) {
		v := daily.Params.Cast(&r)
		v.Post = r.Cascade
		steps = append(steps, v)
	}
	slices.SortFunc(steps, func(a, b voting.Vote) int { return cmp.Compare(a.Time, b.Time) })
	return steps
}

// fakes returns what m new accounts might do for a client, by a random mix of tricks.
func fakes(random *rand.Rand, m int, client string, now step.Time) (steps []voting.Vote) {
	span := []int64{1, hour.Micros(), 100 * hour.Micros()}[random.IntN(3)] // the first ties all the times
	posts := []int{0, 1, 1 << 30}[random.IntN(3)]
	add := func(source, target string) {
		v := voting.Vote{Source: source, Target: target, Time: now - step.Time(random.Int64N(span)), Weight: 1}
		if posts > 0 {
			v.Cascade = 1 + uint64(random.IntN(posts))
		}
		steps = append(steps, v)
	}
	repeats, ring := []int{1, 2, 30}[random.IntN(3)], random.IntN(2) == 0
	for i := range m {
		for range repeats {
			add(client, fmt.Sprint("fake", i))
		}
		for j := 0; ring && j < m; j++ {
			if i != j {
				add(fmt.Sprint("fake", j), fmt.Sprint("fake", i))
			}
		}
	}
	return steps
}

// bursts is a stream in which an account's last few minutes say everything, so that a
// forecast with no limit would give each new resharer a weight of more than ten.
func bursts() (steps []voting.Vote) {
	for i := range 28 {
		start := step.Time(int64(i) * 6 * hour.Micros())
		for j := range 100 {
			time := start + step.Time(int64(j/5)*hour.Micros()/4)
			steps = append(steps, voting.Vote{Source: fmt.Sprint("star", i), Target: fmt.Sprint(i, "-", j), Time: time})
		}
	}
	return steps[:len(steps)-95]
}

func TestFakeAccountsBuyAtMostTwoEach(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector, and other tests reach the same goroutines")
	}
	for seed := range uint64(24) {
		random, honest := rand.New(rand.NewPCG(seed, 0)), week(seed)
		if seed%2 == 0 {
			honest = bursts()
		}
		m, now := 1+random.IntN(20), honest[len(honest)-1].Time

		// A new client, which may be very busy itself. The forecast learns from the fakes' steps too.
		steps := slices.Concat(honest, fakes(random, m, "client", now))
		for i := range 200 * random.IntN(2) {
			steps = append(steps, voting.Vote{Source: fmt.Sprint("other", i), Target: "client", Time: now})
		}
		if x, _ := opened(daily, Choice{K: 5}, steps).Explain(t.Context(), "client"); !(x.Gain > 0 && x.Reach <= 2*float64(m)) {
			t.Errorf("seed %d: %d fakes bought a new account %v", seed, m, x.Reach)
		}

		// A client that has an audience already.
		r := opened(daily, Choice{K: 1}, honest)
		before := r.Seeds()
		after, _ := opened(daily, r.Choice(), slices.Concat(honest, fakes(random, m, before.Seeds[0].ID, now))).Explain(t.Context(), before.Seeds[0].ID)
		if bought := after.Reach - before.Spread; !(bought > 0 && bought <= 2*float64(m)) {
			t.Errorf("seed %d: %d fakes took the first seed from %v to %v", seed, m, before.Spread, after.Reach)
		}
	}
}

func TestARingSharesOneAudience(t *testing.T) {
	steps := week(1)
	now := steps[len(steps)-1].Time
	for i := range 50 * 50 {
		if i/50 != i%50 {
			steps = append(steps, voting.Vote{Source: fmt.Sprint("ring", i/50), Target: fmt.Sprint("ring", i%50), Time: now})
		}
	}
	set := opened(daily, Choice{K: 50}, steps).Seeds()
	ring := slices.DeleteFunc(set.Seeds, func(s seedset.Seed) bool { return !strings.HasPrefix(s.ID, "ring") })
	if len(ring) > 10 || spreadOf(ring) > 2*50*1.1 {
		t.Errorf("a ring of 50 has %d seats, and gains of %v", len(ring), spreadOf(ring))
	}
}

func TestCascadesAndDelaysDoNotChangeAGain(t *testing.T) {
	steps, choice := week(1), withGiven(Choice{K: 20})
	want := opened(daily, choice, steps).Seeds()
	for i := range steps {
		steps[i].Weight = float64(i % 2)
		if i%3 == 0 {
			steps[i].Cascade, steps[i].Post = 0, ""
		}
	}
	if got := opened(daily, choice, steps).Seeds(); !slices.Equal(got.IDs(), want.IDs()) || !near(got.Spread, want.Spread) {
		t.Errorf("got %v; want %v", got.Seeds, want.Seeds)
	}
}

func TestLearningFindsWhatPredicts(t *testing.T) {
	// Twice a day another account has a burst that is over at once, while steady ones keep their regulars.
	var steps []voting.Vote
	for h := range 157 {
		time := step.Time(int64(h) * hour.Micros())
		for i := range 10 {
			steps = append(steps, voting.Vote{Source: fmt.Sprint("steady", i%5), Target: fmt.Sprint(h%10, "s", i), Time: time})
		}
		for i := 0; h%12 == 0 && i < 90; i++ {
			steps = append(steps, voting.Vote{Source: fmt.Sprint("flash", h), Target: fmt.Sprint(h, "f", i), Time: time})
		}
	}
	r := opened(daily, Choice{K: 1}, steps)
	set, counted := r.Seeds(), must(Leading(t.Context(), r.Steps().Between(r.steps.Clock()-step.Time(hour.Micros()), r.steps.Clock()), steplog.Accounts, 1))
	if set.Seeds[0].ID != "steady0" || counted[0].ID != "flash156" || set.Range == nil {
		t.Errorf("the seeds are %v with the range %v, and the most reshared of late %v", set.Seeds, set.Range, counted)
	}
}

func TestFewLessonsGiveASaneForecast(t *testing.T) {
	at := func(hours ...int) (steps []voting.Vote) {
		for i, h := range hours {
			steps = append(steps, voting.Vote{Source: fmt.Sprint("s", i%2), Target: fmt.Sprint("t", i), Time: step.Time(int64(h) * hour.Micros())})
		}
		return steps
	}
	for name, steps := range map[string][]voting.Vote{
		"no steps": nil, "one step": at(0), "no lesson": at(0, 1, 2), "one lesson": at(0, 0, 12), "a gap": at(0, 1, 2, 3, 150, 151), "one time": at(5, 5, 5, 5),
	} {
		set := opened(daily, Choice{K: 5}, steps).Seeds()
		if _, err := forecast.ParseWeights(set.Model.Weights); err != nil || len(set.Seeds) != min(2, len(steps)) || !(set.Spread <= 2*float64(len(steps))) {
			t.Errorf("%s: %+v, %v", name, set, err)
		}
	}
}

func TestErasureReachesTheLessons(t *testing.T) {
	steps, lessons := week(2), new(Lessons)
	log := logOf(daily.Params, steps)
	r := must(Open(t.Context(), daily, Choice{K: 1}, log.Steps()))
	before, gone := must(lessons.Learn(t.Context(), daily, steplog.Accounts, r.Steps())), r.Seeds().Seeds[0].ID
	log.Apply(voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: gone}})
	got := must(lessons.Learn(t.Context(), daily, steplog.Accounts, must(Open(t.Context(), daily, r.Choice(), log.Steps())).Steps()))
	never := opened(daily, Choice{}, slices.DeleteFunc(steps, func(v voting.Vote) bool { return v.Source == gone || v.Target == gone }))
	if want := never.Choice().Weights[steplog.Accounts]; got != want || got == before {
		t.Errorf("before the erasure %v, after it %v, and had it never been there %v", before, got, want)
	}
}

// The twin is too slow for a graph that fills many batches.
func TestOrderAndBatchingLeaveNoTrace(t *testing.T) {
	made := synth.Week(2000, 20_000, 3)
	params := voting.Params{Tau: hour, HalfLife: 12 * hour, Horizon: 84 * hour}
	for _, model := range []snapshot.Model{snapshot.Forecast, snapshot.Live} {
		var changes []voting.Change
		for r := range made.First(30_000) {
			changes = append(changes, voting.Change{Vote: params.Cast(&r)})
		}
		solve := func(batch int) []string {
			e, log := must(New(Spec{Model: model, Params: params, Beta: 0.05})), logOf(params, nil)
			for changes := range slices.Chunk(changes, batch) {
				log.Apply(changes...)
				must(0, e.Refresh(t.Context(), log.Steps()))
				_, _, _ = e.Solve(t.Context(), withGiven(Choice{K: 30}))
			}
			set, _, _ := e.Solve(t.Context(), Choice{K: 30})
			return append(set.IDs(), fmt.Sprintf("%.8g %d %d %v", set.Spread, set.Edges, set.EdgesKept, set.Model.Weights))
		}
		want, inOrder := solve(len(changes)), solve(150)
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
		if shuffled := solve(1000); !slices.Equal(inOrder, want) || !slices.Equal(shuffled, want) {
			t.Errorf("%s: at once %v\nin batches %v\nshuffled %v", model, want, inOrder, shuffled)
		}
	}
}

func TestAnyStepsAndSettingsGiveFiniteAnswers(t *testing.T) {
	lengths := []duration.Duration{duration.Duration(time.Microsecond), duration.Duration(time.Second), hour, 10_000 * hour, duration.Off}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		spec := Spec{Params: voting.Params{Tau: hour, HalfLife: lengths[random.IntN(5)], Horizon: lengths[1+random.IntN(4)]}}
		spec.Ahead = min(lengths[random.IntN(4)], spec.Params.Horizon/2)
		var steps []voting.Vote
		span := lengths[random.IntN(4)].Micros() * int64(1+random.IntN(20))
		for range 1 << random.IntN(9) {
			post := fmt.Sprint(random.IntN(9))
			steps = append(steps, voting.Vote{
				Source: fmt.Sprint(random.IntN(1 + random.IntN(9))), Target: fmt.Sprint(9 + random.IntN(40)), Post: post, Cascade: voting.Cascade(post),
				Time: step.Time(float64(span) * math.Pow(random.Float64(), float64(1+seed%5))),
			})
		}
		r := opened(spec, Choice{K: 5}, steps)
		set := r.Seeds()
		_, notFinite := json.Marshal([]any{set, trendsOf(r, 3), must(r.Evidence(t.Context(), "0"))})
		if _, err := forecast.ParseWeights(set.Model.Weights); err != nil || notFinite != nil || len(set.Seeds) == 0 {
			t.Errorf("seed %d, %+v: %v, %v, %+v", seed, spec, err, notFinite, set)
		}
	}
}
