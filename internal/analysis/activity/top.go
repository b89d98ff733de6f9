package activity

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Reshared is an account, a post or a tag, and the distinct accounts that reshared it in a period.
type Reshared struct {
	engine.Label
	Audience int   `json:"audience"`
	Counts   []int `json:"counts"` // the same by their first reshare, on the axis that [Measure] gives the period
}

// MostReshared returns the n subjects of a kind that most accounts reshared later than from and up to to.
func MostReshared(ctx context.Context, steps steplog.Steps, kind steplog.Subject, from, to step.Time, n int) ([]Reshared, error) {
	p := newPeriod(steps.Unexpired().WithoutFollows(), from, to)
	counts := map[uint32][]int{}
	top, err := greatest(ctx, p.steps, kind, stepsBy(p.steps, kind), n, func(batch []uint32) (audiences []int) {
		for i, own := range p.resharers(kind, batch, newSet(steps.Len(steplog.Accounts))) {
			counts[batch[i]] = own
			audiences = append(audiences, sum(own))
		}
		return audiences
	})
	list := []Reshared{}
	for i, label := range engine.Labels(p.steps, kind, top) {
		list = append(list, Reshared{label, sum(counts[top[i]]), counts[top[i]]})
	}
	return list, err
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// stepsBy returns how many steps reshare every subject of a kind.
func stepsBy(steps steplog.Steps, kind steplog.Subject) []uint32 {
	counts := make([]uint32, steps.Len(kind))
	var byList []uint32
	for c := range steps.Chunks() {
		into, column := counts, c.Source
		switch kind {
		case steplog.Posts:
			column = c.Post
		case steplog.Tags:
			byList = append(byList, make([]uint32, max(0, int(slices.Max(c.Tags))+1-len(byList)))...)
			into, column = byList, c.Tags
		default:
		}
		for _, value := range column {
			into[value]++
		}
	}
	for list, n := range byList {
		for tag := range steps.TagsOf(uint32(list)) {
			counts[tag] += n
		}
	}
	return counts
}

// greatest returns the n subjects with the greatest counts, apart from removed ones. It counts
// only those whose bounds leave them a chance, the likeliest first, and uses the bounds up.
func greatest(ctx context.Context, steps steplog.Steps, kind steplog.Subject, bounds []uint32, n int, count func(batch []uint32) []int) ([]uint32, error) {
	if kind == steplog.Posts {
		bounds[0] = 0 // the steps that have no post
	}
	counts, byName := map[uint32]int{}, steps.Order(kind)
	var best []uint32
	for size := 2 * n; ctx.Err() == nil; size = min(4*size, 2*MaxItems) {
		batch := greedy.Top(bounds, size, byName)
		if len(best) == n {
			last := best[n-1]
			batch = slices.DeleteFunc(batch, func(s uint32) bool { return cmp.Or(counts[last]-int(bounds[s]), byName(s, last)) > 0 })
		}
		more := len(batch) == size
		for _, s := range batch {
			bounds[s] = 0
		}
		batch = slices.DeleteFunc(batch, func(s uint32) bool { return steps.ID(kind, s) == "" })
		if len(batch) > 0 {
			for i, exact := range count(batch) {
				counts[batch[i]] = exact
			}
		}
		best = greedy.First(maps.Keys(counts), n, func(a, b uint32) int { return cmp.Or(counts[b]-counts[a], byName(a, b)) })
		if !more {
			break
		}
	}
	return best, ctx.Err()
}
