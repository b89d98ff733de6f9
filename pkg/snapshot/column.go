package snapshot

import (
	"math"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Edge leads into a column's account. Its probability is its share times the column's PerShare.
//
// A share is its pair's votes in a unit that seldom changes. So a new vote alters
// one share and PerShare, although it alters the probability of every edge.
type Edge struct {
	Source   uint32
	Repeated bool // the pair has more than one step
	Share    float64
}

// Column is all that the model says about reaching one account.
type Column struct {
	Edges          []Edge    // those that survive pruning
	PerShare       float64   // at least 1, so the shares sum to no more than that
	Latest         step.Time // of the account's own steps
	Susceptibility float64
	Weight         float64 // as of Latest
}

// Normaliser turns pairs into columns. It is not safe for concurrent use.
type Normaliser struct {
	Model  Model
	Params voting.Params
	Beta   float64 // probabilities below it are pruned

	votes []float64
	edges []Edge
}

// tolerance keeps twenty equal edges from being pruned at β = 0.05 by a rounding error.
const tolerance = 1e-12

// Votes are aged to the start of an epoch of so many half-lives, and shares are scaled down by so many bits at a time.
const epochHalfLives, shareBits = 8, 4

// epoch returns the start of the one that a time is in.
func (n *Normaliser) epoch(time step.Time) step.Time {
	if n.Params.HalfLife == duration.Off || time == step.NoTime {
		return time
	}
	length := epochHalfLives * step.Time(n.Params.HalfLife.Micros())
	return time - (time%length+length)%length
}

// Column normalises and prunes the edges into one account: lines 6 and 7 of Zhou's algorithm 2.
// The edges are valid until the next call.
func (n *Normaliser) Column(pairs Pairs) Column {
	c, rules := Column{Latest: step.NoTime}, models[n.Model]
	if len(pairs.Pairs) == 0 {
		c.Susceptibility, c.Weight = rules.column(0)
		return c
	}
	for i := range pairs.Pairs {
		c.Latest = max(c.Latest, pairs.Pairs[i].Last)
	}
	// VOT(u,v) is the initial vote, which is as old as the pair's last step, and the weights of equation 3.2.
	epoch, total := n.epoch(c.Latest), 0.0
	n.votes = n.votes[:0]
	for i := range pairs.Pairs {
		vote := n.Params.Fade(epoch - pairs.Pairs[i].Last)
		if rules.sums {
			vote *= 1 + pairs.Sums[i]
		}
		n.votes = append(n.votes, vote)
		total += vote
	}
	_, exponent := math.Frexp(total)
	share := math.Ldexp(1, -(exponent+shareBits-1)/shareBits*shareBits)
	newest := n.Params.Fade(epoch - c.Latest) // what the latest step is worth
	least := (n.Beta - tolerance) * total
	n.edges = n.edges[:0]
	for i, vote := range n.votes {
		if vote >= least {
			n.edges = append(n.edges, Edge{pairs.Pairs[i].Source, pairs.Pairs[i].Steps() > 1, vote * share})
		}
	}
	c.Edges = n.edges
	c.PerShare = 1 / (total * share)
	c.Susceptibility, c.Weight = rules.column(total / newest)
	return c
}
