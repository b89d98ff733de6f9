package dataset

import (
	"math"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// outcome is what the records that are not steps come to.
type outcome struct {
	standings map[uint32]voting.Standing
	follows   []Follow // those that count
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
	if l.credit(reroute) {
		l.deleteDropped()
		l.dropRepeats()
	}
	for i := range l.rows {
		if l.rows[i].fate == removed {
			l.Removed++
		}
	}
}

// markRemovals marks the steps that are retracted, or that the standing of an account rules out.
func (l *Log) markRemovals() {
	l.standings = map[uint32]voting.Standing{}
	retracted := map[[2]uint32]bool{}
	for i := range l.rows {
		if r := &l.rows[i]; r.op == step.OpRetract {
			retracted[[2]uint32{r.target, r.id}] = true
		} else if r.op.OnAccount() && r.op != step.OpName {
			l.standings[r.target] = l.standings[r.target].With(voting.StandingOf(&step.Record{Op: r.op}, r.order(i)))
		}
	}
	if len(l.standings)+len(retracted) == 0 {
		return
	}
	for i := range l.rows {
		r := &l.rows[i]
		if r.op == step.OpStep && r.fate == counts && (retracted[[2]uint32{r.target, r.id}] || voting.Judge(l.standings[r.source], l.standings[r.target], r.time) != voting.Counts) {
			r.fate = removed
		}
	}
}

// settleFollows keeps each pair whose last record is a follow. Repeats are gone, so a pair has at most one of each kind.
func (l *Log) settleFollows() {
	unfollowed := map[Follow]bool{}
	for i := range slices.Backward(l.rows) {
		switch r := &l.rows[i]; {
		case r.op != step.OpFollow && r.op != step.OpUnfollow || r.fate == toItself:
		case l.standings[r.source].Removed() || l.standings[r.target].Removed():
			r.fate = removed
		case r.op == step.OpUnfollow:
			unfollowed[Follow{r.source, r.target}] = true
		case !unfollowed[Follow{r.source, r.target}]:
			l.follows = append(l.follows, Follow{r.source, r.target})
		}
	}
	slices.Reverse(l.follows)
}

// Set returns what counts in a settled log. It shares the log's names and tags.
func (l *Log) Set() *Set {
	set := &Set{
		Names: l.accounts, Posts: l.cascades, Steps: make([]Step, 0, len(l.rows)), Follows: l.follows,
		Tags: append([][]string{nil}, l.tags...), Clock: step.NoTime, Handles: l.latestHandles(), Removed: map[string]bool{},
	}
	for i := range l.rows {
		if r := &l.rows[i]; r.op == step.OpStep && r.fate == counts {
			delay := (&step.Record{SourceTime: r.sourceTime, TargetTime: r.time}).Delay()
			set.Steps = append(set.Steps, Step{Source: r.source, Target: r.target, Post: r.cascade, Tags: r.tags, Time: r.time, Delay: delay})
			set.Clock = max(set.Clock, r.time)
		}
	}
	if !l.KeepStrays {
		set.Usual = set.usualSpan()
	}
	erased := map[string]bool{}
	for u, standing := range l.standings {
		if name := l.accounts.Name(u); standing.Erased {
			set.Removed[name], erased[name] = true, true
		} else if standing.Removed() {
			set.Removed[name] = true
		}
	}
	for c := uint32(0); len(erased) > 0 && int(c) < l.cascades.Len(); c++ {
		if voting.Mentions(l.cascades.Name(c), func(account string) bool { return erased[account] }) {
			if set.Posts == l.cascades {
				set.Posts = l.cascades.Clone()
			}
			set.Posts.Release(c)
		}
	}
	return set
}

func (l *Log) latestHandles() map[uint32]string {
	handles := map[uint32]string{}
	if l.handles.Len() == 0 {
		return handles
	}
	type latest struct {
		time   step.Time
		handle uint32
	}
	all := make([]latest, l.accounts.Len())
	offer := func(u, handle uint32, t step.Time) {
		switch old := &all[u]; {
		case handle == old.handle:
			old.time = max(old.time, t)
		case old.handle == 0 || handle != 0 && (voting.Handle{Name: text(&l.handles, handle), Time: t}).Supersedes(voting.Handle{Name: text(&l.handles, old.handle), Time: old.time}):
			*old = latest{t, handle}
		}
	}
	for i := range l.rows {
		if r := &l.rows[i]; r.op == step.OpStep && r.fate == counts {
			offer(r.source, r.sourceName, r.time)
			offer(r.target, r.targetName, r.time)
		} else if t := r.order(i).Time; r.op == step.OpName && !l.standings[r.target].Deletes(t) {
			offer(r.target, r.targetName, t)
		}
	}
	for u, h := range all {
		if h.handle != 0 && !l.standings[uint32(u)].Removed() {
			handles[uint32(u)] = text(&l.handles, h.handle)
		}
	}
	return handles
}
