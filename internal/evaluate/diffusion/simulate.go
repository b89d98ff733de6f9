package diffusion

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Simulator runs cascades forwards. Whether an edge is live in a run depends on
// the random seed and the run's number alone, so all sets of seeds meet the
// same live edges, and chance hardly affects their differences. It is not safe for concurrent use.
type Simulator struct {
	options Options
	workers workers[*walker]
	out     *Graph     // reversed
	skips   *skipTable // under IC
	from    []float64  // under LT: an edge is live if its target draws from here up to P further
}

// NewSimulator prepares to simulate a graph.
func NewSimulator(g *Graph, o Options) *Simulator {
	s := &Simulator{options: o, out: g.reversed()}
	s.workers = newWorkers(o.Threads, func() *walker { return &walker{rng: newRNG(0), seen: make([]int, g.Accounts())} })
	if o.Model != LT {
		s.skips = newSkipTable(s.out, IC)
		return s
	}
	sums := make([]float64, g.Accounts())
	s.from = make([]float64, g.Edges())
	for i, v := range s.out.source {
		s.from[i] = sums[v]
		sums[v] += s.out.p[i]
	}
	return s
}

// walker holds one thread's buffers for running cascades.
type walker struct {
	rng   *rng
	seen  []int // the latest walk that met each account
	walk  int   // numbers the current walk, so seen never needs clearing
	queue []uint32
}

// cascade leaves in the walker's queue the accounts that u reaches in a run and
// that the walk has not yet met. It does not enter those that blocked, if set, names.
func (s *Simulator) cascade(w *walker, run int, u uint32, blocked func(uint32) bool) {
	runSeed := subseed(s.options.Seed, run)
	queue, kept := w.queue[:0], 0
	queue = append(queue, u)
	for i := 0; i < len(queue); i++ {
		u = queue[i]
		if w.seen[u] != w.walk && (blocked == nil || !blocked(u)) {
			w.seen[u], queue[kept] = w.walk, u
			kept++
			queue = s.live(queue, u, runSeed, w.rng)
		}
	}
	w.queue = queue[:kept]
}

// live appends the targets of u's live edges.
func (s *Simulator) live(to []uint32, u uint32, runSeed uint64, random *rng) []uint32 {
	if s.skips != nil {
		random.state = splitMix(subseed(runSeed, int(u)))
		for w := s.skips.rows[u]; w.start < w.end; w.start++ {
			w.start = s.skips.skip(w, random.ExpFloat64())
			if w.start < w.end {
				to = append(to, s.skips.source[w.start])
			}
		}
		return to
	}
	targets, weights := s.out.In(u)
	from := s.from[s.out.start[u]:]
	for i, v := range targets {
		// Read as bits, a negative number is above any weight, so one comparison tests both ends.
		if math.Float64bits(unit(subseed(runSeed, int(v)))-from[i]) < math.Float64bits(math.Abs(weights[i])) {
			to = append(to, v)
		}
	}
	return to
}

// Estimate is a mean, give or take the margin of its 95% confidence interval.
type Estimate struct{ Mean, Margin float64 }

// Mean estimates the mean of independent values by Student's t. With fewer than two, the margin is NaN.
func Mean(values []float64) Estimate {
	n := float64(len(values))
	mean, deviation := stat.MeanStdDev(values, nil)
	if n < 2 {
		return Estimate{mean, math.NaN()}
	}
	return Estimate{mean, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)}
}

// Spread returns how many accounts the seeds reach, themselves included, and
// what each adds to those before it.
func (s *Simulator) Spread(ctx context.Context, accounts []uint32, runs int) (Estimate, []Seed, error) {
	totals := make([]float64, runs)
	gains := make([]atomic.Int64, len(accounts))
	err := s.workers.each(ctx, runs, func(w *walker, run int) {
		w.walk++
		total := 0
		for i, u := range accounts {
			s.cascade(w, run, u, nil)
			total += len(w.queue)
			gains[i].Add(int64(len(w.queue)))
		}
		totals[run] = float64(total)
		s.options.done(1)
	})
	seeds := make([]Seed, len(accounts))
	for i, u := range accounts {
		seeds[i] = Seed{u, float64(gains[i].Load()) / float64(runs)}
	}
	return Mean(totals), seeds, err
}

// Runs judges from a short trial how many runs give the spread to within a
// quarter of a percent. It is at least 1,000, as a trial can miss rare cascades.
func (s *Simulator) Runs(ctx context.Context, accounts []uint32) (int, error) {
	const trial, precision = 100, 0.0025
	quiet := *s
	quiet.options.Progress = nil
	spread, _, err := quiet.Spread(ctx, accounts, trial)
	return int(min(max(trial*math.Pow(spread.Margin/max(1, spread.Mean)/precision, 2), 1000), 100_000)), err
}

// Accounts lists the accounts of seeds.
func Accounts(seeds []Seed) []uint32 {
	accounts := make([]uint32, len(seeds))
	for i, seed := range seeds {
		accounts[i] = seed.Account
	}
	return accounts
}
