package traits

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// The paper leaves its labelling to a supplement, so the procedure and these numbers are ours.
const (
	strong, weak = 8, 2 // high traits are Beta(8, 2) and low ones Beta(2, 8), with means of 0.8 and 0.2
	imbalance    = 0.02 // from 49% to 51% of the accounts are high in each trait
	maxSweeps    = 20
	attempts     = 3
)

// Draw makes up traits in a regime: it labels every account high or low in each
// by correlated label propagation, and draws values to match. Some networks cannot
// give some regimes; in a clique no trait is assortative. The correlations that
// come back are then those of the last attempt, and name another regime.
func (n Network) Draw(regime Regime, random *rand.Rand) (t Traits, c Correlations) {
	for range attempts {
		l := newLabelling(n, regime, random)
		for range maxSweeps {
			if l.sweep(random) <= len(n)/1000 {
				break
			}
		}
		t = Traits{l.traits[0].values(random), l.traits[1].values(random)}
		c = n.Correlations(t)
		if c.Regime() == regime {
			break
		}
	}
	return t, c
}

// Uniform is the paper's random baseline: traits with no pattern.
func Uniform(accounts int, random *rand.Rand) Traits {
	t := Traits{make([]float64, accounts), make([]float64, accounts)}
	for u := range accounts {
		t.Influence[u] = random.Float64()
		t.Susceptibility[u] = random.Float64()
	}
	return t
}

// labels is one trait's labels, 1 or −1, with the sums that give the effect of a flip in constant time.
type labels struct {
	of     []float64
	around []float64 // the sum of each account's neighbours' labels
	sums
}

type sums struct {
	accounts float64 // of the labels
	ends     float64 // of the label at each end of each tie
	ties     float64 // of the products of each tie's labels, both ways round
}

// flipped returns the sums as they would be with u's label flipped.
func (l *labels) flipped(n Network, u int) sums {
	x := l.of[u]
	return sums{l.accounts - 2*x, l.ends - 2*x*float64(len(n[u])), l.ties - 4*x*l.around[u]}
}

func (l *labels) flip(n Network, u int) {
	l.sums = l.flipped(n, u)
	l.of[u] = -l.of[u]
	for _, v := range n[u] {
		l.around[v] += 2 * l.of[u]
	}
}

func (l *labels) values(random *rand.Rand) []float64 {
	values := make([]float64, len(l.of))
	for u, label := range l.of {
		values[u] = (distuv.Beta{Alpha: strong, Beta: weak, Src: random}).Rand()
		if label < 0 {
			values[u] = 1 - values[u]
		}
	}
	return values
}

type labelling struct {
	network Network
	regime  Regime
	ends    float64 // twice the ties
	traits  [2]labels
	own     float64 // the sum of the products of each account's two labels
}

// newLabelling makes a random half of the accounts high in each trait.
func newLabelling(n Network, regime Regime, random *rand.Rand) *labelling {
	l := &labelling{network: n, regime: regime}
	for u := range n {
		l.ends += float64(len(n[u]))
	}
	for i := range l.traits {
		t := labels{make([]float64, len(n)), n.Degrees(), sums{float64(len(n)), l.ends, l.ends}}
		for u := range n {
			t.of[u] = 1
		}
		for _, u := range random.Perm(len(n))[:len(n)/2] {
			t.flip(n, u)
		}
		l.traits[i] = t
	}
	for u := range n {
		l.own += l.traits[0].of[u] * l.traits[1].of[u]
	}
	return l
}

// sweep lets each account in turn take the best of the four pairs of labels, and counts those that change.
func (l *labelling) sweep(random *rand.Rand) (changes int) {
	x, y := &l.traits[0], &l.traits[1]
	for _, u := range random.Perm(len(l.network)) {
		xs := [2]sums{x.sums, x.flipped(l.network, u)}
		ys := [2]sums{y.sums, y.flipped(l.network, u)}
		own := [2]float64{l.own, l.own - 2*x.of[u]*y.of[u]} // flipping both leaves their product
		best, flipX, flipY := l.objective(xs[0], ys[0], own[0]), 0, 0
		for _, flips := range [][2]int{{1, 0}, {0, 1}, {1, 1}} {
			if objective := l.objective(xs[flips[0]], ys[flips[1]], own[flips[0]^flips[1]]); objective > best {
				best, flipX, flipY = objective, flips[0], flips[1]
			}
		}
		if flipX == 1 {
			x.flip(l.network, u)
		}
		if flipY == 1 {
			y.flip(l.network, u)
		}
		l.own, changes = own[flipX^flipY], changes+(flipX|flipY)
	}
	return changes
}

// objective is the product of the labels' three correlations, each in the regime's
// direction. In four regimes the three conflict. A sum would then sacrifice
// the hardest one to raise the other two, which a product cannot do.
func (l *labelling) objective(x, y sums, own float64) float64 {
	n := float64(len(l.network))
	if max(math.Abs(x.accounts), math.Abs(y.accounts)) > max(2, imbalance*n) {
		return 0
	}
	assortativity := func(s sums) float64 { return (s.ties*l.ends - s.ends*s.ends) / (l.ends*l.ends - s.ends*s.ends) }
	// Labels this near to balance have a variance of 1, near enough.
	within := (own - x.accounts*y.accounts/n) / n
	return keepPositive(l.regime.sign(0)*assortativity(x)) * keepPositive(l.regime.sign(1)*assortativity(y)) * keepPositive(l.regime.sign(2)*within)
}

// keepPositive maps a correlation below 0.01 to a small positive number, in order, so that the product
// still rewards a move from the wrong sign towards the right one.
func keepPositive(r float64) float64 {
	const floor = 0.01
	if r >= floor {
		return r
	}
	return floor * floor / (2*floor - r)
}
