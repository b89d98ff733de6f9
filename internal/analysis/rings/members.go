package rings

import (
	"context"
	"slices"

	"bellwether/pkg/steplog"
)

// members returns the suspects that have enough links, and that their partners do not merely copy.
func (s *search) members(ctx context.Context, suspects []uint32) (members []uint32) {
	c := newCounter(s.index, s.MinPosts, false)
	var leaders, clients []uint32 // see [search.withNoOtherLife]
	var partners []int
	for _, u := range suspects {
		if ctx.Err() != nil {
			return nil
		}
		links := links{search: s, account: u, partners: c.unlikely(u)}
		if !links.atLeast(s.leastLinks) {
			continue
		}
		turns := links.turns(c)
		own := s.histories.byAccount[u]
		switch {
		case !turns.copied(s.MinPosts) && !links.echoed():
			members = append(members, u)
		case turns.shared == len(own) && links.recurs() && !slices.ContainsFunc(own, func(r reshare) bool { return r.source != own[0].source }):
			leaders = append(leaders, u)
			clients = append(clients, own[0].source)
			partners = append(partners, len(links.partners))
		}
	}
	return append(members, s.withNoOtherLife(leaders, clients, partners)...)
}

// withNoOtherLife takes accounts that always go first and have each reshared only one client. A script that runs its
// accounts in a fixed order has such a one. It keeps those that nobody reshares, if hardly anyone but their partners reshares the client.
func (s *search) withNoOtherLife(leaders, clients []uint32, partners []int) (kept []uint32) {
	const passersBy = 1
	accounts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(leaders, clients))))
	audiences := s.steps.Resharers(steplog.Accounts, accounts)
	audience := func(u uint32) int {
		i, _ := slices.BinarySearch(accounts, u)
		return audiences[i]
	}
	for i, u := range leaders {
		if audience(u) == 0 && audience(clients[i]) <= 1+partners[i]+passersBy {
			kept = append(kept, u)
		}
	}
	return kept
}

// links finds which of an account's unlikely partners are linked to it. It looks only as far as it is asked, as a ring may be large.
type links struct {
	*search
	account  uint32
	partners []partner
}

func (l links) to(v uint32) bool { return l.histories.mostlyTogether(l.account, v, l.MinPosts) }

func (l links) atLeast(n int) bool {
	for _, p := range l.partners {
		if l.to(p.account) {
			n--
		}
		if n == 0 {
			return true
		}
	}
	return false
}

// recurs reports whether the account reshared on more than one occasion. On one, any lag is steady.
func (l links) recurs() bool {
	own := l.histories.byAccount[l.account]
	return slices.ContainsFunc(own, func(r reshare) bool { return max(r.time-own[0].time, own[0].time-r.time) > l.index.window })
}

// echoed reports whether the account has enough links only because some repeat it, or a partner, at a steady lag, while it
// repeats nobody so. Otherwise a few fakes could make a ring of an account that is in step with just one other.
func (l links) echoed() (copied bool) {
	var others []uint32
	for _, p := range l.partners {
		if !l.to(p.account) {
			continue
		}
		lag := l.histories.steadyLag(l.account, p.account)
		echoes := func(v uint32) bool { return l.histories.steadyLag(v, p.account) != 0 }
		if lag < 0 || lag == 0 && !slices.ContainsFunc(others, echoes) {
			others = append(others, p.account)
		}
		if lag < 0 && l.recurs() || len(others) == l.leastLinks {
			return false
		}
		copied = copied || lag > 0
	}
	return copied
}

// turns counts the posts that an account shared with those linked to it, by who came first. A tie counts for neither.
type turns struct {
	shared, led, followed int
	// unprompted is the posts on which it followed an account that nobody had gone before. On the others, that one may have been copying.
	unprompted int
}

// copied reports whether the others wait for the account. Within a ring, each goes first only now and then.
func (t turns) copied(minPosts int) bool {
	return t.led >= min(2, minPosts) && t.led > t.followed && 4*t.unprompted < t.led+t.followed
}

// turns takes the counter that gave the partners.
func (l links) turns(c *counter) (t turns) {
	const unchecked, linked = 1, 2
	for _, p := range l.partners {
		c.slot[p.account] = unchecked
	}
	isLinked := func(v uint32) bool {
		if c.slot[v] == unchecked {
			c.slot[v] = 0
			if l.to(v) {
				c.slot[v] = linked
			}
		}
		return c.slot[v] == linked
	}
	for _, w := range c.windows {
		near := w.nearest(maxWindow)
		i := slices.IndexFunc(c.accounts[near.from:near.to], isLinked)
		if i < 0 {
			continue
		}
		first := near.from + int32(i)
		t.shared++
		switch {
		case !slices.Contains(c.tied[min(first, w.place)+1:max(first, w.place)+1], false):
		case first > w.place:
			t.led++
		default:
			t.followed++
			theirs, _ := c.find(span{first, first + 1}, c.accounts[first])
			if !slices.Contains(c.tied[theirs.from+1:first+1], false) {
				t.unprompted++
			}
		}
	}
	for _, p := range l.partners {
		c.slot[p.account] = 0
	}
	return t
}
