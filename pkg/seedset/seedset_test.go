package seedset

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func setOf(at time.Time, ids ...string) Set {
	s := Set{ComputedAt: at}
	for i, id := range ids {
		s.Seeds = append(s.Seeds, Seed{Rank: i + 1, ID: id})
	}
	return s
}

func TestVersionsRiseWhenTheHostClockFalls(t *testing.T) {
	now := time.UnixMicro(1000)
	first := setOf(now, "c", "a").After(nil)
	second := setOf(now.Add(-time.Hour), "d", "a", "b").After(first)
	if first.Version != 1000 || second.Version != 1001 || second.PreviousVersion != 1000 ||
		!slices.Equal(second.Entered, []string{"d", "b"}) || !slices.Equal(second.Left, []string{"c"}) {
		t.Errorf("got %+v, then %+v", first, second)
	}
}

func TestWaveringIsAnnouncedOnce(t *testing.T) {
	d := Damper{Delay: time.Minute}
	var told []string
	for second := range 300 {
		now := time.Unix(int64(second), 0)
		set := setOf(now, "top", "x")
		if second < 200 && second%2 == 1 {
			set = setOf(now, "top", "y")
		}
		if second == 280 {
			d.Erase(func(id string) bool { return id == "x" })
		}
		if second >= 280 {
			set = setOf(now, "top")
		}
		if c := d.Observe(&set, now); c != nil {
			told = append(told, fmt.Sprintf("%ds +%d -%v =%d", second, len(c.Entered), c.Left, len(c.Members)))
		}
	}
	if want := []string{"0s +2 -[] =2", "1s +1 -[] =3", "260s +0 -[y] =2", "280s +0 -[] =1"}; !slices.Equal(told, want) {
		t.Errorf("told %q; want %q", told, want)
	}
}

func TestSinceIsTheStartOfAnUnbrokenRun(t *testing.T) {
	var set *Set
	for i, ids := range [][]string{{"a", "b"}, {"a"}, {"b", "a"}, {"a", "b"}} {
		next := setOf(time.Unix(int64(i), 0), ids...)
		next.AsOf = time.Unix(int64(100+i), 0)
		set = next.After(set)
	}
	if a, b := set.Seeds[0].Since.Unix(), set.Seeds[1].Since.Unix(); a != 100 || b != 102 {
		t.Errorf("a is a seed since %d and b since %d", a, b)
	}
}

func TestNothingIsComparedAcrossAChangeOfSettings(t *testing.T) {
	for want, edit := range map[string]func(*Set){
		"[]":          func(s *Set) { s.Model.Weights = map[string]float64{"learned": 1} },
		"[ahead]":     func(s *Set) { s.Model.Ahead = 1e9 },
		"[half_life]": func(s *Set) { s.Model.HalfLife, s.Settings = 1e9, "other" },
		"[view]":      func(s *Set) { s.Settings = Fingerprint(s.Model, []string{"sport"}) },
	} {
		var d Damper
		first, next := setOf(time.Unix(1, 0), "a", "b").After(nil), setOf(time.Unix(2, 0), "c", "a")
		d.Observe(first, first.ComputedAt)
		edit(&next)
		second := next.After(first)
		change, news := d.Observe(second, second.ComputedAt), 0
		if want == "[]" {
			news = 1
		}
		if fmt.Sprint(second.Break) != want || fmt.Sprint(change.Break) != want || len(change.Members) != 2 ||
			len(second.Entered) != news || len(second.Left) != news || len(change.Entered) != news || len(change.Left) != news {
			t.Errorf("want a break of %s, and got %+v with %+v", want, second, change)
		}
		if again := d.Observe(second, time.Unix(3, 0)); again != nil {
			t.Errorf("%s was announced again: %+v", want, again)
		}
	}
}

func TestAnErasedSeedLeavesTheSpreadAndItsRange(t *testing.T) {
	set := &Set{Spread: 40, Bound: 1, Range: &Range{20, 80}, Seeds: []Seed{{Rank: 1, ID: "a", Gain: 30}, {Rank: 2, ID: "b", Gain: 10}}}
	rest := set.Without(func(id string) bool { return id == "a" })
	if rest.Spread != 10 || *rest.Range != (Range{5, 20}) || rest.Bound != 0.25 || rest.Seeds[0].Rank != 2 || set.Range.Low != 20 {
		t.Errorf("got %+v from %+v", rest, set)
	}
}

func TestNobodyEntersOrLeavesWhileCatchingUp(t *testing.T) {
	var d Damper
	var told []string
	for i, ids := range [][]string{{}, {"past"}, {"a", "b"}, {"past"}, {"past"}, {"c"}} {
		now := time.Unix(int64(i), 0)
		set := setOf(now, ids...)
		set.AsOf = time.Unix(int64(100+i), 0)
		set.CatchingUp = slices.Contains(ids, "past")
		if i == 4 {
			d.Erase(func(id string) bool { return id == "b" })
		}
		if c := d.Observe(&set, now); c != nil {
			told = append(told, fmt.Sprintf("as of %d +%d -%v =%d", c.AsOf.Unix(), len(c.Entered), c.Left, len(c.Members)))
		}
	}
	if want := []string{"as of 102 +2 -[] =2", "as of 104 +0 -[] =1", "as of 105 +1 -[a] =1"}; !slices.Equal(told, want) {
		t.Errorf("told %q; want %q", told, want)
	}
}
