package backtest

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/reach"
	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
)

// Report is the outcome of a backtest.
type Report struct {
	K        int               `json:"k"`
	Window   duration.Duration `json:"window"`
	Settings Settings          `json:"settings"`
	Cuts     []time.Time       `json:"cuts"`
	Tuning   *Tuning           `json:"tuning,omitempty"`
	Baseline string            `json:"baseline"` // the method that ratios are to
	Methods  []Result          `json:"methods"`
	Posts    *Report           `json:"posts,omitempty"`
	Tags     *Report           `json:"tags,omitempty"`
}

// Result is how one method did.
type Result struct {
	Name    string `json:"name"`
	Variant string `json:"variant,omitempty"` // the setting that turned out best at k, if several were tried
	Point
	Accuracy *score.Accuracy `json:"forecast,omitempty"` // of the spread, or of each post or tag alone
	Curve    []Point         `json:"curve"`              // for each k from 1
	Cuts     []Outcome       `json:"cuts"`
}

// Point is the reach of k seeds, summed over the cuts.
type Point struct {
	reach.Count
	// Ratio is of accounts, to the baseline's. Lowest and Highest are its extremes at single cuts.
	Ratio    float64        `json:"ratio"`
	Interval *seedset.Range `json:"interval,omitempty"` // 95%; absent if the cuts' windows all overlap
	Lowest   float64        `json:"lowest"`
	Highest  float64        `json:"highest"`
	// ResharersRatio and its interval are to the accounts of the [Rival]. They are absent if it reached none, or was not tried.
	ResharersRatio    *float64       `json:"resharers_ratio,omitempty"`
	ResharersInterval *seedset.Range `json:"resharers_interval,omitempty"`
}

// Outcome is one method at one cut.
type Outcome struct {
	Seeds []string `json:"seeds"`
	reach.Count
	Expected  *float64       `json:"expected,omitempty"`
	Range     *seedset.Range `json:"range,omitempty"`
	curve     []reach.Count
	forecasts []score.Forecast
}

func (r Report) baseline() Result {
	return r.Methods[slices.IndexFunc(r.Methods, func(m Result) bool { return m.Name == r.Baseline })]
}

// HasRatios reports whether the baseline reached anyone.
func (r Report) HasRatios() bool { return r.baseline().Accounts > 0 }

// compare fills in the sums and ratios of every method.
func (r *Report) compare(baseline string) {
	r.Baseline = baseline
	base, starts := r.baseline().Cuts, blocks(r.Cuts, r.Window)
	rival := slices.IndexFunc(r.Methods, func(m Result) bool { return m.Name == Rival })
	for m := range r.Methods {
		result := &r.Methods[m]
		result.Curve = nil
		for i := range r.K {
			p := point(result.Cuts, base, starts, i)
			if rival >= 0 && total(r.Methods[rival].Cuts, i).Accounts > 0 {
				against := point(result.Cuts, r.Methods[rival].Cuts, starts, i)
				p.ResharersRatio, p.ResharersInterval = &against.Ratio, against.Interval
			}
			result.Curve = append(result.Curve, p)
		}
		var forecasts []score.Forecast
		for _, o := range result.Cuts {
			forecasts = append(forecasts, o.forecasts...)
		}
		result.Point = result.Curve[r.K-1]
		result.Accuracy = score.AccuracyOf(forecasts)
	}
}

// total sums the reach of the first i+1 seeds.
func total(outcomes []Outcome, i int) (sum reach.Count) {
	for _, o := range outcomes {
		sum = sum.Plus(o.curve[i])
	}
	return sum
}

// point compares the first i+1 seeds with the baseline's. A ratio to nothing is 0.
func point(outcomes, baseline []Outcome, starts []int, i int) Point {
	p, base := Point{Count: total(outcomes, i), Lowest: math.Inf(1)}, float64(total(baseline, i).Accounts)
	if base == 0 {
		return Point{Count: p.Count}
	}
	for c, o := range outcomes {
		if theirs := baseline[c].curve[i].Accounts; theirs > 0 {
			ratio := float64(o.curve[i].Accounts) / float64(theirs)
			p.Lowest, p.Highest = min(p.Lowest, ratio), max(p.Highest, ratio)
		}
	}
	p.Ratio = float64(p.Accounts) / base

	// The t-interval of a ratio of sums, with each block of cuts as one observation.
	n, squares := float64(len(starts)-1), 0.0
	for b, from := range starts[:len(starts)-1] {
		residual := float64(total(outcomes[from:starts[b+1]], i).Accounts) - p.Ratio*float64(total(baseline[from:starts[b+1]], i).Accounts)
		squares += residual * residual
	}
	if n > 1 {
		half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * math.Sqrt(squares*n/(n-1)) / base
		p.Interval = &seedset.Range{Low: max(0, p.Ratio-half), High: p.Ratio + half}
	}
	return p
}
