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

// ballots fills the empty slice into, in order of source, with a target's pairs that
// have a vote later than bar, as of when its pages were last settled.
func ballots(pages []page, bar step.Time, into []ballot) []ballot {
	for i := range pages {
		if pages[i].newest <= bar {
			continue
		}
		votes := pages[i].votes[:pages[i].settled]
		for j := range votes {
			if v := &votes[j]; v.time > bar && (j+1 == len(votes) || votes[j+1].source != v.source) {
				start := j
				for start > 0 && votes[start-1].source == v.source {
					start--
				}
				into = append(into, ballot{*v, j + 1 - start})
			}
		}
	}
	if len(pages) > 1 {
		slices.SortFunc(into, func(a, b ballot) int { return cmp.Compare(a.source, b.source) })
	}
	return into
}

// cutoff returns the latest time that is too early for a pair to get attention; pairs that tie
// with the last to get it do so too. New votes and expiry cannot lower it, so it starts from the last.
func cutoff(pages []page, last step.Time) step.Time {
	if len(pages) == 1 && pages[0].pairs <= attention {
		return step.NoTime
	}
	// Each page's newest vote is the last of some pair, which rules out all but a few pages unread.
	latest := from(last + 1)
	for i := range pages {
		if pages[i].newest > latest.last() {
			latest.add(pages[i].newest)
		}
	}
	floor := latest.last()
	latest = from(floor)
	for i := range pages {
		if pages[i].newest <= latest.last() {
			continue
		}
		votes := pages[i].votes[:pages[i].settled]
		for j := range votes {
			if votes[j].time > floor && (j+1 == len(votes) || votes[j+1].source != votes[j].source) {
				latest.add(votes[j].time)
			}
		}
	}
	return latest.last() - 1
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
