package dataset

import (
	"iter"
	"math"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// outcome is what the records that are not steps come to.
type outcome struct {
	standings map[uint32]voting.Standing
	deleted   map[uint32]bool // by row.cascade
	follows   []Follow        // those that count
}

// sent is when the records of a log are taken to be sent: after every time in it, as `send` would.
// So a retraction cancels all copies of its step, and an undated record outranks a dated one.
const sent = step.Time(math.MaxInt64 / 2)

func (r *row) order(place int) voting.Order {
	return voting.OrderOf(&step.Record{Op: r.op, TargetTime: r.time}, sent+step.Time(place), 0)
}

// Settle decides what counts. It credits activations to followed accounts; with reroute, steps too.
func (l *Log) Settle(reroute bool) {
	l.init()
	l.dropRepeats()
	l.markRemovals()
	l.settleFollows()
	if reroute || l.activations {
		l.credit(reroute)
		l.dropRepeats()
	}
	l.restorePosts()
}

func (l *Log) remove(r *row) {
	r.fate = removed
	l.Removed++
}

// markRemovals marks the steps that are retracted, or that the standing of an account or a post rules out.
func (l *Log) markRemovals() {
	l.standings = map[uint32]voting.Standing{}
	l.deleted = map[uint32]bool{}
	retracted := map[[2]uint32]bool{}
	for i, r := range l.rows.others() {
		switch {
		case r.op == step.OpRetract:
			retracted[[2]uint32{r.target, r.id}] = true
		case r.op == step.OpDelete:
			l.deleted[r.cascade] = true
		case r.op.OnAccount() && r.op != step.OpName:
			l.standings[r.target] = l.standings[r.target].With(voting.StandingOf(new(l.record(r)), r.order(i)))
		}
	}
	if len(l.standings)+len(l.deleted)+len(retracted) == 0 {
		return
	}
	for _, r := range l.rows.all() {
		switch {
		case r.op == step.OpName && !l.standings[r.target].OnlyUnhidden():
			l.learnHandle(r.target, r.targetName)
		case r.op != step.OpStep || r.fate != counts:
		case retracted[[2]uint32{r.target, r.id}]:
			l.remove(r)
		case l.deleted[r.cascade] || voting.Judge(l.standings[r.source], l.standings[r.target], r.time) != voting.Counts:
			l.remove(r)
			for _, side := range [][2]uint32{{r.source, r.sourceName}, {r.target, r.targetName}} {
				if standing := l.standings[side[0]]; standing.Removed() || standing.Deletes(r.time) {
					l.learnHandle(side[0], side[1])
				}
			}
		}
	}
}

// learnHandle adds a handle to the standing of a removed account, since the URI of a post may name its author so.
func (l *Log) learnHandle(account, handle uint32) {
	l.standings[account] = l.standings[account].With(voting.Called(text(&l.handles, handle)))
}

// settleFollows keeps each pair whose last record is a follow. Repeats are gone, so a pair has at most one of each kind.
func (l *Log) settleFollows() {
	unfollowed := map[Follow]int{} // the place, plus one
	for i, r := range l.rows.others() {
		if r.op == step.OpUnfollow {
			unfollowed[Follow{r.source, r.target}] = i + 1
		}
	}
	for i, r := range l.rows.others() {
		switch {
		case r.op != step.OpFollow && r.op != step.OpUnfollow || r.fate == toItself:
		case l.standings[r.source].Removed() || l.standings[r.target].Removed():
			l.remove(r)
		case r.op == step.OpFollow && unfollowed[Follow{r.source, r.target}] <= i:
			l.follows = append(l.follows, Follow{r.source, r.target})
		}
	}
}

// Set returns what counts in a settled log. It shares the log's names and tags.
func (l *Log) Set() *Set {
	set := &Set{
		Names: l.accounts, Posts: l.cascades, Steps: make([]Step, 0, l.rows.len), Follows: l.follows,
		Tags: append([][]string{nil}, l.tags...), Usual: l.Span(),
	}
	set.Clock = set.Usual.Clock
	for r := range l.steps() {
		set.Steps = append(set.Steps, Step{Source: r.source, Target: r.target, Post: r.cascade, Tags: r.tags, Time: r.time, Delay: r.delay()})
	}
	return set
}

// steps yields the rows of those that count.
func (l *Log) steps() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for _, r := range l.rows.all() {
			if r.op == step.OpStep && r.fate == counts && !yield(r) {
				return
			}
		}
	}
}

func (r *row) delay() int64 {
	return (&step.Record{SourceTime: r.sourceTime, TargetTime: r.time}).Delay()
}
