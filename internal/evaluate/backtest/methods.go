package backtest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/greedy"
	"bellwether/internal/reach"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
)

// The two ways of counting that every method for accounts is set against.
const (
	Baseline = "aged count"     // of reshares
	Rival    = "aged resharers" // which is what an analyst's SQL would count, and is harder to beat
)

// Method is a way to pick accounts. Of several with one name, the one that turns out best is reported.
type Method struct {
	Name    string
	Variant string // tells apart those with one name
	// Picks calls picked once for each cut, and stops at its first error.
	Picks func(ctx context.Context, p Plan, picked func(Pick) error) error
}

// Pick is up to k accounts, best first, and what the method expects of them if it says.
type Pick struct {
	Seeds    []uint32
	Expected *float64
	Range    *seedset.Range
	Each     []score.Forecast // of each seed alone, where those are what the method gives
}

// atCuts makes a method that picks at each cut apart, and keeps to the plan's pins and exclusions.
func atCuts(name string, pick func(p Plan, cut step.Time, k int) []uint32) Method {
	return Method{Name: name, Picks: func(_ context.Context, p Plan, picked func(Pick) error) error {
		pins, excluded := numbers(p.Timeline.data, p.Pin), numbers(p.Timeline.data, p.Exclude)
		for _, cut := range p.Cuts {
			var seeds []uint32
			for i, u := range slices.Concat(pins, pick(p, cut, p.K+len(excluded))) {
				if len(seeds) < p.K && !slices.Contains(seeds, u) && (i < len(pins) || !slices.Contains(excluded, u)) {
					seeds = append(seeds, u)
				}
			}
			if err := picked(Pick{Seeds: seeds}); err != nil {
				return err
			}
		}
		return nil
	}}
}

// fromPast makes a method that is shown each cut's past, and nothing else.
func fromPast(name string, pick func(past *dataset.Set, k int) []uint32) Method {
	return atCuts(name, func(p Plan, cut step.Time, k int) []uint32 { return pick(p.Timeline.Past(cut), k) })
}

// Methods returns every model, the simpler ways that a team might try, and hindsight.
func Methods(s Settings, window duration.Duration) []Method {
	var methods []Method
	for _, model := range snapshot.Models {
		methods = append(methods, Model(model, s))
	}
	methods = append(methods, agedResharers(window, s.Horizon), AgedCount(Baseline, s.HalfLife, s.Horizon))
	for _, halfLife := range countHalfLives(s, window) {
		methods = append(methods, AgedCount("best aged count", halfLife, s.Horizon))
	}
	return append(methods,
		AgedCount("count", duration.Off, duration.Off),
		fromPast("recent audience", func(past *dataset.Set, k int) []uint32 { return audience(latest(past, s.HalfLife), k) }),
		fromPast("degree", Degree),
		fromPast("pagerank", PageRank),
		creditDistribution(s.Horizon, true), creditDistribution(s.Horizon, false),
		hindsight,
	)
}

// countHalfLives doubles from a sixteenth of the window to the horizon, and has the half-life in force and none.
func countHalfLives(s Settings, window duration.Duration) []duration.Duration {
	const most = 14
	all := []duration.Duration{s.HalfLife, duration.Off}
	for h := (window / 16).Truncate(); h > 0 && h < s.Horizon && len(all) < most; h = h.Times(2) {
		all = append(all, h)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Model picks the seeds that `bellwether rank --at` would.
func Model(model snapshot.Model, s Settings) Method {
	return replayed(string(model), nil, model, s, func(_ context.Context, p Plan, r *engine.Reader) (Pick, error) {
		set := r.Seeds()
		pick := Pick{Seeds: numbers(p.Timeline.data, set.IDs()), Range: set.Range}
		if set.Model.Ahead == p.Window {
			pick.Expected = &set.Spread
		}
		return pick, nil
	})
}

// replayed picks by what an engine says at each cut of some steps, or else of the plan's.
func replayed(name string, steps *dataset.Set, model snapshot.Model, s Settings, pick func(context.Context, Plan, *engine.Reader) (Pick, error)) Method {
	return Method{Name: name, Picks: func(ctx context.Context, p Plan, picked func(Pick) error) error {
		spec, choice := s.spec(model, p.Window), engine.Choice{K: p.K, Pin: p.Pin, Exclude: p.Exclude}
		return engine.Replay(ctx, spec, choice, cmp.Or(steps, p.Timeline.data).Log(spec.Params), p.Cuts, func(_ step.Time, r *engine.Reader) error {
			one, err := pick(ctx, p, r)
			if err != nil {
				return err
			}
			return picked(one)
		})
	}}
}

func (s Settings) spec(model snapshot.Model, window duration.Duration) engine.Spec {
	if s.OwnBetas {
		s.Beta = model.Beta()
	}
	return engine.Spec{Model: model, Params: model.Params(s.Params), Beta: s.Beta, Ahead: cmp.Or(s.Ahead, window)}
}

// numbers returns those of the names that the data has.
func numbers(data *dataset.Set, names []string) (ids []uint32) {
	for _, name := range names {
		if id, found := data.Names.Find(name); found {
			ids = append(ids, id)
		}
	}
	return ids
}

// Fixed picks the same accounts at every cut.
func Fixed(name string, accounts []uint32) Method {
	return fromPast(name, func(_ *dataset.Set, k int) []uint32 { return accounts[:min(k, len(accounts))] })
}

// AgedCount picks the accounts with the most reshares within a horizon, each aged by a half-life.
func AgedCount(name string, halfLife, horizon duration.Duration) Method {
	method := fromPast(name, func(past *dataset.Set, k int) []uint32 {
		count := reach.AgedCount{Clock: past.Clock, HalfLife: halfLife}
		for _, s := range latest(past, horizon).Steps {
			count.Add(s.Source, s.Time)
		}
		return greedy.Top(count.Counts, k, past.Names.Compare)
	})
	method.Variant = fmt.Sprint("half-life ", halfLife.Rough())
	return method
}

// agedResharers picks the accounts with the most distinct resharers within a horizon, each aged from its latest reshare.
func agedResharers(halfLife, horizon duration.Duration) Method {
	return fromPast(Rival, func(past *dataset.Set, k int) []uint32 {
		count, steps := reach.AgedCount{Clock: past.Clock, HalfLife: halfLife}, latest(past, horizon).Steps
		counted := make(map[edge]struct{}, len(steps))
		for _, s := range slices.Backward(steps) {
			before := len(counted)
			counted[edge(s.Target)<<32|edge(s.Source)] = struct{}{}
			if len(counted) > before {
				count.Add(s.Source, s.Time)
			}
		}
		return greedy.Top(count.Counts, k, past.Names.Compare)
	})
}

// Degree picks the accounts that the most others have reshared or follow.
func Degree(data *dataset.Set, k int) []uint32 {
	return greedy.Top(degrees(data, data.Follows), k, data.Names.Compare)
}

// audience picks the accounts that the most others have reshared.
func audience(data *dataset.Set, k int) []uint32 {
	return greedy.Top(degrees(data, nil), k, data.Names.Compare)
}

func degrees(data *dataset.Set, follows []dataset.Follow) []float64 {
	counts := make([]float64, data.Names.Len())
	for _, e := range edges(data.Steps, follows) {
		counts[e.source()]++
	}
	return counts
}

// edge packs a target above a source.
type edge uint64

func (e edge) target() uint32 { return uint32(e >> 32) }
func (e edge) source() uint32 { return uint32(e) }

// edges returns the distinct pairs of the steps and follows, in order of target.
func edges(steps []dataset.Step, follows []dataset.Follow) []edge {
	all := make([]edge, 0, len(steps)+len(follows))
	for _, s := range steps {
		all = append(all, edge(s.Target)<<32|edge(s.Source))
	}
	for _, f := range follows {
		all = append(all, edge(f.Target)<<32|edge(f.Source))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// hindsight covers the window's own direct steps greedily. In practice it is a ceiling.
var hindsight = atCuts("hindsight", func(p Plan, cut step.Time, k int) (seeds []uint32) {
	steps := p.Timeline.Cut(cut, p.Window).Future
	for i := range steps {
		steps[i].Cascade = 0
	}
	window := reach.NewWindow(steps)
	window.Begin()
	queue := greedy.New(func(u uint32) float64 { return float64(window.Gain(u)) }, p.Timeline.data.Names.Compare)
	for _, u := range window.Sources() {
		queue.Add(u, float64(window.Direct(u)))
	}
	for u := range queue.Choose(k, math.SmallestNonzeroFloat32) {
		window.Add(u)
		seeds = append(seeds, u)
	}
	return seeds
})
