package rings

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// A window with over maxWindow reshares is cut down by [Find] to the nearest few on either side, as if it were shorter.
// So its time stays linear in the steps.
const (
	maxWindow = 1000
	nearest   = 128
)

// partner is an account that reshared some posts at about the same time as another.
type partner struct {
	account uint32
	posts   int32
	// logShare is the sum over those posts of the log of their windows' shares. It is an integer, so that their order cannot round it.
	logShare  int64
	logChance float32 // ln of a bound on the probability of all that, were resharers shuffled
}

const logUnit = 1 << 20

// counter lists the partners of one account after another.
type counter struct {
	*index
	minPosts int
	possible int     // how many accounts could be a partner
	exact    bool    // never cut a window down
	slot     []int32 // by account: one past its place in partners, or 0
	partners []partner
	windows  []window // of the account's reshares, the least crowded first
	hits     []uint8  // see [counter.sift]
	least    int      // the hits that a partner must have
}

func newCounter(x *index, minPosts int, exact bool) *counter {
	return &counter{index: x, minPosts: minPosts, possible: x.with(minPosts), exact: exact, slot: make([]int32, len(x.reshares))}
}

// partnersOf returns the accounts that share at least minPosts with u. They are valid until the next call.
func (c *counter) partnersOf(u uint32) []partner {
	if len(c.of(u)) < c.minPosts {
		return nil
	}
	c.windows = append(c.windows[:0], c.of(u)...)
	// A partner must show up outside any minPosts−1 of u's windows. So the largest need only
	// be searched for the partners that the others gave.
	listed := len(c.windows) - c.minPosts + 1
	bySize := func(a, b window) int { return a.len() - b.len() }
	slices.SortFunc(c.windows, bySize)
	if !c.exact && c.windows[listed-1].len() > maxWindow {
		for i, w := range c.windows {
			if w.len() > maxWindow {
				c.windows[i].span = w.nearest(nearest)
			}
		}
		slices.SortFunc(c.windows, bySize)
	}
	if !c.sift(u) {
		return nil
	}
	c.partners = c.partners[:0]
	for i, w := range c.windows {
		c.count(w.span, u, i < listed)
	}
	kept := c.partners[:0]
	for _, p := range c.partners {
		c.slot[p.account] = 0
		if int(p.posts) >= c.minPosts {
			kept = append(kept, p)
		}
	}
	return kept
}

// sift counts the accounts in u's windows by a hash, in a table that fits the processor's cache.
// That shows most accounts to have no partner, and it spares the others most look-ups. It reports whether u may have one.
func (c *counter) sift(u uint32) bool {
	reshares := 0
	c.least = min(c.minPosts, math.MaxUint8)
	for _, w := range c.windows {
		if w.len() > maxWindow {
			c.least--
		} else {
			reshares += w.len()
		}
	}
	size := 1 << min(20, bits.Len(uint(16*reshares)))
	c.hits = append(c.hits[:0], make([]uint8, size)...)
	hits, most := c.hits, uint8(0)
	for _, w := range c.windows {
		if w.len() > maxWindow {
			break
		}
		for _, v := range c.accounts[w.from:w.to] {
			if v != u {
				n := &hits[bucket(v, size)]
				*n = max(*n, *n+1) // it stops at the most that a byte holds
				most = max(most, *n)
			}
		}
	}
	return int(most) >= c.least
}

func bucket(account uint32, buckets int) int { return int(account*0x9E3779B1>>12) & (buckets - 1) }

// fetch draws the windows of some accounts into the processor's cache, waiting for them all at once.
func (x *index) fetch(from, to int) {
	var read uint32
	for _, w := range x.windows[x.start[from]:x.start[to]] {
		read += x.accounts[w.from] + x.accounts[w.to-1]
	}
	runtime.KeepAlive(read)
}

// count credits a post to the partners of u in a window. With enrol, each other account there becomes one.
func (c *counter) count(window span, u uint32, enrol bool) {
	logShare := int64(logUnit * math.Log(c.share(window)))
	credit := func(p *partner) {
		p.posts++
		p.logShare += logShare
	}
	if !enrol && window.len() > 4*len(c.partners) { // a look-up costs about as much as reading four reshares
		for i := range c.partners {
			if _, found := c.find(window, c.partners[i].account); found {
				credit(&c.partners[i])
			}
		}
		return
	}
	for _, v := range c.accounts[window.from:window.to] {
		if int(c.hits[bucket(v, len(c.hits))]) < c.least {
			continue
		}
		if enrol && c.slot[v] == 0 && v != u {
			c.partners = append(c.partners, partner{account: v})
			c.slot[v] = int32(len(c.partners))
		}
		if slot := c.slot[v]; slot > 0 {
			credit(&c.partners[slot-1])
		}
	}
}

// share is the part of all reshares that others made in a window.
func (c *counter) share(window span) float64 { return float64(window.len()-1) / float64(c.total) }

// Pair is two accounts, A before B by name, and how many posts they reshared within a window of each other.
type Pair struct {
	A     string `json:"a"`
	B     string `json:"b"`
	Posts int    `json:"posts"`
}

// Pairs yields, in order of name, every pair that shares at least o.MinPosts, whether or not
// chance explains it. Its counts are exact in any crowd. It stops short if ctx ends.
func Pairs(ctx context.Context, steps steplog.Steps, o Options) iter.Seq[Pair] {
	o = o.withDefaults()
	return func(yield func(Pair) bool) {
		c, names := newCounter(newIndex(ctx, steps, step.Time(o.Window.Micros())), o.MinPosts, true), steps.Accounts()
		var accounts []uint32
		for u := range uint32(names.Len()) {
			if len(c.of(u)) >= o.MinPosts {
				accounts = append(accounts, u)
			}
		}
		slices.SortFunc(accounts, names.Compare)
		place := make([]int32, names.Len())
		for i, u := range accounts {
			place[u] = int32(i)
		}
		for _, u := range accounts {
			if ctx.Err() != nil {
				return
			}
			later := slices.DeleteFunc(c.partnersOf(u), func(p partner) bool { return place[p.account] < place[u] })
			slices.SortFunc(later, func(a, b partner) int { return int(place[a.account] - place[b.account]) })
			for _, p := range later {
				if !yield(Pair{names.Name(u), names.Name(p.account), int(p.posts)}) {
					return
				}
			}
		}
	}
}
