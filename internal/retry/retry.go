// Package retry repeats work that may fail for a while, with pauses that a context can cut short.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Policy says how to repeat. The zero value tries for ever, with pauses of up to a second.
type Policy struct {
	// MaxPause ends the growth of the pauses, which start at a fiftieth of it and
	// double. Each is varied by half, so that processes do not try in step.
	MaxPause time.Duration
	// Limit is how long to go on trying. Zero is for ever.
	Limit time.Duration
	// Failed, if set, is called with each error that will be followed by another try.
	Failed func(err error, pause time.Duration)
}

// Do calls try until it returns nil or a [Permanent] error, the limit passes, or
// ctx ends. It returns the last error, or the context's cause.
//
// A try that lasted longer than any pause, such as a connection that worked for
// a while, starts the pauses again from the shortest.
func (p Policy) Do(ctx context.Context, try func() error) error {
	if p.MaxPause == 0 {
		p.MaxPause = time.Second
	}
	pauses := &backoff.ExponentialBackOff{InitialInterval: p.MaxPause / 50, MaxInterval: p.MaxPause, Multiplier: 2, RandomizationFactor: 0.5}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		start := time.Now()
		err := try()
		if time.Since(start) > 2*p.MaxPause {
			pauses.Reset()
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(p.Limit), backoff.WithNotify(p.Failed))
	return err
}

// Permanent marks an error that waiting will not cure. It returns nil for nil.
func Permanent(err error) error { return backoff.Permanent(err) }
