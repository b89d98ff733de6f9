package history

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

// Clock is one of the two times that a set has.
type Clock string

// The clocks.
const (
	Made  Clock = "made"  // when the seeder made the set: its version
	Steps Clock = "steps" // the time of the steps that it reflects: its as_of
)

// Timeline is a view's sets in order of one clock, as they were when it was taken.
type Timeline struct {
	Clock   Clock
	entries []entry
}

type entry struct {
	time step.Time
	key  key
	from *records[seedset.Set, *seedset.Set]
}

// replayLag is how long after its as_of a set must have been made to count as part of a replay.
const replayLag = time.Hour

// Timeline lists the sets by a clock. Backfilled sets have a place only by [Steps].
func (v *View) Timeline(clock Clock) Timeline {
	var entries []entry
	if clock == Made {
		for _, k := range v.sets.list() {
			entries = append(entries, entry{k.version, k, &v.sets})
		}
		return Timeline{clock, entries}
	}
	filled := v.backfill.list()
	for _, k := range slices.Backward(v.sets.list()) {
		// A set made while old steps were loaded may have seen only some of them, so a backfill takes its place.
		replaced := len(filled) > 0 && filled[0].version <= k.asOf && k.asOf < filled[len(filled)-1].version &&
			k.version.UTC().Sub(k.asOf.UTC()) > replayLag
		if k.asOf != step.NoTime && !replaced {
			entries = append(entries, entry{k.asOf, k, &v.sets})
		}
	}
	for _, k := range filled {
		entries = append(entries, entry{k.version, k, &v.backfill})
	}
	// Of the sets for one time, the one made last comes first and stays.
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.time, b.time) })
	return Timeline{clock, slices.CompactFunc(entries, func(a, b entry) bool { return a.time == b.time })}
}

// Backfilled reports whether the view has backfilled sets.
func (v *View) Backfilled() bool { return len(v.backfill.list()) > 0 }

// Span returns the times of the oldest and the newest set. Both are zero if there is none.
func (l Timeline) Span() (first, last time.Time) {
	if len(l.entries) == 0 {
		return first, last
	}
	return l.entries[0].time.UTC(), l.entries[len(l.entries)-1].time.UTC()
}

// index returns the place of the last set at or before t, or -1.
func (l Timeline) index(t time.Time) int {
	return sort.Search(len(l.entries), func(i int) bool { return l.entries[i].time.UTC().After(t) }) - 1
}

func (l Timeline) get(i int) (*seedset.Set, error) { return l.entries[i].from.get(l.entries[i].key) }

// upTo returns the last set up to place i that can be read, and its place.
func (l Timeline) upTo(i int) (*seedset.Set, int, error) {
	for ; i >= 0; i-- {
		if set, err := l.get(i); set != nil || err != nil {
			return set, i, err
		}
	}
	return nil, i, nil
}

// At returns the last set kept at or before t, or nil. It is marked Nearest unless it is known to be the set of that very time.
func (l Timeline) At(t time.Time) (*seedset.Set, error) {
	set, i, err := l.upTo(l.index(t))
	switch {
	case set == nil || l.entries[i].time == step.At(t):
	case l.Clock == Steps: // steps may have come between its time and t, unless a backfill saw none
		set.Nearest = step.At(t) > l.entries[i].key.asOf
	case i == len(l.entries)-1:
		set.Nearest = t.After(time.Now())
	default:
		next, _ := l.get(i + 1)
		set.Nearest = next == nil || next.PreviousVersion != set.Version
	}
	return set, err
}

// Sample returns the distinct sets that stood at n evenly spaced times from first to last, oldest first.
func (l Timeline) Sample(first, last time.Time, n int) (sets []*seedset.Set, _ error) {
	previous := -1
	for point := range n {
		back := float64(last.UnixMicro()-first.UnixMicro()) * float64(n-1-point) / float64(max(1, n-1))
		if i := l.index(time.UnixMicro(last.UnixMicro() - int64(back))); i > previous {
			set, err := l.get(i)
			if err != nil {
				return nil, err
			}
			previous = i
			if set != nil {
				sets = append(sets, set)
			}
		}
	}
	return sets, nil
}

// Between yields every set kept from first to last, oldest first.
func (l Timeline) Between(first, last time.Time) iter.Seq2[*seedset.Set, error] {
	return func(yield func(*seedset.Set, error) bool) {
		for i, end := l.index(first.Add(-time.Microsecond))+1, l.index(last); i <= end; i++ {
			if set, err := l.get(i); (set != nil || err != nil) && !yield(set, err) {
				return
			}
		}
	}
}

// Ends returns two sets that can be compared: after stood at to, and before at from. If the history
// begins later than from, or the settings have changed since, before is the first set from then on,
// and broken names those settings. The sets are nil if the history begins later than to.
func (l Timeline) Ends(from, to time.Time) (before, after *seedset.Set, broken []string, err error) {
	after, end, err := l.upTo(l.index(to))
	if after == nil {
		return nil, nil, nil, err
	}
	start := min(end, max(0, l.index(from)))
	before, _, err = l.upTo(start)
	if before != nil {
		broken = after.Differences(before)
	}
	if err != nil || before != nil && broken == nil {
		return before, after, nil, err
	}
	before = after
	sort.Search(end-start, func(i int) bool { // the last match that a binary search meets is the earliest
		set, _ := l.get(start + i)
		same := set != nil && after.Differences(set) == nil
		if same {
			before = set
		}
		return same
	})
	return before, after, broken, nil
}
