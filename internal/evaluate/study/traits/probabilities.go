package traits

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"bellwether/internal/evaluate/diffusion"
)

// Cascade gives each edge the probability c·λ_i·θ_j, at most 1, with c such that
// their mean is as asked. So traits redistribute probability, and never add any.
//
// The paper divides the product by ‖λ_i‖·‖θ_j‖, which for scalars always leaves 1.
func (t Traits) Cascade(g *diffusion.Graph, mean float64) *diffusion.Graph {
	product := func(e diffusion.Edge) float64 { return t.Influence[e.Source] * t.Susceptibility[e.Target] }
	products := make([]float64, 0, g.Edges())
	for e := range g.All {
		if p := product(e); p > 0 {
			products = append(products, p)
		}
	}
	c := scale(products, mean*float64(g.Edges()))
	return g.With(func(e diffusion.Edge) float64 { return min(1, c*product(e)) })
}

// scale solves Σ min(1, c·value) = mass for positive values, or makes every term 1 if that is too few.
func scale(values []float64, mass float64) (c float64) {
	for len(values) > 0 {
		c = mass / floats.Sum(values)
		before := len(values)
		values = slices.DeleteFunc(values, func(v float64) bool { return c*v > 1 })
		if len(values) == before {
			break
		}
		mass -= float64(before - len(values))
	}
	return c
}

// Threshold gives each edge the weight θ_j·λ_i/Σλ, where the sum is over the edges into j.
func (t Traits) Threshold(g *diffusion.Graph) *diffusion.Graph {
	return t.PaperThreshold(g).With(func(e diffusion.Edge) float64 { return e.P * t.Susceptibility[e.Target] })
}

// PaperThreshold makes the weights into each account add up to 1, as the paper
// does. That cancels θ_j, and leaves two regimes of the eight.
func (t Traits) PaperThreshold(g *diffusion.Graph) *diffusion.Graph {
	sums := make([]float64, g.Accounts())
	for e := range g.All {
		sums[e.Target] += t.Influence[e.Source]
	}
	return g.With(func(e diffusion.Edge) float64 {
		if sums[e.Target] == 0 {
			return 0
		}
		return t.Influence[e.Source] / sums[e.Target]
	})
}
