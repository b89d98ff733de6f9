package report

import (
	"context"
	"time"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/reach"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Replay works out a report from steps, which it puts in order of time. Each set knows only the
// steps up to its own time, and is scored on those that follow. It fails only if ctx ends.
func Replay(ctx context.Context, spec engine.Spec, choice engine.Choice, steps *dataset.Set, times []step.Time) (data Data, err error) {
	var rounds score.Rounds
	var previous time.Time
	type picks struct {
		set     seedset.Set
		counted []string
	}
	pick := func(e *engine.Engine) picks {
		set, _ := e.Solve(choice)
		return picks{set, e.MostReshared(ctx, choice, step.At(set.AsOf))}
	}
	for _, p := range engine.Replay(spec, steps, times, pick) {
		if ctx.Err() != nil {
			return data, ctx.Err()
		}
		if set := p.set; len(set.Seeds) > 0 && !set.AsOf.Equal(previous) {
			data.Sets, previous = append(data.Sets, &set), set.AsOf
			rounds.Open(&set, p.counted)
		}
	}
	counted := steps.Select(spec.Tags, choice.Ignore, step.NoTime)
	rounds.Update(reachIn(counted), steps.Clock, voting.Params{Horizon: duration.Off})
	from, to := times[0], times[len(times)-1]
	data.From, data.To, data.Rounds = from.UTC(), to.UTC(), rounds.Card("").Rounds
	period := counted.UpTo(to)
	period.Steps, spec.Params.Horizon = period.Steps[len(counted.UpTo(from).Steps):], duration.Off
	data.Activity, err = Summarize(ctx, engine.Load(spec, counted.UpTo(to)), choice, from, to, period)
	return data, err
}

// reachIn counts outcomes among steps that are in order of time.
func reachIn(data *dataset.Set) score.Reach {
	return func(from, to step.Time, lists ...[]string) (reached []int) {
		window := reach.NewWindow(data.Between(from, to))
		for _, list := range lists {
			var seeds []uint32
			for _, id := range list {
				if u, found := data.Names.Find(id); found {
					seeds = append(seeds, u)
				}
			}
			reached = append(reached, window.Of(seeds...))
		}
		return reached
	}
}
