package study

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"bellwether/internal/evaluate/backtest"
	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/process/cputime"
	"bellwether/internal/reach"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/voting"
)

// Voting is the experiment of Zhou, Han and Wang. It scores the seeds of their
// model, GA-LIV, and of their three baselines by what those passed on in real cascades.
type Voting struct {
	Name    string
	K       int
	Tau     duration.Duration
	HeldOut float64 // the share of the steps, the latest, that the second trial hides
	Runs    int     // behind each gain of GA-IC
	Seed    uint64
	Threads int

	Trials [2]Trial // in sample, then held out
}

// Trial is each method's seeds, chosen on some steps and scored on the same or on later ones.
type Trial struct {
	Name            string
	Learned, Scored int    // steps
	Picks           []Pick // GA-LIV at each of the betas, then GA-IC, degree and PageRank
}

// Pick is how one method did.
type Pick struct {
	Method  string
	Reach   []reach.Count   // for each k from 1
	Seconds map[int]float64 // CPU time, by k; only in sample
	Edges   int             // those that pruning kept; only for GA-LIV in sample
}

// The paper's settings.
var betas = []float64{0, 0.01, 0.05, 0.1}

const gaICProbability = 0.01

// Indexes into Trial.Picks.
const (
	unpruned = 0
	gaIC     = 4
	degree   = 5
	pageRank = 6
)

// Steps is how often Run reports progress.
func (v *Voting) Steps() int { return len(v.Trials) * (pageRank + 1) }

// Run makes both trials. It sorts the steps of data, and names each method to progress as it starts.
func (v *Voting) Run(ctx context.Context, data *dataset.Set, progress func(method string)) error {
	if len(data.Steps) == 0 {
		return errors.New("the input holds no steps")
	}
	timeline := backtest.NewTimeline(data)
	first, cut := data.Steps[0].Time, data.Steps[int((1-v.HeldOut)*float64(len(data.Steps)-1))].Time
	cuts := [2]backtest.Cut{
		{Past: data, Future: timeline.Between(first-1, data.Clock)},
		{Past: timeline.Past(cut), Future: timeline.Between(cut, data.Clock)},
	}
	if len(cuts[1].Future) == 0 {
		return fmt.Errorf("no step is later than %s, so none can be held out", cut.UTC().Format("2006-01-02T15:04:05Z"))
	}
	for i, name := range []string{"in sample", "held out"} {
		picks, err := v.trial(ctx, cuts[i], i == 0, progress)
		if err != nil {
			return err
		}
		v.Trials[i] = Trial{name, len(cuts[i].Past.Steps), len(cuts[i].Future), picks}
	}
	return nil
}

func (v *Voting) trial(ctx context.Context, cut backtest.Cut, timed bool, progress func(string)) (picks []Pick, err error) {
	for _, beta := range betas {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		name := fmt.Sprint("GA-LIV, β = ", beta)
		progress(name)
		picks = append(picks, v.liv(name, cut, beta, timed))
	}
	for _, baseline := range []struct {
		name string
		pick func(*dataset.Set, int) []uint32
	}{
		{"GA-IC", func(past *dataset.Set, k int) (seeds []uint32) {
			seeds, err = v.monteCarlo(ctx, past, k)
			return seeds
		}},
		{"degree", backtest.Degree},
		{"PageRank", backtest.PageRank},
	} {
		progress(baseline.name)
		runtime.GC()
		cpu := cputime.Start()
		seeds, p := baseline.pick(cut.Past, v.K), Pick{Method: baseline.name}
		if err != nil {
			return nil, err
		}
		if timed {
			p.Seconds = map[int]float64{v.K: cpu()}
		}
		p.Reach = reach.NewWindow(cut.Future).Curve(seeds, v.K)
		picks = append(picks, p)
	}
	return picks, ctx.Err()
}

// liv is the paper's own method. Its time runs from votes to seeds, because β does not affect the counting of votes.
func (v *Voting) liv(name string, cut backtest.Cut, beta float64, timed bool) Pick {
	params := voting.Params{Tau: v.Tau, HalfLife: duration.Off, Horizon: duration.Off}
	steps := cut.Past.Log(params)
	solve := func(k int) seedset.Set {
		// It cannot fail: the spec is valid, and the context never ends.
		r, _ := engine.Open(context.Background(), engine.Spec{Model: snapshot.Paper, Params: params, Beta: beta}, engine.Choice{K: k}, steps)
		return r.Seeds()
	}
	set := solve(v.K)
	seeds := make([]uint32, len(set.Seeds))
	for i, seed := range set.Seeds {
		seeds[i], _ = cut.Past.Names.Find(seed.ID)
	}
	p := Pick{Method: name, Reach: reach.NewWindow(cut.Future).Curve(seeds, v.K)}
	if !timed {
		return p
	}
	p.Seconds = map[int]float64{}
	for _, k := range v.sizes(5, 50, 100) {
		var times [3]float64
		for i := range times {
			runtime.GC()
			cpu := cputime.Start()
			set := solve(k)
			times[i], p.Edges = cpu(), set.EdgesKept
		}
		slices.Sort(times[:])
		p.Seconds[k] = times[1]
	}
	return p
}

// sizes are those given that are below K, and K.
func (v *Voting) sizes(ks ...int) []int {
	return append(slices.DeleteFunc(ks, func(k int) bool { return k >= v.K }), v.K)
}

func (v *Voting) monteCarlo(ctx context.Context, past *dataset.Set, k int) ([]uint32, error) {
	g, accounts := pairs(past)
	chosen, err := diffusion.MonteCarlo(ctx, g.Constant(gaICProbability), k, v.Runs, diffusion.Options{Model: diffusion.IC, Seed: v.Seed, Threads: v.Threads})
	seeds := make([]uint32, len(chosen))
	for i, seed := range chosen {
		seeds[i] = accounts[seed.Account]
	}
	return seeds, err
}
