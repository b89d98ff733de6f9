package rings

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

type reshare struct {
	time         step.Time
	post, source uint32
}

func byPost(a, b reshare) int {
	return cmp.Or(cmp.Compare(a.post, b.post), cmp.Compare(a.time, b.time))
}

// histories has all the reshares of the few accounts that may be in a ring, by post and then time.
type histories struct {
	posts
	byAccount map[uint32][]reshare
}

func (p posts) histories(ctx context.Context, steps steplog.Steps, accounts []uint32) (histories, error) {
	h, names := histories{p, make(map[uint32][]reshare, len(accounts))}, steps.Accounts()
	var found [steplog.Workers]map[uint32][]reshare
	for worker := range found {
		found[worker] = map[uint32][]reshare{}
	}
	err := steps.Only(steplog.Target, accounts...).ByTarget(ctx, func(worker int, targets iter.Seq[[]steplog.Step]) {
		for own := range targets {
			all := make([]reshare, len(own))
			for i := range own {
				all[i] = reshare{own[i].Time, p.of(own[i].Post, own[i].Source), own[i].Source}
			}
			slices.SortFunc(all, func(a, b reshare) int {
				if order := byPost(a, b); order != 0 {
					return order
				}
				return names.Compare(a.source, b.source)
			})
			kept := all[:1]
			for _, r := range all[1:] {
				if last := kept[len(kept)-1]; r.post != last.post || r.post >= p.cascades && r.time-last.time > 2*p.window {
					kept = append(kept, r)
				}
			}
			found[worker][own[0].Target] = kept
		}
	})
	for _, part := range found {
		maps.Copy(h.byAccount, part)
	}
	return h, err
}

// match is a post that two accounts both reshared.
type match struct {
	source   uint32
	together bool      // they did so within a window
	lag      step.Time // of the second behind the first, if so
}

// common yields the posts that both accounts reshared.
func (h histories) common(u, v uint32) iter.Seq[match] {
	fewer, more, sign := h.byAccount[u], h.byAccount[v], step.Time(1)
	if len(fewer) > len(more) {
		fewer, more, sign = more, fewer, -1
	}
	return func(yield func(match) bool) {
		next := 0 // the first of more that is not paired yet
		for _, r := range fewer {
			i, found := slices.BinarySearchFunc(more[next:], r.post, func(other reshare, post uint32) int { return cmp.Compare(other.post, post) })
			i += next
			next = i
			if found {
				next++
			}
			if r.post >= h.cascades { // the accounts may have reshared this source many times
				i, _ = slices.BinarySearchFunc(more, reshare{post: r.post, time: r.time - h.window}, byPost)
			}
			m := match{source: r.source, together: i < len(more) && h.within(more[i], r)}
			if m.together {
				m.lag = sign * (more[i].time - r.time)
			}
			if (found || m.together) && !yield(m) {
				return
			}
		}
	}
}

// steadyLag returns how long v waits after u, which may be negative, if that varies by at most a second. Otherwise it returns 0.
func (h histories) steadyLag(u, v uint32) step.Time {
	const second = 1e6
	least, most := h.window, -h.window
	for m := range h.common(u, v) {
		if m.together {
			least = min(least, m.lag)
			most = max(most, m.lag)
		}
		if most-least > second {
			return 0
		}
	}
	return (least + most) / 2
}

// within reports whether two reshares are of one post, and within a window of each other.
func (p posts) within(a, b reshare) bool {
	return a.post == b.post && max(a.time-b.time, b.time-a.time) <= p.window
}

// tally counts the posts that two accounts both reshared, and those of them within a window.
type tally struct{ common, together int }

func (t tally) plus(together bool) tally {
	t.common++
	if together {
		t.together++
	}
	return t
}

// mostlyTogether tells coordination from a shared taste: fans of one account share many posts, and
// by chance a few of them at the same moment. At least half of the posts that both accounts reshared
// must be within a window. Busy accounts also pass if that holds for the posts of one source.
func (h histories) mostlyTogether(u, v uint32, minPosts int) bool {
	passes := func(t tally) bool { return t.together >= minPosts && 2*t.together >= t.common }
	var all tally
	for m := range h.common(u, v) {
		all = all.plus(m.together)
	}
	if passes(all) {
		return true
	}
	bySource := map[uint32]tally{}
	for m := range h.common(u, v) {
		bySource[m.source] = bySource[m.source].plus(m.together)
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(bySource)), passes)
}
