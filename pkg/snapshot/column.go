package snapshot

import (
	"runtime"
	"slices"

	"bellwether/pkg/step"
)

// tolerance keeps twenty equal edges from being pruned at β = 0.05 by a rounding error.
const tolerance = 1e-12

// batch works out the columns of some accounts. Of the table it writes only
// what is theirs alone, so that batches can run side by side, and notes the rest.
type batch struct {
	*Table
	columns    []Column
	edges      []Edge // of the columns
	expired    []pair
	gone, come []ballot
	newPairs   int

	pairs     []Edge // those of the page summed last
	summed    *page
	old, next []ballot
}

type pair struct{ source, target Account }

func (b *batch) work(accounts []Account) {
	b.columns, b.edges, b.expired, b.gone, b.come, b.newPairs = b.columns[:0], b.edges[:0], b.expired[:0], b.gone[:0], b.come[:0], 0
	for group := range slices.Chunk(accounts, 8) {
		b.prefetch(group)
		for _, v := range group {
			b.columns = append(b.columns, b.column(v))
		}
	}
}

// prefetch reads a word from each cache line of the accounts' votes, so that the waits for memory overlap.
func (b *batch) prefetch(accounts []Account) {
	var read Account
	for _, v := range accounts {
		for votes := b.first[v].votes; len(votes) > 2; votes = votes[2:] {
			read += votes[0].source
		}
	}
	runtime.KeepAlive(read)
}

// column normalises and prunes the edges into v: lines 6 and 7 of Zhou's algorithm 2.
func (b *batch) column(v Account) Column {
	pages := b.pages(v)
	bar := step.NoTime
	if b.old, b.summed = b.old[:0], nil; b.accounts[v].counted {
		bar = b.bars[v]
		b.old = ballots(pages, bar, b.old)
	}
	pages = b.repage(v, pages)
	oldest, latest := never, step.NoTime
	for i := range pages {
		p := &pages[i]
		if b.settle(v, p); p.pairs > 0 {
			oldest, latest = min(oldest, p.oldest), max(latest, p.newest)
		}
	}
	b.oldest[v] = oldest

	start, total := len(b.edges), 0.0
	if b.model == Forecast {
		b.bars[v], b.accounts[v].counted = cutoff(pages, bar), true
		b.next = ballots(pages, b.bars[v], b.next[:0])
		b.gone, b.come = differences(b.old, b.next, b.gone, b.come)
		total = b.normaliseBallots(latest)
	} else {
		total = b.normalise(pages, latest)
	}
	c := Column{Account: v, Edges: b.edges[start:], Susceptibility: b.model.susceptibility(total)}
	if b.model == Paper {
		c.Weight = 1
	} else if latest != step.NoTime {
		c.Weight = b.weight(latest)
	}
	return c
}

// normalise appends the edges that survive pruning, and returns M_v.
func (b *batch) normalise(pages []page, latest step.Time) (total float64) {
	for i := range pages {
		if p := &pages[i]; p.pairs > 0 {
			total += p.total * b.params.Fade(latest-p.newest)
		}
	}
	for i := range pages {
		p := &pages[i]
		if p.pairs == 0 || p.top/total < b.beta-2*tolerance {
			continue // ageing can only lower it further
		}
		if p != b.summed {
			b.sum(p)
		}
		b.prune(b.params.Fade(latest-p.newest) / total)
	}
	return total
}

// normaliseBallots does the same for [Forecast], where a pair has one vote however often it repeats.
func (b *batch) normaliseBallots(latest step.Time) (total float64) {
	b.pairs = b.pairs[:0]
	for _, x := range b.next {
		fade := b.params.Fade(latest - x.time)
		b.pairs, total = append(b.pairs, Edge{x.source, fade}), total+fade
	}
	b.prune(1 / total)
	return total
}

func (b *batch) prune(scale float64) {
	for _, e := range b.pairs {
		if e.P *= scale; e.P >= b.beta-tolerance {
			b.edges = append(b.edges, e)
		}
	}
}

// settle expires a page's old votes and brings its summary up to date.
func (b *batch) settle(target Account, p *page) {
	floor := b.params.Floor(b.clock)
	if !p.stale() && (p.pairs == 0 || p.oldest >= floor) {
		return
	}
	if p.span(); p.oldest < floor {
		p.votes = slices.DeleteFunc(p.votes, func(x vote) bool {
			old := x.time < floor && x.time != step.NoTime
			if old {
				b.expired = append(b.expired, pair{x.source, target})
			}
			return old
		})
		p.span()
	}
	b.newPairs -= int(p.pairs)
	p.tidy()
	b.newPairs += int(p.pairs)
	if p.total, p.top = 0, 0; b.model != Forecast {
		b.sum(p)
		for _, e := range b.pairs {
			if p.total += e.P; e.P > p.top {
				p.top = e.P
			}
		}
	}
}

// sum fills b.pairs with VOT(u,v) for each pair of a page, aged to its newest vote:
// the weights of equation 3.2, and the initial vote, which is as old as the pair's last step.
func (b *batch) sum(p *page) {
	pairs, total := b.pairs[:0], 0.0
	for i, v := range p.votes {
		fade := b.params.Fade(p.newest - v.time)
		total += v.weight * fade
		if i+1 == len(p.votes) || p.votes[i+1].source != v.source {
			pairs, total = append(pairs, Edge{v.source, total + fade}), 0
		}
	}
	b.pairs, b.summed = pairs, p
}
