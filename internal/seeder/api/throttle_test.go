package api

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestQuestionsFillOnlyTheirShareOfTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost = 100 * time.Millisecond
		g := newThrottle(0.25, 4*time.Second-1)
		passed := make(chan bool, 100)
		var asking sync.WaitGroup
		for range cap(passed) {
			asking.Go(func() {
				if g.run(t.Context(), func() time.Duration { return timed(func() { time.Sleep(cost) }) }) == nil {
					passed <- true
				}
			})
		}
		asking.Wait()
		if len(passed) != 10 {
			t.Errorf("%d questions of %v passed in 4s; want 10", len(passed), cost)
		}
	})
}

func TestOneTokenCannotTakeEveryPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, raw := newPlaces(2), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		busy, other := &request{Request: raw, token: "busy"}, &request{Request: raw, token: "other"}
		time.AfterFunc(5*time.Second, func() { p.leave(busy) })
		var got []bool
		for _, r := range []*request{busy, busy, busy, other, other, other} {
			got = append(got, p.take(r, 2*time.Second))
		}
		// The fifth finds all three places taken, and the last gets the one that comes free as it waits.
		if want := []bool{true, true, false, true, false, true}; !slices.Equal(got, want) {
			t.Errorf("got %v; want %v", got, want)
		}
	})
}
