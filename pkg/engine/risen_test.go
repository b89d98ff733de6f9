package engine

import (
	"reflect"
	"testing"
)

func TestWhatHasRisenOnAWatchlistIsAsTheTrendsHaveIt(t *testing.T) {
	r := opened(daily, Choice{}, plantedTrends())
	got := must(r.Risen(t.Context(), []string{"desk", "@carrier", "client", "#QUAKE", "#news", "nobody"}))
	if want := trendsOf(r, MaxTrends).Rising; len(got.Tags) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
	if got := must(r.Risen(t.Context(), []string{"desk", "#news"})); len(got.Tags)+len(got.Accounts) > 0 {
		t.Errorf("steady ones gave %+v", got)
	}
}
