package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"bellwether/internal/analysis/activity"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

var spec = engine.Spec{Params: voting.Params{Tau: duration.Off, HalfLife: duration.Duration(day), Horizon: duration.Duration(7 * day)}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func at(text string) step.Time { return step.At(must(time.Parse("2006 Jan 2 15:04", "2025 "+text))) }

// fans gives a post that n accounts of its own reshare, one every five minutes.
func fans(author, post, when string, n int, tags ...string) (votes []voting.Vote) {
	for i := range n {
		votes = append(votes, voting.Vote{
			Source: author, Target: fmt.Sprint(post, "-fan", i), Post: post, Cascade: voting.Cascade(post), Text: "about " + post, Tags: tags,
			Time: at(when) + step.Time(i)*step.Time(5*time.Minute/time.Microsecond), Weight: 1,
		})
	}
	return votes
}

func logOf(votes ...[]voting.Vote) *steplog.Log {
	log := steplog.New(steplog.Options{Params: spec.Params})
	for _, v := range slices.Concat(votes...) {
		log.Apply(voting.Change{Vote: v})
	}
	return log
}

// threeWeeks has its second week from 8 to 15 March. ada leads that week, but is long forgotten by its end.
func threeWeeks() *steplog.Log {
	return logOf(
		fans("old", "o1", "Mar 1 00:00", 90), fans("bo", "b1", "Mar 5 10:00", 30), fans("cy", "c1", "Mar 7 12:00", 4),
		fans("ada", "a1", "Mar 8 01:00", 60, "Kites"), fans("a1-fan0", "a1", "Mar 8 09:00", 61, "Kites")[60:],
		fans("bo", "b2", "Mar 11 10:00", 10), fans("cy", "c2", "Mar 14 20:00", 25, "news"),
		fans("dee", "d1", "Mar 21 10:00", 40))
}

func secondWeek(steps steplog.Steps) Query {
	return Query{From: at("Mar 8 00:00"), To: at("Mar 15 00:00"), Spec: spec, Choice: engine.Choice{K: 3}, Steps: steps}
}

func reaches(items []activity.Item) (lines []string) {
	for _, item := range items {
		lines = append(lines, fmt.Sprintf("%s %d→%d", item.ID, item.Before.Reach, item.Reach))
	}
	return lines
}

func TestAReportGivesThePeriodsOwnFigures(t *testing.T) {
	d := must(Make(t.Context(), secondWeek(threeWeeks().Steps())))
	last, post := d.Sets[len(d.Sets)-1], d.Posts[0]
	for name, c := range map[string][2]any{
		"steps":        {[]int{d.Activity.Steps, d.Activity.Before.Steps}, "[96 123]"},
		"leaders":      {reaches(d.Activity.Items), "[ada 0→61 cy 4→25 bo 30→10 a1-fan0 0→1]"},
		"rose":         {reaches(d.Rose), "[ada 0→61 cy 4→25 a1-fan0 0→1]"},
		"fell":         {reaches(d.Fell), "[old 89→0 bo 30→10]"},
		"the top post": {[]any{post.ID, post.Text, post.Author, post.Audience, post.Carriers}, "[a1 about a1 ada 61 [{ada  60} {a1-fan0  1}]]"},
		"the top tag":  {[]any{d.Tags[0].Name, d.Tags[0].Audience, len(d.Tags)}, "[Kites 61 2]"},
		"stories":      {[]any{d.Stories[0].ID, d.Stories[0].Depth, len(d.Stories)}, "[a1 2 3]"},
		"the forecast": {last.Seeds[0].ID, "cy"},
		"missing":      {d.Missing, "[]"},
	} {
		if got := fmt.Sprint(c[0]); got != c[1] {
			t.Errorf("%s: got %s; want %s", name, got, c[1])
		}
	}
}

// historyOf keeps the set of each midnight from some time on, as a seeder does.
func historyOf(t *testing.T, steps steplog.Steps, from step.Time) History {
	t.Helper()
	store := must(history.Open(t.TempDir(), func(string) bool { return false }))
	t.Cleanup(func() { _ = store.Close() })
	view := must(store.View("all"))
	for midnight := from; midnight < steps.Clock(); midnight += step.Time(day.Microseconds()) {
		view.AddBackfilled(new(must(engine.Open(t.Context(), spec, engine.Choice{K: 3}, steps.At(midnight))).Seeds()), midnight)
	}
	return view.Timeline(history.Steps)
}

// outline is a report's JSON, with its forecasts to six decimals: the order of a sum changes the last.
func outline(d Data) string {
	var sets []string
	for _, set := range d.Sets {
		sets = append(sets, fmt.Sprintf("%s %q %.6f", set.AsOf, set.IDs(), set.Spread))
	}
	for _, r := range d.Rounds {
		sets = append(sets, fmt.Sprintf("%s %d %d %d %.6f", r.To, r.Seeds, r.Count, *r.Resharers, *r.Expected))
	}
	d.Sets, d.Rounds = nil, nil
	return fmt.Sprint(string(must(json.Marshal(d))), sets)
}

func TestAFileAndASeederGiveOneReport(t *testing.T) {
	steps := threeWeeks().Steps()
	q := secondWeek(steps)
	want := must(Make(t.Context(), q))
	if len(want.Rounds) != len(want.Sets) {
		t.Errorf("%d of %d sets are scored", len(want.Rounds), len(want.Sets))
	}
	for name, from := range map[string]string{"kept": "Mar 2 00:00", "younger than the period": "Mar 21 11:00"} {
		q.History = historyOf(t, steps, at(from))
		if got := must(Make(t.Context(), q)); outline(*got) != outline(*want) {
			t.Errorf("with a history that is %s, the report is\n%s\nwant\n%s", name, outline(*got), outline(*want))
		}
	}
}

func TestAReportSaysWhatASeederNoLongerHas(t *testing.T) {
	for _, c := range []struct {
		stepsFrom, setsFrom string
		steps               int
		want                string
	}{
		{"Mar 6 00:00", "Mar 2 00:00", 96, "do not cover the period before"},
		{"Mar 10 00:00", "Mar 2 00:00", 35, "begin at 11 Mar 2025, 10:00 UTC"},
		{"Mar 16 00:00", "Mar 2 00:00", 0, "no longer held"},
		{"Mar 6 00:00", "Mar 12 00:00", 96, "no forecast from before 11 Mar 2025, 10:45 UTC"},
	} {
		log := threeWeeks()
		past := historyOf(t, log.Steps(), at(c.setsFrom))
		log.Lacks(at(c.stepsFrom))
		q := secondWeek(log.Steps())
		q.History = past
		d := must(Make(t.Context(), q))
		listed := 0
		for _, post := range d.Posts {
			listed += post.Audience
		}
		if d.Activity.Steps != c.steps || listed != c.steps || len(d.Rose)+len(d.Fell) > 0 || !strings.Contains(fmt.Sprint(d.Missing), c.want) {
			t.Errorf("%+v: %d steps, %d in posts, %q rose, %q fell, and %q", c, d.Activity.Steps, listed, reaches(d.Rose), reaches(d.Fell), d.Missing)
		}
	}
}

func TestKeptRingsServeOnlyTheirOwnPeriod(t *testing.T) {
	for asOf, want := range map[string]bool{"Mar 15 00:00": true, "Mar 14 23:00": true, "Mar 14 12:00": false, "Mar 21 00:00": false} {
		for from, whole := range map[string]bool{"Mar 8 00:00": true, "Mar 10 00:00": false} {
			q := secondWeek(threeWeeks().Steps())
			q.From, q.Rings, q.RingsAsOf = at(from), new(rings.Report), at(asOf)
			if got := must(Make(t.Context(), q)).Rings == q.Rings; got != (want && whole) {
				t.Errorf("from %s, with rings as of %s: taken is %v", from, asOf, got)
			}
		}
	}
}

func TestThereIsNoReportWithoutSeeds(t *testing.T) {
	untagged := secondWeek(threeWeeks().Steps())
	untagged.Spec.Tags = []string{"none"}
	for _, q := range []Query{secondWeek(logOf().Steps()), untagged} {
		if _, err := Make(t.Context(), q); !errors.Is(err, ErrEmpty) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheFileHoldsItsModulesAndKeepsTextAsText(t *testing.T) {
	q := secondWeek(logOf(fans("</script><b>", "p", "Mar 9 10:00", 5)).Steps())
	d, files := must(Make(t.Context(), q)), fstest.MapFS{"static/report.js": {Data: []byte(`import {} from "./dom.js"`)}}
	var file strings.Builder
	if err := Write(&file, d, files); err == nil || file.Len() > 0 {
		t.Errorf("with files missing, it wrote %d bytes and gave %v", file.Len(), err)
	}
	for _, name := range []string{"dom.js", "bell.svg", "theme.css", "cards.css", "panel.css", "report.css"} {
		files["static/"+name] = new(fstest.MapFile)
	}
	if err := Write(&file, d, files); err != nil || !strings.Contains(file.String(), `"dom.js":"data:`) || strings.Contains(file.String(), "<b>") {
		t.Errorf("got %v and %s", err, &file)
	}
}

func TestTimesAreRoundAndWithinTheSteps(t *testing.T) {
	steps := logOf(fans("ada", "p", "Mar 1 10:30", 1), fans("ada", "q", "Mar 5 08:00", 1)).Steps()
	for _, c := range []struct {
		from, to step.Time
		every    time.Duration
		want     string
	}{
		{step.NoTime, step.NoTime, 0, "[1 10:29 2 00:00 3 00:00 4 00:00 5 00:00 5 08:00]"},
		{at("Jan 1 00:00"), at("Dec 1 00:00"), 0, "[1 10:29 2 00:00 3 00:00 4 00:00 5 00:00 5 08:00]"},
		{at("Mar 2 00:00"), at("Mar 4 00:00"), 24 * time.Hour, "[2 00:00 3 00:00 4 00:00]"},
		{at("Mar 2 09:05"), at("Mar 2 09:08"), time.Hour, "[2 09:05 2 09:08]"},
		{at("Mar 2 00:00"), at("Mar 4 00:00"), time.Second, "every would give 172800 sets"},
		{at("Mar 4 00:00"), at("Mar 2 00:00"), 0, "which is not earlier than to"},
		{at("Apr 1 00:00"), step.NoTime, 0, "is empty; the steps run from 2025-03-01T10:30:00Z"},
		{step.NoTime, at("Jan 1 00:00"), 0, "is empty"},
	} {
		times, err := Query{From: c.from, To: c.to, Every: c.every, Steps: steps}.times()
		var texts []string
		for _, t := range times {
			texts = append(texts, t.UTC().Format("2 15:04"))
		}
		if got := fmt.Sprint(texts, err); !strings.Contains(got, c.want) || err != nil && !errors.Is(err, ErrPeriod) {
			t.Errorf("%s to %s, every %v: %s; want %s", c.from, c.to, c.every, got, c.want)
		}
	}
}
