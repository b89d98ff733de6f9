package notify

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

func post(id, author string, audience int, tags ...string) engine.Trend {
	return engine.Trend{ID: id, Author: author, Audience: audience, Growth: 10, Tags: tags}
}

func TestAFloodGivesAtMostThirtyAlertsInTwoHoursThroughRestarts(t *testing.T) {
	run(t, "", func(w *world) {
		for minute := range 120 {
			var posts []engine.Trend
			for i := range 50 {
				posts = append(posts, post(fmt.Sprint(minute, "/", i), "", 100*minute+20+i))
			}
			w.findTrends(posts, nil)
			w.enter(fmt.Sprint("seed-", minute))
			w.findRings(fmt.Sprintf("a%d b%[1]d", minute))
			if minute%30 == 29 {
				w.stop()
				w.start()
			}
			time.Sleep(time.Minute)
		}
		var sizes []int
		for _, m := range locked(w, &w.received) {
			for _, a := range m.Alerts {
				sizes = append(sizes, a.Audience%100)
			}
		}
		if len(sizes) < 25 || len(sizes) > 30 || !slices.Equal(sizes[:5], []int{69, 68, 67, 66, 65}) || slices.Min(sizes[5:]) != 69 {
			t.Errorf("got %v; want the five largest, and then the largest of each turn", sizes)
		}
	})
}

func TestWhatWaitsIsToldInItsTurnIfItIsStillNews(t *testing.T) {
	run(t, "per-hour: 2, top: 3", func(w *world) {
		w.findTrends([]engine.Trend{post("fourth", "", 30), post("third", "", 40), post("second", "", 50), post("first", "", 60)}, nil)
		w.expect(time.Minute, "post first")
		w.expect(75*time.Minute, "post second", "post third")
		w.announce(seedset.Change{Entered: []seedset.Seed{{Rank: 1, ID: "brief", Audience: 900}, {Rank: 2, ID: "ada", Audience: 70}}})
		w.announce(seedset.Change{Left: []string{"brief"}})
		w.expect(3*time.Hour, "entered ada")
	})
}

func TestAPostTakesInItsOwnTagsAndItsAuthorsEntry(t *testing.T) {
	run(t, "", func(w *world) {
		tags := []engine.Trend{post("kites", "", 120), post("news", "", 900)}
		w.findTrends([]engine.Trend{post("p1", "ada", 100, "Kites", "news")}, tags)
		w.announce(seedset.Change{Entered: []seedset.Seed{{Rank: 1, ID: "ada", Audience: 101}}})
		w.expect(time.Minute, "tag news, post p1 ada")
		w.findTrends(nil, tags)
		w.expect(time.Hour)
	})
}

func TestARunOfEntriesLeavesRoomForWhatTakesOff(t *testing.T) {
	run(t, "", func(w *world) {
		w.enter(numbers(10)...)
		w.expect(time.Minute, "entered 0, entered 1")
		w.findTrends([]engine.Trend{post("p1", "", 60), post("p2", "", 50), post("p3", "", 40)}, nil)
		w.expect(time.Minute, "post p1, post p2, post p3")
	})
}
