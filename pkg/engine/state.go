package engine

import (
	"cmp"
	"math"

	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/lim"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// state is all that is worked out from the pairs of one moment.
type state struct {
	spec  Spec
	steps steplog.Steps // with those of ignored accounts
	tally *forecast.Tally
	size  struct{ steps, accounts, edges, kept int }

	graph      *graph
	oneIn      uint64    // the graph has the columns of one account in so many
	landmark   step.Time // the graph's weights are relative to it, so time passing changes none of them
	normaliser *snapshot.Normaliser
	fetched    []uint32 // a buffer
}

// mostColumns is the most accounts that a forecast measures overlap on. It only estimates how far
// seeds overlap, and with this many a refresh costs the same however large the stream is.
const mostColumns = 1 << 16

// sample returns the share of accounts, as one in so many, that have columns when so many have reshared.
func (s Spec) sample(resharers int) (oneIn uint64) {
	most := cmp.Or(s.columns, mostColumns)
	if !s.Model.Learns() || resharers <= most {
		return 1
	}
	oneIn = 1
	for 2*resharers > most*int(oneIn) { // half as many estimate as well, and halve the cost of a refresh
		oneIn *= 2
	}
	return oneIn
}

// start empties the state, for some steps to be taken in.
func (s *state) start(steps steplog.Steps) {
	*s = state{spec: s.spec, steps: steps, tally: forecast.NewTally(s.spec.scale(), steplog.Accounts), landmark: steps.Clock()}
	s.tally.Advance(steps.Clock())
	s.normaliser = s.spec.normaliser()
	s.startGraph(s.spec.sample(steps.Distinct(steplog.Target)))
}

func (s *state) startGraph(oneIn uint64) {
	s.graph = &graph{Graph: &lim.Graph{CountSelf: s.spec.Model.Static()}, marks: s.spec.Model.Learns()}
	s.oneIn, s.size.kept = oneIn, 0
}

// advance moves to later steps, whose changes are yet to be taken in. It reports false if starting afresh is needed, or quicker.
func (s *state) advance(steps steplog.Steps) bool {
	if s.steps.Clock() == step.NoTime || steps.Far(s.steps) || !s.tally.Advance(steps.Clock()) {
		return false
	}
	s.steps = steps
	// Weights that lie within this many half-lives of each other sum well.
	const mostHalfLives = 8
	halfLife := step.Time(s.spec.Params.HalfLife.Micros())
	if n := (steps.Clock() - s.landmark) / halfLife; s.spec.Params.HalfLife != duration.Off && n > mostHalfLives {
		s.landmark += n * halfLife
		s.graph.Scale(math.Exp2(-float64(n)))
	}
	return true
}

// take follows changes in the pairs of some accounts.
func (s *state) take(changes []snapshot.Change) {
	const few = 256 // pairs at a time, so that what is fetched is still at hand when it is used
	for len(changes) > 0 {
		n := 0
		for s.fetched = s.fetched[:0]; n < len(changes) && len(s.fetched) < few; n++ {
			s.fetched = append(s.fetched, changes[n].Target)
			for i := range changes[n].Changed {
				s.fetched = append(s.fetched, changes[n].Changed[i].After.Source)
			}
		}
		s.tally.Prefetch(s.fetched)
		for i := range n {
			c := &changes[i]
			s.tally.Update(c.Target, c.Changed, s.flip)
			if s.count(c) {
				s.setColumn(c.Target, c.Pairs)
			}
		}
		changes = changes[n:]
	}
}

// count follows a change in the sizes, and reports whether it bears on the target's column.
func (s *state) count(c *snapshot.Change) (moved bool) {
	for i := range c.Changed {
		before, after := c.Changed[i].Before, c.Changed[i].After
		s.size.steps += after.Steps() - before.Steps()
		moved = moved || after.Last != before.Last || after.Exists() != before.Exists() || (after.Steps() > 1) != (before.Steps() > 1)
		if after.Exists() {
			s.size.edges++
		}
		if before.Exists() {
			s.size.edges--
		}
	}
	return moved || s.spec.Model.Weighs() // then any step bears on it, and so does a copy with another weight
}

// flip follows an account that has come into its first pair, or left its last.
func (s *state) flip(account uint32) {
	if s.known(account) {
		s.size.accounts++
	} else {
		s.size.accounts--
	}
	if s.spec.Model.Static() { // an account is worth reaching even with no edge into it
		s.setColumn(account, snapshot.Pairs{})
	}
}

// known reports whether a step or a follow that counts names an account.
func (s *state) known(account uint32) bool { return s.tally.Degree(account) != forecast.Degree{} }

func (s *state) setColumn(account uint32, pairs snapshot.Pairs) {
	// The hash of a name that has been wiped is 0, so an erased account's column is emptied too.
	if s.oneIn > 1 && s.steps.Accounts().Hash(account)&(s.oneIn-1) != 0 {
		return
	}
	c := s.normaliser.Column(pairs)
	if !s.known(account) {
		c.Weight = 0
	}
	s.size.kept += s.graph.set(account, &c, s.aged(c.Latest))
}

// aged is the weight of a step at some time, where one at the landmark has the weight 1.
func (s *state) aged(time step.Time) float64 {
	if time == step.NoTime {
		return 1
	}
	return s.spec.Params.Fade(s.landmark - time)
}
