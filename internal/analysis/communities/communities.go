// Package communities splits accounts into groups that mostly reshare one
// another, and says which groups a set of seeds covers. It has no I/O.
package communities

import (
	"context"
	"slices"
	"sync"

	"bellwether/internal/greedy"
	"bellwether/pkg/steplog"
)

// campResolution groups the communities again, into camps: two stay apart only if they reshare each other
// under a quarter as often as chance would have it. A stream that is not divided has one large camp.
const campResolution = 0.25

// Partition is the community of every account of some steps. It is never
// modified, so one may serve many goroutines, and each new set of seeds.
type Partition struct {
	steps  steplog.Steps
	erased func(id string) bool // says which accounts not to name

	// These are by the accounts' numbers in the steps.
	of        []uint32 // its community; they are numbered from 1, largest first, and 0 is for an account in no step
	ties      []uint32 // the accounts that it reshared, and those that reshared it
	resharers []uint32
	fellows   []uint32  // its resharers within its own community
	recent    []float64 // its reshares from within that community, aged

	sizes      []int    // by community, less one
	campOf     []uint32 // likewise; camps are numbered from 0, largest first
	campSizes  []int
	links      []Link
	modularity float64
}

// Find partitions the accounts of the steps. Each pair of accounts counts once in each direction,
// so repeats have no say. It fails only if ctx ends.
func Find(ctx context.Context, steps steplog.Steps) (*Partition, error) {
	return find(ctx, steps, coreTies)
}

func find(ctx context.Context, steps steplog.Steps, coreTies int) (*Partition, error) {
	pairs, err := readPairs(ctx, steps)
	if err != nil {
		return nil, err
	}
	p := &Partition{steps: steps, of: make([]uint32, steps.Accounts().Len())}
	p.resharers, p.ties = pairs.degrees()
	accounts := byTies(p.ties, steps.Accounts())
	whole := pairs.graph(ctx, accounts, p.ties)
	of, merged := split(ctx, whole, coreTies)
	campOf, _ := louvain(ctx, merged, campResolution)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	camps := make([]uint32, len(of))
	for node, c := range of {
		camps[node] = campOf[c]
	}
	p.modularity = merged.modularity()
	p.sizes = numberBySize(of)
	p.campSizes = numberBySize(camps)
	p.campOf = campOf
	for node, c := range of {
		p.of[accounts[node]] = c + 1
		p.campOf[c] = camps[node]
	}
	var counting sync.WaitGroup
	counting.Go(func() { p.countSteps(ctx) })
	p.fellows = make([]uint32, len(p.of))
	for node, u := range accounts {
		if ended(ctx, node) {
			break
		}
		end, fellows := whole.start[node+1], uint32(0)
		for _, v := range whole.to[end-int(p.resharers[u]) : end] {
			if of[v] == of[node] {
				fellows++
			}
		}
		p.fellows[u] = fellows
	}
	counting.Wait()
	return p, ctx.Err()
}

// countSteps fills in the links, and what each account's own community has reshared of it.
func (p *Partition) countSteps(ctx context.Context) {
	var steps [listed + 1][listed + 1]int
	of := make([]uint8, len(p.of)) // small, to stay in the processor's cache; 0 for a community that is not listed
	for u, c := range p.of {
		if c <= listed {
			of[u] = uint8(c)
		}
	}
	params, clock := p.steps.Params(), p.steps.Clock()
	p.recent = make([]float64, len(of))
	var inside []int
	var worth []float64
	for c := range p.steps.ChunksUntil(ctx) {
		inside = slices.Grow(inside[:0], len(c.Time))[:len(c.Time)]
		n := 0
		for i, u := range c.Source {
			a, b := of[u], of[c.Target[i]]
			steps[min(a, b)][max(a, b)]++
			inside[n] = i
			n += int((uint64(a^b) - 1) >> 63) // 1 if they are equal
		}
		worth = worth[:0]
		for _, i := range inside[:n] {
			worth = append(worth, params.Fade(clock-c.Time[i]))
		}
		for k, i := range inside[:n] {
			p.recent[c.Source[i]] += worth[k]
		}
	}
	p.links = []Link{}
	for a := range steps {
		for b, n := range steps[a] {
			if a > 0 && n > 0 {
				p.links = append(p.links, Link{a, b, n})
			}
		}
	}
}

// numberBySize renumbers groups in place, largest first, and returns their sizes.
func numberBySize(groups []uint32) (sizes []int) {
	for _, g := range groups {
		sizes = append(sizes, make([]int, max(0, int(g)+1-len(sizes)))...)
		sizes[g]++
	}
	order, numbers := identity(len(sizes)), make([]uint32, len(sizes))
	slices.SortStableFunc(order, func(a, b uint32) int { return sizes[b] - sizes[a] })
	for number, g := range order {
		numbers[g] = uint32(number)
	}
	for u, g := range groups {
		groups[u] = numbers[g]
	}
	slices.SortFunc(sizes, func(a, b int) int { return b - a })
	return sizes
}

// Without returns a partition that names none of the erased accounts, for use until the communities are next found.
func (p Partition) Without(erased func(id string) bool) *Partition {
	p.erased = erased
	return &p
}

func (p *Partition) name(u uint32) string { return p.steps.Accounts().Name(u) }

func (p *Partition) isErased(u uint32) bool { return p.erased != nil && p.erased(p.name(u)) }

func (p *Partition) find(name string) (uint32, bool) {
	u, found := p.steps.Accounts().Find(name)
	return u, found && p.of[u] != 0 && !p.isErased(u)
}

// all returns the accounts of the steps.
func (p *Partition) all() []uint32 {
	return slices.DeleteFunc(identity(len(p.of)), func(u uint32) bool { return p.of[u] == 0 })
}

// top returns the n of some accounts that have the greatest values, without the erased ones.
func (p *Partition) top(accounts []uint32, n int, values []uint32) []uint32 {
	order := greedy.Falling(func(u uint32) float64 { return float64(values[u]) }, p.steps.Accounts().Compare)
	n = min(n, len(accounts))
	for wanted := n; ; wanted *= 2 { // to ask of every account whether it is erased would be slow
		top := slices.DeleteFunc(greedy.First(slices.Values(accounts), wanted, order), p.isErased)
		if len(top) >= n || wanted >= len(accounts) {
			return top[:min(n, len(top))]
		}
	}
}

// Of returns the id of an account's community, as a [Report] gives it, or 0 if the steps do not name the account.
func (p *Partition) Of(account string) int {
	if u, found := p.find(account); found {
		return int(p.of[u])
	}
	return 0
}

// Accounts yields every account, in order of id.
func (p *Partition) Accounts(yield func(Node) bool) {
	accounts := slices.DeleteFunc(p.all(), p.isErased)
	slices.SortFunc(accounts, p.steps.Accounts().Compare)
	for _, u := range accounts {
		if !yield(p.node(u)) {
			return
		}
	}
}
