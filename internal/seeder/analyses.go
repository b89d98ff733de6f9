package seeder

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
)

// analysis is work on a view that takes longer than a refresh, and so runs beside them.
type analysis struct {
	name  string
	pause time.Duration // as a multiple of the time that a pass over the views took
	// due says whether a view needs a run, given the set at its last, which is nil before the first.
	due func(v *view, last *seedset.Set) bool
	run func(context.Context, *view) error
}

// urgent is the pause of an analysis whose result must be fresh within seconds.
const urgent = 3

// analyse runs every analysis until ctx ends.
func (s *Seeder) analyse(ctx context.Context) error {
	var running sync.WaitGroup
	for _, a := range []analysis{
		{"weights", 20, func(v *view, last *seedset.Set) bool { return v.graph.choice.Weights != nil && v.hasNewSteps(last) }, s.learn},
		{"trend_weights", 40, (*view).hasNewSteps, s.learnTrends},
		{"trends", urgent, (*view).needsTrends, s.withMoment(s.findTrends)},
		{"watchlist", 20, s.needsWatchlist, s.withMoment(s.findWatched)},
		{"score", 40, (*view).hasNewSteps, s.score},
		{"rings", 40, (*view).hasNewSteps, s.findRings},
		{"communities", 40, (*view).needsCommunities, s.findCommunities},
	} {
		running.Go(func() { s.repeat(ctx, a) })
	}
	running.Wait()
	return nil
}

// withMoment serves an analysis that needs more than the steps. It must be quick, as a moment keeps the old pages of the tally alive.
func (s *Seeder) withMoment(run func(context.Context, *view, *Moment) error) func(context.Context, *view) error {
	return func(ctx context.Context, v *view) error {
		m, err := s.Moment(ctx, v.Name)
		if err != nil {
			return err
		}
		if m.findings != v.findings {
			return ErrLoading
		}
		return run(ctx, v, m)
	}
}

// background is the context of an analysis. Go gives goroutines no priorities, but long work checks
// its context between pieces, so that is where an analysis leaves the cores to more urgent work.
type background struct {
	context.Context
	needed func() bool // reports whether the cores are
}

func (b background) Err() error {
	const longestWait = 250 // milliseconds, so that it gets on even if they always are
	for i := 0; i < longestWait && b.needed(); i++ {
		time.Sleep(time.Millisecond)
	}
	return b.Context.Err()
}

func (v *view) hasNewSteps(last *seedset.Set) bool {
	set := v.graph.set
	return last == nil || set.Steps != last.Steps || !set.AsOf.Equal(last.AsOf) || !maps.Equal(set.Offsets, last.Offsets)
}

// far reports whether the steps of two sets differ by a tenth, or their clocks by a tenth of the time ahead.
func far(set, last *seedset.Set) bool {
	ahead := cmp.Or(set.Model.Ahead, engine.DefaultAhead(set.Model.Params))
	return 10*max(set.Steps-last.Steps, last.Steps-set.Steps) > set.Steps || set.AsOf.Sub(last.AsOf).Abs() > time.Duration(ahead)/10
}

// repeat makes passes over the views that are due. A view's first run does not wait for the pause.
func (s *Seeder) repeat(ctx context.Context, a analysis) {
	const catchUpSpeed = 5 // divides the pause for a result that is far behind once the stream is quiet, as after a replay
	var ended time.Time    // when the last pass did
	var took [2]time.Duration
	for analysed := map[*findings]*seedset.Set{}; ctx.Err() == nil; {
		news, st := s.News(), s.state.read()
		// One slow pass, such as the first, says little about the next. But a busy stream needs the cores, unless the result is urgent.
		pause := a.pause * min(took[0], took[1])
		busyPause := pause
		if a.pause > urgent {
			busyPause = a.pause * took[1]
		}
		before, start, soonest, ran := analysed, time.Now(), time.Hour, false
		analysed = make(map[*findings]*seedset.Set, len(before))
		for i := range st.views {
			v := &st.views[i]
			last := before[v.findings]
			analysed[v.findings] = last
			if v.graph == nil || !a.due(v, last) {
				continue
			}
			quietPause := pause
			if last != nil && far(v.graph.set, last) {
				quietPause /= catchUpSpeed
			}
			quietAt := v.graph.set.ComputedAt.Add(time.Second)
			wait := min(ended.Add(busyPause).Sub(start), max(ended.Add(quietPause).Sub(start), quietAt.Sub(start)))
			if last != nil && wait > 0 {
				soonest = min(soonest, wait)
			} else if set := s.runOnce(ctx, a, v, last != nil && a.pause > urgent); set != nil {
				analysed[v.findings], ran = set, true
			} else {
				soonest = min(soonest, time.Second)
			}
		}
		if ran {
			ended = time.Now()
			took = [2]time.Duration{took[1], ended.Sub(start)}
			s.metrics.analysing.WithLabelValues(a.name).Add(took[1].Seconds())
			s.state.wake()
		}
		select {
		case <-news:
		case <-time.After(soonest):
		case <-ctx.Done():
		}
	}
}

// runOnce returns the set that it analysed, or nil if it did not run.
// Runs that can wait go one at a time, since each takes the cores and much memory. They give way to questions too.
func (s *Seeder) runOnce(ctx context.Context, a analysis, v *view, canWait bool) *seedset.Set {
	if canWait {
		if !s.analysing.TryLock() {
			return nil
		}
		defer s.analysing.Unlock()
	}
	needed := func() bool { return s.refreshing.Load() > 0 || canWait && s.Answering.Load() > 0 }
	now := s.state.read().find(v.Name) // the runs for other views may have taken long
	if now == nil || now.graph == nil || now.findings != v.findings || a.run(background{ctx, needed}, now) != nil {
		return nil
	}
	return now.graph.set
}
