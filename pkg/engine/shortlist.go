package engine

import (
	"cmp"
	"math"
	"slices"

	"bellwether/internal/reach"
	"bellwether/pkg/forecast"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
)

// shortlist is the subjects of one kind that may be among the trends, while their steps are read.
type shortlist struct {
	subject Subject
	items   []*item // the leading ones first
	leading int
	listed  []uint64 // a bit for each subject, which spares most steps the map
	byID    map[uint32]*item
}

type item struct {
	Trend
	activity

	after step.Time    // its carriers are found from the steps later than this
	steps []reach.Step // those steps

	first   step.Time
	sources []uint32 // of the steps at that time
}

func (k ranking) shortlist(w forecast.Weights, n int) shortlist {
	list := shortlist{subject: k.subject, byID: map[uint32]*item{}}
	add := func(id uint32) {
		if list.byID[id] != nil {
			return
		}
		const plenty = 50 // with fewer resharers of late, the older ones are needed to tell who carries it
		it := &item{Trend: k.trend(id, w), after: step.NoTime, first: math.MaxInt64}
		if it.Audience >= plenty {
			it.after = k.table.Recent()
		}
		if list.items, list.byID[id] = append(list.items, it), it; int(id/64) >= len(list.listed) {
			put(&list.listed, id/64, 0)
		}
		list.listed[id/64] |= 1 << (id % 64)
	}
	if k.subject != Accounts { // the leading accounts are the seeds
		for _, id := range k.leading(w, n) {
			add(id)
		}
	}
	list.leading = len(list.items)
	surge := map[uint32]float64{}
	busiest := k.leading(forecast.Current, shortlisted)
	for _, id := range busiest {
		surge[id] = float64(float32(k.scale().Surge(k.Signals(id))))
	}
	for _, id := range top(slices.Values(busiest), 3*n+20, falling(func(id uint32) float64 { return surge[id] })) {
		add(id)
	}
	return list
}

// find returns nil for a subject that is not listed.
func (l *shortlist) find(id uint32) *item {
	if int(id/64) >= len(l.listed) || l.listed[id/64]&(1<<(id%64)) == 0 {
		return nil
	}
	return l.byID[id]
}

// note takes a step that reshared a post or a tag.
func (it *item) note(c *calendar, target uint32, v *snapshot.Vote) {
	if it.add(c, target, v.Time); v.Time > it.after {
		it.steps = append(it.steps, reach.Step{Source: v.Source, Target: target, Cascade: v.Post})
	}
	if v.Time < it.first {
		it.first, it.sources = v.Time, it.sources[:0]
	}
	if v.Time == it.first {
		it.sources = append(it.sources, v.Source)
	}
}

// finish returns the leading subjects, and up to n rising ones.
func (l *shortlist) finish(r *reading, c *calendar, window *reach.Window, n int) (leading, rising []Trend) {
	var risen []*item
	for _, it := range l.items {
		latest, usual := float64(it.windows[0]), it.usual(c)
		it.Counts, it.Growth, it.surprise = it.buckets[:], latest/max(1, usual), forecast.Surprise(latest, usual)
		if it.Growth >= leastGrowth && it.surprise >= leastSurprise {
			risen = append(risen, it)
		}
	}
	slices.SortFunc(risen, func(a, b *item) int { return cmp.Or(cmp.Compare(b.surprise, a.surprise), cmp.Compare(a.ID, b.ID)) })
	complete := func(items []*item) []Trend {
		trends := []Trend{}
		for _, it := range items {
			if it.steps != nil {
				it.findCarriers(r, window, l.subject == Posts)
			}
			it.Counts, it.steps = slices.Clone(it.Counts), nil // so that the trend does not keep the item
			trends = append(trends, it.Trend)
		}
		return trends
	}
	return complete(l.items[:l.leading]), complete(risen[:min(n, len(risen))])
}

// findCarriers counts what lies downstream of the likeliest accounts. Counting it for all could take the square of the steps.
func (it *item) findCarriers(r *reading, window *reach.Window, isPost bool) {
	const tried, shown = 30, 5
	window.Reset(it.steps)
	slices.Sort(it.sources)
	var likeliest []uint32
	r.locked(func() {
		mostDirect := func(a, b uint32) int {
			return cmp.Or(cmp.Compare(window.Direct(b), window.Direct(a)), r.names.Compare(a, b))
		}
		likeliest = top(slices.Values(window.Sources()), tried, mostDirect)
		it.sources = top(slices.Values(slices.Compact(it.sources)), tried, r.names.Compare)
	})
	reached := map[uint32]int{}
	for _, u := range slices.Concat(likeliest, it.sources) {
		reached[u] = window.Of(u)
	}
	author := slices.IndexFunc(it.sources, func(u uint32) bool {
		return isPost && !slices.ContainsFunc(it.steps, func(s reach.Step) bool { return s.Target == u })
	})
	r.locked(func() {
		for u, reach := range reached {
			if id := r.names.Name(u); reach > 0 && r.table.Has(u) {
				it.Carriers = append(it.Carriers, Carrier{id, r.Handles.Of(id), reach})
			}
		}
		if author >= 0 && r.table.Has(it.sources[author]) {
			it.Author = r.names.Name(it.sources[author])
			it.AuthorName = r.Handles.Of(it.Author)
		}
	})
	it.Carriers = top(slices.Values(it.Carriers), shown, func(a, b Carrier) int { return cmp.Or(b.Reach-a.Reach, cmp.Compare(a.ID, b.ID)) })
}
