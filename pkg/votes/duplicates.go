package votes

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/cockroachdb/pebble/v2"
	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
)

// A step without an id has the same time as its copies, so a commit sorts its
// steps by time and compares them with just the blocks that cover those times.
// For a stream in order that is none, and for one sent again each block once.
// For a disorderly stream it is most of them, and then a filter takes over.

// fingerprint identifies a step without an id.
type fingerprint struct {
	time step.Time
	hash uint64 // of all five fields
}

const printBytes = 16

func (t *txn) fingerprint(r *step.Record) fingerprint {
	b := binary.LittleEndian.AppendUint64(t.scratch.bytes[:0], uint64(r.TargetTime))
	b = binary.LittleEndian.AppendUint64(b, uint64(r.SourceTime))
	b = append(appendText(appendText(b, r.Source), r.Target), r.Cascade...)
	t.scratch.bytes = b
	return fingerprint{r.TargetTime, xxh3.HashSeed(b, t.st.Seed)}
}

func (f fingerprint) before(g fingerprint) bool {
	return f.time < g.time || f.time == g.time && f.hash < g.hash
}

func (f fingerprint) append(b []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, uint64(f.time)), f.hash)
}

// prints is the fingerprints of a block, in order.
type prints []byte

func (p prints) len() int { return len(p) / printBytes }

func (p prints) at(i int) fingerprint {
	b := p[i*printBytes:][:printBytes]
	return fingerprint{step.Time(binary.LittleEndian.Uint64(b)), binary.LittleEndian.Uint64(b[8:])}
}

// pending is a step without an id on its way into a block.
type pending struct {
	fingerprint
	entry     int32
	duplicate bool
}

// dropDuplicates sorts the pending steps, and marks and counts the copies.
// No step in the store is later than stored.
func (t *txn) dropDuplicates(stored step.Time) (n int, err error) {
	steps := t.scratch.steps
	slices.SortFunc(steps, func(a, b pending) int {
		switch {
		case a.before(b.fingerprint):
			return -1
		case a.fingerprint != b.fingerprint:
			return 1
		}
		return cmp.Compare(a.entry, b.entry) // the first to arrive stands
	})
	if len(steps) > 0 && t.filter.worthLoading(t.st.votes()) {
		if err := t.loadFilter(steps[len(steps)/100].time); err != nil {
			return 0, err
		}
	}
	suspects := t.scratch.suspects[:0]
	for i := range steps {
		s := &steps[i]
		if i > 0 && s.fingerprint == steps[i-1].fingerprint {
			s.duplicate = true
		} else if s.time <= stored && t.filter.mayHold(s.fingerprint) {
			suspects = append(suspects, s)
		}
	}
	t.scratch.suspects = suspects

	read := 0
	if len(suspects) > 0 {
		err = t.eachPrintColumn(func(it *pebble.Iterator) error {
			n, err := searchColumn(it, suspects)
			read += n
			return err
		})
	}
	t.filter.charge(read, len(steps))
	for i := range steps {
		if steps[i].duplicate {
			n++
		}
	}
	return n, err
}

// eachPrintColumn calls f with an iterator over each partition's fingerprints.
func (t *txn) eachPrintColumn(f func(*pebble.Iterator) error) error {
	it, err := t.db.NewIter(nil)
	if err != nil {
		return err
	}
	defer it.Close()
	for id := range t.st.Partitions {
		s := column(id, columnPrints)
		it.SetBounds(s.lower, s.upper)
		if err := cmp.Or(f(it), it.Error()); err != nil {
			return err
		}
	}
	return nil
}

// searchColumn marks the suspects that a partition holds. It returns the work
// done, in fingerprints.
func searchColumn(it *pebble.Iterator, suspects []*pending) (work int, err error) {
	const keyWork = 32
	for ok := it.First(); ok; {
		key, err := decodeBlockKey(it.Key())
		if err != nil {
			return work, err
		}
		// Those before these are too early for this block and the rest of its class.
		rest := suspects[sort.Search(len(suspects), func(i int) bool { return key.reaches(suspects[i].time) }):]
		switch {
		case len(rest) == 0:
			ok = it.SeekGE(key.nextClass().bytes())
		case rest[0].time > key.last:
			ok = it.SeekGE(key.from(rest[0].time).bytes())
		default:
			block, err := it.ValueAndErr()
			if err != nil {
				return work, err
			}
			markCopies(block, rest)
			work += keyWork + prints(block).len()
			ok = it.Next()
		}
	}
	return work, nil
}

// markCopies marks the suspects that are in block. Both are sorted.
func markCopies(block prints, suspects []*pending) {
	for i := 0; i < block.len() && len(suspects) > 0; {
		switch stored, s := block.at(i), suspects[0]; {
		case stored.before(s.fingerprint):
			i += gallop(block.len()-i, func(n int) bool { return block.at(i + n).before(s.fingerprint) })
		case s.before(stored):
			suspects = suspects[gallop(len(suspects), func(n int) bool { return suspects[n].before(stored) }):]
		default:
			s.duplicate = true
			i, suspects = i+1, suspects[1:]
		}
	}
}

// gallop returns how many of n items it is safe to skip: at least half of those
// at the front for which behind holds. It must hold for the first.
func gallop(n int, behind func(int) bool) int {
	skip := 1
	for 2*skip <= n && behind(2*skip-1) {
		skip *= 2
	}
	return skip
}
