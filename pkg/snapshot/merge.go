package snapshot

import (
	"math/bits"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// vote is a step or a follow as far as one pair goes.
type vote struct {
	target, source uint32
	sign           int
	time           step.Time
	weight         float64
}

// byTarget returns votes in order of target, and then of sign. It is a radix sort, as comparing took a third of a refresh.
func byTarget(votes []vote, targets int) []vote {
	const signBits, digitBits = 2, 12
	sorted := make([]vote, len(votes))
	keys := make([]uint32, len(votes))
	for shift := 0; shift < signBits+bits.Len(uint(targets)); shift += digitBits {
		for i, v := range votes {
			key := uint64(v.target)<<signBits | uint64(v.sign-resets)
			keys[i] = uint32(key>>shift) % (1 << digitBits)
		}
		greedy.CountingSort(votes, sorted, keys, make([]uint32, 1<<digitBits+1))
		votes, sorted = sorted, votes
	}
	return votes
}

// The signs of a vote, in the order in which they are taken.
const (
	resets = iota - 2 // the pair starts from nothing
	goes
	ages // it may no longer be recent
	comes
)

// merger works out the new pairs of targets, and gathers their changes until they are flushed.
type merger struct {
	options Options
	steps   steplog.Steps
	params  voting.Params
	recent  step.Time
	draw    func(a, b uint32) int

	unknown map[[2]uint32]bool // the targets and sources of pairs that were left as they were, since their last steps have gone
	changes []Change
	// The changes are cut from these.
	next    Pairs
	changed []voting.PairChange

	// These are buffers.
	votes    []vote
	order    []uint64
	subjects []uint32
	touched  []touch
	counted  []*voting.Pair
}

func (m *merger) start(o Options, steps steplog.Steps) {
	m.options, m.steps = o, steps
	if m.unknown == nil {
		m.unknown = map[[2]uint32]bool{}
	}
	m.params = steps.Params()
	m.recent = m.params.Recent(steps.Clock())
	m.draw = steps.Draw(o.Subject)
}

// full reports whether more changes would no longer stay in the processor's cache.
func (m *merger) full() bool { return len(m.next.Pairs)+len(m.changes) > 1<<12 }

// flush returns the changes so far, which are valid until the next merge.
func (m *merger) flush() []Change {
	changes := m.changes
	m.changes, m.changed = m.changes[:0], m.changed[:0]
	m.next = Pairs{m.next.Pairs[:0], m.next.Sums[:0]}
	return changes
}

func (m *merger) appendVotes(votes []vote, of *steplog.Steps, x *steplog.Step, sign int) []vote {
	m.subjects = of.AppendSubjects(m.subjects[:0], m.options.Subject, x)
	for _, source := range m.subjects {
		votes = append(votes, vote{x.Target, source, sign, x.Time, x.Weight})
	}
	return votes
}

// votesOf returns those of some steps, which are valid until the next call.
func (m *merger) votesOf(steps []steplog.Step) []vote {
	m.votes = m.votes[:0]
	for i := range steps {
		m.votes = m.appendVotes(m.votes, &m.steps, &steps[i], comes)
	}
	return m.votes
}

// touch is a pair that may have changed: its place among the target's next pairs, and what it was.
type touch struct {
	place  int
	before voting.Pair
}

// merge notes the change that some votes make to a target's pairs. They must be in order of sign.
func (m *merger) merge(target uint32, rest Pairs, votes []vote) {
	m.order = m.order[:0]
	for i := range votes {
		m.order = append(m.order, uint64(votes[i].source)<<32|uint64(i))
	}
	slices.Sort(m.order)

	start, firstChanged := len(m.next.Pairs), len(m.changed)
	m.touched = m.touched[:0]
	vacancy := false // a pair that counted has fallen back, so that any other may now count
	risen := false   // a pair has a later step, so that it may take the place of one that counted
	for order := m.order; len(order) > 0; {
		before, oldSum := m.keepBefore(uint32(order[0]>>32), &rest)
		p, sum, lastGone := before, oldSum, false
		for ; len(order) > 0 && uint32(order[0]>>32) == p.Source; order = order[1:] {
			v := &votes[uint32(order[0])]
			replaces := v.sign == comes && v.time >= p.Last
			lastGone = lastGone && !replaces || v.sign == goes && v.time == p.Last
			sum = m.cast(&p, sum, v)
			lastGone = lastGone && p.Steps() > 0
		}
		if lastGone {
			m.unknown[[2]uint32{target, p.Source}] = true
			p, sum = before, oldSum
		}
		p.Set(voting.Recent, p.Last > m.recent)
		p.Set(voting.Counted, before.Is(voting.Counted) && p.Steps() > 0)
		risen = risen || p.Last > before.Last
		vacancy = vacancy || before.Is(voting.Counted) && p.Last < before.Last
		if !p.Exists() {
			m.changed = append(m.changed, voting.PairChange{Before: before, After: p})
			continue
		}
		m.touched = append(m.touched, touch{len(m.next.Pairs) - start, before})
		m.next.Pairs = append(m.next.Pairs, p)
		if m.options.Sums {
			m.next.Sums = append(m.next.Sums, sum)
		}
	}
	m.next.Pairs = append(m.next.Pairs, rest.Pairs...)
	m.next.Sums = append(m.next.Sums, rest.Sums...)

	next := m.next.from(start)
	if risen || vacancy {
		m.count(next.Pairs, vacancy)
	}
	for _, t := range m.touched {
		if after := next.Pairs[t.place]; after != t.before {
			m.changed = append(m.changed, voting.PairChange{Before: t.before, After: after})
		}
	}
	m.changes = append(m.changes, Change{target, m.changed[firstChanged:], next})
}

func (p Pairs) upTo(n int) Pairs { return Pairs{p.Pairs[:n], p.Sums[:min(n, len(p.Sums))]} }
func (p Pairs) from(n int) Pairs { return Pairs{p.Pairs[n:], p.Sums[min(n, len(p.Sums)):]} }

// keepBefore moves the pairs of smaller sources from rest to the next pairs. It then takes that of the source itself.
func (m *merger) keepBefore(source uint32, rest *Pairs) (p voting.Pair, sum float64) {
	if len(rest.Pairs) == 0 {
		return nothing(source), 0
	}
	n, found := slices.BinarySearchFunc(rest.Pairs, source, func(p voting.Pair, source uint32) int { return int(p.Source) - int(source) })
	kept := rest.upTo(n)
	m.next.Pairs = append(m.next.Pairs, kept.Pairs...)
	m.next.Sums = append(m.next.Sums, kept.Sums...)
	*rest = rest.from(n)
	if !found {
		return nothing(source), 0
	}
	p = rest.Pairs[0]
	if m.options.Sums {
		sum = rest.Sums[0]
	}
	*rest = rest.from(1)
	return p, sum
}

// cast takes a vote into a pair or out of it, and returns the pair's new sum.
func (m *merger) cast(p *voting.Pair, sum float64, v *vote) float64 {
	switch {
	case v.sign == ages:
		return sum
	case v.sign == resets:
		*p = nothing(p.Source)
		return 0
	case v.time == step.NoTime:
		p.Set(voting.Follows, v.sign == comes)
		return sum
	}
	p.AddSteps(v.sign)
	if p.Steps() == 0 {
		p.Last = step.NoTime
		return 0
	}
	if v.time > p.Last {
		if sum != 0 {
			sum *= m.params.Fade(v.time - p.Last)
		}
		p.Last = v.time
	}
	if !m.options.Sums {
		return 0
	}
	return sum + float64(v.sign)*v.weight*m.params.Fade(p.Last-v.time)
}

// count marks the pairs that count. Unless there is a vacancy, they are among those that did and those that are touched.
// It touches the others that it looks at.
func (m *merger) count(pairs []voting.Pair, vacancy bool) {
	limit, touched := m.options.Limit, m.touched
	for i := 0; limit > 0 && len(pairs) > len(m.touched) && i < len(pairs); i++ {
		if !vacancy && !pairs[i].Is(voting.Counted) {
			continue
		}
		for len(touched) > 0 && touched[0].place < i {
			touched = touched[1:]
		}
		if len(touched) == 0 || touched[0].place > i {
			m.touched = append(m.touched, touch{i, pairs[i]})
		}
	}
	m.counted = m.counted[:0]
	oldest := -1 // among those, or not yet known
	for _, t := range m.touched {
		p := &pairs[t.place]
		p.Set(voting.Counted, p.Steps() > 0)
		if p.Steps() == 0 || limit == 0 {
			continue
		}
		if len(m.counted) < limit {
			m.counted = append(m.counted, p)
			continue
		}
		if oldest < 0 {
			oldest = m.oldest()
		}
		if m.later(p, m.counted[oldest]) {
			p, m.counted[oldest] = m.counted[oldest], p
			oldest = -1
		}
		p.Set(voting.Counted, false)
	}
}

// oldest returns the place of that among the pairs which count so far.
func (m *merger) oldest() (place int) {
	for i, p := range m.counted {
		if i > 0 && m.later(m.counted[place], p) {
			place = i
		}
	}
	return place
}

func (m *merger) later(a, b *voting.Pair) bool {
	return a.Last > b.Last || a.Last == b.Last && m.draw(a.Source, b.Source) > 0
}
