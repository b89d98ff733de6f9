package backtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/network"
	"gonum.org/v1/gonum/graph/simple"

	"bellwether/internal/tools/synth"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

const day = duration.Duration(24 * time.Hour)

var settings = Settings{Params: voting.Params{Tau: day, HalfLife: day, Horizon: 7 * day}, Beta: 0.05}

func timeline(records []step.Record) Timeline {
	return NewTimeline(dataset.New(records...).Set())
}

// withAnotherFuture replaces the steps after a time with ones that favour other accounts, and shuffles them all.
func withAnotherFuture(records []step.Record, after step.Time) []step.Record {
	random := rand.New(rand.NewPCG(1, 2))
	records = slices.Clone(records)
	for i := range records {
		if r := &records[i]; r.TargetTime > after {
			r.Source, r.TargetTime = synth.Name(200+random.IntN(9)), after+1+step.Time(random.Int64N(day.Micros()))
		}
	}
	random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	return records
}

func TestStepsAfterACutCannotChangeItsSeeds(t *testing.T) {
	records := slices.Collect(synth.Week(300, 4000, 1).First(4000))
	cut := records[2000].TargetTime
	var reports []Report
	for _, records := range [][]step.Record{records, withAnotherFuture(records, cut)} {
		plan := Plan{Timeline: timeline(records), Cuts: []step.Time{cut}, Window: day, K: 10}
		report, err := plan.Run(t.Context(), settings, Methods(settings, day))
		if err != nil {
			t.Fatal(err)
		}
		reports = append(reports, report)
	}
	for i, m := range reports[0].Methods {
		a, b := m.Cuts[0], reports[1].Methods[i].Cuts[0]
		if m.Variant != "" {
			continue // it is the best in hindsight, by design
		}
		if len(a.Seeds) != 10 || a.Count == b.Count || slices.Equal(a.Seeds, b.Seeds) == (m.Name == "hindsight") {
			t.Errorf("%s: %v reached %+v; with another future, %v reached %+v", m.Name, a.Seeds, a.Count, b.Seeds, b.Count)
		}
	}
}

func TestTuningCannotSeeTheWindowsItReportsOn(t *testing.T) {
	records := slices.Collect(synth.Week(300, 4000, 1).First(4000))
	cuts := timeline(records).Quantiles(4, day/10)
	var tunings []Tuning
	for _, records := range [][]step.Record{records, withAnotherFuture(records, cuts[2])} {
		plan := Plan{Timeline: timeline(records), Cuts: cuts, Window: 3 * day, K: 10}
		tuning, later, err := plan.Tune(t.Context(), snapshot.Live, settings)
		if err != nil || !slices.Equal(later.Cuts, cuts[2:]) || tuning.Settings == settings {
			t.Fatalf("tuned to %+v, to report on %v: %v", tuning, later.Cuts, err)
		}
		tunings = append(tunings, tuning)
	}
	if !reflect.DeepEqual(tunings[0], tunings[1]) {
		t.Errorf("%+v, and with another future %+v", tunings[0], tunings[1])
	}
}

func TestEachBaselineHasItsOwnFavourite(t *testing.T) {
	var records []step.Record
	add := func(source, audience string, accounts, times int, at duration.Duration) {
		for i := range accounts * times {
			target := fmt.Sprint(audience, i%accounts)
			records = append(records, step.Record{Source: source, Target: target, SourceTime: step.NoTime, TargetTime: step.Time(at.Micros()) + step.Time(i)})
		}
	}
	add("once loud", "a", 1, 100, day)
	add("once wide", "hub", 1, 1, day)
	add("hub0", "b", 20, 1, day)
	add("loud", "c", 1, 9, 9*day)
	add("wide", "d", 5, 1, 9*day)
	add("next", "e", 3, 1, 10*day)
	add("also next", "e", 2, 1, 10*day)
	add("other next", "f", 1, 1, 10*day)
	plan := Plan{Timeline: timeline(records), Cuts: []step.Time{step.Time((9*day + day/2).Micros())}, Window: day, K: 2}
	want := map[string][]string{
		"aged count": {"loud", "wide"}, "count": {"once loud", "hub0"}, "recent audience": {"wide", "loud"},
		"degree": {"hub0", "wide"}, "pagerank": {"hub0", "once wide"}, "hindsight": {"next", "other next"},
		"credit distribution": {"wide", "loud"}, "aged resharers": {"wide", "loud"},
	}
	report, err := plan.Run(t.Context(), settings, Methods(settings, day)[len(snapshot.Models):])
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range report.Methods {
		if got := m.Cuts[0].Seeds; m.Name != "best aged count" && !slices.Equal(got, want[m.Name]) {
			t.Errorf("%s picks %v; want %v", m.Name, got, want[m.Name])
		}
	}
}

func TestAResharerCountsOnceFromItsLatestReshare(t *testing.T) {
	var records []step.Record
	add := func(source string, at duration.Duration, targets ...string) {
		for i, target := range targets {
			records = append(records, step.Record{Source: source, Target: target, SourceTime: step.NoTime, TargetTime: step.Time(at.Micros()) + step.Time(i)})
		}
	}
	add("old", day, "a", "b", "c", "d", "e", "f") // 1.5 by the window; 3 by the half-life
	add("renewed", day, "a", "b")
	add("renewed", 2*day, "a", "b")        // 2
	add("loud", 2*day, "a", "a", "a", "a") // 1
	add("renewed", 2*day+day/4, "x", "y")
	add("loud", 2*day+day/4, "z")
	plan := Plan{Timeline: timeline(records), Cuts: []step.Time{step.Time((2*day + day/8).Micros())}, Window: day / 2, K: 3}
	report, err := plan.Run(t.Context(), settings, Methods(settings, plan.Window)[len(snapshot.Models):][:2])
	if err != nil {
		t.Fatal(err)
	}
	rival, count := report.Methods[0], report.Methods[1]
	if !slices.Equal(rival.Cuts[0].Seeds, []string{"renewed", "old", "loud"}) || rival.Curve[0].Ratio != 2 || *count.Curve[0].ResharersRatio != 0.5 {
		t.Errorf("got %+v, and the count %+v", rival, count)
	}
}

func TestCreditIsSharedAndPassedBack(t *testing.T) {
	var records []step.Record
	for i, pair := range []string{"ab", "ac", "bd", "cd", "xy"} {
		records = append(records, step.Record{Cascade: "p", Source: pair[:1], Target: pair[1:], SourceTime: step.NoTime, TargetTime: step.Time(i)})
	}
	data := timeline(records).data
	c, ids := newCredits(data, true), numbers(data, []string{"a", "b"})
	a, b := c.gain(ids[0]), c.gain(ids[1])
	c.chosen[ids[1]], c.round = true, c.round+1
	if after := c.gain(ids[0]); a != 4 || b != 1.5 || after != 2.5 {
		t.Errorf("a has %v, b has %v, and a after b %v", a, b, after)
	}
}

func TestTheBestHalfLifeIsNeverWorseThanTheOneInForce(t *testing.T) {
	plan := Plan{Timeline: timeline(slices.Collect(synth.Week(300, 4000, 1).First(4000))), Window: day / 2, K: 10}
	plan.Cuts = plan.Timeline.Quantiles(8, plan.Window)
	report, err := plan.Run(t.Context(), settings, Methods(settings, plan.Window))
	if err != nil {
		t.Fatal(err)
	}
	best := report.Methods[slices.IndexFunc(report.Methods, func(m Result) bool { return m.Name == "best aged count" })]
	for k, p := range best.Curve {
		if p.Ratio < 1 || p.Interval.Low > p.Ratio || p.Interval.High < p.Ratio {
			t.Errorf("at k = %d: %+v, %+v", k+1, p, p.Interval)
		}
	}
	if a := report.Methods[0].Accuracy; a == nil || a.Error > 2 || a.Ranges == 0 {
		t.Errorf("the forecast's accuracy is %+v", a)
	}
}

func TestTheRangesOfPostsAreScored(t *testing.T) {
	plan := Plan{Timeline: timeline(slices.Collect(synth.Week(1000, 12_000, 1).First(12_000))), Window: day / 2, K: 10}
	plan.Cuts = plan.Timeline.Quantiles(6, plan.Window)
	report, err := plan.Trends(t.Context(), settings, steplog.Posts)
	if err != nil {
		t.Fatal(err)
	}
	if a := report.Methods[0].Accuracy; a == nil || a.Ranges < 30 || a.Coverage < 0.7 {
		t.Errorf("the accuracy of the posts' forecasts is %+v", a)
	}
}

func TestAModelThatCannotRunFailsTheBacktest(t *testing.T) {
	plan := Plan{Timeline: timeline(slices.Collect(synth.Week(300, 100, 1).First(100))), Window: day, K: 1}
	plan.Cuts = plan.Timeline.Quantiles(2, plan.Window)
	if _, err := plan.Run(t.Context(), settings, []Method{Model("luck", settings), AgedCount(Baseline, day, day)}); err == nil {
		t.Error("no error")
	}
}

func TestPageRankAgreesWithGonum(t *testing.T) {
	data := timeline(slices.Collect(synth.Week(300, 1000, 1).First(1000))).data
	g, pairs := simple.NewDirectedGraph(), edges(data.Steps, nil)
	for _, e := range pairs {
		g.SetEdge(simple.Edge{F: simple.Node(e.target()), T: simple.Node(e.source())})
	}
	ranks := pageRanks(pairs, data.Names.Len())
	for u, want := range network.PageRankSparse(g, 0.85, 1e-13) {
		if got := ranks[u] / floats.Sum(ranks); math.Abs(got/want-1) > 1e-8 {
			t.Fatalf("account %d has %v; want %v", u, got, want)
		}
	}
}
