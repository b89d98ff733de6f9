package rings

import (
	"context"
	"slices"

	"bellwether/pkg/steplog"
)

// members returns the suspects that have enough links, and that their partners do not merely copy.
func (s *search) members(ctx context.Context, suspects []uint32) (members []uint32) {
	c := newCounter(s.index, s.MinPosts, false)
	var leaders []uint32 // see [search.withNoOtherLife]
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
		case turns.shared == len(own) && s.servesOneClient(own):
			leaders = append(leaders, u)
			partners = append(partners, len(links.partners))
		}
	}
	return append(members, s.withNoOtherLife(leaders, partners)...)
}

// servesOneClient reports whether some reshares are all of one source, on more than one occasion.
func (s *search) servesOneClient(own []reshare) bool {
	first := own[0]
	return !slices.ContainsFunc(own, func(r reshare) bool { return r.source != first.source }) &&
		slices.ContainsFunc(own, func(r reshare) bool { return max(r.time-first.time, first.time-r.time) > s.index.window })
}

// withNoOtherLife takes accounts that always go first and have each reshared only one client. A script that runs its accounts in
// a fixed order has such a one. It keeps those that nobody reshares, if hardly anyone but their partners reshares the client or those posts.
func (s *search) withNoOtherLife(leaders []uint32, partners []int) (kept []uint32) {
	const passersBy = 1
	accounts, posts := slices.Clone(leaders), []uint32(nil)
	for _, u := range leaders {
		for _, r := range s.histories.byAccount[u] {
			accounts = append(accounts, r.source)
			if r.post < s.index.cascades {
				posts = append(posts, r.post)
			}
		}
	}
	ofAccount, ofPost := s.audiences(steplog.Accounts, accounts), s.audiences(steplog.Posts, posts)
	for i, u := range leaders {
		popular := func(r reshare) bool { return max(ofAccount[r.source], ofPost[r.post]) > 1+partners[i]+passersBy }
		if ofAccount[u] == 0 && !slices.ContainsFunc(s.histories.byAccount[u], popular) {
			kept = append(kept, u)
		}
	}
	return kept
}

// audiences returns how many accounts reshared each of some subjects, which may repeat.
func (s *search) audiences(kind steplog.Subject, subjects []uint32) map[uint32]int {
	slices.Sort(subjects)
	subjects = slices.Compact(subjects)
	audiences := map[uint32]int{}
	for i, n := range s.steps.Resharers(kind, subjects) {
		audiences[subjects[i]] = n
	}
	return audiences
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

// echoed reports whether the account has enough links only because some repeat it at a steady lag, while it repeats nobody so.
// Otherwise a few fakes could make a ring of an account that is in step with just one other.
func (l links) echoed() bool {
	others := 0
	for _, p := range l.partners {
		if !l.to(p.account) {
			continue
		}
		lag := l.histories.steadyLag(l.account, p.account)
		if lag == 0 {
			others++
		}
		if lag < 0 || others == l.leastLinks {
			return false
		}
	}
	return true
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
