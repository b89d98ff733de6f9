package voting

import (
	"cmp"
	"math"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

// These are the rules of what counts, for files and for the store alike. Each keeps
// the greater of two values, so records may come in any order and any number of times.
//
//  1. Of the copies of a step, the one with the greatest [Version] stands. A retraction is such a copy.
//  2. A step that stands counts if [Judge] says so, by the [Standing] of its two accounts, and its post is not deleted.
//  3. The clock is the latest time of a step that counts. A vote behind [Params.Floor] has expired.
//
// Steps are copies if they share a target and an id or, without an id, a cascade, both accounts and both times.

// Version orders the copies of a step. The latest stands, so a copy that has expired need not be remembered.
type Version struct {
	Time    step.Time
	Content uint32  // a hash of the rest, which settles ties and can be kept after an erasure
	Weight  float64 // or any measure of speed that rises with it
}

// Version returns the vote's place among its copies.
func (v *Vote) Version() Version {
	hash := xxh3.HashStringSeed(v.Source, v.Cascade)
	for _, tag := range v.Tags {
		hash = xxh3.HashStringSeed(tag, hash)
	}
	return Version{v.Time, uint32(hash), v.Weight}
}

// Retraction returns the version of a retraction that was sent at some time.
// It stands over the copies that are dated up to one horizon after that.
func (p Params) Retraction(sent step.Time) Version {
	if p.Horizon == duration.Off {
		return Version{math.MaxInt64, math.MaxUint32, 1}
	}
	return Version{sent + step.Time(p.Horizon.Micros()), math.MaxUint32, 1}
}

// Supersedes reports whether a copy of version v takes the place of one of version old.
func (v Version) Supersedes(old Version) bool {
	return cmp.Or(cmp.Compare(v.Time, old.Time), cmp.Compare(v.Content, old.Content), cmp.Compare(v.Weight, old.Weight)) > 0
}

// Order places a record among those about one account. The zero value is before all others.
type Order struct {
	Time     step.Time `json:"time"`
	Sequence int64     `json:"sequence"` // from 1
}

// OrderOf goes by the record's own time or, if it has none, by when it was sent and its offset.
func OrderOf(r *step.Record, sent step.Time, offset int64) Order {
	if r.Dated() {
		return Order{r.TargetTime, 1}
	}
	return Order{sent, offset + 2}
}

// After reports whether o is strictly the later.
func (o Order) After(p Order) bool {
	if o.Sequence == 0 || p.Sequence == 0 {
		return o.Sequence > p.Sequence
	}
	return o.Time > p.Time || o.Time == p.Time && o.Sequence > p.Sequence
}

func later(a, b Order) Order {
	if b.After(a) {
		return b
	}
	return a
}

// Verdict is what the standings of its accounts make of a step.
type Verdict uint8

// The verdicts.
const (
	Counts  Verdict = iota
	Hidden          // it may count again
	Deleted         // erased, purged, or of a deleted post
)

// Judge gives the verdict on a step of time t.
func Judge(source, target Standing, t step.Time) Verdict {
	switch {
	case source.Deletes(t) || target.Deletes(t):
		return Deleted
	case source.Removed() || target.Removed():
		return Hidden
	}
	return Counts
}
