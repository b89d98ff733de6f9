package votes

import (
	"maps"
	"slices"
	"time"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// homes is the partitions whose targets a store answers for. It may hold the votes of
// others from earlier days, but their retractions go elsewhere, so they must not set its clock.
type homes struct {
	Partitions int     `json:"partitions"`
	Claimed    []int32 `json:"claimed"` // sorted
}

func claimedHomes(partitions int, claims map[int32]Claim) homes {
	return homes{partitions, slices.Sorted(maps.Keys(claims))}
}

func (h homes) all() bool { return len(h.Claimed) >= h.Partitions }

func (h homes) has(target string) bool {
	return h.all() || slices.Contains(h.Claimed, voting.Home(target, h.Partitions))
}

// advanceClock notes a vote that has begun to count.
func (t *txn) advanceClock(v *Vote) {
	t.st.Arrivals.CountedAt = t.now
	if v.Time <= t.st.Clock || !t.st.Homes.has(v.Target) {
		return
	}
	if t.st.Clock != step.NoTime && v.Time-t.st.Clock > t.jumpTo-t.jumpFrom {
		t.jumpFrom, t.jumpTo = t.st.Clock, v.Time
	}
	t.st.Clock = v.Time
}

// findClock works the clock out afresh. It nearly always reads just the newest block.
func (t *txn) findClock() error {
	t.st.Clock = step.NoTime
	read := func(s *summary) error {
		if s == nil || s.votes == 0 || s.last <= t.st.Clock {
			return nil
		}
		return t.eachVote(s, func(v *Vote) {
			if v.Time > t.st.Clock && t.st.Homes.has(v.Target) && t.standings.Judge(v) == voting.Counts {
				t.st.Clock = v.Time
			}
		})
	}
	var latest *summary
	for i := range t.blocks.summaries {
		if s := &t.blocks.summaries[i]; s.votes > 0 && (latest == nil || s.last > latest.last) {
			latest = s
		}
	}
	err := read(latest)
	for i := len(t.blocks.summaries) - 1; i >= 0 && err == nil; i-- {
		err = read(&t.blocks.summaries[i])
	}
	if a := &t.st.Arrivals; a.Jump != nil && t.st.Clock < step.At(a.Jump.To) {
		a.Jump = nil
	}
	if t.st.floor() <= t.st.LatestLate {
		t.st.Arrivals.Late, t.st.Arrivals.LateAt, t.st.LatestLate = 0, time.Time{}, step.NoTime
	}
	return err
}

// noteArrivals records the late steps of a commit, and whether one step has expired most of the votes.
func (t *txn) noteArrivals(counts *Counts) error {
	a, horizon := &t.st.Arrivals, step.Time(t.st.Params.Horizon.Micros())
	if counts[Late] > 0 {
		a.Late, a.LateAt = a.LateSteps(t.now)+int64(counts[Late]), t.now
	}
	t.st.SinceJump += int64(counts[Accepted])
	if a.Jump != nil && (t.st.SinceJump >= a.Jump.Expired || t.st.floor() > step.At(a.Jump.To)) {
		a.Jump = nil
	}
	if t.jumpTo-t.jumpFrom <= horizon/4 {
		return nil
	}
	before, err := t.votesSince(t.st.Params.Floor(t.jumpFrom))
	if err != nil {
		return err
	}
	left, err := t.votesSince(t.st.Params.Floor(t.jumpTo))
	if voting.ExpiresMost(before-left, left) {
		a.Jump = &voting.Jump{At: t.now, From: t.jumpFrom.UTC(), To: t.jumpTo.UTC(), Expired: before - left}
		t.st.SinceJump = left
	}
	return err
}

func (t *txn) votesSince(floor step.Time) (n int64, err error) {
	for i := 0; i < len(t.blocks.summaries) && err == nil; i++ {
		if s := &t.blocks.summaries[i]; s.first >= floor {
			n += int64(s.votes)
		} else if s.last >= floor && s.votes > 0 {
			err = t.eachVote(s, func(v *Vote) {
				if v.Time >= floor {
					n++
				}
			})
		}
	}
	return n, err
}
