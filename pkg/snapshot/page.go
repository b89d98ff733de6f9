package snapshot

import (
	"cmp"
	"math/bits"
	"slices"

	"bellwether/pkg/step"
)

// pageSize is the most votes that a target's pages hold on average. Smaller
// pages make a change cheaper to sum, and a hub's total dearer.
const pageSize = 48

type vote struct {
	source  Account
	cascade uint32
	time    step.Time
	weight  float64
}

func (a vote) compare(b vote) int {
	switch {
	case a.source != b.source:
		return cmp.Compare(a.source, b.source)
	case a.time != b.time:
		return cmp.Compare(a.time, b.time)
	case a.weight != b.weight:
		return cmp.Compare(a.weight, b.weight)
	}
	return cmp.Compare(a.cascade, b.cascade)
}

// page holds votes into one target, and all those of any pair that it has one of.
type page struct {
	votes []vote

	// The summary is valid, and the votes in order, unless stale.
	stale          bool
	pairs          int32
	oldest, newest step.Time
	total, top     float64 // the sum and the greatest of the pairs' votes, aged to newest
}

func (p *page) add(v vote) {
	if n := len(p.votes); n == cap(p.votes) {
		// Votes are most of the seeder's memory, so grow by a quarter where append would double.
		p.votes = append(slices.Grow([]vote(nil), n+n/4+1), p.votes...)
	}
	p.votes, p.stale = append(p.votes, v), true
}

// tidy sorts the votes, which are in order but for those added last, and gives back spare room.
func (p *page) tidy() {
	if len(p.votes) <= cap(p.votes)/2 {
		p.votes = append([]vote(nil), p.votes...)
	}
	votes := p.votes
	if len(votes) > 4*pageSize {
		slices.SortFunc(votes, vote.compare)
		return
	}
	for i := 1; i < len(votes); i++ {
		v, j := votes[i], i
		for ; j > 0 && (v.source < votes[j-1].source || v.source == votes[j-1].source && v.compare(votes[j-1]) < 0); j-- {
			votes[j] = votes[j-1]
		}
		votes[j] = v
	}
}

// pages returns the pages of a target: a power of two of them.
func (t *Table) pages(target Account) []page {
	if t.accounts[target].split {
		return t.split[target]
	}
	return t.first[target : target+1]
}

func (t *Table) pageOf(v Vote) *page {
	pages := t.pages(v.Target)
	return &pages[pageIndex(v.Source, len(pages))]
}

func pageIndex(source Account, pages int) int {
	const golden = 0x9E3779B1 // spreads consecutive numbers evenly
	return int(uint64(source*golden) * uint64(pages) >> 32)
}

// repage gives a target the number of pages that suits its votes, and returns them.
func (t *Table) repage(target Account) []page {
	old, n := t.pages(target), 0
	for i := range old {
		n += len(old[i].votes)
	}
	if n <= pageSize*len(old) && (len(old) == 1 || n > pageSize/4*len(old)) {
		return old
	}
	pages := make([]page, 1<<bits.Len(uint(max(0, n-1)/pageSize)))
	counts := make([]int, len(pages))
	for i := range old {
		t.size.Edges -= int(old[i].pairs)
		for _, v := range old[i].votes {
			counts[pageIndex(v.source, len(pages))]++
		}
	}
	for i, count := range counts {
		pages[i] = page{votes: slices.Grow([]vote(nil), count), stale: true}
	}
	for i := range old {
		for _, v := range old[i].votes {
			pages[pageIndex(v.source, len(pages))].add(v)
		}
	}
	if t.accounts[target].split = len(pages) > 1; len(pages) > 1 {
		t.split[target], t.first[target] = pages, page{}
	} else {
		delete(t.split, target)
		t.first[target] = pages[0]
	}
	return t.pages(target)
}
