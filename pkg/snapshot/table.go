// Package snapshot turns steps into normalised, pruned probabilities, and says which of them changed.
//
// A [Table] follows a selection of a log. For each target it keeps one [voting.Pair] for each source, however many
// steps they have. A [Normaliser] turns the pairs of one target into its column of probabilities.
// The package has no I/O or clock, and a Table is not safe for concurrent use.
package snapshot

import (
	"context"
	"iter"
	"runtime"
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
	keeping sync.Mutex    // the workers of a load store their pairs in turn
	pairs   lists[voting.Pair]
	sums    lists[float64]
	targets int             // that have pairs
	ignored map[uint32]bool // targets whose pairs are held and not announced
	merger  merger

	lastVotes int // a little more than the last move had, as the next will have about as many
}

// New returns an empty table.
func New(o Options) *Table { return &Table{options: o} }

// Targets is how many have pairs, the ignored ones too.
func (t *Table) Targets() int { return t.targets }

// Pass works out the pairs of some steps on all cores, and keeps none. Calls of visit do not overlap.
func Pass(ctx context.Context, o Options, steps steplog.Steps, visit func([]Change)) error {
	return pass(ctx, o, steps, func(changes []Change) []Change { return changes }, visit)
}

// pass gives the changes to keep first, whose calls may overlap, and then what that returns to visit.
func pass(ctx context.Context, o Options, steps steplog.Steps, keep func([]Change) []Change, visit func([]Change)) error {
	var mu sync.Mutex
	var mergers [steplog.Workers]merger
	return steps.For(o.Subject).ByTarget(ctx, func(worker int, targets iter.Seq[[]steplog.Step]) {
		m := &mergers[worker]
		m.start(o, steps)
		flush := func() {
			changes := keep(m.flush())
			mu.Lock()
			defer mu.Unlock()
			visit(changes)
		}
		for own := range targets {
			m.merge(own[0].Target, Pairs{}, m.votesOf(own))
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
	return pass(ctx, t.options, steps, t.keep, visit)
}

// Follow brings the table to steps that continue its own, and tells visit of the targets that this changes.
func (t *Table) Follow(ctx context.Context, steps steplog.Steps, visit func([]Change)) error {
	old, m := t.steps, &t.merger
	t.moveTo(steps)
	votes := make([]vote, 0, t.lastVotes)
	for x, sign := range steps.Since(old) {
		if sign == goes { // its tags may have been wiped since
			votes = m.appendVotes(votes, &old, &x, sign)
		} else {
			votes = m.appendVotes(votes, &steps, &x, sign)
		}
	}
	// A pair stops being recent with no step coming or going.
	was := old.Params().Recent(old.Clock())
	for x := range steps.WithoutFollows().Between(min(was, m.recent), max(was, m.recent)).All() {
		votes = m.appendVotes(votes, &steps, &x, ages)
	}
	t.lastVotes = min(len(votes)+len(votes)/2, 1<<18)
	return t.cast(ctx, votes, visit)
}

// Widen takes in some extra steps of the table's own moment. steps is the selection that has them too.
func (t *Table) Widen(ctx context.Context, steps, extra steplog.Steps, visit func([]Change)) error {
	t.moveTo(steps)
	var votes []vote
	for x := range extra.All() {
		votes = t.merger.appendVotes(votes, &steps, &x, comes)
	}
	return t.cast(ctx, votes, visit)
}

// cast takes some votes into the pairs.
func (t *Table) cast(ctx context.Context, votes []vote, visit func([]Change)) error {
	votes = byTarget(votes, len(t.pairs.places))
	m, fetched := &t.merger, 0
	for len(votes) > 0 {
		target, n := votes[0].target, 1
		for n < len(votes) && votes[n].target == target {
			n++
		}
		if fetched <= 0 {
			fetched = min(len(votes), prefetched)
			t.prefetch(votes[:fetched])
		}
		fetched -= n
		m.merge(target, t.of(target), votes[:n])
		votes = votes[n:]
		if !m.full() && len(votes) > 0 {
			continue
		}
		visit(t.keep(m.flush()))
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if len(m.unknown) == 0 {
		return ctx.Err()
	}
	return t.cast(ctx, t.recount(), visit)
}

const prefetched = 64

// prefetch draws into the processor's cache the ends and the middle of the pairs that some votes are for.
// Each loop is short, so that its waits for memory overlap.
func (t *Table) prefetch(votes []vote) {
	var read uint32
	for i := range votes {
		read += t.pairs.places[votes[i].target].len
	}
	var found [prefetched][]voting.Pair
	for i := range votes {
		found[i] = t.pairs.of(votes[i].target)
	}
	for _, pairs := range found[:len(votes)] {
		if len(pairs) > 0 {
			read += pairs[0].Source + pairs[len(pairs)/2].Source + pairs[len(pairs)-1].Source
		}
	}
	runtime.KeepAlive(read)
}

// recount returns the votes that make the pairs afresh whose last steps have gone. Only the log can tell which is last now.
func (t *Table) recount() (votes []vote) {
	m := &t.merger
	var targets, sources []uint32
	for pair := range m.unknown {
		targets, sources = append(targets, pair[0]), append(sources, pair[1])
		votes = append(votes, vote{target: pair[0], source: pair[1], sign: resets})
	}
	for x := range t.steps.About(t.options.Subject, sources...).Only(steplog.Target, targets...).All() {
		votes = m.appendVotes(votes, &t.steps, &x, comes)
	}
	votes = slices.DeleteFunc(votes, func(v vote) bool { return !m.unknown[[2]uint32{v.target, v.source}] })
	clear(m.unknown)
	return votes
}

func (t *Table) moveTo(steps steplog.Steps) {
	t.steps = steps
	t.merger.start(t.options, steps)
	t.pairs.grow(steps.Accounts().Len())
	if t.options.Sums {
		t.sums.grow(steps.Accounts().Len())
	}
}

func (t *Table) of(target uint32) Pairs {
	if t.options.Sums {
		return Pairs{t.pairs.of(target), t.sums.of(target)}
	}
	return Pairs{Pairs: t.pairs.of(target)}
}

// keep stores the new pairs, and returns the changes that are not ignored.
func (t *Table) keep(changes []Change) []Change {
	t.keeping.Lock()
	defer t.keeping.Unlock()
	for i := range changes {
		c := &changes[i]
		t.targets += min(1, len(c.Pairs.Pairs)) - min(1, t.pairs.len(c.Target))
		t.pairs.set(c.Target, c.Pairs.Pairs)
		if t.options.Sums {
			t.sums.set(c.Target, c.Sums)
		}
	}
	if len(t.ignored) == 0 {
		return changes
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return t.ignored[c.Target] })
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
	for _, p := range t.pairs.of(target) {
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
		for target := range uint32(len(t.pairs.places)) {
			if t.pairs.len(target) > 0 && !t.ignored[target] && !yield(target, t.of(target)) {
				return
			}
		}
	}
}
