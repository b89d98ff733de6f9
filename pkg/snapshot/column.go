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
	Source uint32
	Share  float64
}

// Column is all that the model says about reaching one account.
type Column struct {
	Edges []Edge // those that survive pruning
	// Burst is pruned edges whose pairs are about as new as the account's newest. Without them, a group
	// whose members all reshare each other at once would seem to have no audience in common.
	Burst          []Edge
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

	votes        []float64
	edges, burst []Edge
}

// tolerance keeps twenty equal edges from being pruned at β = 0.05 by a rounding error.
const tolerance = 1e-12

// An edge is of a burst if its vote is at least burstVote and its probability at least burstShare of β.
// The second keeps the in-edges of an account to some hundreds, so that rows of φ stay affordable.
const burstVote, burstShare = 0.9, 1.0 / 32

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
	least, leastBurst := (n.Beta-tolerance)*total, math.Inf(1)
	if rules.bursts {
		leastBurst = max(burstVote*newest, burstShare*least)
	}
	n.edges, n.burst = n.edges[:0], n.burst[:0]
	for i, vote := range n.votes {
		if vote >= least {
			n.edges = append(n.edges, Edge{pairs.Pairs[i].Source, vote * share})
		} else if vote >= leastBurst {
			n.burst = append(n.burst, Edge{pairs.Pairs[i].Source, vote * share})
		}
	}
	c.Edges, c.Burst = n.edges, n.burst
	c.PerShare = 1 / (total * share)
	c.Susceptibility, c.Weight = rules.column(total / newest)
	return c
}
