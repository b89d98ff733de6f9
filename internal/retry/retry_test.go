package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"bellwether/internal/retry"
)

var errDown = errors.New("down")

func TestPausesGrowAndStartAgainAfterALongTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pauses []time.Duration
		policy := retry.Policy{Failed: func(_ error, pause time.Duration) { pauses = append(pauses, pause) }}
		err := policy.Do(t.Context(), func() error {
			switch len(pauses) {
			case 20:
				time.Sleep(time.Minute)
			case 21:
				return nil
			}
			return errDown
		})
		if short := 31 * time.Millisecond; err != nil || pauses[0] > short || (pauses[19]-time.Second).Abs() > time.Second/2 || pauses[20] > short {
			t.Errorf("got %v after pauses of %v", err, pauses)
		}
	})
}

func TestWhatEndsTheTries(t *testing.T) {
	for name, c := range map[string]struct {
		policy      retry.Policy
		fails, want error
		within      time.Duration
	}{
		"a permanent error": {retry.Policy{}, retry.Permanent(errDown), errDown, 0},
		"the limit":         {retry.Policy{Limit: time.Minute}, errDown, errDown, time.Minute},
		"the context":       {retry.Policy{}, errDown, context.DeadlineExceeded, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			start := time.Now()
			err := c.policy.Do(ctx, func() error { return c.fails })
			if took := time.Since(start); !errors.Is(err, c.want) || took > c.within || took < c.within-2*time.Second {
				t.Errorf("%s: got %v after %v", name, err, took)
			}
		})
	}
}
