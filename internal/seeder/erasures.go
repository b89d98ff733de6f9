package seeder

import (
	"crypto/rand"
	"slices"
	"sync"

	"bellwether/pkg/votes"
)

// erasures recognises erased accounts. Like a store, it holds no names.
type erasures struct {
	mu      sync.RWMutex     // lets any goroutine call has; the rest is for the one that refreshes
	known   []votes.Erasures // from the feeds' headers
	hasher  votes.Erasures
	since   map[[16]byte]bool // erased since those headers
	pending bool              // the history has yet to be cleared of some
}

// reset starts from what the ingesters have now. Erasures heard of earlier
// still count, in case the ingester that told of them is not among these.
func (e *erasures) reset(known []votes.Erasures) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.known = slices.DeleteFunc(known, func(k votes.Erasures) bool { return len(k.Hashes) == 0 })
	e.pending = e.pending || len(e.known) > 0
}

func (e *erasures) add(account string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.since == nil {
		e.hasher.Key, e.since = []byte(rand.Text()), map[[16]byte]bool{}
	}
	e.since[[16]byte(e.hasher.Hash(account))], e.pending = true, true
}

func (e *erasures) has(account string) bool {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.since != nil && e.since[[16]byte(e.hasher.Hash(account))] ||
		slices.ContainsFunc(e.known, func(k votes.Erasures) bool { return k.Has(account) })
}
