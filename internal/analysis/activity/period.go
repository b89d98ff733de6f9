package activity

import (
	"context"
	"slices"
	"sort"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// period is the steps later than from and up to to, and what has been counted in them.
type period struct {
	steps     steplog.Steps
	from, to  step.Time
	heldAfter step.Time // from, unless later steps than that have expired
	bucket    step.Time
	cascades  *cascades // nil until needed

	Totals
	figures []Figures // by place in the list
	counts  [][]int
}

func newPeriod(held steplog.Steps, from, to step.Time) *period {
	p := &period{from: from, to: to, bucket: bucketOf(to - from)}
	expired := sort.Search(int(max(to, held.Clock())-from), func(i int) bool { return held.Between(from+step.Time(i), to).Whole() })
	p.heldAfter = from + step.Time(expired)
	p.steps = held.Between(p.heldAfter, to)
	// A stream's first step comes a little after the round time at which it was cut.
	begunLate := held.At(from+(to-from)/100).Clock() == step.NoTime
	p.Partial = p.heldAfter > from || begunLate
	return p
}

// bucketOf divides a length evenly, and by a round time if one fits.
func bucketOf(length step.Time) step.Time {
	const fewest, most, usual, day = 10, 48, 24, 24 * time.Hour
	for _, round := range []time.Duration{7 * day, day, 6 * time.Hour, time.Hour, 15 * time.Minute, 5 * time.Minute, time.Minute} {
		bucket := step.Time(round.Microseconds())
		if n := length / bucket; length%bucket == 0 && n >= fewest && n <= most {
			return bucket
		}
	}
	return (length + usual - 1) / usual
}

func (p *period) axis() engine.Axis {
	return engine.Axis{From: p.from.UTC(), Step: duration.Duration(time.Duration(p.bucket) * time.Microsecond)}
}

// accountsOf returns how many accounts reshared, and all those that reshared or were reshared.
func accountsOf(steps steplog.Steps) (resharers int, all set) {
	sources, all := newSet(steps.Len(steplog.Accounts)), newSet(steps.Len(steplog.Accounts))
	for c := range steps.Chunks() {
		resharers += all.addAll(c.Target)
		sources.addAll(c.Source)
	}
	for i := range all {
		all[i] |= sources[i]
	}
	return resharers, all
}

// countAll fills in the totals that do not depend on the items.
func (p *period) countAll() error {
	resharers, all := accountsOf(p.steps)
	p.Steps = p.steps.Count()
	p.Resharers, p.Accounts = resharers, all.len()
	return nil
}

// measure counts what each subject did, and what they all did together.
func (p *period) measure(ctx context.Context, list subjects) error {
	p.figures = make([]Figures, len(list))
	p.counts = make([][]int, len(list))
	together := newSet(p.steps.Len(steplog.Accounts))
	for kind := range kindNames {
		numbers, places := list.ofKind(kind)
		for i, counts := range p.resharers(kind, numbers, together) {
			p.counts[places[i]] = counts
			p.figures[places[i]] = Figures{Resharers: sum(counts), Reach: sum(counts)}
		}
	}
	if accounts, places := list.ofKind(steplog.Accounts); len(accounts) > 0 && ctx.Err() == nil {
		if p.cascades == nil {
			p.cascades = newCascades(cascadesOf(p.steps, accounts))
		}
		for i, reach := range p.cascades.each(accounts) {
			p.figures[places[i]].Reach = reach
		}
		p.cascades.together(accounts, together)
	}
	p.Together = together.len()
	return ctx.Err()
}

// resharers returns how many accounts first reshared each subject in each bucket, and adds those accounts to a set.
func (p *period) resharers(kind steplog.Subject, numbers []uint32, together set) [][]int {
	if len(numbers) == 0 {
		return nil
	}
	buckets := int((p.to - p.from + p.bucket - 1) / p.bucket)
	targets := make([][]uint32, len(numbers)*buckets) // by subject, and then by bucket
	bucket, after := 0, p.from                        // of the last step, which the next mostly shares
	for place, x := range p.steps.For(kind).Reshares(kind, numbers) {
		if x.Time <= after || x.Time > after+p.bucket {
			bucket = int((x.Time - p.from - 1) / p.bucket)
			after = p.from + step.Time(bucket)*p.bucket
		}
		list := &targets[place*buckets+bucket]
		*list = append(*list, x.Target)
	}
	var counts [][]int
	seen := newSet(p.steps.Len(steplog.Accounts))
	for own := range slices.Chunk(targets, buckets) {
		fresh := make([]int, buckets)
		for b, list := range own {
			fresh[b] = seen.addAll(list)
			together.addAll(list)
		}
		for _, list := range own {
			seen.empty(list)
		}
		counts = append(counts, fresh)
	}
	return counts
}

// cascadesOf keeps the posts that were reshared from some accounts.
func cascadesOf(steps steplog.Steps, accounts []uint32) steplog.Steps {
	posts := newSet(steps.Len(steplog.Posts))
	for c := range steps.Only(steplog.Source, accounts...).Chunks() {
		posts.addAll(c.Post)
	}
	return steps.Only(steplog.Post, slices.Collect(posts.all)...)
}
