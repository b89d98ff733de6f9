package dataset

import (
	"cmp"
	"slices"

	"bellwether/pkg/step"
)

// credit gives each activation a source: of the accounts that its target
// follows, the one that took part in the cascade most recently before it. With
// reroute it does so for steps too, which keep their source if there is none.
func (l *Log) credit(reroute bool) {
	open := func(r *row) bool { return r.op == step.OpStep && r.cascade != 0 && (reroute || r.source == nobody) }
	var order []*row
	for _, r := range l.rows.all() {
		switch {
		case !open(r):
		case r.fate == counts:
			order = append(order, r)
		case r.source == nobody:
			l.rows.drop(r) // it has no source for a store to know it by
		}
	}
	slices.SortFunc(order, func(a, b *row) int { return cmp.Or(cmp.Compare(a.cascade, b.cascade), cmp.Compare(a.time, b.time)) })
	c := l.newParticipants()
	for len(order) > 0 {
		n := 1 // rows of one moment are not before one another
		for n < len(order) && order[n].cascade == order[0].cascade && order[n].time == order[0].time {
			n++
		}
		c.creditMoment(order[:n])
		order = order[n:]
	}
	l.rows.deleteDropped()
}

// participants is the accounts that have taken part in one cascade so far.
type participants struct {
	*Log
	followed [][]uint32 // by account, sorted
	cascade  uint32
	members  []uint32
	last     map[uint32]step.Time // by member
}

func (l *Log) newParticipants() *participants {
	c := &participants{Log: l, followed: make([][]uint32, l.accounts.Len())}
	for _, f := range l.follows {
		c.followed[f.Target] = append(c.followed[f.Target], f.Source)
	}
	for _, sources := range c.followed {
		slices.Sort(sources)
	}
	return c
}

// creditMoment credits rows of one cascade and time, and then lets their targets join.
func (c *participants) creditMoment(rows []*row) {
	if c.cascade != rows[0].cascade {
		c.cascade = rows[0].cascade
		c.members = c.members[:0]
		c.last = map[uint32]step.Time{}
	}
	for _, r := range rows {
		// The author had the post before anyone, so stays the source unless a followed resharer is found.
		if source := c.latest(r.target); source != nobody {
			if source != r.source {
				r.sourceName = 0
			}
			r.source, r.sourceTime = source, c.last[source]
		} else if r.source == nobody {
			c.rows.drop(r)
			c.Uncredited++
		}
	}
	for _, r := range rows {
		if _, known := c.last[r.target]; !known {
			c.members = append(c.members, r.target)
		}
		c.last[r.target] = r.time
	}
}

// latest returns the member, of those that target follows, who last took part.
// Ties go to the smaller id, so that the order of the rows does not matter.
func (c *participants) latest(target uint32) uint32 {
	followed := c.followed[target]
	candidates := followed
	if len(c.members) < len(followed) { // either list can be long, so go through the shorter
		candidates = c.members
	}
	best, bestTime := nobody, step.NoTime
	for _, u := range candidates {
		t, member := c.last[u]
		if !member || t < bestTime || t == bestTime && c.accounts.Compare(u, best) > 0 {
			continue
		}
		if _, follows := slices.BinarySearch(followed, u); follows {
			best, bestTime = u, t
		}
	}
	return best
}

// AllStars reports whether every cascade has one source, and that is more than chance.
func (l *Log) AllStars() bool {
	sources := make([]uint32, l.cascades.Len()+1) // plus one, by cascade
	shared := false
	for r := range l.steps() {
		known := sources[r.cascade] != 0
		if r.cascade == 0 || known && sources[r.cascade] != r.source+1 {
			return false
		}
		sources[r.cascade], shared = r.source+1, shared || known
	}
	return shared
}
