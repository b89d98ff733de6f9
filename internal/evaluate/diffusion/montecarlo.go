package diffusion

import (
	"cmp"
	"context"
	"sync/atomic"

	"bellwether/internal/greedy"
)

// MonteCarlo is the greedy of Kempe et al. with lazy evaluation, which Zhou et
// al. call GA-IC: it takes k times the account that adds most over so many runs.
//
// Every gain is measured on the same runs. So gains never rise, as lazy
// evaluation needs, and a run need not be repeated for the seeds already chosen.
func MonteCarlo(ctx context.Context, g *Graph, k, runs int, o Options) ([]Seed, error) {
	m := monteCarlo{Simulator: NewSimulator(g, o), runs: runs, blocks: make([]map[uint32]uint64, (runs+63)/64)}
	for i := range m.blocks {
		m.blocks[i] = map[uint32]uint64{}
	}
	queue := greedy.New(func(u uint32) float64 { return m.gain(ctx, u, false) }, cmp.Compare[uint32])
	for u, bound := range spreadBounds(g) {
		queue.Add(uint32(u), bound)
	}
	var seeds []Seed
	for u, gain := range queue.Choose(k, -1) {
		if ctx.Err() != nil {
			break
		}
		m.gain(ctx, u, true)
		seeds = append(seeds, Seed{u, gain})
		o.done(1)
	}
	return seeds, ctx.Err()
}

type monteCarlo struct {
	*Simulator
	runs   int
	blocks []map[uint32]uint64 // for each 64 runs, a bit for those in which the seeds reach an account
}

// gain is the mean number of accounts that u reaches and the seeds do not. If keep is set, u becomes a seed.
func (m monteCarlo) gain(ctx context.Context, u uint32, keep bool) float64 {
	var total atomic.Int64
	_ = m.workers.each(ctx, len(m.blocks), func(w *walker, block int) { // the caller checks ctx
		reached, sum := m.blocks[block], 0
		for run := block * 64; run < min(m.runs, (block+1)*64); run++ {
			bit := uint64(1) << (run % 64)
			w.walk++
			m.cascade(w, run, u, func(v uint32) bool { return reached[v]&bit != 0 })
			sum += len(w.queue)
			for i := 0; keep && i < len(w.queue); i++ {
				reached[w.queue[i]] |= bit
			}
		}
		total.Add(int64(sum))
	})
	return float64(total.Load()) / float64(m.runs)
}

// spreadBounds bounds each account's spread from above, which spares most of
// them any simulation: σ(u) ≤ 1 + Σ p(u,v)·σ(v), and no spread exceeds the graph.
func spreadBounds(g *Graph) []float64 {
	n := float64(g.Accounts())
	bounds := make([]float64, g.Accounts())
	onward := make([]float64, g.Accounts())
	for u := range bounds {
		bounds[u] = n
	}
	for range 20 {
		clear(onward)
		for e := range g.All {
			onward[e.Source] += e.P * bounds[e.Target]
		}
		for u := range bounds {
			bounds[u] = min(n, 1+onward[u])
		}
	}
	return bounds
}
