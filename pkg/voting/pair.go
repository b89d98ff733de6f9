package voting

import "bellwether/pkg/step"

// Pair sums up what one account has done with one source: another account, a post or a tag.
// With only its Source set, it is nothing.
type Pair struct {
	Last   step.Time // of its steps, or step.NoTime if it has none
	Source uint32
	state  uint32 // the flags, and below them the number of steps
}

// Flag is a fact about a [Pair].
type Flag uint32

// The flags.
const (
	Follows Flag = 1 << (31 - iota) // the account has declared that it follows the source
	Recent                          // the last step is within a half-life of the clock
	Counted                         // the source is among the few that the account reshared last
)

// Steps is how many the pair has.
func (p Pair) Steps() int { return int(p.state % uint32(Counted)) }

// AddSteps adds to that number, or takes from it.
func (p *Pair) AddSteps(n int) { p.state += uint32(n) }

// Is reports whether a flag is set.
func (p Pair) Is(f Flag) bool { return p.state&uint32(f) != 0 }

// Set sets or clears a flag.
func (p *Pair) Set(f Flag, on bool) {
	p.state &^= uint32(f)
	if on {
		p.state |= uint32(f)
	}
}

// Exists reports whether the pair has a step or a follow.
func (p Pair) Exists() bool { return p.Steps() > 0 || p.Is(Follows) }

// PairChange is what has happened to the pair of an account and one source. Both sides have that source.
type PairChange struct{ Before, After Pair }
