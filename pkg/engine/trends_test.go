package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/internal/tools/synth"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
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

func trendsOf(r *Reader, n int) Trends { return must(new(Trender).Trends(context.Background(), r, n)) }

func ids(trends []Trend) (ids []string) {
	for _, trend := range trends {
		ids = append(ids, trend.ID)
	}
	return ids
}

func TestTrendsShowWhatTakesOffAndWhoCarriesIt(t *testing.T) {
	got := trendsOf(opened(daily, Choice{}, plantedTrends()), 3)
	if !slices.Equal(slices.Sorted(slices.Values(ids(got.Tags))), []string{"news", "quake"}) || !slices.Equal(ids(got.Rising.Tags), []string{"quake"}) ||
		!slices.Equal(ids(got.Rising.Accounts), []string{"carrier"}) || slices.Contains(ids(got.Posts), "spam") {
		t.Fatalf("got %+v", got)
	}
	post := got.Rising.Posts[0]
	if post.ID != "at://author/post/1" || post.Author != "author" || post.Audience != 61 || post.Latest != 61 || !post.New || !slices.Equal(post.Counts[buckets-2:], []int{31, 30}) ||
		!slices.Equal(post.Tags, []string{"quake"}) || got.Rising.Tags[0].Name != "Quake" ||
		!slices.Equal(post.Carriers, []Carrier{{ID: "author", Reach: 61}, {ID: "carrier", Reach: 60}}) {
		t.Errorf("got %+v", post)
	}
}

func TestTrendsObeyIgnoreAndErasure(t *testing.T) {
	standings := new(voting.Standings)
	log := steplog.New(steplog.Options{Params: daily.Params, Standings: standings})
	for _, v := range plantedTrends() {
		log.Apply(voting.Change{Vote: v})
	}
	open := func(choice Choice) *Reader { return must(Open(t.Context(), daily, choice, log.Steps())) }
	var passers []string
	for i := range 60 {
		passers = append(passers, fmt.Sprint("passer", i))
	}
	if got := trendsOf(open(Choice{Ignore: passers}), 3); !slices.Equal(ids(got.Tags), []string{"news"}) || len(got.Rising.Tags) > 0 {
		t.Errorf("with its resharers ignored: %+v", got)
	}
	standings.Update("author", voting.Standing{Erased: true})
	log.Apply(voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: "author"}})
	for _, answer := range []any{trendsOf(open(Choice{}), 3), must(open(Choice{}).Evidence(t.Context(), "carrier"))} {
		if text := fmt.Sprint(answer); strings.Contains(text, "author") || !strings.Contains(text, "quake") {
			t.Errorf("after the author's erasure: %s", text)
		}
	}
}

func TestEvidenceCountsDistinctResharers(t *testing.T) {
	steps := append(plantedTrends(), voting.Vote{Source: "carrier", Target: "regular0", Time: step.Time(150 * hour.Micros())})
	got := must(opened(daily, Choice{}, steps).Evidence(t.Context(), "carrier"))
	if !slices.Equal(got.Posts, []Reshared{{Label{ID: "at://author/post/1"}, 60}}) || !slices.Equal(got.Tags, []Reshared{{Label{ID: "quake", Name: "Quake"}, 60}}) ||
		got.Support != (Support{Resharers: 61, OnlyHere: 60.0 / 61}) || !slices.Equal(got.History.Counts[23:], []int{1, 0, 0, 30, 30}) {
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
	if got := trendsOf(opened(daily, Choice{}, steps), 3); !slices.Equal(ids(got.Rising.Tags), []string{"new"}) {
		t.Errorf("got %+v", got.Rising)
	}
}

func TestDatesAloneDoNotMakeASteadyTagRise(t *testing.T) {
	var steps []voting.Vote
	for i := range 14 * 50 {
		steps = append(steps, voting.Vote{Source: "a", Target: fmt.Sprint(i), Time: step.Time(int64(i/50) * 24 * hour.Micros()), Tags: []string{"steady"}})
	}
	spec := Spec{Params: voting.Params{Tau: hour, HalfLife: 52 * hour, Horizon: 364 * hour}}
	if got := trendsOf(opened(spec, Choice{}, steps), 3); got.Tags[0].Growth != 1 || len(got.Rising.Accounts) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestANewPostRisesAmongManyOlderAndLargerOnes(t *testing.T) {
	const old, stepsEach, day = 50_100, 4, step.Time(24 * 3600e6)
	data := &dataset.Set{Names: new(steplog.Names), Posts: new(steplog.Names), Tags: [][]string{nil}, Clock: 1000 * day}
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
	r := must(Open(t.Context(), Spec{Params: params}, withGiven(Choice{}), data.Log(params)))
	if top := must(new(Trender).Forecasts(t.Context(), r, steplog.Posts, 1)); len(top) != 1 || top[0].ID != "new" {
		t.Errorf("the leading post is %+v; want the new one", top)
	}
}

func TestALanguageSelectsStepsAndIsNoTrend(t *testing.T) {
	var records []step.Record
	for i, tags := range [][]string{{"lang:en", "kites"}, {"lang:en", "kites"}, {"Lang:EN"}, {"lang:ja", "tako"}, {"lang:ja", "tako"}} {
		records = append(records, step.Record{Source: "ada", Target: fmt.Sprint(i), SourceTime: step.NoTime, TargetTime: step.Time(i), Tags: tags})
	}
	r := must(Open(t.Context(), Spec{Tags: []string{"lang:en"}}, Choice{K: 1}, dataset.New(records...).Load(still, false).Steps()))
	if set := r.Seeds(); set.Steps != 3 {
		t.Errorf("the view has %d steps, want 3", set.Steps)
	}
	if tags := trendsOf(r, 5).Tags; len(tags) != 1 || tags[0].ID != "kites" {
		t.Errorf("the trending tags are %+v", tags)
	}
}

func TestAShortListIsTheStartOfALongOne(t *testing.T) {
	made := synth.Week(3000, 30_000, 5)
	made.Scenes = true
	r := must(Open(t.Context(), daily, Choice{}, dataset.New(slices.Collect(made.First(30_000))...).Load(daily.Params, false).Steps()))
	long := trendsOf(r, MaxTrends)
	for _, list := range []*[]Trend{&long.Posts, &long.Tags, &long.Rising.Posts, &long.Rising.Tags, &long.Rising.Accounts} {
		*list = (*list)[:min(2, len(*list))]
	}
	if short := trendsOf(r, 2); len(short.Rising.Posts) != 2 || rounded(short) != rounded(long) {
		t.Errorf("the short lists are\n%s\nand the long ones begin\n%s", rounded(short), rounded(long))
	}
}

func TestTheTagsOfOnePostTakeAtMostThreePlaces(t *testing.T) {
	for seed := range uint64(6) {
		random, steps := rand.New(rand.NewPCG(seed, 0)), plantedTrends()
		var tags []string
		for i := range step.MaxTags {
			tags = append(tags, fmt.Sprint("stuffed", i))
		}
		for i := range []int{5, 50, 500}[seed%3] {
			v := voting.Vote{Source: "stuffer", Target: fmt.Sprint("fake", i), Time: step.Time(160 * hour.Micros()), Tags: tags}
			if seed >= 3 { // each step has tags of its own, and only the post is the same
				v.Post, v.Cascade = "stuffed", voting.Cascade("stuffed")
				v.Tags = slices.DeleteFunc(slices.Clone(tags), func(string) bool { return random.IntN(9) == 0 })
			}
			steps = append(steps, v)
		}
		got := trendsOf(opened(daily, Choice{}, steps), 10)
		for _, list := range [][]Trend{got.Tags, got.Rising.Tags} {
			if stuffed := strings.Count(fmt.Sprint(ids(list)), "stuffed"); stuffed > 3 || !slices.Contains(ids(list), "quake") {
				t.Errorf("seed %d: the tags are %v", seed, ids(list))
			}
		}
	}
}
