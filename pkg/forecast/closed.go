package forecast

import (
	"bellwether/internal/groups"
	"bellwether/pkg/steplog"
)

// withoutClosed leaves out the groups that reshare only themselves, whose habits say nothing of anyone else's.
// A large stream drowns them, and is spared the search.
func withoutClosed(steps steplog.Steps) steplog.Steps {
	if steps.Count() > enoughSteps {
		return steps
	}
	closed, _ := groups.Closed(steps.Len(steplog.Accounts), func(yield func(source, target uint32) bool) {
		for c := range steps.Chunks() {
			for i, source := range c.Source {
				if !yield(source, c.Target[i]) {
					return
				}
			}
		}
	})
	ids := make([]string, len(closed))
	for i, account := range closed {
		ids[i] = steps.Accounts().Name(account)
	}
	return steps.Ignoring(ids...)
}
