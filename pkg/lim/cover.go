package lim

import "math"

// claimsCounted is how many seeds can have a part in one account. However many share an audience, they count as no more than these.
const claimsCounted = 6

// mostClaimed is the most that one account stands for: itself, and one stranger.
const mostClaimed = 2

// repeated is the share of a claim, or of the forecast of a club's member, that counts whatever other seeds have. It lets a set be filled.
const repeated = 1.0 / (1 << 16)

// Cover is the greatest claims that seeds have on one account. The zero value has none.
// They are worth 2·(1 − Π (1 − x/2)), which is concave in a sum of the greatest few, and so submodular.
type Cover struct {
	claims [claimsCounted]float64 // falling
	taken  float64                // 1 − Π (1 − x/2), of all but the last
}

// Lost returns how much of one more claim would add nothing.
func (c *Cover) Lost(claim float64) float64 {
	if claim > mostClaimed {
		claim = mostClaimed
	}
	over := claim - c.claims[claimsCounted-1]
	over = (over + math.Abs(over)) / 2 // max(0, over), without a branch that would be hard to predict
	return (1 - repeated) * (claim - over + over*c.taken)
}

// Add takes in the claim of a seed.
func (c *Cover) Add(claim float64) {
	if claim <= c.claims[claimsCounted-1] {
		return
	}
	// The bits of numbers above zero are in the same order as the numbers, and compare without a branch.
	rest := math.Float64bits(min(claim, mostClaimed))
	for i, other := range &c.claims {
		c.claims[i] = math.Float64frombits(max(rest, math.Float64bits(other)))
		rest = min(rest, math.Float64bits(other))
	}
	c.taken = 0
	for _, other := range c.claims[:claimsCounted-1] {
		c.taken += (1 - c.taken) * (other / mostClaimed)
	}
}

// covers holds every account's. Seeds claim few of the accounts, so those lie together, and stay in the processor's cache.
type covers struct {
	places []uint32 // by account
	all    []Cover  // the first stands for every account that has no claim
}

func (c *covers) reset(accounts int) {
	c.places = extend(c.places, accounts)
	clear(c.places)
	c.all = append(c.all[:0], Cover{})
}

func (c *covers) add(v Account, claim float64) {
	if c.places[v] == 0 {
		c.places[v] = uint32(len(c.all))
		c.all = append(c.all, Cover{})
	}
	c.all[c.places[v]].Add(claim)
}
