// Package groups joins numbered things into groups, by union–find.
package groups

// Groups has, for each thing, another that is nearer the root of its group.
type Groups []uint32

// New returns n things, each in a group of its own.
func New(n int) Groups {
	g := make(Groups, n)
	for u := range g {
		g[u] = uint32(u)
	}
	return g
}

// Root returns the thing that stands for the group of u.
func (g Groups) Root(u uint32) uint32 {
	for g[u] != u {
		g[u] = g[g[u]]
		u = g[u]
	}
	return u
}

// Join makes one group of those of u and v.
func (g Groups) Join(u, v uint32) {
	u, v = g.Root(u), g.Root(v)
	g[max(u, v)] = min(u, v) // early numbers are mostly hubs, so paths stay short
}
