package notify

import (
	"cmp"
	"flag"
	"io"
	"maps"
	"slices"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/formats/load"
	"bellwether/internal/testkit/benchdata"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/dataset"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

const (
	minute   = step.Time(time.Minute / time.Microsecond)
	twoHours = 120 * minute
)

var hookSettings = flag.String("webhook", "", "settings of the replay's webhook, such as: per-hour: 0, top: 0")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// busiest returns the steps of the two hours that have most, which must be in order of time.
func busiest(steps []step.Record) (period []step.Record) {
	end := 0
	for i, first := range steps {
		for end < len(steps) && steps[end].TargetTime < first.TargetTime+twoHours {
			end++
		}
		if end-i > len(period) {
			period = steps[i:end]
		}
	}
	return period
}

// served is what a seeder has at one time.
type served struct {
	set    seedset.Set
	trends engine.Trends
	rings  *rings.Report
}

// serveFrom works out two hours with the default settings. As in a seeder, learning and rings run less often than the rest.
func serveFrom(t *testing.T, log *dataset.Log, start, every step.Time) (all []served) {
	ctx := t.Context()
	params := config.Decay{Tau: config.DefaultHalfLife}.Params(config.DefaultHalfLife)
	view := config.Defaults[config.Seeder]().Seeding.AllViews()[0]
	steps := log.Load(params, false).Steps()
	e, err := engine.New(view.Spec("", params))
	check(t, err)
	var trender engine.Trender
	var now served
	choice := view.Choice()
	for since := step.Time(0); since < twoHours; since += every {
		slow := since%(5*every) == 0
		if slow {
			choice.Weights = nil
		}
		check(t, e.Refresh(ctx, steps.At(start+since)))
		r, err := e.Reader(ctx, choice)
		check(t, err)
		if slow {
			choice.Weights = map[steplog.Subject]forecast.Weights{}
			for _, kind := range steplog.Subjects {
				choice.Weights[kind], err = r.Weights(ctx, kind)
				check(t, err)
			}
			now.rings, err = rings.Find(ctx, r.Steps(), rings.Options{})
			check(t, err)
		}
		now.set = r.Seeds()
		now.trends, err = trender.Trends(ctx, r.With(steplog.Posts, choice.Weights[steplog.Posts]).With(steplog.Tags, choice.Weights[steplog.Tags]), 100)
		check(t, err)
		all = append(all, now)
	}
	return all
}

// With -file STEPS -v, this gives the figures of docs/webhooks.md.
func TestTheBusiestTwoHoursGiveFewAlerts(t *testing.T) {
	var log *dataset.Log
	every := 10 * minute
	if *benchdata.File == "" {
		var records []step.Record
		for r := range synth.Week(3000, 1_000_000, 1).Steps() {
			records = append(records, r)
			if len(records) == 20_000 {
				break
			}
		}
		log = dataset.New(records...)
	} else {
		var err error
		log, err = load.Read(t.Context(), []string{*benchdata.File}, config.Files{Input: config.Input{InputFormat: "auto"}, DateOrder: "auto"}, io.Discard)
		check(t, err)
		every = minute
	}
	log.SortByTime()
	period := busiest(slices.DeleteFunc(slices.Collect(log.Records()), func(r step.Record) bool { return r.Op != step.OpStep }))
	start := period[0].TargetTime
	moments := serveFrom(t, log, start, every)

	run(t, *hookSettings, func(w *world) {
		began := time.Now()
		damper := seedset.Damper{Delay: time.Minute}
		for _, m := range moments {
			if change := damper.Observe(&m.set, time.Now()); change != nil {
				w.announce(*change)
			}
			w.edit(func() { w.trends, w.rings = &m.trends, m.rings })
			time.Sleep(time.Duration(every) * time.Microsecond)
		}
		kinds, alerts := map[string]int{}, 0
		toldAt := map[string]step.Time{}
		for _, m := range locked(w, &w.received) {
			if !slices.IsSortedFunc(m.Alerts, func(a, b Alert) int { return max(b.Audience, b.Size) - max(a.Audience, a.Size) }) {
				t.Errorf("the largest is not first in %+v", m.Alerts)
			}
			for _, a := range m.Alerts {
				alerts++
				kinds[a.Kind]++
				for _, name := range append(spellTags(append(a.Tags, a.Tag)), a.Post) {
					toldAt[name] = cmp.Or(toldAt[name], start+step.Time(a.At.Sub(began).Microseconds()))
				}
			}
		}
		t.Logf("%d steps from %v gave %d alerts: %v", len(period), start, alerts, kinds)
		if alerts == 0 || alerts > 30 {
			t.Errorf("got %d alerts", alerts)
		}
		logCatches(t, "posts", period, toldAt, func(r step.Record) []string { return []string{r.Cascade} })
		logCatches(t, "tags", period, toldAt, func(r step.Record) []string { return spellTags(r.Tags) })
	})
}

func spellTags(tags []string) (spelled []string) {
	for _, tag := range tags {
		spelled = append(spelled, "#"+step.CanonicalTag(tag))
	}
	return spelled
}

// logCatches says how many of the ten subjects with most resharers in the period were told of, and how early.
func logCatches(t *testing.T, kind string, period []step.Record, toldAt map[string]step.Time, subjects func(step.Record) []string) {
	arrivals := map[string][]step.Time{}
	seen := map[[2]string]bool{}
	for _, r := range period {
		for _, name := range subjects(r) {
			if name != "" && !seen[[2]string{name, r.Target}] {
				seen[[2]string{name, r.Target}] = true
				arrivals[name] = append(arrivals[name], r.TargetTime)
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(arrivals), func(a, b string) int { return cmp.Or(len(arrivals[b])-len(arrivals[a]), cmp.Compare(a, b)) })
	var minutes, shares []int
	for _, name := range names[:min(10, len(names))] {
		if at, told := toldAt[name]; told {
			had, _ := slices.BinarySearch(arrivals[name], at+1)
			minutes = append(minutes, int((at-arrivals[name][0])/minute))
			shares = append(shares, 100*had/len(arrivals[name]))
		}
	}
	t.Logf("%d of the ten largest %s were told: %v minutes after their first steps, with %v%% of their resharers", len(minutes), kind, minutes, shares)
}
