package snapshot

import (
	"iter"
	"runtime"
	"slices"
	"sync"
)

// Edge leads into a column's account.
type Edge struct {
	Source Account
	P      float64
}

// Column is all that the model says about reaching one account.
type Column struct {
	Account        Account
	Edges          []Edge // those that survive pruning; valid until the next column
	Susceptibility float64
	Weight         float64 // relative to [Table.Unit]
	Gone           bool    // no vote mentions the account any more, so its number is free
}

// batchSize is how many accounts a thread takes at a time.
const batchSize = 256

// Pending is about how many accounts have changed since the last [Table.Changes].
func (t *Table) Pending() int { return len(t.changed) + len(t.added) }

// Changes passes visit the column of each account that has changed since the
// last call. Call [Table.Advance] first, so that no vote is ahead of the clock.
// Other threads work out the columns, but visit gets them in order, on this one.
func (t *Table) Changes(visit func(Column)) {
	if t.file(); t.erasing {
		t.sweep()
	}
	// Most new votes bring one ballot and push out another, which can cost more than counting them all.
	if t.model == Forecast && 2*t.filed > t.tally.ballots+len(t.accounts) {
		t.recount()
	}
	t.filed = 0
	// A second pass takes the sources whose last vote expired in the first.
	for len(t.changed) > 0 {
		accounts := t.changed
		t.changed = nil
		slices.Sort(accounts)
		t.pipeline(slices.Collect(slices.Chunk(accounts, batchSize)), visit)
	}
}

func (t *Table) pipeline(chunks [][]Account, visit func(Column)) {
	ahead := min(len(chunks), 2*runtime.GOMAXPROCS(0))
	for len(t.batches) < ahead {
		t.batches = append(t.batches, &batch{Table: t})
	}
	working := make([]sync.WaitGroup, ahead)
	start := func(i int) {
		if i < len(chunks) {
			working[i%ahead].Go(func() { t.batches[i%ahead].work(chunks[i]) })
		}
	}
	for i := range ahead {
		start(i)
	}
	for i := range chunks {
		working[i%ahead].Wait()
		t.absorb(t.batches[i%ahead], visit)
		start(i + ahead)
	}
}

// absorb carries out what a batch could not, because other accounts share it.
func (t *Table) absorb(b *batch, visit func(Column)) {
	t.count(b.come, +1)
	t.count(b.gone, -1)
	for _, x := range b.expired {
		t.release(x.source)
		t.release(x.target)
	}
	t.size.Steps -= len(b.expired)
	t.size.Edges += b.newPairs
	for _, c := range b.columns {
		a := &t.accounts[c.Account]
		t.size.Kept += len(c.Edges) - int(a.kept)
		a.changed, a.kept = false, uint32(len(c.Edges))
		t.earliest = min(t.earliest, t.oldest[c.Account])
		if c.Gone = a.uses == 0; c.Gone {
			c.Weight = 0
		}
		visit(c)
	}
}

func (t *Table) count(ballots []ballot, sign int) {
	for group := range slices.Chunk(ballots, fileSize) {
		t.tally.prefetch(group)
		for _, b := range group {
			t.tally.count(b, t.weight(b.time), sign)
		}
	}
}

// Columns yields the column of every account, as of the last [Table.Changes].
// No change may be pending.
func (t *Table) Columns() iter.Seq[Column] {
	return func(yield func(Column) bool) {
		b := &batch{Table: t}
		for a := range Account(len(t.accounts)) {
			if t.accounts[a].uses == 0 {
				continue
			}
			if b.work([]Account{a}); !yield(b.columns[0]) {
				return
			}
		}
	}
}

// Column returns the column of one account in use. No change may be pending.
func (t *Table) Column(a Account) Column {
	b := &batch{Table: t}
	b.work([]Account{a})
	return b.columns[0]
}
