package traits

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Traits are the paper's λ and θ, by account. Susceptibility is at most 1, and neither is negative.
type Traits struct{ Influence, Susceptibility []float64 }

// Regime names the signs of the three [Correlations]. Influence is assortative
// (A) or disassortative (D); so is susceptibility; and within one account the
// two are complements (C) or substitutes (S).
type Regime string

// Regimes are the paper's eight models.
var Regimes = []Regime{"AAC", "AAS", "ADC", "ADS", "DAC", "DAS", "DDC", "DDS"}

const positive, negative = "AAC", "DDS"

// sign is that of the regime's ith correlation.
func (r Regime) sign(i int) float64 {
	if r[i] == positive[i] {
		return 1
	}
	return -1
}

// Correlations are Pearson's: of influence between neighbours, of susceptibility
// between neighbours, and of the two within an account. That of a trait that does not vary is NaN.
type Correlations [3]float64

// Regime names the signs. As in the paper, 0 counts as negative. NaN gives a question mark.
func (c Correlations) Regime() Regime {
	letters := []byte("???")
	for i, r := range c {
		if r > 0 {
			letters[i] = positive[i]
		} else if r <= 0 {
			letters[i] = negative[i]
		}
	}
	return Regime(letters)
}

// Correlations measures traits on the network.
func (n Network) Correlations(t Traits) Correlations {
	own := math.NaN()
	if varies(t.Influence) && varies(t.Susceptibility) {
		own = stat.Correlation(t.Influence, t.Susceptibility, nil)
	}
	return Correlations{n.assortativity(t.Influence), n.assortativity(t.Susceptibility), own}
}

func varies(values []float64) bool { return slices.Min(values) < slices.Max(values) }

// assortativity correlates the two ends of every tie, taken both ways round (Newman 2003).
func (n Network) assortativity(values []float64) float64 {
	if !varies(values) {
		return math.NaN()
	}
	mean := stat.Mean(values, n.Degrees())
	var covariance, variance float64
	for u := range n {
		for _, v := range n[u] {
			covariance += (values[u] - mean) * (values[v] - mean)
		}
		variance += float64(len(n[u])) * (values[u] - mean) * (values[u] - mean)
	}
	return covariance / variance
}

// Ranks replaces each value by its rank, from 0 to 1, so that a few extreme accounts cannot decide a correlation.
func (t Traits) Ranks() Traits { return Traits{ranks(t.Influence), ranks(t.Susceptibility)} }

// ranks gives equal values the mean of their places.
func ranks(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	ranked := make([]float64, len(values))
	for u, value := range values {
		first, _ := slices.BinarySearch(sorted, value)
		end, _ := slices.BinarySearchFunc(sorted, value, func(x, y float64) int { return cmp.Or(cmp.Compare(x, y), -1) })
		ranked[u] = float64(first+end) / float64(2*len(values))
	}
	return ranked
}
