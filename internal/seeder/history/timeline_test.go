package history

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"bellwether/pkg/step"
)

// In each tier, a link gives the set that it first gave, or else an earlier one that is marked.
func TestALinkKeepsItsMeaningOrSaysThatItHasNot(t *testing.T) {
	s, v := newView(t)
	var links []time.Time
	for _, gap := range []time.Duration{300 * time.Millisecond, 20 * time.Second, 4 * time.Minute, 25 * time.Minute, 10 * time.Hour} {
		for range 8 {
			at := start.Add(-time.Millisecond)
			if len(links) > 0 {
				at = links[len(links)-1].Add(gap)
			}
			add(v, at, fmt.Sprint(len(links)))
			links = append(links, at.Add(time.Millisecond))
		}
	}
	for _, age := range []time.Duration{0, day, 30 * day, 300 * day} {
		now := links[len(links)-1].Add(age)
		add(v, now, "later")
		check(s.Thin(now))
		for i, link := range links[:len(links)-1] {
			for _, clock := range []Clock{Made, Steps} {
				set := must(v.Timeline(clock).At(link))
				if set == nil || set.ComputedAt.After(link) || set.Seeds[0].ID != fmt.Sprint(i) && !set.Nearest {
					t.Fatalf("after %v, link %d by the clock %s gives %+v", age, i, clock, set)
				}
			}
		}
	}
	if kept := len(v.sets.list()); kept > 10 {
		t.Errorf("%d sets of %d are left, so few links were tried on a thinned history", kept, len(links))
	}
}

func TestOnlyAnInexactAnswerIsMarked(t *testing.T) {
	_, v := newView(t)
	made := time.Now().Add(-time.Minute).Truncate(time.Second)
	add(v, made, "a")
	add(v, made.Add(10*time.Second), "b")
	for after, want := range map[time.Duration]bool{0: false, time.Second: false, 20 * time.Second: false, time.Hour: true} {
		if got := must(v.Timeline(Made).At(made.Add(after))).Nearest; got != want {
			t.Errorf("after %v nearest is %v", after, got)
		}
	}
}

func TestAReplayStaysBrowsableByItsOwnDates(t *testing.T) {
	s, v := newView(t)
	first := start.Add(-900 * day)
	for i := range 60 { // a month in a minute
		addSet(v, setOf(start.Add(time.Duration(i)*time.Second), first.Add(time.Duration(i)*day/2), fmt.Sprint(i)))
	}
	check(s.Thin(start.Add(100 * day)))
	if byDate := must(v.Timeline(Steps).Sample(first, first.Add(30*day), 500)); len(byDate) != 60 {
		t.Errorf("%d of 60 sets are left", len(byDate))
	}
}

func TestABackfillReplacesTheSetsOfAReplayAlone(t *testing.T) {
	_, v := newView(t)
	addSet(v, setOf(start.Add(3*day), start.Add(day/2), "replayed"))
	add(v, start.Add(3*day+time.Second), "live")
	for _, days := range []time.Duration{4, 0, 2, 0} {
		v.AddBackfilled(setOf(start.Add(5*day), start.Add(days*day), fmt.Sprint("day ", int(days))), step.At(start.Add(days*day)))
	}
	var got []string
	for set := range v.Timeline(Steps).Between(start, start.Add(9*day)) {
		got = append(got, set.Seeds[0].ID)
	}
	if want := []string{"day 0", "day 2", "live", "day 4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if set := must(v.Timeline(Made).At(start.Add(2 * day))); set != nil {
		t.Errorf("before any set was served: %+v", set)
	}
}

func TestEndsStartAfterTheLastBreak(t *testing.T) {
	_, v := newView(t)
	for i := range 9 {
		set := setOf(start.Add(time.Duration(i)*time.Hour), start, fmt.Sprint(i))
		set.Model.K = i / 3
		addSet(v, set)
	}
	for from, want := range map[time.Duration]string{-5: "6 8 [k]", 4: "6 8 [k]", 6: "6 8 []", 7: "7 8 []"} {
		before, after, broken, err := v.Timeline(Made).Ends(start.Add(from*time.Hour), start.Add(day))
		check(err)
		if fmt.Sprint(before.Seeds[0].ID, " ", after.Seeds[0].ID, " ", broken) != want {
			t.Errorf("from hour %d: %+v, %+v, %v; want %s", from, before, after, broken, want)
		}
	}
}
