package ingest

import (
	"testing"
	"time"

	"bellwether/pkg/step"
)

func TestClockFollowsJumpsAheadButNotBack(t *testing.T) {
	started := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	now := started.Add(time.Minute)
	for jump, want := range map[time.Duration]time.Time{0: now, -time.Hour: now, time.Hour: now.Add(time.Hour)} {
		clock := wallClock{started, func() (time.Time, time.Duration) { return now.Add(jump), time.Minute }}
		if got := clock.latest(); got != step.Latest(want) {
			t.Errorf("after a jump of %v, got %v", jump, got)
		}
	}
}
