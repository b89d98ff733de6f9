package post

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/rings"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

func reshare(post, source, target string, second int) voting.Change {
	return voting.Change{Vote: voting.Vote{Source: source, Target: target, Post: post, Cascade: voting.Cascade(post), Time: step.Time(second) * 1e6}}
}

func stepsOf(changes ...voting.Change) steplog.Steps {
	log := steplog.New(steplog.Options{})
	log.Apply(changes...)
	return log.Steps()
}

func tell(t testing.TB, changes ...voting.Change) *Story {
	t.Helper()
	story, err := Tell(t.Context(), stepsOf(changes...), "p", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return story
}

func at(second int) time.Time { return time.Unix(int64(second), 0).UTC() }

func TestTheStoryOfASmallPost(t *testing.T) {
	changes := []voting.Change{
		reshare("p", "ada", "bo", 100), reshare("p", "bo", "cy", 130), reshare("p", "cy", "di", 200), reshare("p", "bo", "di", 210),
		reshare("p", "ada", "ed", 400), reshare("p", "ada", "bo", 410), reshare("other", "x", "ed", 500), reshare("other", "x", "y", 500),
	}
	changes[0].Text, changes[0].TargetName = "Kites!", "bo.example"
	steps := stepsOf(changes...)
	partition, err := communities.Find(t.Context(), steps)
	if err != nil {
		t.Fatal(err)
	}
	found := &rings.Report{Rings: []rings.Ring{{Accounts: []string{"ada", "ed", "x"}}, {Accounts: []string{"di", "cy", "nobody"}}}}
	got, err := Tell(t.Context(), steps, "p", partition, found)
	if err != nil {
		t.Fatal(err)
	}
	bo, cy, di, ed := Resharer{"bo", "bo.example", at(100)}, Resharer{"cy", "", at(130)}, Resharer{"di", "", at(200)}, Resharer{"ed", "", at(400)}
	home, away := partition.Of("bo"), partition.Of("ed")
	counts := make([]int, 32)
	counts[0], counts[3], counts[10], counts[30] = 1, 1, 1, 1
	want := &Story{
		ID: "p", Author: "ada", Text: "Kites!", AsOf: at(500), FirstAt: at(100), LastAt: at(410), Resharers: 4, Depth: 2,
		History: engine.Axis{From: at(100), Step: duration.Duration(10 * time.Second)}, Counts: counts,
		First: []Resharer{bo, cy, di, ed}, Carriers: []Carrier{{bo, 2, at(130)}, {cy, 1, at(200)}},
		AuthorCommunity: partition.Of("ada"), Communities: []Community{{home, 3, at(100)}, {away, 1, at(400)}},
		Rings: []Ring{{2, 3, 2, at(130), []Resharer{cy, di}}},
		Tree: []Node{
			{Parent: -1, ID: "ada", At: at(100), Accounts: 1, Below: 4, Community: partition.Of("ada")},
			{ID: "bo", Name: "bo.example", At: at(100), Accounts: 1, Below: 2, Depth: 1, Community: home},
			{ID: "ed", At: at(400), Accounts: 1, Depth: 1, Community: away},
			{Parent: 1, ID: "cy", At: at(130), Accounts: 1, Depth: 2, Community: home},
			{Parent: 1, ID: "di", At: at(200), Accounts: 1, Depth: 2, Community: home},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAStarSaysSoAndHasNoNullList(t *testing.T) {
	story := tell(t, reshare("p", "ada", "bo", 1))
	text, _ := json.Marshal(story)
	if !story.Star || story.Depth != 1 || strings.Contains(string(text), "null") {
		t.Errorf("got %s", text)
	}
}

func TestABranchWhoseFirstStepIsMissingHangsFromTheAuthor(t *testing.T) {
	story := tell(t, reshare("p", "ada", "bo", 1), reshare("p", "cy", "di", 2), reshare("p", "x", "y", 3), reshare("p", "y", "x", 4))
	var got []string
	for _, node := range story.Tree[1:] {
		got = append(got, fmt.Sprint(story.Tree[node.Parent].ID, ">", node.ID, " ", node.At.Unix(), node.Gap))
	}
	want := []string{"ada>bo 1 false", "ada>cy 2 true", "cy>di 2 false", "ada>x 4 true", "x>y 3 false"}
	if !slices.Equal(got, want) || story.Resharers != 4 || story.Star || !story.Carriers[0].At.IsZero() {
		t.Errorf("got %q in %+v", got, story)
	}
}

func TestACycleGivesACarrierNoCreditForThoseAboveIt(t *testing.T) {
	cascade := []voting.Change{
		reshare("p", "ada", "bo", 1), reshare("p", "ada", "ed", 2), reshare("p", "bo", "cy", 3), reshare("p", "cy", "di", 4),
		reshare("p", "bo", "flo", 5), reshare("p", "ed", "gus", 6),
	}
	for _, back := range []string{"ada", "bo"} {
		var got []string
		for _, carrier := range tell(t, append(cascade, reshare("p", "cy", back, 7))...).Carriers {
			got = append(got, fmt.Sprint(carrier.ID, carrier.Reach))
		}
		if want := []string{"bo3", "cy1", "ed1"}; !slices.Equal(got, want) {
			t.Errorf("when %s reshares cy, the carriers are %q; want %q", back, got, want)
		}
	}
}

func TestTrendsNameTheSameCarriers(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	changes, _ := grow("bush", 600)
	plain := tell(t, changes...).Carriers
	for i := range 20 { // these close cycles, and are the only ones of the last half-life
		changes = append(changes, reshare("p", fmt.Sprint(300+random.IntN(300)), "0", 9000+i))
	}
	spec := engine.Spec{Params: voting.Params{Tau: duration.Off, HalfLife: duration.Duration(time.Hour), Horizon: duration.Duration(7 * time.Hour)}}
	reader, err := engine.Open(t.Context(), spec, engine.Choice{K: 1}, stepsOf(changes...))
	if err != nil {
		t.Fatal(err)
	}
	trends, err := new(engine.Trender).Trends(t.Context(), reader, 1)
	if err != nil {
		t.Fatal(err)
	}
	want := []engine.Carrier{{ID: "0", Reach: 600}}
	for _, carrier := range tell(t, changes...).Carriers[:4] {
		want = append(want, engine.Carrier{ID: carrier.ID, Reach: carrier.Reach})
	}
	if got := trends.Posts[0].Carriers; !slices.Equal(got, want) || got[4].Reach != plain[3].Reach {
		t.Errorf("the trends have %v, and the story %v", got, want)
	}
}

func TestAPostThatIsNotThereAndACancelledCall(t *testing.T) {
	steps := stepsOf(reshare("p", "ada", "bo", 1), reshare("", "ada", "cy", 9))
	for id, steps := range map[string]steplog.Steps{"q": steps, "": steps, "p": steps.Between(2e6, 9e6)} {
		if _, err := Tell(t.Context(), steps, id, nil, nil); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q: got %v", id, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Tell(ctx, steps, "p", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// shapes give the account that the ith one reshares from.
var shapes = map[string]func(random *rand.Rand, i int) int{
	"star":   func(*rand.Rand, int) int { return 0 },
	"chain":  func(_ *rand.Rand, i int) int { return i - 1 },
	"bush":   func(random *rand.Rand, i int) int { return random.IntN(i) },
	"hubs":   func(random *rand.Rand, i int) int { return random.IntN(min(i, 150)) },
	"binary": func(_ *rand.Rand, i int) int { return (i - 1) / 2 },
}

func grow(shape string, n int) (changes []voting.Change, parents []int) {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	parents = make([]int, n+1)
	for i := 1; i <= n; i++ {
		parents[i] = shapes[shape](random, i)
		changes = append(changes, reshare("p", fmt.Sprint(parents[i]), fmt.Sprint(i), i/3))
	}
	return changes, parents
}

// held checks that each node has as many under it as it says, and returns how many the author has.
func held(t *testing.T, tree []Node) int {
	t.Helper()
	sums := make([]int, len(tree))
	for i, node := range slices.Backward(tree) {
		if node.Parent >= i || sums[i] != node.Below || node.ID == "" && (tree[0].Below <= drawnWhole || node.Until.Before(node.At)) {
			t.Fatalf("node %d has %d under it: %+v", i, sums[i], node)
		}
		if i > 0 {
			sums[node.Parent] += node.Accounts + sums[i]
		}
	}
	return sums[0]
}

func TestATreeOfAnySizeIsSmallAndAddsUp(t *testing.T) {
	for shape := range shapes {
		for _, n := range []int{200, 201, 290, 5000} {
			changes, parents := grow(shape, n)
			story := tell(t, changes...)
			depths, below, counted := make([]int, n+1), make([]int, n+1), 0
			for i := 1; i <= n; i++ {
				depths[i] = depths[parents[i]] + 1
				below[parents[n+1-i]] += 1 + below[n+1-i]
			}
			for _, count := range story.Counts {
				counted += count
			}
			if len(story.Tree) > 400 || held(t, story.Tree) != n || counted != n || len(story.Counts) > mostCounts || story.Depth != slices.Max(depths) {
				t.Errorf("%s of %d: %d nodes hold %d; %d are counted; the depth is %d", shape, n, len(story.Tree), story.Tree[0].Below, counted, story.Depth)
			}
			greatest := slices.Sorted(slices.Values(below[1:]))
			for i, carrier := range story.Carriers {
				if carrier.Reach != greatest[n-1-i] {
					t.Errorf("%s of %d: carrier %d is %+v; want a reach of %d", shape, n, i, carrier, greatest[n-1-i])
				}
			}
		}
	}
}

func TestTheOrderOfStepsChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var changes []voting.Change
	for range 3000 {
		if source, target := random.IntN(2000), random.IntN(2000); source != target {
			changes = append(changes, reshare("p", fmt.Sprint(source), fmt.Sprint(target), random.IntN(20)))
		}
	}
	want := tell(t, changes...)
	random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	if !reflect.DeepEqual(tell(t, changes...), want) {
		t.Error("the stories differ")
	}
}

func BenchmarkAMillionResharers(b *testing.B) {
	for _, shape := range []string{"star", "chain", "bush"} {
		b.Run(shape, func(b *testing.B) {
			changes, _ := grow(shape, 1_000_000)
			steps := stepsOf(changes...)
			for b.Loop() {
				_, _ = Tell(b.Context(), steps, "p", nil, nil)
			}
		})
	}
}
