package api

import (
	"context"
	"net/http"
	"time"
)

var errBusy = refuse(http.StatusTooManyRequests, "too many questions are waiting; ask again")

// throttle lets one piece of work through at a time, and then pauses for so long that
// the work fills only a share of the time. A count of requests would not do: one
// question costs microseconds and another as much as a refresh.
type throttle struct {
	share   float64
	maxWait time.Duration
	turn    chan struct{}
}

func newThrottle(share float64, maxWait time.Duration) *throttle {
	return &throttle{share, maxWait, make(chan struct{}, 1)}
}

// run waits for a turn and calls work, which reports how much time it used.
func (g *throttle) run(ctx context.Context, work func() time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, g.maxWait)
	defer cancel()
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return errBusy
	}
	var used time.Duration
	defer func() { time.AfterFunc(time.Duration(float64(used)*(1/g.share-1)), func() { <-g.turn }) }()
	used = work()
	return nil
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}
