package api_test

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/question"
	"bellwether/internal/seeder/api"
	"bellwether/internal/seeder/api/apitest"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

func TestHistoryOutlastsARestart(t *testing.T) {
	c, before := town(t)
	apitest.Keep(before)
	after := c.Send(c.Fans("dee", 40), c.Fans("bo", 3))
	c.StopSeeder()
	c.StartSeeder()
	c.Send()

	for _, at := range []any{before.Version, time.UnixMicro(before.Version).UTC().Format(time.RFC3339Nano)} {
		if then := get[seedset.Set](c, "/v1/seeds?at=%v", at); then.Version != before.Version || ids(then.Seeds) != "ada bo cy" {
			t.Errorf("at %v: %+v", at, then)
		}
	}
	c.refused(call{path: "/v1/seeds?at=7d"}, http.StatusNotFound, "the history begins at")

	d := get[api.Difference](c, "/v1/diff?from=%d", before.Version)
	if ids(d.Entered) != "dee" || ids(d.Left) != "cy" || len(d.Stayed) != 2 || d.Stayed[0].Rank != 2 || d.Stayed[0].PreviousRank != 1 {
		t.Errorf("diff: %+v", d)
	}
	rising := get[api.Risers](c, "/v1/rising?from=%d&limit=2", before.Version).Rising
	if len(rising) != 2 || rising[0].ID != "dee" || !near(rising[0].Growth, after.Seeds[0].Gain/before.Seeds[2].Gain) || rising[1].ID != "bo" {
		t.Errorf("rising: %+v", rising)
	}
	if points := get[api.Timeline](c, "/v1/history?from=%d&points=2", before.Version).Points; len(points) != 2 ||
		ids(points[0].Seeds) != "ada bo cy" || ids(points[1].Seeds) != "dee ada bo" {
		t.Errorf("history: %+v", points)
	}
	dee := get[api.AccountHistory](c, "/v1/history/account?id=dee&from=%d&points=2", before.Version)
	if p := dee.Points; len(p) != 2 || p[0].Gain != nil || p[1].Rank != 1 || !near(*p[1].Gain, after.Seeds[0].Gain) ||
		!dee.Since.After(before.AsOf) || dee.Since.After(after.AsOf) {
		t.Errorf("dee: %+v", dee)
	}
}

func TestScores(t *testing.T) {
	c := start(t)
	if card := get[score.Card](c, "/v1/scores"); len(card.Rounds) != 0 {
		t.Errorf("before any step: %+v", card)
	}
	c.Send(c.Fans("ada", 1))
	kafkatest.Eventually(t, "a round opens", func() bool { return len(get[score.Card](c, "/v1/scores").Rounds) == 1 })
	c.Send(c.Fans("ada", 4), c.Fans("bo", 2))
	kafkatest.Eventually(t, "it has ada's new fans alone", func() bool {
		card := get[score.Card](c, "/v1/scores")
		return card.Seeds == 4 && card.Count == 4 && card.Ratio == 1 && card.Rounds[0].Open
	})
}

func TestStaleSetsAreServedAndMarked(t *testing.T) {
	c, _ := town(t)
	if status := get[api.Status](c, "/v1/status"); status.Stale || status.HeardAt.IsZero() {
		t.Errorf("at first: %+v", status)
	}
	stream := c.listen(call{path: "/v1/seeds/stream"})
	c.StopIngest()
	stream.until("status", `"stale":true`)
	stream.until("set", `"stale":true`)
	if set := get[seedset.Set](c, "/v1/seeds"); !set.Stale || ids(set.Seeds) != "ada bo cy" {
		t.Errorf("got %+v", set)
	}
	if x := get[question.Explanation](c, "/v1/explain?id=ada"); x.Rank != 1 {
		t.Errorf("the votes in memory give %+v", x)
	}
	c.StopSeeder()
	c.StartSeeder()
	if a := c.refused(call{path: "/v1/explain?id=ada"}, http.StatusServiceUnavailable, "not loaded"); a.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestAnErasedAccountIsGoneFromEveryAnswerAndFile(t *testing.T) {
	c := start(t)
	const name = "ada-forgotten"
	c.configure("{sport: {tags: sport, k: 2}, campaign: {exclude: " + name + "}}")
	before := apitest.Keep(c.Send(c.Fans(name, 20, "sport"), c.Fans("ada", 9),
		[]step.Record{c.Step("ada", name), c.Step("bo", name), c.Step(name, "ada")}))
	mentions := func() (places []string) {
		for pattern := range api.Routes() {
			if strings.Contains(c.do(usual(pattern, "ada")).body, name) {
				places = append(places, pattern)
			}
		}
		if strings.Contains(ids(get[seedset.Set](c, "/v1/seeds?at=%d", before.Version).Seeds), name) {
			places = append(places, "a past set")
		}
		if strings.Contains(c.listen(call{path: "/v1/seeds/stream"}).next("set").data, name) {
			places = append(places, "the stream of sets")
		}
		if strings.Contains(c.listen(call{path: "/v1/changes/stream?after=0"}).next("change").data, name) {
			places = append(places, "the stream of changes")
		}
		_ = filepath.WalkDir(c.Settings.DataDir, func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Base(path) == ".cache" { // it follows at its checkpoints, which the commands' tests wait for
				return fs.SkipDir
			}
			if content, _ := os.ReadFile(path); strings.Contains(string(content), name) {
				places = append(places, path)
			}
			return nil
		})
		return places
	}
	if places := mentions(); len(places) < 15 {
		t.Fatalf("before the erasure it is only in %q", places)
	}
	c.Send([]step.Record{{Op: step.OpErase, Account: name}})
	if places := mentions(); len(places) > 0 {
		t.Errorf("it is still in %q", places)
	}
	c.refused(call{path: "/v1/explain?id=" + name}, http.StatusNotFound, "no step")
	kafkatest.Eventually(t, "a change tells of the shorter list", func() bool {
		changes := get[api.Changes](c, "/v1/changes?after=%d", before.Version).Changes
		return len(changes) > 1 && changes[len(changes)-1].SetVersion > before.Version
	})

	c.StopSeeder()
	c.StartSeeder()
	c.Send(c.Fans(name, 20))
	if places := mentions(); len(places) > 0 {
		t.Errorf("a restart and new steps brought it back to %q", places)
	}
}

// configure reloads the views, and waits for sets made with them.
func (c client) configure(views string) {
	c.t.Helper()
	c.Send()
	must(0, c.Settings.Seeding.Views.UnmarshalText([]byte(views)))
	c.Reload(c.t.Context(), c.Settings.Seeding)
	kafkatest.Eventually(c.t, "the views are in force", func() bool { return reflect.DeepEqual(c.Seeding().Views, c.Settings.Seeding.Views) })
	c.Send()
}

func TestAnEditOfAViewIsNotNews(t *testing.T) {
	c := start(t)
	before := apitest.Keep(c.Send(c.Fans("ada", 9, "sport"), c.Fans("bo", 30, "chess"), c.Fans("ada", 9, "chess")))
	c.configure("{sport: {tags: [sport, chess], k: 2}}")

	if set := get[seedset.Set](c, "/v1/seeds?view=sport"); ids(set.Seeds) != "bo ada" || len(set.Entered) > 0 || !slices.Equal(set.Break, []string{"view"}) {
		t.Errorf("the set: %+v", set)
	}
	changes := get[api.Changes](c, "/v1/changes?view=sport").Changes
	if last := changes[len(changes)-1]; last.Break == nil || len(last.Entered) > 0 || len(last.Members) != 2 {
		t.Errorf("the change: %+v", last)
	}
	from := before.Version + 1000 // the sets of one refresh differ by microseconds
	if r := get[api.Risers](c, "/v1/rising?view=sport&from=%d", from); len(r.Rising) > 0 || r.Break == nil {
		t.Errorf("rising: %+v", r)
	}
	if d := get[api.Difference](c, "/v1/diff?view=sport&from=%d", from); len(d.Entered) > 0 || d.Break == nil {
		t.Errorf("diff: %+v", d)
	}
	if p := get[api.Timeline](c, "/v1/history?view=sport&from=%d&points=2", from).Points; len(p) != 2 || p[1].Break == nil {
		t.Errorf("history: %+v", p)
	}
	if d := get[api.Difference](c, "/v1/diff"); d.Break != nil {
		t.Errorf("a view that was not edited: %+v", d)
	}
}

// threeDays sends a day at a time. Each has a new leader, whose steps are at noon.
func threeDays(t *testing.T) client {
	c := start(t)
	for day, leader := range []string{"ada", "=bo", "007"} {
		steps := c.Fans(leader, 10*(day+1))
		for i := range steps {
			steps[i].TargetTime = step.At(time.Date(2025, 3, 1+day, 12, 0, 0, 0, time.UTC))
		}
		c.Send(steps)
	}
	return c
}

func TestHistoryByTheStepsClock(t *testing.T) {
	c := threeDays(t)
	for asOf, want := range map[string]string{"2025-03-02": "ada true", "2025-03-02T12:00:00Z": "=bo false", "1d": "=bo false", "2030-01-01": "007 true"} {
		if set := get[seedset.Set](c, "/v1/seeds?nearest=true&as_of=%s", asOf); fmt.Sprint(set.Seeds[0].ID, " ", set.Nearest) != want {
			t.Errorf("as of %s: %+v; want %s", asOf, set, want)
		}
	}
	for _, asOf := range []string{"2025-03-02T06:00:00Z", "2030-01-01"} {
		c.refused(call{path: "/v1/seeds?as_of=" + asOf}, http.StatusNotFound, "a forecast from then ends at")
	}
	c.refused(call{path: "/v1/seeds?as_of=2025-02-01"}, http.StatusNotFound, "the history begins at 2025-03-01T12:00:00Z")
	c.refused(call{path: "/v1/seeds?at=2025-03-02"}, http.StatusNotFound, "as_of goes by the steps' own time")
	c.refused(call{path: "/v1/seeds?as_of=1d&at=1d"}, http.StatusBadRequest, "not both")
	c.refused(call{path: "/v1/seeds?as_of=monday"}, http.StatusBadRequest, "it must be a date")
	for _, period := range []string{"clock=steps&from=2d", "from=2025-03-01&to=2025-03-04"} {
		if line := get[api.Timeline](c, "/v1/history?%s", period); line.Clock != "steps" || len(line.Points) != 3 {
			t.Errorf("%s: %+v", period, line)
		}
		if d := get[api.Difference](c, "/v1/diff?%s", period); ids(d.Entered) != "007 =bo" {
			t.Errorf("%s: %+v", period, d)
		}
	}
}

func TestHistoryExports(t *testing.T) {
	c := threeDays(t)
	const path = "/v1/history/export?clock=steps"
	table := must(csv.NewReader(strings.NewReader(c.do(call{path: path}).body)).ReadAll())
	file := c.do(call{path: path + "&format=parquet"}).body
	rows := must(parquet.Read[api.HistoryRow](strings.NewReader(file), int64(len(file))))
	if len(rows) != 6 || len(table) != 7 {
		t.Fatalf("Parquet has %+v and CSV %q; want 1 + 2 + 3 seeds", rows, table)
	}
	cell := func(row int, column string) string { return table[row+1][slices.Index(table[0], column)] }
	for i, id := range []string{"ada", "=bo", "ada", "007", "=bo", "ada"} {
		set := get[seedset.Set](c, "/v1/seeds?as_of=%s", cell(i, "as_of"))
		seed := set.Seeds[rows[i].Rank-1]
		if seed.ID != id || rows[i].ID != id || rows[i].Gain != seed.Gain || !rows[i].AsOf.Equal(set.AsOf) ||
			cell(i, "id") != strings.Replace(id, "=", "'=", 1) || must(strconv.ParseFloat(cell(i, "gain"), 64)) != seed.Gain {
			t.Errorf("row %d is %+v and %q; want %+v", i, rows[i], table[i+1], seed)
		}
	}
	c.refused(call{path: path + "&format=json"}, http.StatusBadRequest, "csv or parquet")

	book := must(excelize.OpenReader(strings.NewReader(c.do(call{path: "/v1/seeds?format=xlsx"}).body)))
	defer book.Close()
	if rows := must(book.GetRows("Seeds")); rows[1][1] != "007" || rows[2][1] != "=bo" {
		t.Errorf("the workbook has %q", rows)
	}
}

func TestAPurgedAccountLeavesThePastAndMayReturn(t *testing.T) {
	c := start(t)
	before := apitest.Keep(c.Send(c.Fans("deleted", 20), c.Fans("ada", 9)))
	c.Send([]step.Record{{Op: step.OpPurge, Account: "deleted", SourceTime: step.NoTime, TargetTime: step.At(before.AsOf)}})
	for _, path := range []string{"/v1/seeds", "/v1/changes", "/v1/history", fmt.Sprint("/v1/seeds?at=", before.Version)} {
		if body := c.do(call{path: path}).body; strings.Contains(body, "deleted") || !strings.Contains(body, "ada") {
			t.Errorf("%s gives %s", path, body)
		}
	}
	back := c.Send(c.Fans("deleted", 30))
	c.StopSeeder()
	c.StartSeeder()
	c.Send()
	if set := get[seedset.Set](c, "/v1/seeds?at=%d", back.Version); ids(set.Seeds) != "deleted ada" {
		t.Errorf("after its return the seeds were %s", ids(set.Seeds))
	}
}
