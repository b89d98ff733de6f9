package study

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/evaluate/study/traits"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// post adds a cascade in which so many of a source's own fans reshare it, a second apart.
func post(data *dataset.Set, source string, fans int) {
	cascade := uint32(len(data.Steps) + 1)
	for fan := range fans {
		data.Clock += 1_000_000
		data.Steps = append(data.Steps, dataset.Step{
			Source: data.Names.Intern(source), Target: data.Names.Intern(fmt.Sprint(source, fan)), Post: cascade, Time: data.Clock,
		})
	}
}

func TestVotingHidesTheHeldOutSteps(t *testing.T) {
	data := &dataset.Set{Names: new(steplog.Names)}
	post(data, "early", 10)
	post(data, "small", 5)
	post(data, "early", 2)
	post(data, "late", 13) // with the two before, the second half
	v, steps := Voting{K: 1, Tau: duration.Off, HeldOut: 0.5, Runs: 10_000}, 0
	if err := v.Run(t.Context(), data, func(string) { steps++ }); err != nil || steps != v.Steps() {
		t.Fatalf("%d of %d steps done: %v", steps, v.Steps(), err)
	}
	for i, want := range []int{13, 2} {
		for _, p := range v.Trials[i].Picks {
			if p.Reach[0].IS != want {
				t.Errorf("%s, %s: IS is %d; want %d", v.Trials[i].Name, p.Method, p.Reach[0].IS, want)
			}
		}
	}
}

func TestPruningDropsTheEdgesBelowEachBeta(t *testing.T) {
	data := &dataset.Set{Names: new(steplog.Names), Clock: 200}
	for _, sources := range []int{5, 15, 50, 120} {
		for u := range sources {
			data.Steps = append(data.Steps, dataset.Step{Source: data.Names.Intern(fmt.Sprint("s", u)), Target: data.Names.Intern(fmt.Sprint(sources)), Time: step.Time(u)})
		}
	}
	v := Voting{K: 3, Tau: duration.Off, HeldOut: 0.3, Runs: 2}
	if err := v.Run(t.Context(), data, func(string) {}); err != nil {
		t.Fatal(err)
	}
	for i, want := range []int{190, 70, 20, 5} {
		if p := v.Trials[0].Picks[i]; p.Edges != want {
			t.Errorf("%s kept %d edges; want %d", p.Method, p.Edges, want)
		}
	}
}

func TestPairsAreDistinctAndOweNothingToOrder(t *testing.T) {
	data := &dataset.Set{Names: new(steplog.Names)}
	z, _, a := data.Names.Intern("z"), data.Names.Intern("unpaired"), data.Names.Intern("a")
	data.Steps, data.Follows = []dataset.Step{{Source: z, Target: a}, {Source: z, Target: a}}, []dataset.Follow{{Source: a, Target: z}}
	g, accounts := pairs(data)
	if edges := slices.Collect(g.All); !slices.Equal(accounts, []uint32{a, z}) || !slices.Equal(edges, []diffusion.Edge{{Source: 1}, {Target: 1}}) {
		t.Errorf("got the accounts %v and the edges %v", accounts, edges)
	}
}

func TestRegimeNamesAPlantedPatternAndDoubtsNoise(t *testing.T) {
	g := smallWorld(200)
	a := newExperiment(g.Graph, quick, 0)
	planted, _ := a.network.Draw("DAS", a.random)
	r := Regime{Settings: quick}
	if err := r.study(t.Context(), g, planted, func() {}); err != nil {
		t.Fatal(err)
	}
	findings := strings.Join(r.findings(), "\n")
	if loss := r.Outcomes.of(IC, Constant).estimate(lost).Mean; !strings.Contains(findings, "network is DAS") || strings.Contains(findings, "chance") || loss < 10 {
		t.Errorf("the constant baseline loses %.1f%%, and the findings are:\n%s", loss, findings)
	}

	r = Regime{Settings: quick}
	if err := r.study(t.Context(), g, traits.Uniform(200, a.random), func() {}); err != nil {
		t.Fatal(err)
	}
	findings = strings.Join(r.findings(), "\n")
	if strings.Count(findings, "could be chance") < 2 {
		t.Errorf("of traits with no pattern, the findings are:\n%s", findings)
	}
}

func TestAnAccountsEdgesShareItsInfluence(t *testing.T) {
	g := diffusion.New(3, []diffusion.Edge{{Source: 0, Target: 1}, {Source: 0, Target: 2}, {Source: 1, Target: 2}})
	got := perEdge(g, traits.Traits{Influence: []float64{6, 4, 0}}).Influence
	if !slices.Equal(got, []float64{3, 4, 0}) {
		t.Errorf("got %v", got)
	}
}
