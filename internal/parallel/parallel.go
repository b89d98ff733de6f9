// Package parallel shares work among goroutines, and waits for them.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// All calls work with each number below n, all at once. n must be at least 1.
func All(n int, work func(i int)) {
	var working sync.WaitGroup
	for i := 1; i < n; i++ {
		working.Go(func() { work(i) })
	}
	work(0)
	working.Wait()
}

// Jobs shares n jobs among at most so many workers, each of which first calls start. It stops short if ctx ends.
func Jobs(ctx context.Context, workers, n int, start func(worker int) (do func(job int))) {
	if n == 0 {
		return
	}
	var next atomic.Int64
	All(min(n, workers, runtime.GOMAXPROCS(0)), func(worker int) {
		do := start(worker)
		for job := int(next.Add(1) - 1); job < n && ctx.Err() == nil; job = int(next.Add(1) - 1) {
			do(job)
		}
	})
}
