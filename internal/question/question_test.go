package question

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/analysis/post"
	"bellwether/pkg/dataset"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestATagsSeedsReachAPartOfWhatTheTagDoes(t *testing.T) {
	// The same thirty fans reshare a new author's post about kites each hour, so the authors' forecasts far exceed the tag's.
	var records []step.Record
	for hour := range 96 {
		for i := range 30 {
			at := step.At(time.Date(2025, 3, 1, hour, i, 0, 0, time.UTC))
			records = append(records,
				step.Record{Cascade: fmt.Sprint("k", hour), Source: fmt.Sprint("author", hour), Target: fmt.Sprint("fan", i), TargetTime: at, SourceTime: step.NoTime, Tags: []string{"kites"}},
				step.Record{Cascade: fmt.Sprint("n", hour, i), Source: fmt.Sprint("paper", i), Target: fmt.Sprint("reader", hour, "-", i), TargetTime: at, SourceTime: step.NoTime})
		}
	}
	view := config.View{Name: "all", K: new(50), Beta: new(0.05)}
	params := config.Decay{}.Params(config.DefaultHalfLife)
	all := Moment{Stream: dataset.New(records...).Load(params, false).Steps(), Spec: view.Spec(snapshot.Forecast, params), Choice: view.Choice()}
	source := Source{View: view, Present: func(context.Context) (Moment, error) { return all, nil }}
	seeds := func() Seeds { return must(Rank.Ask(t.Context(), source, Query{Tag: "kites"})).Body.(Seeds) }

	tag, own := must(Trending.Ask(t.Context(), source, Query{})).Body.(*Trends).Tags[0], seeds()
	if tag.ID != "kites" || own.Spread > tag.Expected*(1+1e-9) || own.Spread < tag.Expected/2 {
		t.Errorf("the tag is to reach %v, and its seeds %v", tag.Expected, own.Spread)
	}
	fix := func(set Seeds) {
		all.Choice.Weights, all.Fixed = map[steplog.Subject]forecast.Weights{steplog.Accounts: must(forecast.ParseWeights(set.Model.Weights))}, true
	}
	fix(must(Rank.Ask(t.Context(), source, Query{})).Body.(Seeds))
	if free := seeds(); free.Spread <= tag.Expected || !slices.Equal(free.IDs(), own.IDs()) {
		t.Errorf("the view's weights alone give %v to reach %v; want the same seeds, and over %v", free.IDs(), free.Spread, tag.Expected)
	}
	fix(own)
	if again := seeds(); !slices.Equal(again.Seeds, own.Seeds) {
		t.Errorf("its weights give %v; want %v", again.Seeds, own.Seeds)
	}
}

var gone = Removed{
	Account: func(id string) bool { return id == "7" },
	Post:    func(id string) bool { return id == "8" },
}

func TestAnAnswerOfANewShapeLosesWhatIsRemoved(t *testing.T) {
	type pair struct{ Left, Right string }
	type answer struct {
		Friends []string
		Pairs   []pair
		Best    *pair
		Handles map[string]string
		Posts   []engine.Label
		Tags    []engine.Label
	}
	labels := []engine.Label{{ID: "7"}, {ID: "8"}}
	whole := func() answer {
		return answer{[]string{"7", "8"}, []pair{{"1", "7"}, {"1", "2"}}, &pair{"7", "1"}, map[string]string{"7": "seven", "1": "7"}, labels, labels}
	}
	given := whole()
	got, shown := Shown(gone, given)
	// An account, a post and a tag can have one id, and so can a handle.
	want := answer{[]string{"8"}, []pair{{"1", "2"}}, nil, map[string]string{"1": "7"}, labels[:1], labels}
	if !shown || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(given, whole()) {
		t.Errorf("got %+v, and the original is now %+v", got, given)
	}
	if _, shown := Shown(gone, pair{"1", "7"}); shown {
		t.Error("an answer about a removed account is shown")
	}
}

func TestATreeStaysWholeWithoutARemovedAccount(t *testing.T) {
	story := &post.Story{ID: "7", Author: "a", Tree: []post.Node{{Parent: -1, ID: "a"}, {ID: "7"}, {Parent: 1, ID: "b"}, {Parent: 2, ID: "c"}}}
	got, shown := Shown(gone, story)
	var nodes []string
	for _, node := range got.Tree {
		nodes = append(nodes, fmt.Sprint(node.ID, node.Parent))
	}
	if !shown || strings.Join(nodes, " ") != "a-1 b0 c1" {
		t.Errorf("got %v", nodes)
	}
	for _, story := range []*post.Story{{ID: "8", Author: "a"}, {ID: "1", Author: "7"}} {
		if _, shown := Shown(gone, story); shown {
			t.Errorf("%+v is shown", story)
		}
	}
}
