package rings

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// risk bounds the probability that shuffled resharers give one account a link.
const risk = 1e-3

// unlikely returns those partners of u that chance does not explain. They are valid until the next call.
//
// As in the Benjamini–Hochberg rule, the i least likely partners pass if each has a probability
// under byChance(i)/possible. So a lone partner needs strong evidence, and hundreds need less each.
func (c *counter) unlikely(u uint32) []partner {
	partners := c.partnersOf(u)
	if len(partners) == 0 {
		return nil
	}
	sums := c.productSums()
	for i := range partners {
		p := &partners[i]
		// Take k of u's windows. The partner's m reshares hit them all with a probability of at most
		// m·(m−1)···(m−k+1) times the product of the windows' shares of all reshares. There are two
		// ways to allow for the choice of the k. The first is sharp if these are u's smallest
		// windows, and the second if they are its largest. Taking the better doubles the bound.
		n, m, k := float64(c.reshares[u]), int(c.reshares[p.account]), int(p.posts)
		these := logFalling(m, k) + float64(p.logShare)/logUnit + combin.LogGeneralizedBinomial(n, float64(k))
		k = min(k, len(sums)-1)
		p.logChance = float32(math.Ln2 + min(these, logFalling(m, k)+math.Log(sums[k])))
	}
	// Each pass drops those that miss the bar for as many as are left, which needs no sorting.
	for before := 0; len(partners) != before; {
		before = len(partners)
		bar := float32(math.Log(byChance(float64(before)) / float64(c.possible)))
		partners = slices.DeleteFunc(partners, func(p partner) bool { return p.logChance > bar })
	}
	return partners
}

// byChance is how many partners chance may be expected to give, for n of them to count. Up to four
// it is Markov's bound. Many at once are far less likely than that bound says, so it then rises
// to a twentieth of them. That finds a ring that makes up much of a small stream.
func byChance(n float64) float64 { return n * risk * min(max(1, n/4), 50) }

// productSums gives, for each k, the sum over every choice of k of the account's windows of the product of their shares.
func (c *counter) productSums() (sums [32]float64) {
	sums[0] = 1
	for i, window := range c.windows {
		share := c.share(window.span)
		for k := min(i+1, len(sums)-1); k > 0; k-- {
			sums[k] += sums[k-1] * share
		}
	}
	return sums
}

// logFalling is ln(m·(m−1)···(m−k+1)).
func logFalling(m, k int) float64 {
	all, _ := math.Lgamma(float64(m + 1))
	rest, _ := math.Lgamma(float64(m - k + 1))
	return all - rest
}
