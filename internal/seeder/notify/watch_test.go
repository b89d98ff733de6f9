package notify

import (
	"strings"
	"testing"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

func (w *world) watch(list string) {
	w.edit(func() {
		if err := w.seeding.Views.UnmarshalText([]byte("all: {watch: " + list + "}")); err != nil {
			w.t.Fatal(err)
		}
	})
}

func TestWatchedTellsOfTheListAndNothingElse(t *testing.T) {
	run(t, "events: watched, per-hour: 1", func(w *world) {
		w.watch(`[ada, "@Bo.example", "#Kites", "#quiet", client]`)
		w.announce(seedset.Change{Entered: []seedset.Seed{{Rank: 1, ID: "other"}, {Rank: 40, ID: "did:bo", Name: "bo.example"}}})
		w.expect(time.Minute, "watched @Bo.example entered did:bo")

		rising := engine.Rising{
			Posts:    []engine.Trend{post("p1", "other", 900), post("p2", "ada", 30), post("p3", "cy", 40, "kites"), post("p4", "di", 50, "kites")},
			Tags:     []engine.Trend{post("kites", "", 90), post("quiet", "", 25), post("ada", "", 99)},
			Accounts: []engine.Trend{post("ada", "", 30), post("other", "", 900), {ID: "did:bo", Name: "bo.example", Audience: 20, Growth: 3}},
		}
		w.edit(func() { w.trends = &engine.Trends{Rising: rising} })
		w.expect(time.Minute, "watched #Kites post p4 di, watched ada post p2 ada, watched #quiet rising quiet, watched @Bo.example rising did:bo")
		rising.Posts = nil
		w.edit(func() { w.trends = &engine.Trends{Rising: rising} })
		w.findRings("a b")
		w.expect(time.Minute, "watched client ring client a b client")
		w.findRings("a b c")
		w.expect(time.Hour)
	})
}

func TestWatchedNewsIsNotToldTwice(t *testing.T) {
	run(t, "", func(w *world) {
		w.watch("[ada, client]")
		w.findTrends([]engine.Trend{post("p1", "ada", 30)}, nil)
		w.findRings("a b")
		w.expect(time.Hour, "watched ada post p1 ada, watched client ring client a b client")
	})
}

func TestAnOrdinaryPostOfAWatchedAccountIsNoNews(t *testing.T) {
	run(t, "events: watched, top: 1", func(w *world) {
		w.watch("[ada]")
		w.findTrends([]engine.Trend{post("daily", "ada", 30), post("larger", "bo", 90)}, nil)
		w.expect(time.Minute)
		w.findTrends([]engine.Trend{post("daily", "ada", 300), post("larger", "bo", 90)}, nil)
		w.expect(time.Minute, "watched ada post daily ada")
	})
}

func TestOnePostIsNewsOfEachWatchedItemOnce(t *testing.T) {
	run(t, "", func(w *world) {
		w.watch(`[ada, "#Kites", "#wind", "#later"]`)
		posts := []engine.Trend{post("p1", "ada", 90, "kites", "wind")}
		tags := []engine.Trend{post("kites", "", 90)}
		w.findTrends(posts, tags)
		w.expect(time.Minute, "watched ada post p1 ada, watched #Kites post p1 ada, watched #wind post p1 ada")
		w.findTrends(posts, tags)
		w.expect(time.Minute)
		w.findTrends([]engine.Trend{post("p1", "ada", 99, "kites", "wind", "later")}, tags)
		w.expect(time.Hour, "watched #later post p1 ada")
		w.edit(func() { w.omitted = []string{"p1"} })
		w.expect(time.Minute)
		if strings.Contains(w.saved(), "p1") {
			t.Errorf("the deleted post is still in %s", w.saved())
		}
	})
}
