package lim

// claimsCounted is how many seeds can have a part in one account. However many share an audience, they count as no more than these.
const claimsCounted = 4

// mostClaimed is the most that one account stands for: itself, and one stranger.
const mostClaimed = 2

// repeated is the share of a claim that counts whatever other seeds claim. It lets a set be filled.
const repeated = 1.0 / 64

// Cover is the greatest claims that seeds have on one account, falling. The zero value has none.
// They are worth 2·(1 − Π (1 − x/2)), which is concave in a sum of the greatest few, and so submodular.
type Cover [claimsCounted]float64

// Lost returns how much of one more claim would add nothing.
func (c *Cover) Lost(claim float64) float64 {
	if c[0] == 0 {
		return 0
	}
	claim = min(claim, mostClaimed)
	added := max(0, claim-c[claimsCounted-1])
	for _, other := range c[:claimsCounted-1] {
		added *= 1 - other/mostClaimed
	}
	return (1 - repeated) * (claim - added)
}

// Add takes in the claim of a seed.
func (c *Cover) Add(claim float64) {
	claim = min(claim, mostClaimed)
	for i := range c {
		if claim > c[i] {
			claim, c[i] = c[i], claim
		}
	}
}
