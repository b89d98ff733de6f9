package snapshot

import (
	"math"
	"runtime"
	"slices"
)

// The constants of the pull. docs/backtest.md tells how they were chosen.
const (
	strangers = 4        // accounts reached for each unit of evidence
	record    = 1.0 / 4  // what a ballot is still worth when it is old
	momentum  = 64       // how many times faster than the rest a ballot's first boost fades
	slowest   = 1.0 / 4  // what a reshare of any delay is worth, beside an instant one
	regular   = 4        // steps of a pair beyond which its ballot shrinks
	unplaced  = 1.0 / 64 // what a ballot with no cascade is worth, as it may be from a viral one
)

// evidence is a sum of ballots, split by how fast each part fades: never, by the
// half-life, and [momentum] times as fast. All are relative to the landmark.
type evidence struct{ lasting, fading, fleeting float64 }

func (e *evidence) add(other evidence, times float64) {
	// Errors in the other parts fade with them. Rounded, this one has none.
	const grain = 1 << 16 // adding it leaves multiples of 2⁻³⁶
	e.lasting += math.Copysign(float64(other.lasting*math.Abs(times))+grain-grain, times)
	e.fading += other.fading * times
	e.fleeting += other.fleeting * times
}

// heap is some ballots: those for one account, or for one account in one cascade.
type heap struct {
	evidence
	ballots int
}

// tally keeps each account's pull. The N ballots for an account in one cascade
// count 1/√N each, so a viral post is weaker evidence than many modest ones.
// Only their sum is divided, so a new one reweights the rest in one step.
type tally struct {
	accounts []heap
	cascades heaps
	ballots  int
}

// empty keeps the memory.
func (t *tally) empty() {
	clear(t.accounts)
	clear(t.cascades.slots)
	t.cascades.used, t.ballots = 0, 0
}

// prefetch lets the waits for memory of many ballots overlap.
func (t *tally) prefetch(ballots []ballot) {
	read := 0
	for _, b := range ballots {
		if read += t.accounts[b.source].ballots; t.cascades.used > 0 {
			read += t.cascades.slots[t.cascades.home(b.key())].ballots
		}
	}
	runtime.KeepAlive(read)
}

// count adds a ballot, or with sign -1 takes it back. Its weight is what fading has left of it.
func (t *tally) count(b ballot, weight float64, sign int) {
	size, steps := slowest+(1-slowest)*b.weight, float64(b.steps)
	e := evidence{size * record, size * weight, size * fleeting(weight) / steps}
	account := &t.accounts[b.source]
	if b.cascade == 0 {
		e.lasting = 0
		account.add(e, float64(sign)*unplaced)
	} else {
		place := t.cascades.find(b.key())
		cascade := &t.cascades.slots[place]
		if cascade.ballots > 0 {
			account.add(cascade.evidence, -1/math.Sqrt(float64(cascade.ballots)))
		}
		if cascade.ballots += sign; cascade.ballots > 0 {
			cascade.add(e, float64(sign)*math.Sqrt(min(1, regular/steps)))
			account.add(cascade.evidence, 1/math.Sqrt(float64(cascade.ballots)))
		} else {
			t.cascades.vacate(place)
		}
	}
	t.ballots += sign
	if account.ballots += sign; account.ballots == 0 {
		*account = heap{} // with any rounding error
	}
}

// fleeting raises a weight to the power [momentum].
func fleeting(weight float64) float64 {
	if weight < 0.5 {
		return 0 // as good as, and subnormal numbers are slow
	}
	for n := 1; n < momentum; n *= 2 {
		weight *= weight
	}
	return weight
}

// scale follows the landmark, which has left this much of every weight.
func (t *tally) scale(factor float64) {
	fast := math.Pow(factor, momentum)
	scale := func(h *heap) { h.fading, h.fleeting = h.fading*factor, h.fleeting*fast }
	for i := range t.accounts {
		scale(&t.accounts[i])
	}
	for i := range t.cascades.slots {
		scale(&t.cascades.slots[i].heap)
	}
}

// Pull fills the empty slice into with how many strangers each account is forecast to reach, as of
// the last [Table.Changes]. Unlike weights, these are plain numbers. Only [Forecast] has any.
func (t *Table) Pull(into []float64) []float64 {
	if t.model != Forecast || t.size.Steps == 0 {
		return into
	}
	slow, fast := 1/t.Unit(), 1/fleeting(t.Unit())
	into = slices.Grow(into, len(t.tally.accounts))
	for i := range t.tally.accounts {
		e := &t.tally.accounts[i].evidence
		into = append(into, strangers*max(0, e.lasting+e.fading*slow+e.fleeting*fast))
	}
	return into
}
