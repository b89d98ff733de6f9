package score

import (
	"slices"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

const (
	overlap = 6   // rounds open at a time
	kept    = 180 // finished rounds
)

// Card is a view's live score: what its past sets went on to reach, beside
// what the accounts that counting would have picked did.
type Card struct {
	View   string            `json:"view"`
	Window duration.Duration `json:"window,omitzero"`
	// Seeds and Count sum the finished rounds or, until there is one, the open rounds.
	Seeds int     `json:"seeds"`
	Count int     `json:"count"`
	Ratio float64 `json:"ratio,omitempty"` // of the two; absent while Count is 0
	// ResharersSeeds, Resharers and ResharersRatio are the same against the count of distinct resharers, over the rounds that have it.
	ResharersSeeds int     `json:"resharers_seeds"`
	Resharers      int     `json:"resharers"`
	ResharersRatio float64 `json:"resharers_ratio,omitempty"`
	// Forecast is how near the finished rounds came to what was expected of them.
	Forecast *Accuracy `json:"forecast,omitempty"`
	Rounds   []Round   `json:"rounds"` // oldest first
}

// Round scores one set on the steps that came after it. Its times are the stream's.
type Round struct {
	Version   int64     `json:"version"` // of the set
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	Open      bool      `json:"open,omitempty"`      // the clock has yet to pass To
	Seeds     int       `json:"seeds"`               // distinct accounts reached
	Count     int       `json:"count"`               // the same for [Picks.Count]
	Resharers *int      `json:"resharers,omitempty"` // and for [Picks.Resharers], which a stored round may lack
	// Expected and Range are the set's forecast of Seeds, if it made one.
	Expected *float64       `json:"expected,omitempty"`
	Range    *seedset.Range `json:"range,omitempty"`
}

// Rounds runs the rounds of one view.
type Rounds struct {
	Finished []Round
	open     []openRound
	window   duration.Duration
}

type openRound struct {
	Round
	seeds  []string
	rivals Picks
	scored step.Time // the clock when it was last scored, or else its start
}

// Wants reports whether a round should open with the clock at this time.
func (rs *Rounds) Wants(clock step.Time) bool {
	return len(rs.open) == 0 || clock.UTC().Sub(rs.open[len(rs.open)-1].From) >= time.Duration(rs.window/overlap)
}

// Missed reports whether the clock has passed the whole turn of a round, and if so gives the version of the last set that got one.
func (rs *Rounds) Missed(clock step.Time) (version int64, missed bool) {
	if len(rs.open) == 0 {
		return 0, false
	}
	last := rs.open[len(rs.open)-1]
	return last.Version, clock.UTC().Sub(last.From) >= 2*time.Duration(rs.window/overlap)
}

// Open starts a round between a set and what counting picked at the same time.
func (rs *Rounds) Open(set *seedset.Set, rivals Picks) {
	rs.window = windowOf(set)
	round := Round{Version: set.Version, From: set.AsOf, To: set.AsOf.Add(time.Duration(rs.window)), Open: true, Range: set.Range}
	if set.Model.Ahead != 0 {
		round.Expected = new(set.Spread)
	}
	rs.open = append(rs.open, openRound{round, set.IDs(), rivals, step.At(set.AsOf)})
}

// Update scores the open rounds, and reports whether any has finished. A round whose steps the log has let go,
// as after a long gap, keeps its last score if none of its steps came later. Otherwise its outcome is unknown, and it is dropped.
func (rs *Rounds) Update(steps steplog.Steps) (finished bool) {
	var open []openRound
	var reacher reacher
	clock, held := steps.Clock(), steps.Unexpired()
	for _, c := range rs.open {
		from, to := step.At(c.From), step.At(c.To)
		window, rest := held.Between(from, to), held.Between(c.scored, to)
		switch {
		case from > clock:
			continue
		case window.Whole():
			reached := reacher.count(window, c.seeds, c.rivals.Count, c.rivals.Resharers)
			c.Seeds, c.Count, c.Resharers = reached[0], reached[1], &reached[2]
			c.scored = clock
		case !rest.Whole() || rest.Count() > 0:
			continue
		}
		c.Open = clock <= to
		if c.Open {
			open = append(open, c)
		} else {
			rs.Finished = append(rs.Finished, c.Round)
			finished = true
		}
	}
	rs.open = open
	rs.Finished = rs.Finished[max(0, len(rs.Finished)-kept):]
	return finished
}

// Card returns the score so far. Nothing that the rounds do later changes it.
func (rs *Rounds) Card(view string) Card {
	card := Card{View: view, Window: rs.window, Rounds: append([]Round{}, rs.Finished...)}
	for _, c := range rs.open {
		card.Rounds = append(card.Rounds, c.Round)
	}
	card.Rounds = slices.Clip(card.Rounds)
	anyResharers := slices.ContainsFunc(rs.Finished, func(r Round) bool { return r.Resharers != nil })
	var forecasts []Forecast
	for _, r := range card.Rounds {
		if !r.Open || len(rs.Finished) == 0 {
			card.Seeds += r.Seeds
			card.Count += r.Count
		}
		if r.Resharers != nil && (!r.Open || !anyResharers) {
			card.ResharersSeeds += r.Seeds
			card.Resharers += *r.Resharers
		}
		if !r.Open && r.Expected != nil {
			forecasts = append(forecasts, Forecast{*r.Expected, r.Range, r.Seeds})
		}
	}
	card.Forecast = AccuracyOf(forecasts)
	card.Ratio = ratio(card.Seeds, card.Count)
	card.ResharersRatio = ratio(card.ResharersSeeds, card.Resharers)
	return card
}

// ratio is 0 for one to nothing.
func ratio(a, b int) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}
