package votes

import (
	"math/bits"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
)

// filter answers from memory that a step is new. It holds 32 bits of every
// stored fingerprint from a certain time on, at a place given by 32 more.
//
// It is loaded only once searching the blocks has cost more than loading it
// would, and dropped when it is full. So a stream in order never pays for it,
// and one that outgrows it pays at most a fixed share more.
type filter struct {
	slots    []uint32 // nil when it is not loaded; 0 is an empty slot
	used     int
	since    step.Time
	maxSlots int64
	debt     int64 // the work that it would have saved
}

const (
	slotBytes = 4
	minSlots  = 1 << 10
)

// charge notes the work of searching for a commit's steps, beyond what is fair.
func (f *filter) charge(work, steps int) { f.debt = max(0, f.debt+int64(work-16*steps)) }

func (f *filter) worthLoading(stored int64) bool {
	return f.slots == nil && f.debt > 8*min(stored, f.maxSlots)
}

// find returns the slot that holds the fingerprint's tag, or else where it belongs.
func (f *filter) find(p fingerprint) (slot *uint32, tag uint32) {
	tag = max(1, uint32(p.hash))
	i, _ := bits.Mul64(p.hash, uint64(len(f.slots)))
	for f.slots[i] != 0 && f.slots[i] != tag {
		if i++; i == uint64(len(f.slots)) {
			i = 0
		}
	}
	return &f.slots[i], tag
}

func (f *filter) mayHold(p fingerprint) bool {
	if f.slots == nil || p.time < f.since {
		return true
	}
	slot, _ := f.find(p)
	return *slot != 0
}

func (f *filter) add(p fingerprint) {
	if f.slots == nil || p.time < f.since {
		return
	}
	slot, tag := f.find(p)
	*slot = tag
	if f.used++; f.used > len(f.slots)/8*7 {
		f.slots, f.debt = nil, 0
	}
}

// loadFilter covers the whole store if that fits, and otherwise the times from recent on.
func (t *txn) loadFilter(recent step.Time) error {
	f, stored := &t.filter, t.st.votes()
	f.slots, f.used, f.since = make([]uint32, min(max(8*stored, minSlots), f.maxSlots)), 0, step.NoTime
	if stored > f.maxSlots/4*3 {
		f.since = recent
	}
	return t.eachPrintColumn(func(it *pebble.Iterator) error {
		for ok := it.First(); ok && f.slots != nil; {
			key, err := decodeBlockKey(it.Key())
			if err != nil {
				return err
			}
			if key.last < f.since {
				ok = it.SeekGE(key.from(f.since).bytes())
				continue
			}
			block, err := it.ValueAndErr()
			if err != nil {
				return err
			}
			for i := range prints(block).len() {
				f.add(prints(block).at(i))
			}
			ok = it.Next()
		}
		return nil
	})
}
