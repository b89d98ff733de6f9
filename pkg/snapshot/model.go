package snapshot

// Model names a way to turn votes into edge strengths and weights.
type Model string

const (
	// Paper is Zhou, Han and Wang (2015) to the letter. It needs votes that do not age.
	Paper Model = "paper"
	// Live adds ageing, and Aral and Dhillon's susceptibility.
	Live Model = "live"
)

// doubt is the total of votes at which [Live] takes an account to be half susceptible.
const doubt = 32

// susceptibility is s_v for an account whose in-edges have this total of votes, M_v.
func (m Model) susceptibility(total float64) float64 {
	if m == Paper {
		return 1
	}
	return total / (total + doubt)
}
