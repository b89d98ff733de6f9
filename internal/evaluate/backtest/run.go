package backtest

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/reach"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Plan is what to try.
type Plan struct {
	Timeline     Timeline
	Cuts         []step.Time // rising
	Window       duration.Duration
	K            int
	Pin, Exclude []string // every method keeps to them
	Done         func()   // called after each method at each cut, from any goroutine
}

// Settings are those that the methods were given.
type Settings struct {
	voting.Params
	Beta  float64           `json:"beta"`
	Ahead duration.Duration `json:"ahead,omitzero"` // by default the window
	// OwnBetas gives each model its default β in place of Beta.
	OwnBetas bool `json:"-"`
}

// Run tries the methods, of which one must be the [Baseline].
func (p Plan) Run(ctx context.Context, settings Settings, methods []Method) (Report, error) {
	results, err := p.try(ctx, methods)
	if err != nil {
		return Report{}, err
	}
	report := Report{K: p.K, Window: p.Window, Settings: settings}
	for _, cut := range p.Cuts {
		report.Cuts = append(report.Cuts, cut.UTC())
	}
	for len(results) > 0 {
		n := 1
		for n < len(results) && results[n].Name == results[0].Name {
			n++
		}
		report.Methods, results = append(report.Methods, best(results[0].Name, results[:n])), results[n:]
	}
	report.compare(Baseline)
	return report, nil
}

// try fills in each method's outcomes.
func (p Plan) try(ctx context.Context, methods []Method) ([]Result, error) {
	picks := make([][]Pick, len(methods))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2) // a model holds several graphs, and works on them at once
	for m, method := range methods {
		group.Go(func() error {
			return method.Picks(ctx, p, func(pick Pick) error {
				picks[m] = append(picks[m], pick)
				if p.Done != nil {
					p.Done()
				}
				return ctx.Err()
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	results := make([]Result, len(methods))
	var window reach.Window
	for c, cut := range p.Cuts {
		window.Reset(p.Timeline.Cut(cut, p.Window).Future)
		for m, method := range methods {
			results[m].Name, results[m].Variant = method.Name, method.Variant
			results[m].Cuts = append(results[m].Cuts, p.outcome(cut, picks[m][c], &window))
		}
	}
	return results, nil
}

func (p Plan) outcome(cut step.Time, pick Pick, window *reach.Window) Outcome {
	o := Outcome{Seeds: []string{}, curve: window.Curve(pick.Seeds, p.K)}
	o.Count = o.curve[p.K-1]
	if p.Timeline.whole(cut, p.Window) {
		o.Expected, o.Range, o.forecasts = pick.Expected, pick.Range, pick.Each
	}
	for i := range o.forecasts {
		o.forecasts[i].Reached = window.Of(pick.Seeds[i])
	}
	if o.Expected != nil {
		o.forecasts = append(o.forecasts, score.Forecast{Expected: *o.Expected, Range: o.Range, Reached: o.Accounts})
	}
	for _, u := range pick.Seeds {
		o.Seeds = append(o.Seeds, p.Timeline.data.Names.Name(u))
	}
	return o
}

// best returns, under a name, whichever of some results reached most, for each k apart.
func best(name string, results []Result) Result {
	winner := func(i int) Result {
		return slices.MaxFunc(results, func(a, b Result) int { return total(a.Cuts, i).Accounts - total(b.Cuts, i).Accounts })
	}
	k := len(results[0].Cuts[0].curve)
	r := winner(k - 1)
	if len(results) == 1 {
		r.Variant = ""
	} else if r.Name != name {
		r.Variant = r.Name
	}
	r.Name, r.Cuts = name, slices.Clone(r.Cuts)
	curves := make([][]reach.Count, len(r.Cuts))
	for i := range k {
		for c, o := range winner(i).Cuts {
			curves[c] = append(curves[c], o.curve[i])
		}
	}
	for c := range r.Cuts {
		r.Cuts[c].curve = curves[c]
	}
	return r
}

// blocks groups cuts whose windows overlap, as those are not independent. It returns where each block starts, and the end.
func blocks(cuts []time.Time, window duration.Duration) (starts []int) {
	for i, cut := range cuts {
		if i == 0 || cut.Sub(cuts[starts[len(starts)-1]]) >= time.Duration(window) {
			starts = append(starts, i)
		}
	}
	return append(starts, len(cuts))
}
