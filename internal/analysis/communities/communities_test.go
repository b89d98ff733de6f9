package communities

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// row is a step: its source, its target and its time in hours.
type row struct {
	source, target string
	hour           int
}

func stepsOf(rows []row) steplog.Steps {
	log := steplog.New(steplog.Options{Params: voting.Params{HalfLife: duration.Duration(time.Hour)}})
	log.Apply(voting.Change{Op: step.OpName, Vote: voting.Vote{Target: "in no step", TargetName: "Nobody"}},
		voting.Change{Op: step.OpName, Vote: voting.Vote{Target: "new", TargetName: "Newt"}})
	for _, r := range rows {
		log.Apply(voting.Change{Vote: voting.Vote{Source: r.source, Target: r.target, Time: step.Time(r.hour) * 3600e6}})
	}
	return log.Steps()
}

func partition(t testing.TB, rows []row) *Partition { return withCore(t, rows, coreTies) }

func withCore(t testing.TB, rows []row, ties int) *Partition {
	t.Helper()
	p, err := find(t.Context(), stepsOf(rows), ties)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// camps has accounts named a0, b0, … in which one reshare in twenty crosses to the next camp.
func camps(count, size int) (rows []row) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count * size * 10 {
		camp := i % count
		from := camp
		if random.IntN(20) == 0 {
			from = (camp + 1) % count
		}
		source, target := int(float64(size)*math.Pow(random.Float64(), 2)), random.IntN(size)
		if source != target {
			rows = append(rows, row{fmt.Sprintf("%c%d", 'a'+from, source), fmt.Sprintf("%c%d", 'a'+camp, target), 0})
		}
	}
	return rows
}

// The small graph goes to gonum whole, the next only after some levels here, and the last is split by its core.
func TestPlantedCampsAreFound(t *testing.T) {
	for _, c := range []struct{ size, core int }{{50, coreTies}, {2000, coreTies}, {2000, 4000}} {
		p, size := withCore(t, camps(4, c.size), c.core), c.size
		astray := 0
		for node := range p.Accounts {
			if node.Community != p.Of(node.ID[:1]+"0") {
				astray++
			}
		}
		if len(p.sizes) != 4 || astray > 4*size/100 || p.modularity < 0.65 || p.modularity > 0.75 {
			t.Errorf("camps of %d: got sizes %v, %d accounts astray and a modularity of %v", size, p.sizes, astray, p.modularity)
		}
	}
}

func TestCommunitiesThatOftenReshareEachOtherFormACamp(t *testing.T) {
	rows := camps(4, 200)
	for i := range 800 {
		rows = append(rows, row{fmt.Sprint("a", i%200), fmt.Sprint("c", i/4), 0}, row{fmt.Sprint("b", i%200), fmt.Sprint("d", i/4), 0})
	}
	p := partition(t, rows)
	r := p.Report(nil, nil)
	camp := func(id string) int { return r.Communities[p.Of(id)-1].Camp }
	if r.Count != 4 || len(r.Camps) != 2 || camp("a0") != camp("c0") || camp("b0") != camp("d0") {
		t.Errorf("got %+v", r)
	}
}

func TestTheOrderOfStepsChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var rows []row // with no structure, so that any change of order would show
	for range 6000 {
		rows = append(rows, row{fmt.Sprint("s", random.IntN(2000)), fmt.Sprint("t", random.IntN(2000)), random.IntN(9)})
	}
	seeds := []seedset.Seed{{Rank: 1, ID: rows[0].source}}
	for _, core := range []int{coreTies, 500} {
		answers := func() []any {
			p := withCore(t, rows, core)
			return []any{slices.Collect(p.Accounts), p.Report(seeds, nil), p.Drawing(seeds, 300)}
		}
		want := answers()
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		if !reflect.DeepEqual(answers(), want) {
			t.Errorf("with a core of %d ties, the partitions differ", core)
		}
	}
}

func TestTheBestAccountIsThatOfAPlainCount(t *testing.T) {
	for seed := range uint64(20) {
		random, rows := rand.New(rand.NewPCG(seed, 3)), camps(3, 40)
		for i := range rows {
			rows[i].hour = random.IntN(9)
		}
		p, seeds := partition(t, rows), []seedset.Seed{{ID: "a0"}, {ID: "b1"}}
		covered, latest := map[string]bool{"a0": true, "b1": true}, map[[2]string]float64{}
		for _, r := range rows {
			covered[r.target] = covered[r.target] || r.source == "a0" || r.source == "b1"
		}
		for _, r := range rows {
			if pair := [2]string{r.source, r.target}; !covered[r.target] && p.Of(r.source) == p.Of(r.target) {
				latest[pair] = max(latest[pair], math.Exp2(float64(r.hour)))
			}
		}
		aged := map[string]float64{}
		for pair, worth := range latest {
			aged[pair[0]] += worth
		}
		for _, c := range p.Report(seeds, nil).Communities {
			for id, worth := range aged {
				if p.Of(id) == c.ID && worth > aged[c.Best.ID] {
					t.Fatalf("seed %d: %s has %v, and the best, %s, %v", seed, id, worth, c.Best.ID, aged[c.Best.ID])
				}
			}
		}
	}
}

func star(source string, hour int, targets ...string) (rows []row) {
	for _, target := range targets {
		rows = append(rows, row{source, target, hour})
	}
	return rows
}

var small = slices.Concat(
	star("ada", 9, "a1", "a2", "a3", "a4", "a5", "a6", "a6"), star("a1", 9, "a2", "a3", "b1"),
	star("old", 0, "b1", "b2", "b3"), star("new", 9, "b2", "b3"), star("b1", 0, "b2"),
)

func TestReportNamesTheMissedCommunityAndItsBestAccount(t *testing.T) {
	p, seeds := partition(t, small), []seedset.Seed{{Rank: 1, ID: "ada"}, {Rank: 2, ID: "a pin with no steps"}}
	got := p.Report(seeds, nil)
	want := &Report{
		Accounts: 12, Count: 2, Modularity: got.Modularity, Missed: 2,
		Communities: []Community{
			{ID: 1, Size: 7, Camp: 1, Leaders: []string{"ada", "a1"}, Seeds: []string{"ada"}, Covered: 1},
			{ID: 2, Size: 5, Camp: 2, Leaders: []string{"old", "new", "b1"}, Seeds: []string{}, Best: &Best{"new", 2}},
		},
		Camps: []Camp{{1, 7, 1}, {2, 5, 0}},
		Links: []Link{{1, 1, 9}, {1, 2, 1}, {2, 2, 6}},
		Names: map[string]string{"new": "Newt"},
	}
	if !reflect.DeepEqual(got, want) || math.Abs(got.Modularity-(14.0/15-(17*17+13*13)/900.0)) > 1e-9 {
		t.Errorf("got %+v; want %+v", got, want)
	}
	if best := p.Report(seeds, []string{"new"}).Communities[1].Best; *best != (Best{"old", 3}) {
		t.Errorf("with new excluded the best is %+v", best)
	}
}

func TestDrawingHasTheSeedsAndThenTheBestConnected(t *testing.T) {
	got := partition(t, small).Drawing([]seedset.Seed{{Rank: 1, ID: "new", Gain: 2}}, 3)
	want := Drawing{[]Node{{"new", "Newt", 2, 2, 2, 1, 2}, {"ada", "", 1, 1, 6, 0, 0}, {"a1", "", 1, 1, 3, 0, 0}}, []Edge{{1, 2, 1}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v; want %+v", got, want)
	}
}

func TestAnErasedAccountIsNamedNowhere(t *testing.T) {
	p, seeds := partition(t, small).Without(func(id string) bool { return id == "new" || id == "ada" }), []seedset.Seed{{Rank: 1, ID: "ada"}}
	r := p.Report(seeds, nil)
	text := fmt.Sprint(r.Names, r.Communities, *r.Communities[1].Best, p.Drawing(seeds, 20), slices.Collect(p.Accounts))
	if regexp.MustCompile(`new|Newt|ada`).MatchString(text) || len(p.Drawing(seeds, 10).Nodes) != 10 {
		t.Errorf("got %s", text)
	}
}

func TestNoSteps(t *testing.T) {
	p := partition(t, nil)
	if r := p.Report(nil, nil); r.Count != 0 || r.Modularity != 0 || p.Of("ada") != 0 || len(p.Drawing(nil, 5).Nodes) != 0 {
		t.Errorf("got %+v", r)
	}
}

// BenchmarkLouvain sets gonum on a whole graph beside gonum on what the first levels leave.
func BenchmarkLouvain(b *testing.B) {
	steps := stepsOf(camps(4, 1000))
	pairs, _ := readPairs(b.Context(), steps)
	_, ties := pairs.degrees()
	g := pairs.graph(b.Context(), byTies(ties, steps.Accounts()), ties)
	g = g.merge(b.Context(), identity(g.nodes()))
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			g.modularize(1, rand.New(rand.NewPCG(1, 1)))
		}
	})
	b.Run("after-levels", func(b *testing.B) {
		for b.Loop() {
			louvain(b.Context(), g, 1)
		}
	})
}
