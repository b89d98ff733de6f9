package backtest

import (
	"bellwether/internal/greedy"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
)

// creditDistribution picks seeds by Goyal, Bonchi and Lakshmanan (2011), with no decay by delay. An account that joins
// a cascade gives equal credit to those it had it from, who pass theirs back in turn. The steps must be in order of time.
//
// Where accounts join one cascade many times, as in a thread, it does better with each step as a cascade of its own.
func creditDistribution(horizon duration.Duration, cascades bool) Method {
	method := fromPast("credit distribution", func(past *dataset.Set, k int) []uint32 {
		return newCredits(latest(past, horizon), cascades).choose(k, past.Names.Compare)
	})
	method.Variant = "each step alone"
	if cascades {
		method.Variant = "through cascades"
	}
	return method
}

func (c *credits) choose(k int, compare func(a, b uint32) int) []uint32 {
	queue := greedy.New(c.gain, compare)
	for u, first := range c.firstAction {
		if first != 0 {
			queue.Add(uint32(u), c.gain(uint32(u)))
		}
	}
	var seeds []uint32
	for u := range queue.Choose(k, 0) {
		seeds = append(seeds, u)
		c.chosen[u] = true
		c.round++
	}
	return seeds
}

// credits is the graph of who passed what to whom. Its lists are linked by index, and 0 ends one.
type credits struct {
	actions     []action
	passes      []pass
	firstAction []uint32  // by account
	activity    []float64 // by account: its number of actions
	chosen      []bool
	round       uint32
}

// action is one account's part in one cascade.
type action struct {
	account, next           uint32
	parents                 float64
	firstIn, firstOut       uint32
	earned, given           float64
	earnedRound, givenRound uint32
}

type pass struct{ from, to, nextIn, nextOut uint32 }

func newCredits(data *dataset.Set, cascades bool) *credits {
	n := data.Names.Len()
	c := &credits{
		actions: make([]action, 1, 1+len(data.Steps)), passes: make([]pass, 1, 1+len(data.Steps)), round: 1,
		firstAction: make([]uint32, n), activity: make([]float64, n), chosen: make([]bool, n),
	}
	known := make(map[uint64]uint32, len(data.Steps))
	actionOf := func(post, account uint32) uint32 {
		key := uint64(post)<<32 | uint64(account)
		if id := known[key]; id != 0 && post != 0 && cascades { // a step with no cascade is one of its own
			return id
		}
		id := uint32(len(c.actions))
		c.actions = append(c.actions, action{account: account, next: c.firstAction[account]})
		known[key], c.firstAction[account] = id, id
		c.activity[account]++
		return id
	}
	for _, s := range data.Steps {
		// Actions are numbered in order of time, so this keeps cycles out.
		if from, to := actionOf(s.Post, s.Source), actionOf(s.Post, s.Target); from < to {
			id := uint32(len(c.passes))
			c.passes = append(c.passes, pass{from, to, c.actions[to].firstIn, c.actions[from].firstOut})
			c.actions[to].firstIn, c.actions[from].firstOut = id, id
			c.actions[to].parents++
		}
	}
	return c
}

// gain is the paper's theorem 3.
func (c *credits) gain(u uint32) (sum float64) {
	for id := c.firstAction[u]; id != 0; id = c.actions[id].next {
		sum += (1 - c.given(id)) * c.earned(id)
	}
	return sum
}

// earned is the credit that an action gets, by paths that avoid the seeds.
func (c *credits) earned(id uint32) float64 {
	a := &c.actions[id]
	if a.earnedRound != c.round {
		a.earned, a.earnedRound = 1/c.activity[a.account], c.round
		for p := a.firstOut; p != 0; p = c.passes[p].nextOut {
			if to := c.passes[p].to; !c.chosen[c.actions[to].account] {
				a.earned += c.earned(to) / c.actions[to].parents
			}
		}
	}
	return a.earned
}

// given is the share of an action's credit that the seeds have already.
func (c *credits) given(id uint32) float64 {
	a := &c.actions[id]
	if c.chosen[a.account] {
		return 1
	}
	if a.givenRound != c.round {
		a.given, a.givenRound = 0, c.round
		for p := a.firstIn; p != 0; p = c.passes[p].nextIn {
			a.given += c.given(c.passes[p].from) / a.parents
		}
	}
	return a.given
}
