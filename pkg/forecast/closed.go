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
	pairs := func(yield func(source, target uint32) bool) {
		for c := range steps.Chunks() {
			for i, source := range c.Source {
				if !yield(source, c.Target[i]) {
					return
				}
			}
		}
	}
	closed, _ := groups.Closed(accounts, pairs)
	closed = append(closed, groups.Fans(accounts, pairs)...)
	slices.Sort(closed)
	for _, account := range slices.Compact(closed) {
		ids = append(ids, steps.Accounts().Name(account))
	}
	return ids
}
