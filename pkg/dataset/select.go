package dataset

import (
	"cmp"
	"slices"
	"sort"

	"bellwether/pkg/step"
)

// First returns the time of the earliest step. There must be one.
func (s *Set) First() step.Time { return slices.MinFunc(s.Steps, byTime).Time }

func byTime(a, b Step) int { return cmp.Compare(a.Time, b.Time) }

// SortByTime puts the steps in order of time, in place.
func (s *Set) SortByTime() {
	if !slices.IsSortedFunc(s.Steps, byTime) {
		slices.SortFunc(s.Steps, byTime)
	}
}

// UpTo returns the steps up to and including a time, with the clock at the last of them. They must be
// in order of time. Follows have no time, so it has them all. The result shares its memory with s.
func (s *Set) UpTo(time step.Time) *Set {
	past := *s
	past.Steps = slices.Clip(s.Steps[:sort.Search(len(s.Steps), func(i int) bool { return s.Steps[i].Time > time })])
	past.Clock = step.NoTime
	if len(past.Steps) > 0 {
		past.Clock = past.Steps[len(past.Steps)-1].Time
	}
	return &past
}
