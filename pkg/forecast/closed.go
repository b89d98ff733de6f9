package forecast

import (
	"slices"

	"bellwether/internal/groups"
	"bellwether/pkg/steplog"
)

// closedResharers returns the members of groups that reshare only themselves, whose habits say nothing of anyone else's.
// A large stream drowns them, and is spared the search.
func closedResharers(steps steplog.Steps) (ids []string) {
	if steps.Count() > enoughSteps {
		return nil
	}
	accounts := steps.Len(steplog.Accounts)
	var distinct []uint64
	for c := range steps.Chunks() {
		for i, source := range c.Source {
			distinct = append(distinct, uint64(source)<<32|uint64(c.Target[i]))
		}
	}
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	pairs := func(yield func(source, target uint32) bool) {
		for _, pair := range distinct {
			if !yield(uint32(pair>>32), uint32(pair)) {
				return
			}
		}
	}
	closed := append(groups.Closed(accounts, pairs), groups.Fans(accounts, pairs)...)
	slices.Sort(closed)
	for _, account := range slices.Compact(closed) {
		ids = append(ids, steps.Accounts().Name(account))
	}
	return ids
}
