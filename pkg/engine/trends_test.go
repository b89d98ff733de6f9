package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/internal/names"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// plantedTrends has a steady tag with regulars, a post that takes off through a carrier, and one account that spams.
func plantedTrends() (steps []voting.Vote) {
	add := func(source, target, post, tag string, hours int) {
		steps = append(steps, voting.Vote{
			Source: source, Target: target, Post: post, Cascade: voting.Cascade(post), Tags: []string{tag}, Time: step.Time(int64(hours) * hour.Micros()),
		})
	}
	for h := range 161 {
		for i := range 30 {
			add("desk", fmt.Sprint("regular", i), fmt.Sprint("daily/", h/12), "News", h)
		}
	}
	add("author", "carrier", "at://author/post/1", "quake", 158)
	for i := range 60 {
		add("carrier", fmt.Sprint("passer", i), "at://author/post/1", "Quake", 159+i%2)
	}
	for range 500 {
		add("client", "spammer", "spam", "spam", 160)
	}
	return steps
}

func ids(trends []Trend) (ids []string) {
	for _, trend := range trends {
		ids = append(ids, trend.ID)
	}
	return ids
}

func TestTrendsShowWhatTakesOffAndWhoCarriesIt(t *testing.T) {
	got := loaded(daily, plantedTrends()).Trends(t.Context(), Choice{}, 3)
	if !slices.Equal(slices.Sorted(slices.Values(ids(got.Tags))), []string{"news", "quake"}) || !slices.Equal(ids(got.Rising.Tags), []string{"quake"}) ||
		!slices.Equal(ids(got.Rising.Accounts), []string{"carrier"}) || slices.Contains(ids(got.Posts), "spam") {
		t.Fatalf("got %+v", got)
	}
	post := got.Rising.Posts[0]
	if post.ID != "at://author/post/1" || post.Author != "author" || post.Audience != 61 || post.Growth != 61 || post.Counts[len(post.Counts)-1] != 61 ||
		!slices.Equal(post.Carriers, []Carrier{{ID: "author", Reach: 61}, {ID: "carrier", Reach: 60}}) {
		t.Errorf("got %+v", post)
	}
}

func TestTrendsObeyIgnoreAndErasure(t *testing.T) {
	e := loaded(daily, plantedTrends())
	var passers []string
	for i := range 60 {
		passers = append(passers, fmt.Sprint("passer", i))
	}
	if got := e.Trends(t.Context(), Choice{Ignore: passers}, 3); !slices.Equal(ids(got.Tags), []string{"news"}) || len(got.Rising.Tags) > 0 {
		t.Errorf("with its resharers ignored: %+v", got)
	}
	before := e.Trends(t.Context(), Choice{}, 3)
	e.Apply(voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: "author"}})
	for _, answer := range []any{
		e.Trends(t.Context(), Choice{}, 3), e.Evidence(t.Context(), Choice{}, "carrier"), before.Without(func(id string) bool { return id == "author" }),
	} {
		if text := fmt.Sprint(answer); strings.Contains(text, "author") || !strings.Contains(text, "quake") {
			t.Errorf("after the author's erasure: %s", text)
		}
	}
}

func TestEvidenceCountsDistinctResharers(t *testing.T) {
	steps := append(plantedTrends(), voting.Vote{Source: "carrier", Target: "regular0", Time: step.Time(150 * hour.Micros())})
	got := loaded(daily, steps).Evidence(t.Context(), Choice{}, "carrier")
	if !slices.Equal(got.Posts, []Reshared{{"at://author/post/1", 60}}) || !slices.Equal(got.Tags, []Reshared{{"quake", 60}}) ||
		got.Support != (Support{Resharers: 61, OnlyHere: 60.0 / 61}) || !slices.Equal(got.History.Counts[24:], []int{1, 0, 0, 60}) {
		t.Errorf("got %+v", got)
	}
}

func TestAYoungStreamRisesOnlyAgainstItsOwnPast(t *testing.T) {
	var steps []voting.Vote
	for second := range 600 {
		time := step.Time(second * 1e6)
		steps = append(steps, voting.Vote{Source: "a", Target: fmt.Sprint("s", second), Time: time, Tags: []string{"steady"}})
		if second >= 560 {
			steps = append(steps, voting.Vote{Source: "b", Target: fmt.Sprint("n", second), Time: time, Tags: []string{"new"}})
		}
	}
	if got := loaded(daily, steps).Trends(t.Context(), Choice{}, 3); !slices.Equal(ids(got.Rising.Tags), []string{"new"}) {
		t.Errorf("got %+v", got.Rising)
	}
}

func TestDatesAloneDoNotMakeASteadyTagRise(t *testing.T) {
	var steps []voting.Vote
	for i := range 14 * 50 {
		steps = append(steps, voting.Vote{Source: "a", Target: fmt.Sprint(i), Time: step.Time(int64(i/50) * 24 * hour.Micros()), Tags: []string{"steady"}})
	}
	spec := Spec{Params: voting.Params{Tau: hour, HalfLife: 52 * hour, Horizon: 364 * hour}}
	if got := loaded(spec, steps).Trends(t.Context(), Choice{}, 3); got.Tags[0].Growth != 1 || len(got.Rising.Accounts) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestANewPostRisesAmongManyOlderAndLargerOnes(t *testing.T) {
	const old, stepsEach, day = 50_100, 4, step.Time(24 * 3600e6)
	data := &dataset.Set{Names: new(names.Table), Posts: new(names.Table), Tags: [][]string{nil}, Clock: 1000 * day}
	reshare := func(post string, resharers int, time step.Time) {
		for i := range resharers {
			source, target := data.Names.Intern("author"), data.Names.Intern(fmt.Sprint("fan-", i))
			data.Steps = append(data.Steps, dataset.Step{Source: source, Target: target, Post: data.Posts.Intern(post) + 1, Time: time})
		}
	}
	for i := range old {
		reshare(fmt.Sprint("old-", i), stepsEach, data.Clock-6*day)
	}
	reshare("new", stepsEach-1, data.Clock)
	params := voting.Params{HalfLife: duration.Duration(24 * time.Hour), Horizon: duration.Duration(7 * 24 * time.Hour)}
	if top := Load(Spec{Params: params}, data).Forecasts(t.Context(), withGiven(Choice{}), Posts, 1); len(top) != 1 || top[0].ID != "new" {
		t.Errorf("the leading post is %+v; want the new one", top)
	}
}

func TestALanguageSelectsStepsAndIsNoTrend(t *testing.T) {
	var records []step.Record
	for i, tags := range [][]string{{"lang:en", "kites"}, {"lang:en", "kites"}, {"Lang:EN"}, {"lang:ja", "tako"}, {"lang:ja", "tako"}} {
		records = append(records, step.Record{Source: "ada", Target: fmt.Sprint(i), SourceTime: step.NoTime, TargetTime: step.Time(i), Tags: tags})
	}
	e := Load(Spec{Params: still, Tags: []string{"lang:en"}}, dataset.New(records...))
	if set, _ := e.Solve(Choice{K: 1}); set.Steps != 3 {
		t.Errorf("the view has %d steps, want 3", set.Steps)
	}
	if tags := e.Trends(t.Context(), Choice{}, 5).Tags; len(tags) != 1 || tags[0].ID != "kites" {
		t.Errorf("the trending tags are %+v", tags)
	}
}

// The changes are enough to be numbered side by side, when a post is held before its step is known not to count.
func TestAStepOfAnErasedAccountLeavesNoPostOrTag(t *testing.T) {
	e := New(Spec{Params: still})
	e.Erased = func(account string) bool { return account == "gone" }
	var changes []voting.Change
	for i := range 2 * stagedAtOnce {
		source := [...]string{"ada", "gone"}[i%2]
		r := step.Record{Cascade: source, Source: source, Target: fmt.Sprint(i), Tags: []string{source}, SourceTime: step.NoTime}
		changes = append(changes, voting.Change{Vote: still.Cast(&r)})
	}
	e.Apply(changes...)
	e.Advance(1)
	set, _ := e.Solve(Choice{K: 2})
	if _, tagged := e.tags.names.Find("gone"); tagged || e.posts.find(voting.Cascade("gone")) != names.Absent || set.Steps != stagedAtOnce {
		t.Errorf("its post or its tag is held, or the set has %d steps", set.Steps)
	}
}

func TestAnErasureReachesAPostWhoseAuthorNoVoteNames(t *testing.T) {
	const post = "at://author/post/1"
	e := New(Spec{Params: still})
	e.Apply(voting.Change{Vote: voting.Vote{Source: "y", Target: "z", Time: 1, Weight: 1, Post: post, Cascade: voting.Cascade(post)}})
	e.Advance(1)
	e.Refresh()
	e.Apply(voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: "author"}})
	if e.Refresh(); len(e.posts.name(1)) > 0 {
		t.Errorf("the engine still holds %q", e.posts.name(1))
	}
}
