// Package snapshot turns steps into normalised, pruned probabilities, and says which of them changed.
//
// A [Table] follows a selection of a log. For each target it keeps one [voting.Pair] for each source, however many
// steps they have. A [Normaliser] turns the pairs of one target into its column of probabilities.
// The package has no I/O or clock, and a Table is not safe for concurrent use.
package snapshot

import (
	"context"
	"iter"
	"slices"
	"sync"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// Options say what a table keeps.
type Options struct {
	Subject steplog.Subject // what the sources of its pairs are
	Limit   int             // how many of a target's latest sources are [voting.Counted]; 0 for all
	Sums    bool            // keep the sum of each pair's weights
}

// Change is what has happened to the pairs of one target. It is valid only during a visit.
type Change struct {
	Target  uint32
	Changed []voting.PairChange
	Pairs   // as they are now; none while the target is ignored
}

// Pairs is those of one target, in order of source.
type Pairs struct {
	Pairs []voting.Pair
	Sums  []float64 // of each pair's weights, aged to its last step, if the table keeps them
}

// Table holds the pairs of every target.
type Table struct {
	options Options
	steps   steplog.Steps // that the pairs are of
	pairs   [][]voting.Pair
	sums    [][]float64
	targets int             // that have pairs
	ignored map[uint32]bool // targets whose pairs are held and not announced
	merger  merger
}

// New returns an empty table.
func New(o Options) *Table { return &Table{options: o} }

// Targets is how many have pairs, the ignored ones too.
func (t *Table) Targets() int { return t.targets }

// Pass works out the pairs of some steps on all cores, and keeps none. Calls of visit do not overlap.
func Pass(ctx context.Context, o Options, steps steplog.Steps, visit func([]Change)) error {
	var mu sync.Mutex
	var mergers [steplog.Workers]merger
	return steps.ByTarget(ctx, func(worker int, targets iter.Seq[[]steplog.Step]) {
		m := &mergers[worker]
		m.start(o, steps)
		flush := func() {
			mu.Lock()
			defer mu.Unlock()
			m.flush(visit)
		}
		for own := range targets {
			m.merge(own[0].Target, Pairs{}, m.votesOf(own), false)
			if m.full() {
				flush()
			}
		}
		flush()
	})
}

// Load gives an empty table its first steps. After an error, here or in any other method, the table is of no use.
func (t *Table) Load(ctx context.Context, steps steplog.Steps, visit func([]Change)) error {
	t.moveTo(steps)
	return Pass(ctx, t.options, steps, t.keeping(visit))
}

// Follow brings the table to steps that continue its own, and tells visit of the targets that this changes.
func (t *Table) Follow(ctx context.Context, steps steplog.Steps, visit func([]Change)) error {
	old, m := t.steps, &t.merger
	t.moveTo(steps)
	var votes []vote
	for x, sign := range steps.Since(old) {
		if sign < 0 { // its tags may have been wiped since
			votes = m.appendVotes(votes, &old, &x, sign)
		} else {
			votes = m.appendVotes(votes, &steps, &x, sign)
		}
	}
	// A pair stops being recent with no step coming or going.
	was := old.Params().Recent(old.Clock())
	for x := range steps.Between(min(was, m.recent), max(was, m.recent)).All() {
		votes = m.appendVotes(votes, &steps, &x, 0)
	}
	return t.cast(ctx, votes, t.keeping(visit))
}

// Widen takes in some extra steps of the table's own moment. steps is the selection that has them too.
func (t *Table) Widen(ctx context.Context, steps, extra steplog.Steps, visit func([]Change)) error {
	t.moveTo(steps)
	var votes []vote
	for x := range extra.All() {
		votes = t.merger.appendVotes(votes, &steps, &x, 1)
	}
	return t.cast(ctx, votes, t.keeping(visit))
}

func (t *Table) cast(ctx context.Context, votes []vote, visit func([]Change)) error {
	slices.SortFunc(votes, func(a, b vote) int {
		if a.target != b.target {
			return int(a.target) - int(b.target)
		}
		return a.sign - b.sign
	})
	m := &t.merger
	var unknown []uint32 // targets with a pair whose last step has gone, so that the log must say which is last now
	for len(votes) > 0 {
		target, n := votes[0].target, 1
		for n < len(votes) && votes[n].target == target {
			n++
		}
		if !m.merge(target, t.of(target), votes[:n], false) {
			unknown = append(unknown, target)
		}
		votes = votes[n:]
		if m.full() {
			m.flush(visit)
		}
	}
	m.flush(visit)
	if len(unknown) == 0 {
		return ctx.Err()
	}
	var mu sync.Mutex
	return t.steps.Only(steplog.Target, unknown...).ByTarget(ctx, func(_ int, targets iter.Seq[[]steplog.Step]) {
		mu.Lock()
		defer mu.Unlock()
		for own := range targets {
			m.merge(own[0].Target, t.of(own[0].Target), m.votesOf(own), true)
			m.flush(visit)
		}
	})
}

func (t *Table) moveTo(steps steplog.Steps) {
	t.steps = steps
	t.merger.start(t.options, steps)
	more := max(0, steps.Accounts().Len()-len(t.pairs))
	t.pairs = append(t.pairs, make([][]voting.Pair, more)...)
	if t.options.Sums {
		t.sums = append(t.sums, make([][]float64, more)...)
	}
}

func (t *Table) of(target uint32) Pairs {
	if t.options.Sums {
		return Pairs{t.pairs[target], t.sums[target]}
	}
	return Pairs{Pairs: t.pairs[target]}
}

// keeping returns a visit that stores the new pairs, and passes on the changes that are not ignored.
func (t *Table) keeping(visit func([]Change)) func([]Change) {
	return func(changes []Change) {
		for i := range changes {
			c := &changes[i]
			t.targets += min(1, len(c.Pairs.Pairs)) - min(1, len(t.pairs[c.Target]))
			overwrite(&t.pairs[c.Target], c.Pairs.Pairs)
			if t.options.Sums {
				overwrite(&t.sums[c.Target], c.Sums)
			}
		}
		if len(t.ignored) > 0 {
			changes = slices.DeleteFunc(changes, func(c Change) bool { return t.ignored[c.Target] })
		}
		visit(changes)
	}
}

// overwrite copies items into a list, and leaves it little room to spare, as these lists are most of the memory.
func overwrite[T any](list *[]T, items []T) {
	if len(items) > cap(*list) || len(items) <= cap(*list)/2 {
		*list = nil
	}
	*list = append((*list)[:0], items...)
}

// Ignore makes the pairs of these targets, and no others, stop counting: visit is told that they have all
// gone, and that those of the targets which were ignored so far have all come.
func (t *Table) Ignore(targets []uint32, visit func([]Change)) {
	old := t.ignored
	t.ignored = make(map[uint32]bool, len(targets))
	for _, target := range targets {
		if !old[target] && !t.ignored[target] {
			visit([]Change{t.whole(target, false)})
		}
		t.ignored[target] = true
	}
	for target := range old {
		if !t.ignored[target] {
			visit([]Change{t.whole(target, true)})
		}
	}
}

// whole returns the change by which all the pairs of a target come, or go.
func (t *Table) whole(target uint32, come bool) Change {
	c := Change{Target: target}
	if come {
		c.Pairs = t.of(target)
	}
	for _, p := range t.pairs[target] {
		change := voting.PairChange{Before: p, After: nothing(p.Source)}
		if come {
			change.Before, change.After = change.After, change.Before
		}
		c.Changed = append(c.Changed, change)
	}
	return c
}

func nothing(source uint32) voting.Pair { return voting.Pair{Source: source, Last: step.NoTime} }

// All yields the pairs of every target that has some and is not ignored. They must not be changed.
func (t *Table) All() iter.Seq2[uint32, Pairs] {
	return func(yield func(uint32, Pairs) bool) {
		for target := range uint32(len(t.pairs)) {
			if len(t.pairs[target]) > 0 && !t.ignored[target] && !yield(target, t.of(target)) {
				return
			}
		}
	}
}
