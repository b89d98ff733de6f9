package render

import (
	"testing"

	"bellwether/pkg/seedset"
)

func TestSummary(t *testing.T) {
	for want, set := range map[string]seedset.Set{
		"Spread 9.00, the best possible; live model, 1 step, 2 accounts.":                      {Spread: 9, Bound: 1 - 1e-16, Steps: 1, Accounts: 2},
		"Spread 9.00, at least 99% of the best possible; live model, 1,200 steps, 2 accounts.": {Spread: 9, Bound: 0.999, Steps: 1200, Accounts: 2},
	} {
		if set.Model.Name = "live"; Summary(&set) != want {
			t.Errorf("got %q; want %q", Summary(&set), want)
		}
	}
}
