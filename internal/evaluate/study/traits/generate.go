package traits

import (
	"math/rand/v2"
	"slices"

	"bellwether/internal/evaluate/diffusion"
)

// tiesPerAccount is how many ties each account of a generated graph makes. The mean degree is twice this.
const tiesPerAccount = 5

// MinAccounts is the fewest that a generated graph may have.
const MinAccounts = 10 * tiesPerAccount

// SmallWorld is a ring of accounts, each tied to the nearest ten, with one tie
// in ten moved to a stranger (Watts and Strogatz 1998).
func SmallWorld(accounts int, random *rand.Rand) *diffusion.Graph {
	n := make(Network, accounts)
	for u := range n {
		for i := range tiesPerAccount {
			v := (u + 1 + i) % accounts
			for move := random.IntN(10) == 0; move || !n.tie(u, v); move = false {
				v = random.IntN(accounts)
			}
		}
	}
	return n.graph()
}

// PreferentialAttachment ties each new account to five older ones, chosen in
// proportion to their degrees (Barabási and Albert 1999).
func PreferentialAttachment(accounts int, random *rand.Rand) *diffusion.Graph {
	n := make(Network, accounts)
	ends := random.Perm(tiesPerAccount) // each account as often as it has ties, and the founders once more
	for u := tiesPerAccount; u < accounts; u++ {
		for older := len(ends); len(n[u]) < tiesPerAccount; {
			if v := ends[random.IntN(older)]; n.tie(u, v) {
				ends = append(ends, u, v)
			}
		}
	}
	return n.graph()
}

// tie joins two accounts, unless they are one or already joined.
func (n Network) tie(u, v int) bool {
	if u == v || slices.Contains(n[u], uint32(v)) {
		return false
	}
	n[u] = append(n[u], uint32(v))
	n[v] = append(n[v], uint32(u))
	return true
}

func (n Network) graph() *diffusion.Graph {
	var edges []diffusion.Edge
	for v := range n {
		for _, u := range n[v] {
			edges = append(edges, diffusion.Edge{Source: u, Target: uint32(v)})
		}
	}
	return diffusion.New(len(n), edges)
}
