package snapshot

// Model names a way to turn votes into edge strengths and weights.
type Model string

const (
	// Paper is Zhou, Han and Wang (2015) to the letter. It needs votes that do not age.
	Paper Model = "paper"
	// Live adds ageing, and Aral and Dhillon's susceptibility.
	Live Model = "live"
	// Forecast also learns each account's pull on strangers, and counts only what a target has attended to lately.
	Forecast Model = "forecast"
)

// Models lists them all, the default first.
var Models = []Model{Forecast, Live, Paper}

// susceptibility is s_v for an account whose in-edges have this total of votes, M_v.
func (m Model) susceptibility(total float64) float64 {
	switch m {
	case Paper:
		return 1
	case Forecast:
		return max(0, total-1) / (total + 2) // one reshare says nothing of the next
	}
	return total / (total + 32)
}
