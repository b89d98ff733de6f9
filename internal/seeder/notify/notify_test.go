package notify

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

func TestAStormIsBatched(t *testing.T) {
	run(t, everything, func(w *world) {
		w.enter("ada")
		w.expect(time.Second, "entered ada")
		for _, id := range []string{"bo", "cy", "di"} {
			w.enter(id)
			w.expect(5 * time.Second)
		}
		w.expect(16*time.Second, "entered bo, entered cy, entered di")
		w.expect(time.Hour)
	})
}

func TestAWebhookHearsOnlyWhatItAsksFor(t *testing.T) {
	run(t, "events: [entered], top: 2", func(w *world) {
		w.findRings("a b c")
		w.announce(seedset.Change{Entered: []seedset.Seed{{Rank: 1, ID: "ours", Pinned: true}, {Rank: 2, ID: "ada"}, {Rank: 3, ID: "bo"}}})
		w.edit(func() { w.stale = "no ingester" })
		w.expect(time.Hour, "entered ada")
		w.configure("{team: {format: json, events: entered, views: sport}}")
		w.enter("cy")
		w.expect(time.Hour)
	})
}

func TestANewWebhookHearsNothingOld(t *testing.T) {
	run(t, "", func(w *world) {
		w.refuse(http.StatusBadGateway, "")
		w.enter("ada")
		w.expect(time.Minute)
		w.configure("{}")
		w.enter("bo")
		w.expect(time.Minute)
		if w.saved() != "{}" || w.metric("failing") != -1 {
			t.Errorf("a removed webhook left %s, and the metric %v", w.saved(), w.metric("failing"))
		}
		w.accept()
		w.configure("{team: {format: json}}")
		w.enter("cy")
		w.expect(time.Minute, "entered cy")
	})
}

func TestAlertsOutlastRestartsAndADeadReceiver(t *testing.T) {
	run(t, "", func(w *world) {
		w.refuse(http.StatusInternalServerError, "")
		w.enter("ada")
		w.expect(10 * time.Minute)
		if tries := len(locked(w, &w.requests)); w.metric("failing") != 1 || w.metric("queued_alerts") != 1 || w.metric("failures_total") != float64(tries) || tries > 20 {
			t.Errorf("after %d tries: failing %v, queued %v, failures %v", tries, w.metric("failing"), w.metric("queued_alerts"), w.metric("failures_total"))
		}
		w.enter("bo") // too late for the notifier to see
		w.stop()
		w.accept()
		w.start()
		w.expect(time.Minute, "entered bo", "entered ada")
		if w.metric("failing") != 0 || w.metric("queued_alerts") != 0 || w.metric("delivered_alerts_total") != 2 {
			t.Error("the metrics do not show the delivery")
		}
		w.stop()
		w.start()
		w.expect(time.Hour)
	})
}

func TestRetryAfterIsHonouredAcrossARestart(t *testing.T) {
	for _, header := range []string{"600", "Sat, 01 Jan 2000 00:10:01 GMT"} { // the fake clock starts at midnight
		run(t, "", func(w *world) {
			w.refuse(http.StatusTooManyRequests, header)
			w.enter("ada")
			w.expect(5 * time.Minute)
			w.stop()
			w.accept()
			w.start()
			w.expect(5*time.Minute - time.Second)
			w.expect(5*time.Second, "entered ada")
		})
	}
}

func TestAnErasedAccountLeavesTheQueue(t *testing.T) {
	run(t, everything, func(w *world) {
		w.edit(func() {
			w.answer = func(rw http.ResponseWriter) { time.Sleep(8 * time.Second); rw.WriteHeader(http.StatusBadGateway) }
		})
		w.enter("forgotten", "ada")
		w.findRings("a b forgotten")
		w.findTrends(append(risingFast("p1", "forgotten"), risingFast("at://forgotten/p2", "bo")...), risingFast("kites", "", "forgotten", "cy"))
		w.expect(2 * time.Second)
		if !strings.Contains(w.saved(), "forgotten") {
			t.Fatalf("the queue is %s", w.saved())
		}
		w.edit(func() { w.omitted = []string{"forgotten", "client"} })
		w.expect(time.Second)
		if strings.Contains(w.saved(), "forgotten") || strings.Contains(w.saved(), "client") {
			t.Errorf("during a request, the queue is %s", w.saved())
		}
		w.accept()
		w.expect(time.Minute, "tag kites cy, ring a b, entered ada")
	})
}

func TestALostTextLeavesTheQueue(t *testing.T) {
	run(t, everything, func(w *world) {
		w.refuse(http.StatusBadGateway, "")
		posts := risingFast("p1", "ada")
		posts[0].Text = "what was said"
		w.findTrends(posts, nil)
		w.expect(2 * time.Second)
		before := w.saved()
		w.edit(func() { w.omitted = []string{"text of p1"} })
		w.expect(time.Second)
		if after := w.saved(); !strings.Contains(before, posts[0].Text) || strings.Contains(after, posts[0].Text) || !strings.Contains(after, `"post":"p1"`) {
			t.Errorf("the queue was %s, and is %s", before, after)
		}
	})
}

func TestAfterARestartNamesWaitForNewsOfErasures(t *testing.T) {
	run(t, "", func(w *world) {
		w.refuse(http.StatusBadGateway, "")
		w.enter("forgotten", "ada")
		w.expect(time.Minute)
		w.stop()
		w.edit(func() { w.answer, w.stale = nil, "starting" })
		w.start()
		w.expect(time.Hour, "stale starting")
		w.edit(func() { w.omitted, w.stale = []string{"forgotten"}, "" })
		w.expect(time.Minute, "entered ada", "current")
	})
}

func TestStalenessIsToldOnceWhenItLasts(t *testing.T) {
	run(t, "", func(w *world) {
		for range 3 {
			w.edit(func() { w.stale = "loading" })
			w.expect(50 * time.Second)
			w.edit(func() { w.stale = "" })
			w.expect(time.Second)
		}
		w.edit(func() { w.stale, w.role = "no Kafka", Standby })
		w.expect(62*time.Second, "stale no Kafka")
		w.stop()
		w.start()
		w.expect(time.Hour)
		w.edit(func() { w.stale = "" })
		w.expect(time.Second, "current")
	})
}

func TestAStandbySendsOnlyWhatThePublisherMayHaveMissed(t *testing.T) {
	run(t, "", func(w *world) {
		w.edit(func() { w.role = Standby })
		w.enter("ada")
		w.expect(time.Hour)
		w.enter("bo")
		w.expect(takeover / 2)
		w.edit(func() { w.role = Publisher })
		w.expect(time.Second, "entered bo")
		w.edit(func() { w.role = Unelected })
		w.enter("cy")
		w.expect(takeover - time.Second)
		w.expect(3*time.Second, "entered cy")
	})
}

func TestARingIsNewsOnce(t *testing.T) {
	run(t, "", func(w *world) {
		w.findRings("a b c")
		w.expect(time.Minute, "ring a b c client")
		w.findRings()
		w.expect(time.Minute)
		w.stop()
		w.start()
		w.findRings("a b c d", "x y z")
		w.expect(time.Minute, "ring x y z client")
		w.findRings("x y z")
		w.expect(25 * time.Hour)
		w.findRings("x y z")
		w.expect(time.Minute)
		w.findRings("a b c", "x y z")
		w.expect(time.Minute, "ring a b c client")
	})
}

func TestAChangeOfSettingsIsNotNews(t *testing.T) {
	run(t, "", func(w *world) {
		w.announce(seedset.Change{Break: []string{"tags"}})
		w.findRings("a b c")
		w.findTrends(nil, risingFast("kites", ""))
		w.expect(time.Minute)
		w.findRings("a b c", "x y z")
		w.findTrends(risingFast("p1", "ada"), risingFast("kites", ""))
		w.expect(time.Minute, "post p1 ada, ring x y z client")
	})
}

func TestATrendIsNewsOnceItIsLargeAndFastEnough(t *testing.T) {
	run(t, "growth: 4", func(w *world) {
		w.findTrends(nil, []engine.Trend{{ID: "small", Audience: 19, Growth: 9}, {ID: "slow", Audience: 900, Growth: 3.9}})
		w.expect(time.Minute)
		w.findTrends(nil, risingFast("small", "", "ada"))
		w.expect(time.Minute, "tag small ada")
		w.findTrends(nil, nil)
		w.expect(time.Hour)
		w.findTrends(risingFast("small", "bo"), risingFast("small", ""))
		w.expect(time.Minute, "post small bo")
	})
}

func TestADeletedPostLeavesTheQueueWithItsText(t *testing.T) {
	run(t, "", func(w *world) {
		w.refuse(http.StatusBadGateway, "")
		w.findTrends([]engine.Trend{{ID: "p1", Text: "regretted", Audience: 50, Growth: 9}}, nil)
		w.expect(time.Minute)
		before := w.saved()
		w.edit(func() { w.omitted = []string{"p1"} })
		w.accept()
		w.expect(2 * time.Minute)
		if !strings.Contains(before, "regretted") || strings.Contains(w.saved(), "regretted") {
			t.Errorf("the queue was %s, and is %s", before, w.saved())
		}
	})
}
