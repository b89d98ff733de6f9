package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// plainPeriod describes the four leading items of some steps, which are in order of time and then of source.
func plainPeriod(steps []voting.Vote, from, to step.Time, itemsOf func(voting.Vote) []string) (lines []string) {
	sources := map[string]map[string]string{} // by item, then resharer
	for _, v := range steps {
		for _, id := range itemsOf(v) {
			if _, seen := sources[id][v.Target]; !seen && v.Time > from && v.Time <= to {
				if sources[id] == nil {
					sources[id] = map[string]string{}
				}
				sources[id][v.Target] = v.Source
			}
		}
	}
	ids := slices.SortedFunc(maps.Keys(sources), func(a, b string) int { return cmp.Or(len(sources[b])-len(sources[a]), cmp.Compare(a, b)) })
	for _, id := range ids[:min(4, len(ids))] {
		had := map[string]int{}
		for _, source := range sources[id] {
			had[source]++
		}
		carrier := slices.MinFunc(slices.Collect(maps.Keys(had)), func(a, b string) int { return cmp.Or(had[b]-had[a], cmp.Compare(a, b)) })
		lines = append(lines, fmt.Sprint(id, len(sources[id]), len(sources[id]), carrier, had[carrier]))
	}
	return lines
}

func TestAPeriodCountsEachResharerOnce(t *testing.T) {
	steps := week(4)
	for i := range steps {
		steps[i].Time -= steps[i].Time % step.Time(hour.Micros()) // so that many are tied
	}
	slices.SortFunc(steps, func(a, b voting.Vote) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Source, b.Source))
	})
	all, from, to := logOf(endless, steps).Steps(), steps[2000].Time, steps[5000].Time
	describe := func(items []Trend) (lines []string) {
		for _, it := range items {
			sum := 0
			for _, n := range it.Counts {
				sum += n
			}
			lines = append(lines, fmt.Sprint(it.ID, it.Audience, sum, it.Carriers[0].ID, it.Carriers[0].Reach))
		}
		return lines
	}
	p := must(PeriodOf(t.Context(), all, from, to, 4))
	if got, want := describe(p.Posts), plainPeriod(steps, from, to, func(v voting.Vote) []string { return []string{v.Post} }); !slices.Equal(got, want) {
		t.Errorf("posts %q; want %q", got, want)
	}
	if got, want := describe(p.Tags), plainPeriod(steps, from, to, func(v voting.Vote) []string { return v.Tags }); !slices.Equal(got, want) {
		t.Errorf("tags %q; want %q", got, want)
	}
	if post := p.Posts[0]; post.Author != steps[slices.IndexFunc(steps, func(v voting.Vote) bool { return v.Post == post.ID })].Source {
		t.Errorf("%s is not by %s", post.ID, post.Author)
	}
	if p := must(PeriodOf(t.Context(), all, to, to, 4)); p != nil {
		t.Errorf("an empty period gave %+v", p)
	}
}
