package ingest

import (
	"fmt"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
)

// wallClock is the host's clock, except that it does not follow a jump back,
// which would make every live step look like one from the future. A jump ahead
// does no harm: each record's Kafka timestamp bounds it too.
type wallClock struct {
	started time.Time
	read    func() (wall time.Time, running time.Duration)
}

func newWallClock() wallClock {
	started := time.Now()
	return wallClock{started.Round(0), func() (time.Time, time.Duration) {
		now := time.Now()
		return now.Round(0), now.Sub(started)
	}}
}

// latest is the latest time that a step may bear now.
func (c wallClock) latest() step.Time {
	wall, running := c.read()
	return max(step.Latest(wall), step.Latest(c.started.Add(running)))
}

// checkClock catches a jump back across a restart: the store has a step that
// this clock would refuse. Waiting loses nothing, and reading on would.
func (g *Ingester) checkClock() error {
	status, err := g.store.Status()
	if err == nil && !status.Clock.IsZero() && step.At(status.Clock) > g.clock.latest() {
		return fmt.Errorf("this host's clock reads %s, but the store has a step from %s: set the clock, or run `ingest rebuild` if it was wrong before",
			time.Now().UTC().Format(time.RFC3339), status.Clock.Format(time.RFC3339))
	}
	return retry.Permanent(err)
}
