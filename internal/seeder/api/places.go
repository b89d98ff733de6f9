package api

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// places bounds how many requests of some kind are under way. Each token has a number, and all of them
// together half as many again, so that one team cannot take every place.
type places struct {
	each    int64
	all     *semaphore.Weighted
	byToken sync.Map // of *semaphore.Weighted, by name
}

func newPlaces(each int64) *places {
	return &places{each: each, all: semaphore.NewWeighted(each + each/2)}
}

func (p *places) of(r *request) *semaphore.Weighted {
	own, _ := p.byToken.LoadOrStore(r.token, semaphore.NewWeighted(p.each))
	return own.(*semaphore.Weighted)
}

// take reports whether the request has got a place. It waits for one for up to some time.
func (p *places) take(r *request, wait time.Duration) bool {
	ctx, cancel := context.WithTimeout(r.Context(), wait)
	defer cancel()
	acquire := func(s *semaphore.Weighted) bool { return s.TryAcquire(1) || s.Acquire(ctx, 1) == nil }
	if !acquire(p.of(r)) {
		return false
	}
	if !acquire(p.all) {
		p.of(r).Release(1)
		return false
	}
	return true
}

func (p *places) leave(r *request) {
	p.all.Release(1)
	p.of(r).Release(1)
}
