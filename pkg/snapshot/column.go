package snapshot

import (
	"iter"
	"slices"

	"bellwether/pkg/step"
)

// tolerance keeps twenty equal edges from being pruned at β = 0.05 by a rounding error.
const tolerance = 1e-12

// Edge leads into a column's account.
type Edge struct {
	Source Account
	P      float64
}

// Column is all that the model says about reaching one account.
type Column struct {
	Account        Account
	Edges          []Edge // those that survive pruning; valid until the next column
	Susceptibility float64
	Weight         float64 // relative to [Table.Unit]
	Gone           bool    // no vote mentions the account any more, so its number is free
}

// Pending is the number of accounts known to have changed since the last [Table.Changes].
func (t *Table) Pending() int { return len(t.changed) }

// Changes passes visit the column of each account that has changed since the
// last call. Call [Table.Advance] first, so that no vote is ahead of the clock.
func (t *Table) Changes(visit func(Column)) {
	if t.erasing {
		t.sweep()
	}
	slices.Sort(t.changed)
	// The list grows meanwhile, when a vote that expires was its source's last.
	for i := 0; i < len(t.changed); i++ {
		a := t.changed[i]
		column := t.column(a)
		t.accounts[a].changed = false
		visit(column)
	}
	t.changed = t.changed[:0]
}

// Columns yields the column of every account, as of the last [Table.Changes].
// No change may be pending.
func (t *Table) Columns() iter.Seq[Column] {
	return func(yield func(Column) bool) {
		for a := range Account(len(t.accounts)) {
			if t.accounts[a].uses > 0 && !yield(t.column(a)) {
				return
			}
		}
	}
}

// Column returns the column of one account in use. No change may be pending.
func (t *Table) Column(a Account) Column { return t.column(a) }

// column normalises and prunes the edges into v: lines 6 and 7 of Zhou's algorithm 2.
func (t *Table) column(v Account) Column {
	pages := t.repage(v)
	oldest, latest := never, step.NoTime
	var summed *page // whose pairs are in t.pairs
	for i := range pages {
		p := &pages[i]
		if t.settle(v, p) {
			summed = p
		}
		if p.pairs > 0 {
			oldest, latest = min(oldest, p.oldest), max(latest, p.newest)
		}
	}
	t.oldest[v], t.earliest = oldest, min(t.earliest, oldest)

	total := 0.0
	for i := range pages {
		if p := &pages[i]; p.pairs > 0 {
			total += p.total * t.params.Fade(latest-p.newest)
		}
	}
	t.kept = t.kept[:0]
	for i := range pages {
		p := &pages[i]
		if p.pairs == 0 || p.top/total < t.beta-2*tolerance {
			continue // ageing can only lower it further
		}
		if p != summed {
			t.sum(p)
			summed = p
		}
		scale := t.params.Fade(latest-p.newest) / total
		for _, e := range t.pairs {
			if e.P *= scale; e.P >= t.beta-tolerance {
				t.kept = append(t.kept, e)
			}
		}
	}

	c := Column{Account: v, Edges: t.kept, Susceptibility: t.model.susceptibility(total), Gone: t.accounts[v].uses == 0}
	switch {
	case t.model == Paper && !c.Gone:
		c.Weight = 1
	case latest != step.NoTime:
		c.Weight = t.weight(latest)
	}
	return c
}

// settle expires a page's old votes and brings its summary up to date. It reports whether it had to.
func (t *Table) settle(target Account, p *page) bool {
	floor := t.params.Floor(t.clock)
	if !p.stale && (p.pairs == 0 || p.oldest >= floor) {
		return false
	}
	if p.span(); p.oldest < floor {
		t.drop(target, p, func(x vote) bool { return x.time < floor && x.time != step.NoTime })
		p.span()
	}
	p.tidy()
	t.sum(p)
	t.size.Edges += len(t.pairs) - int(p.pairs)
	p.stale, p.pairs, p.total, p.top = false, int32(len(t.pairs)), 0, 0
	for _, e := range t.pairs {
		if p.total += e.P; e.P > p.top {
			p.top = e.P
		}
	}
	return true
}

// span finds the times of the page's oldest and newest steps.
func (p *page) span() {
	oldest, newest := never, step.NoTime
	for i := range p.votes {
		if time := p.votes[i].time; time != step.NoTime {
			oldest, newest = min(oldest, time), max(newest, time)
		}
	}
	p.oldest, p.newest = oldest, newest
}

// sum fills t.pairs with VOT(u,v) for each pair of a page, aged to its newest vote:
// the weights of equation 3.2, and the initial vote, which is as old as the pair's last step.
func (t *Table) sum(p *page) {
	pairs, total := t.pairs[:0], 0.0
	for i, v := range p.votes {
		fade := t.params.Fade(p.newest - v.time)
		total += v.weight * fade
		if i+1 == len(p.votes) || p.votes[i+1].source != v.source {
			pairs, total = append(pairs, Edge{v.source, total + fade}), 0
		}
	}
	t.pairs = pairs
}
