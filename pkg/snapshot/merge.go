package snapshot

import (
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// vote is a step or a follow as far as one pair goes. Its sign is 1 if it comes, −1 if it goes, and 0 if it has only aged.
type vote struct {
	target, source uint32
	sign           int
	time           step.Time
	weight         float64
}

// merger works out the new pairs of targets, and gathers their changes until they are flushed.
type merger struct {
	options Options
	steps   steplog.Steps
	params  voting.Params
	recent  step.Time
	draw    func(a, b uint32) int

	changes []Change
	// The changes are cut from these.
	next    Pairs
	changed []voting.PairChange

	// These are buffers.
	votes    []vote
	order    []uint64
	subjects []uint32
	latest   []*voting.Pair
}

func (m *merger) start(o Options, steps steplog.Steps) {
	m.options, m.steps = o, steps
	m.params = steps.Params()
	m.recent = m.params.Recent(steps.Clock())
	m.draw = steps.Draw(o.Subject)
}

// full reports whether more changes would no longer stay in the processor's cache.
func (m *merger) full() bool { return len(m.next.Pairs)+len(m.changes) > 1<<12 }

func (m *merger) flush(visit func([]Change)) {
	visit(m.changes)
	m.changes, m.changed = m.changes[:0], m.changed[:0]
	m.next = Pairs{m.next.Pairs[:0], m.next.Sums[:0]}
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
		m.votes = m.appendVotes(m.votes, &m.steps, &steps[i], 1)
	}
	return m.votes
}

// merge notes the change that some votes make to a target's pairs. Those that go must come first. With replace,
// the votes are all that the target has. It reports false, and notes nothing, if the votes do not tell a pair's last step.
func (m *merger) merge(target uint32, old Pairs, votes []vote, replace bool) bool {
	m.order = m.order[:0]
	for i := range votes {
		m.order = append(m.order, uint64(votes[i].source)<<32|uint64(i))
	}
	slices.Sort(m.order)

	start, rest := len(m.next.Pairs), old
	if replace {
		rest = Pairs{}
	}
	for order := m.order; len(order) > 0; {
		p, sum := m.keepBefore(uint32(order[0]>>32), &rest)
		lastGone := false
		for ; len(order) > 0 && uint32(order[0]>>32) == p.Source; order = order[1:] {
			v := &votes[uint32(order[0])]
			lastGone = p.Steps() > 0 && (lastGone || v.sign < 0 && v.time == p.Last)
			if v.sign > 0 && v.time >= p.Last {
				lastGone = false
			}
			sum = m.cast(&p, sum, v)
		}
		if lastGone && p.Steps() > 0 {
			m.next = m.next.upTo(start)
			return false
		}
		if p.Exists() {
			m.next.Pairs = append(m.next.Pairs, p)
			if m.options.Sums {
				m.next.Sums = append(m.next.Sums, sum)
			}
		}
	}
	m.next.Pairs = append(m.next.Pairs, rest.Pairs...)
	m.next.Sums = append(m.next.Sums, rest.Sums...)

	next := m.next.from(start)
	m.flag(next.Pairs)
	m.changes = append(m.changes, Change{target, m.compare(old.Pairs, next.Pairs), next})
	return true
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
	if v.sign == 0 {
		return sum
	}
	if v.time == step.NoTime {
		p.Set(voting.Follows, v.sign > 0)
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

// flag says of each pair whether it is recent, and whether it counts.
func (m *merger) flag(pairs []voting.Pair) {
	limit := m.options.Limit
	all := limit == 0 || len(pairs) <= limit
	m.latest = m.latest[:0] // the latest first
	for i := range pairs {
		p := &pairs[i]
		p.Set(voting.Recent, p.Last > m.recent)
		p.Set(voting.Counted, all && p.Steps() > 0)
		if all || p.Steps() == 0 || len(m.latest) == limit && p.Last < m.latest[limit-1].Last {
			continue
		}
		m.latest = append(m.latest, p)
		for j := len(m.latest) - 1; j > 0 && m.later(p, m.latest[j-1]); j-- {
			m.latest[j], m.latest[j-1] = m.latest[j-1], p
		}
		m.latest = m.latest[:min(limit, len(m.latest))]
	}
	for _, p := range m.latest {
		p.Set(voting.Counted, true)
	}
}

func (m *merger) later(a, b *voting.Pair) bool {
	return a.Last > b.Last || a.Last == b.Last && m.draw(a.Source, b.Source) > 0
}

// compare returns the pairs that differ.
func (m *merger) compare(old, next []voting.Pair) []voting.PairChange {
	start := len(m.changed)
	for len(old) > 0 || len(next) > 0 {
		switch {
		case len(old) == 0 || len(next) > 0 && next[0].Source < old[0].Source:
			m.changed = append(m.changed, voting.PairChange{Before: nothing(next[0].Source), After: next[0]})
			next = next[1:]
		case len(next) == 0 || old[0].Source < next[0].Source:
			m.changed = append(m.changed, voting.PairChange{Before: old[0], After: nothing(old[0].Source)})
			old = old[1:]
		default:
			if old[0] != next[0] {
				m.changed = append(m.changed, voting.PairChange{Before: old[0], After: next[0]})
			}
			old, next = old[1:], next[1:]
		}
	}
	return m.changed[start:]
}
