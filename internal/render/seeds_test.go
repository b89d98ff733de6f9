package render

import (
	"strings"
	"testing"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
)

func TestSummary(t *testing.T) {
	for want, set := range map[string]seedset.Set{
		"Spread 9.00, the best possible; live model, 1 step, 2 accounts.":                      {Spread: 9, Bound: 1 - 1e-16, Steps: 1, Accounts: 2},
		"Spread 9.00, at least 99% of the best possible; live model, 1,200 steps, 2 accounts.": {Spread: 9, Bound: 0.999, Steps: 1200, Accounts: 2},
	} {
		set.Model.Name = "live"
		if Summary(&set) != want {
			t.Errorf("got %q; want %q", Summary(&set), want)
		}
	}
}

func TestARangeIsRoundedAsOnThePageAndDaysShowAsDays(t *testing.T) {
	set := seedset.Set{Spread: 1050, Range: &seedset.Range{Low: 912.6, High: 1214.2}, Model: seedset.Model{Ahead: duration.Duration(84 * time.Hour)}}
	if got := Summary(&set); !strings.Contains(got, "in the next 3.5d (80% range 913 to 1,214)") {
		t.Errorf("got %q", got)
	}
	if got := About(duration.Duration(492 * time.Minute)); got != "8.2h" {
		t.Errorf("492 minutes are %q", got)
	}
}
