package post

import (
	"cmp"
	"slices"
	"time"

	"bellwether/internal/greedy"
)

// A tree has at most 1 + 2·drawn + groups nodes: each drawn account may round its groups up by one.
const (
	drawnWhole = 200 // up to so many accounts, every one is drawn
	drawn      = 100
	groups     = 190
)

// Node is an account or, with no ID, a group of accounts that lie under its parent and came one after another.
type Node struct {
	Parent    int       `json:"parent"` // an earlier place in the tree; -1 for the author
	ID        string    `json:"id,omitempty"`
	Name      string    `json:"name,omitempty"`
	At        time.Time `json:"at"`
	Until     time.Time `json:"until,omitzero"` // when the last of a group came
	Accounts  int       `json:"accounts"`
	Below     int       `json:"below"`               // the accounts under it
	Depth     int       `json:"depth"`               // a group's least
	Community int       `json:"community,omitempty"` // a group's commonest
	Gap       bool      `json:"gap,omitempty"`       // no step leads to it from the author
}

// tree draws the accounts with most below them, and gathers the rest under the nearest of those.
func (c *cascade) tree() (tree []Node) {
	chosen := c.descending
	if len(chosen) > 1+drawnWhole {
		// A parent has more below it than its child, so it is chosen too.
		chosen = greedy.First(slices.Values(chosen), 1+drawn, func(a, b uint32) int {
			if more := c.holders[b].below - c.holders[a].below; more != 0 {
				return int(more)
			}
			return c.byTime(a, b)
		})
	}
	nodeOf := slices.Repeat([]int32{-1}, len(c.holders)) // its own, or that which it lies under
	for place, i := range chosen {
		h, named := &c.holders[i], c.resharer(i)
		node := Node{
			Parent: int(nodeOf[h.parent]), ID: named.ID, Name: named.Name, At: c.first.UTC(),
			Accounts: 1, Below: int(h.below), Depth: int(h.depth), Community: h.community, Gap: h.gap,
		}
		if i != root {
			node.At = h.at().UTC()
		}
		tree = append(tree, node)
		nodeOf[i] = int32(place)
	}
	under := make([][]uint32, len(chosen))
	for _, i := range c.descending {
		if nodeOf[i] < 0 {
			nodeOf[i] = nodeOf[c.holders[i].parent]
			under[nodeOf[i]] = append(under[nodeOf[i]], i)
		}
	}
	size := (len(c.holders) - len(chosen) + groups - 1) / groups
	for parent, rest := range under {
		slices.SortFunc(rest, c.byTime)
		for parts := (len(rest) + size - 1) / max(1, size); len(rest) > 0; parts-- {
			n := len(rest) / parts
			tree = append(tree, c.group(parent, rest[:n]))
			rest = rest[n:]
		}
	}
	return tree
}

// group takes holders in order of time.
func (c *cascade) group(parent int, holders []uint32) Node {
	first, last := &c.holders[holders[0]], &c.holders[holders[len(holders)-1]]
	node := Node{Parent: parent, At: first.at().UTC(), Until: last.at().UTC(), Accounts: len(holders), Depth: int(first.depth)}
	members := map[int]int{}
	for _, i := range holders {
		h := &c.holders[i]
		node.Depth = min(node.Depth, int(h.depth))
		members[h.community]++
	}
	for community, n := range members {
		if cmp.Or(n-members[node.Community], node.Community-community) > 0 {
			node.Community = community
		}
	}
	return node
}
