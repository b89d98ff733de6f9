package snapshot

import (
	"cmp"
	"slices"

	"bellwether/pkg/step"
)

// attention is how many sources a target counts for under [Forecast]. An
// account that reshares everyone is thus no better evidence than a choosy one.
const attention = 5

// ballot is all that [Forecast] takes from a pair: its last vote, and how many it has.
type ballot struct {
	vote
	steps int
}

// ballots fills the empty slice into, in order of source, with a target's most recent pairs
// as of when its pages were last settled. Those that tie with the last of them are in too.
func ballots(pages []page, into []ballot) []ballot {
	bar := cutoff(pages)
	for i := range pages {
		if pages[i].newest <= bar {
			continue
		}
		votes, start := pages[i].votes[:pages[i].settled], 0
		for j := range votes {
			if j+1 < len(votes) && votes[j+1].source == votes[j].source {
				continue
			}
			if votes[j].time > bar {
				into = append(into, ballot{votes[j], j + 1 - start})
			}
			start = j + 1
		}
	}
	if len(pages) > 1 {
		slices.SortFunc(into, func(a, b ballot) int { return cmp.Compare(a.source, b.source) })
	}
	return into
}

// cutoff returns the latest time that is too early for a pair to get attention.
func cutoff(pages []page) step.Time {
	if len(pages) == 1 && pages[0].pairs <= attention {
		return step.NoTime
	}
	// Each page's newest vote is the last of some pair, which rules out all but a few pages unread.
	latest := from(step.NoTime)
	for i := range pages {
		latest.add(pages[i].newest)
	}
	latest = from(latest.last())
	for i := range pages {
		if pages[i].newest <= latest.last() {
			continue
		}
		votes := pages[i].votes[:pages[i].settled]
		for j := range votes {
			if j+1 == len(votes) || votes[j+1].source != votes[j].source {
				latest.add(votes[j].time)
			}
		}
	}
	return max(latest.last(), step.NoTime+1) - 1
}

// times keeps the latest of those that it is given, falling.
type times [attention]step.Time

func (t *times) last() step.Time { return t[attention-1] }

func from(floor step.Time) (t times) {
	for i := range t {
		t[i] = floor
	}
	return t
}

func (t *times) add(time step.Time) {
	for i := range t { // an insertion with no branch to mispredict
		t[i], time = max(t[i], time), min(t[i], time)
	}
}

// differences appends to gone the ballots that only old has, and to come those that only next has.
func differences(old, next, gone, come []ballot) (_, _ []ballot) {
	for len(old) > 0 && len(next) > 0 {
		switch {
		case old[0] == next[0]:
			old, next = old[1:], next[1:]
		case old[0].source <= next[0].source:
			gone, old = append(gone, old[0]), old[1:]
		default:
			come, next = append(come, next[0]), next[1:]
		}
	}
	return append(gone, old...), append(come, next...)
}
