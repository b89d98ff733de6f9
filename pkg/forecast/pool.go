package forecast

import "math/bits"

// pool is the subjects that signals are worked out for, numbered afresh. Most accounts are only
// ever resharers, and in a large stream a subject with few steps is never among the leaders.
type pool struct {
	steps    []uint8 // by subject, up to plenty
	members  []members
	subjects []uint32 // by their numbers in the pool
}

// members says which of 64 subjects are in the pool. That is small enough to stay in the processor's cache.
type members struct {
	bits   uint64
	before uint32 // how many smaller subjects are
}

// The pool takes every subject with plenty of steps. It then lowers that bar until it has enough subjects.
// The leaders of a large stream stand further out, so it needs fewer.
const plenty, enoughSubjects, enoughIfLarge = 254, 20_000, 5_000

func (p *pool) count(subject uint32) { p.steps[subject] = min(plenty, p.steps[subject]+1) }

// choose takes the subjects with most steps, once all have been counted.
func (p *pool) choose(large bool) {
	enough := enoughSubjects
	if large {
		enough = enoughIfLarge
	}
	var having [plenty + 1]int // so many steps
	for _, n := range p.steps {
		having[n]++
	}
	least := uint8(plenty)
	for ; least > 1 && having[least] < enough; least-- {
		having[least-1] += having[least]
	}
	p.members = make([]members, len(p.steps)/64+1)
	for subject, n := range p.steps {
		if m := &p.members[subject/64]; n >= least {
			if m.bits == 0 {
				m.before = uint32(len(p.subjects))
			}
			m.bits |= 1 << (subject % 64)
			p.subjects = append(p.subjects, uint32(subject))
		}
	}
	p.steps = nil
}

// place returns the number of a subject, or nobody.
func (p *pool) place(subject uint32) uint32 {
	if int(subject/64) >= len(p.members) {
		return nobody
	}
	m, bit := &p.members[subject/64], uint64(1)<<(subject%64)
	if m.bits&bit == 0 {
		return nobody
	}
	return m.before + uint32(bits.OnesCount64(m.bits&(bit-1)))
}

// at returns the subjects that have some numbers.
func (p *pool) at(places ...uint32) []uint32 {
	subjects := make([]uint32, len(places))
	for i, place := range places {
		subjects[i] = p.subjects[place]
	}
	return subjects
}

// nobody is the place of a subject that is not in the pool.
const nobody = ^uint32(0)
