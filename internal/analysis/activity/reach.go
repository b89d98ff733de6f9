package activity

import (
	"context"
	"slices"

	"bellwether/internal/reach"
	"bellwether/pkg/steplog"
)

// walker is the memory that one count of reach leaves for the next.
type walker struct {
	reach      map[uint32]int       // of each account that has been counted
	starts     map[uint32]*[]uint32 // of the same: its first edge in each of its cascades
	visited    set                  // edges
	met, stack []uint32             // edges
	reached    []uint32             // accounts
	walked     int
	window     *reach.Window
}

// findStarts makes sure that starts has each of some accounts.
func (c *cascades) findStarts(accounts []uint32) {
	accounts = slices.DeleteFunc(slices.Clone(accounts), func(account uint32) bool { return c.starts[account] != nil })
	if len(accounts) == 0 {
		return
	}
	wanted := newSet(c.steps.Len(steplog.Accounts))
	wanted.addAll(accounts)
	for _, account := range accounts {
		c.starts[account] = new([]uint32)
	}
	for i, bound := range c.bounds {
		if source := c.edges[i].source; wanted.has(source) && bound != 0 {
			starts := c.starts[source]
			*starts = append(*starts, uint32(i))
		}
	}
}

// walk lists the edges and the other accounts downstream of an account, short of the edges that are closed.
func (c *cascades) walk(account uint32, closed set) {
	c.met, c.reached = c.met[:0], c.reached[:0]
	c.stack = append(c.stack[:0], *c.starts[account]...)
	for len(c.stack) > 0 {
		i := c.stack[len(c.stack)-1]
		c.stack = c.stack[:len(c.stack)-1]
		for ; i != 0 && !closed.has(i) && c.visited.add(i) == 1; i = c.edges[i].sibling {
			e := &c.edges[i]
			c.met = append(c.met, i)
			if e.target != account {
				c.reached = append(c.reached, e.target)
			}
			if e.child != 0 {
				c.stack = append(c.stack, e.child)
			}
		}
	}
	c.visited.empty(c.met)
}

// each returns the reach of each of some distinct accounts.
func (c *cascades) each(accounts []uint32) []int {
	c.findStarts(accounts)
	seen, closed := newSet(c.steps.Len(steplog.Accounts)), newSet(len(c.edges))
	var rest []uint32
	for _, account := range accounts {
		if _, counted := c.reach[account]; counted {
			continue
		}
		// Accounts that share a large, tangled cascade would each walk all of it. A window takes those together.
		if c.walked > mostWalks*len(c.edges) {
			rest = append(rest, account)
			continue
		}
		c.walk(account, closed)
		c.walked += len(c.met)
		c.reach[account] = seen.addAll(c.reached)
		seen.empty(c.reached)
	}
	if len(rest) > 0 {
		for i, n := range c.asWindow().Each(rest) {
			c.reach[rest[i]] = n
		}
	}
	counts := make([]int, len(accounts))
	for i, account := range accounts {
		counts[i] = c.reach[account]
	}
	return counts
}

// mostWalks is how many times over the edges can be walked in the time that a window takes to set up.
const mostWalks = 16

func (c *cascades) asWindow() *reach.Window {
	if c.window == nil {
		steps := make([]reach.Step, 0, len(c.edges))
		for x := range c.steps.All() {
			steps = append(steps, reach.Step{Source: x.Source, Target: x.Target, Cascade: x.Post})
		}
		c.window = reach.NewWindow(steps)
	}
	return c.window
}

// together adds to a set all that some distinct accounts reach. One of them counts only if another reaches it,
// so an edge is done with once two of them have taken it.
func (c *cascades) together(accounts []uint32, reached set) {
	c.findStarts(accounts)
	once, twice := newSet(len(c.edges)), newSet(len(c.edges))
	for _, account := range accounts {
		c.walk(account, twice)
		reached.addAll(c.reached)
		for _, i := range c.met {
			if once.add(i) == 0 {
				twice.add(i)
			}
		}
	}
}

// leaders returns the n accounts with the greatest reach.
func (c *cascades) leaders(ctx context.Context, n int) ([]uint32, error) {
	bounds := make([]uint32, max(1, c.steps.Len(steplog.Accounts)))
	for i, bound := range c.bounds {
		bounds[c.edges[i].source] += bound
	}
	return greatest(ctx, c.steps, steplog.Accounts, bounds, n, c.each)
}
