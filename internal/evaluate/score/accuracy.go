// Package score says how sets turned out: beside their own forecasts, and beside counting. It has no I/O.
package score

import (
	"fmt"
	"math"
	"slices"

	"bellwether/pkg/seedset"
)

// Forecast is what a set was expected to reach, beside what it reached.
type Forecast struct {
	Expected float64
	Range    *seedset.Range
	Reached  int
}

// Accuracy is how near some forecasts came.
type Accuracy struct {
	Error    float64 `json:"error"`    // the median factor between forecast and outcome, each taken as at least 1
	Ranges   int     `json:"ranges"`   // how many of the forecasts had one
	Coverage float64 `json:"coverage"` // the share of those that held the outcome
}

// AccuracyOf returns nil for no forecasts.
func AccuracyOf(forecasts []Forecast) *Accuracy {
	if len(forecasts) == 0 {
		return nil
	}
	var a Accuracy
	var factors []float64
	for _, f := range forecasts {
		reached := float64(f.Reached)
		over := max(1, f.Expected) / max(1, reached)
		factors = append(factors, max(over, 1/over))
		if f.Range == nil {
			continue
		}
		a.Ranges++
		if math.Round(f.Range.Low) <= reached && reached <= math.Round(f.Range.High) { // as it is shown, in whole accounts
			a.Coverage++
		}
	}
	slices.Sort(factors)
	a.Error = (factors[(len(factors)-1)/2] + factors[len(factors)/2]) / 2
	a.Coverage /= float64(max(1, a.Ranges))
	return &a
}

// String continues a sentence about a spread.
func (a Accuracy) String() string {
	text := fmt.Sprintf("was off by a median factor of %.2f", a.Error)
	if a.Ranges == 0 {
		return text + ", and had too few outcomes behind it for a range"
	}
	return fmt.Sprintf("%s, and its 80%% range held the outcome %.0f times in %d", text, a.Coverage*float64(a.Ranges), a.Ranges)
}
