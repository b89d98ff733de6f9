package page_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"bellwether/internal/seeder"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/dataset"
	"bellwether/pkg/step"
)

// on dates steps at noon on a day of March 2025.
func on(day int, lists ...[]step.Record) []step.Record {
	records := slices.Concat(lists...)
	for i := range records {
		records[i].TargetTime = step.At(time.Date(2025, 3, day, 12, 0, 0, 0, time.UTC))
	}
	return records
}

// startDays has three days, which ada, bo and cy lead in turn.
func startDays(t *testing.T) suite {
	d := start(t)
	for i, leader := range []string{"ada", "bo", "cy"} {
		d.Send(on(i+1, d.Fans(leader, 10*(i+1))))
	}
	return d
}

func TestTheSliderAndTheDateGoByTheStepsClock(t *testing.T) {
	d := startDays(t)
	d.visit("range=7d")
	d.shows(seeds, "cy,bo,ada")
	d.shows("#earliest", "1 Mar 2025, 12:00")
	d.is("date.valueAsNumber", fmt.Sprint(time.Date(2025, 3, 3, 12, 0, 0, 0, time.UTC).UnixMilli()))
	d.shows("#zone", "UTC")

	// A link from the slider names the very set that it shows.
	d.press("t" + kb.PageDown)
	d.shows(seeds, "bo,ada")
	d.is("location.hash", "#as_of=2025-03-02T12:00:00Z&range=7d")
	d.shows("#banner p", "Past The seeds as of 2 Mar 2025, 12:00:00 UTC. Back to now")
	d.press(kb.Home)
	d.shows(seeds, "ada")
	d.press(kb.End)
	d.shows(state, "Live")

	d.is(`(date.value = "2025-03-02T18:30", date.dispatchEvent(new Event("change")))`, "true")
	d.shows(seeds, "bo,ada")
	d.says("#banner", "as of 2 Mar 2025, 12:00:00 UTC. It is the nearest set kept before 2 Mar 2025, 18:30:00 UTC.")
	if csv := string(d.download("#csv", "seeds-all.csv")); !strings.Contains(csv, "1,bo,") {
		t.Errorf("the download is not the set shown: %q", csv)
	}
}

func TestALinkToThePastSaysWhatItShows(t *testing.T) {
	d := startDays(t)
	d.visit("as_of=2031-01-01T00:00:00Z")
	d.says("#banner", "as of 3 Mar 2025, 12:00:00 UTC. There is no later set, so none for 1 Jan 2031, 00:00:00 UTC.")
	d.visit("as_of=2020-01-01T00:00:00Z")
	d.says("#notice", "No seeds at that time")

	d.visit("as_of=2025-03-02T12:00:00Z")
	d.shows(state, "Past")
	d.StopIngest()
	d.shows(state, "Stale,Past")
	d.StopSeeder()
	d.shows(state, "Disconnected,Past")
	d.is(`location.hash = "#as_of=2025-03-01T12:00:00Z"`, "#as_of=2025-03-01T12:00:00Z")
	d.says("#banner", "as of 2 Mar 2025, 12:00:00 UTC. Those of 1 Mar 2025, 12:00:00 UTC could not be loaded.")
	d.shows(seeds, "bo,ada")
}

func TestTheTimeThatTheBannerShowsLeadsToItsSet(t *testing.T) {
	d := startDays(t)
	late := on(3, d.Fans("dee", 90))
	for i := range late {
		late[i].TargetTime += step.Time((time.Hour + 42*time.Second + 400*time.Microsecond).Microseconds())
	}
	d.Send(late)
	d.Send(on(5, d.Fans("eve", 500)))
	const banner = "Past The seeds as of 3 Mar 2025, 13:00:43 UTC. Back to now"
	d.visit("")
	d.says(seeds, "eve")
	d.is(`(date.value = "2025-03-03T13:00:43", date.validity.valid && date.dispatchEvent(new Event("change")))`, "true")
	d.shows("#banner p", banner)
	for _, time := range []string{"2025-03-03T15:00:43+02:00", "2025-03-03T08:00:43-0500", "2025-03-03T13:00:43", "1741006843", "1741006842000400"} {
		d.visit("as_of=" + time)
		d.shows("#banner p", banner)
		d.shows(seeds, "dee,cy,bo")
	}
	d.visit("as_of=Tuesday")
	d.says("#notice", "That time cannot be shown")
}

// backfill stores two days, which ada and bo lead in turn. The seeder must be stopped.
func (d suite) backfill() {
	steps := slices.Concat(on(1, d.Fans("ada", 5, "sport")), on(2, d.Fans("bo", 9, "sport")))
	d.must(seeder.Backfill{
		Settings: d.Settings, Ask: true, Notes: io.Discard, Load: func() (*dataset.Log, error) { return dataset.New(steps...), nil },
	}.Run(d.t.Context()))
}

func TestAHistoryCanBeSeenBeforeTheFirstLiveSet(t *testing.T) {
	d := start(t)
	d.StopSeeder()
	d.Settings.DataDir = t.TempDir()
	d.backfill()
	d.StopIngest()
	d.StartSeeder()
	d.visit("")
	d.says("#notice", "Waiting for the steps")
	d.says("#notice", "has a history from 1 Mar 2025")
	d.press("t" + kb.Home)
	d.shows(seeds, "ada")
	d.visit("as_of=2025-03-02T12:00:00Z")
	d.shows(seeds, "bo,ada")
	d.shows("#banner p", "Past The seeds as of 2 Mar 2025, 12:00:00 UTC. Back to now")
	d.is("[slider.checkVisibility(), date.checkVisibility(), date.value]", "true,true,2025-03-02T12:00")
}

func TestAViewWithOnlyAHistoryHasATimeBar(t *testing.T) {
	d := start(t)
	d.StopSeeder()
	d.backfill()
	d.StartSeeder()
	look := func(view string) {
		d.visit("view=" + view)
		d.says("#notice", "it has a history from 1 Mar 2025")
		d.press("t" + kb.Home)
		d.shows(seeds, "ada")
	}
	look("all")
	d.Send(on(28, d.Fans("cy", 3)))
	look("sport")
}

// awaitRound waits until the seeds are being scored, so that the next steps count as their outcome.
func (d suite) awaitRound() {
	kafkatest.Eventually(d.t, "a round opens", func() bool {
		card, err := d.Scores("all")
		return err == nil && len(card.Rounds) > 0
	})
}

func TestAPastTimeShowsNoLaterOutcome(t *testing.T) {
	d := start(t)
	d.visit("range=7d")
	d.Send(on(1, d.Fans("ada", 10)))
	d.says(".score .blank", "scored on the steps")
	d.awaitRound()
	d.Send(on(3, d.Fans("bo", 30)))
	d.says(".score .summary", "0 of 1 fell")
	d.press("t" + kb.Home)
	d.shows(seeds, "ada")
	d.says(".score", "No outcome is on record from before that time")
}

func TestATagsPanelGoesToThePastToo(t *testing.T) {
	d := start(t)
	d.Send(on(1, d.Fans("ada", 5, "kites")))
	d.Send(on(3, d.Fans("bo", 30, "kites")))
	d.visit("tag=kites&range=7d")
	d.shows("#panel .name", "bo,ada")
	d.press("t" + kb.Home)
	d.shows("#panel .name", "ada")
	d.says(".verdict", "up to 1 Mar 2025, 12:00")
}

func TestPanelsGoByTheLinksTimeAndNotByTheNearestSet(t *testing.T) {
	d := start(t)
	p := d.proxy()
	kept := d.Send(on(1, d.Fans("ada", 5)))
	steps := on(2, d.Fans("bo", 14, "kites"))
	for i := range steps {
		steps[i].Cascade = "kites"
	}
	d.Send(steps, on(4, d.Fans("cy", 1)))
	p.answer("/v1/seeds", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("tag") == "" {
			_ = json.NewEncoder(w).Encode(kept)
		} else {
			p.seeder.ServeHTTP(w, r)
		}
	})
	d.open(p.url + "#as_of=2025-03-03T16:00:00Z&post=kites")
	d.says("#banner", "The seeds as of 1 Mar 2025")
	d.says(".verdict", "14 accounts have reshared it")
	d.open(p.url + "#as_of=2025-03-03T16:00:00Z&tag=kites")
	d.says(".verdict", "14 steps with this tag")
	d.open(p.url + "#as_of=2025-03-01T16:00:00Z&post=kites")
	d.says("#panel", "no step of this post up to 1 Mar 2025, 16:00:00 UTC. It may not have been posted or reshared yet")
}

func TestTheWarningOfLateStepsEndsOnceOthersCount(t *testing.T) {
	d := start(t)
	d.Send(on(20, d.Fans("ada", 3)))
	d.Send(on(1, d.Fans("bo", 5)))
	d.visit("")
	d.shows(state, "Late steps")
	d.Send(on(21, d.Fans("ada", 3)))
	d.shows(state, "Live")
}

func TestAnOpenPastPageForgetsAnErasedAccount(t *testing.T) {
	d := startDays(t)
	d.Send(on(4, d.Fans("bo", 90)))
	d.Send(on(5, d.Fans("dee", 1)))
	d.visit("as_of=2025-03-04T12:00:00Z&range=7d")
	d.says("#rising", "bo")
	spread := texts(".tile:first-child strong")
	before := d.value(spread)
	d.Send([]step.Record{{Op: step.OpErase, Account: "bo"}})
	d.is(`document.querySelector("[data-key=bo]")`, "null")
	d.shows(seeds, "cy,ada")
	d.is(fmt.Sprintf("%s != %q", spread, before), "true")
}

func TestNothingIsComparedAcrossAChangeOfSettings(t *testing.T) {
	d := startDays(t)
	d.visit("range=7d")
	d.says("#seeds", "new")
	d.setViews("{all: {exclude: cy}}")
	d.shows(seeds, "bo,ada")
	d.says(".ranks header", "since the settings changed")
	d.is(texts("#seeds .move, .tile small")+`.join("")`, "")
}

func TestThePageIsLiveOnlyWhileStepsCount(t *testing.T) {
	d := start(t)
	d.Send(on(20, d.Fans("ada", 3)))
	d.visit("")
	d.shows(state, "Live")

	// The page's clock stops a minute from now, so it says Live again if anything later passes for a step.
	d.is(fmt.Sprintf(`import("./static/stream.js").then((m) => void (m.Stream.prototype.now = () => %d))`, time.Now().UnixMilli()+60_001), "undefined")
	d.says(state, "No new steps for")
	d.setViews("{all: {k: 2}}")
	d.Send(on(1, d.Fans("bo", 5)))
	d.says("#banner", "too late to count")
	d.says(state, "No new steps for")
}

func TestThePageSaysWhenOneStepExpiresTheRest(t *testing.T) {
	d := start(t)
	d.Send(on(1, d.Fans("ada", 2000)))
	d.visit("")
	d.shows(seeds, "ada")
	d.Send(on(30, d.Fans("test", 1)))
	d.says("#banner", "2000 older steps expired")
}

func TestAReplayShowsItsFileProgressAndEnd(t *testing.T) {
	d := start(t)
	d.Send(d.Fans("ada", 3))
	d.visit("")
	for want, source := range map[string]seeder.Source{
		"march.csv25% at 3.6K× speed": {File: "march.csv", Speed: 3600, Sent: 50, Total: 200},
		"Synthetic data":              {Synthetic: true},
		"march.csv100%,Replay ended":  {File: "march.csv", Speed: 3600, Sent: 199, Total: 200, Done: true},
	} {
		d.StopSeeder()
		d.StartSeeder(func(s *seeder.Seeder) { s.Source = func() seeder.Source { return source } })
		d.is(fmt.Sprintf("[%s, %s].join().includes(%q)", texts(".source"), texts(state), want), "true")
	}
}
