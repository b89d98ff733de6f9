// Package traits holds the empirical influence models of Aral and Dhillon
// (2018): every account has an influence and a susceptibility, three
// correlations sort a network into one of eight regimes, and the two traits
// give each edge its probability. There is no I/O.
package traits

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"bellwether/internal/evaluate/diffusion"
)

// Network lists each account's neighbours: those with an edge to it or from it.
type Network [][]uint32

// NewNetwork drops the directions of a graph's edges.
func NewNetwork(g *diffusion.Graph) Network {
	n := make(Network, g.Accounts())
	for e := range g.All {
		n[e.Source] = append(n[e.Source], e.Target)
		n[e.Target] = append(n[e.Target], e.Source)
	}
	for u := range n {
		slices.Sort(n[u])
		n[u] = slices.Compact(n[u])
	}
	return n
}

// Degrees counts each account's neighbours.
func (n Network) Degrees() []float64 {
	degrees := make([]float64, len(n))
	for u := range n {
		degrees[u] = float64(len(n[u]))
	}
	return degrees
}

// Constraints gives each account's constraint (Burt 2004), Σ_j (p_ij + Σ_q p_iq·p_qj)²
// with p_ij = 1/degree(i). It is high where an account's few neighbours know one another.
func (n Network) Constraints() []float64 {
	constraints := make([]float64, len(n))
	share := make([]float64, len(n))
	for i := range n {
		for _, q := range n[i] {
			share[q] = 1 / float64(len(n[q]))
		}
		for _, j := range n[i] {
			// A tie is worked out once, by reading the shorter list, so hubs cost little.
			if cmp.Or(len(n[j])-len(n[i]), int(j)-i) > 0 {
				continue
			}
			tie := 1.0
			for _, q := range n[j] {
				tie += share[q]
			}
			constraints[i] += tie * tie / float64(len(n[i])*len(n[i]))
			constraints[j] += tie * tie / float64(len(n[j])*len(n[j]))
		}
		for _, q := range n[i] {
			share[q] = 0
		}
	}
	return constraints
}

// Gini is 0 for equal values, and nears 1 as one of them holds the whole sum. None may be negative.
func Gini(values []float64) float64 {
	n, sum, gaps := len(values), floats.Sum(values), 0.0
	if sum == 0 {
		return 0
	}
	for i, value := range slices.Sorted(slices.Values(values)) {
		gaps += float64(2*i+1-n) * value
	}
	return gaps / (float64(n) * sum)
}
