package communities

import (
	"cmp"
	"maps"
	"slices"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// candidate is an account, with the uncovered members of its community that have reshared it.
type candidate struct {
	account uint32
	adds    int
	aged    float64 // each from its latest reshare
}

// best returns the best account of each listed community. It counts for the one with most recent
// reshares, and then for those that have enough reshares to beat it.
func (p *Partition) best(covered []bool, barred []uint32) (best [listed]candidate) {
	tried := make([]bool, len(p.of))
	for _, u := range barred {
		tried[u] = true
	}
	eligible := func(u int) bool { return p.fellows[u] > 0 && p.of[u] <= listed && !tried[u] }
	try := func(accounts []uint32) {
		for _, next := range p.count(accounts, covered) {
			tried[next.account] = true
			held := &best[p.of[next.account]-1]
			if cmp.Or(cmp.Compare(next.aged, held.aged), next.adds-held.adds, p.steps.Accounts().Compare(held.account, next.account)) > 0 {
				*held = next
			}
		}
	}
	likeliest := map[uint32]uint32{}
	var most [listed + 1]float64
	for u, c := range p.of {
		if eligible(u) && p.recent[u] > most[c] && !p.isErased(uint32(u)) {
			likeliest[c], most[c] = uint32(u), p.recent[u]
		}
	}
	try(slices.Collect(maps.Values(likeliest)))
	var rivals []uint32
	for u, c := range p.of {
		const rounding = 1.001
		if eligible(u) && rounding*p.recent[u] >= best[c-1].aged && !p.isErased(uint32(u)) {
			rivals = append(rivals, uint32(u))
		}
	}
	try(rivals)
	return best
}

func (p *Partition) count(accounts []uint32, covered []bool) []candidate {
	type reshare struct {
		target uint32
		age    step.Time
	}
	reshares := make([][]reshare, len(accounts))
	for i, s := range p.steps.Reshares(steplog.Accounts, accounts) {
		if !covered[s.Target] && p.of[s.Target] == p.of[s.Source] {
			reshares[i] = append(reshares[i], reshare{s.Target, p.steps.Clock() - s.Time})
		}
	}
	candidates, counted := make([]candidate, len(accounts)), make([]int32, len(p.of))
	for i, u := range accounts {
		c := &candidates[i]
		c.account = u
		slices.SortFunc(reshares[i], func(a, b reshare) int { return cmp.Compare(a.age, b.age) })
		for _, r := range reshares[i] {
			if counted[r.target] != int32(i+1) {
				counted[r.target] = int32(i + 1)
				c.adds++
				c.aged += p.steps.Params().Fade(r.age)
			}
		}
	}
	return candidates
}
