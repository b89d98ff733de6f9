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

	// The summary is of the first settled votes, which are in order. Losing one of them makes that -1.
	settled, pairs int32
	oldest, newest step.Time
	total, top     float64 // the sum and the greatest of the pairs' votes, aged to newest
}

func (p *page) stale() bool { return int(p.settled) != len(p.votes) }

func (p *page) add(v vote) {
	if n := len(p.votes); n == cap(p.votes) {
		// Votes are most of the seeder's memory, so grow by little where append would double.
		more := n/8 + 1
		if p.settled == 0 {
			more += n / 2 // a first filling, which tidy will trim
		}
		p.votes = append(slices.Grow([]vote(nil), n+more), p.votes...)
	}
	p.votes = append(p.votes, v)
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

// tidy gives back spare room, sorts the votes and counts their pairs.
func (p *page) tidy() {
	if n := len(p.votes); cap(p.votes) > n+n/4+2 || n == 0 {
		p.votes = append([]vote(nil), p.votes...)
	}
	sortVotes(p.votes)
	p.settled, p.pairs = int32(len(p.votes)), int32(len(p.votes))
	for i := 1; i < len(p.votes); i++ {
		if p.votes[i].source == p.votes[i-1].source {
			p.pairs--
		}
	}
}

// sortVotes is quickest when they are in order but for those added last.
func sortVotes(votes []vote) {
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
		t.splitMu.Lock()
		defer t.splitMu.Unlock()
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
func (b *batch) repage(target Account, old []page) []page {
	n := 0
	for i := range old {
		n += len(old[i].votes)
	}
	if n <= pageSize*len(old) && (len(old) == 1 || n > pageSize/4*len(old)) {
		return old
	}
	pages := make([]page, 1<<bits.Len(uint(max(0, n-1)/pageSize)))
	counts := make([]int, len(pages))
	for i := range old {
		b.newPairs -= int(old[i].pairs)
		for _, v := range old[i].votes {
			counts[pageIndex(v.source, len(pages))]++
		}
	}
	for i, count := range counts {
		pages[i] = page{votes: slices.Grow([]vote(nil), count), settled: -1}
	}
	for i := range old {
		for _, v := range old[i].votes {
			pages[pageIndex(v.source, len(pages))].add(v)
		}
	}
	b.splitMu.Lock()
	defer b.splitMu.Unlock()
	if b.accounts[target].split = len(pages) > 1; len(pages) > 1 {
		b.split[target], b.first[target] = pages, page{}
		return pages
	}
	delete(b.split, target)
	b.first[target] = pages[0]
	return b.first[target : target+1]
}
