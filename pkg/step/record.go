// Package step says what a step is, and reads one from JSON.
//
// A step says that the account Target reshared from Source. The same stream
// carries four rarer kinds of record: follow, unfollow, retract and erase.
package step

import (
	"math"
	"time"
)

// Time is a moment in microseconds since the Unix epoch.
type Time int64

// NoTime stands for an absent time. It is earlier than every other.
const NoTime Time = math.MinInt64

// At converts t, dropping what is finer than a microsecond.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// UTC converts t back.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Op is the kind of a record.
type Op uint8

// The kinds of record, each with the fields that it uses.
const (
	OpStep     Op = iota // all but Account
	OpFollow             // Target follows Source
	OpUnfollow           // Source, Target
	OpRetract            // Target, ID
	OpErase              // Account
)

// Record is one valid input record. An empty string is an absent field.
// Its strings may share memory with the input, so clone what you keep for long.
type Record struct {
	Op         Op
	Cascade    string
	Source     string
	Target     string
	SourceTime Time // NoTime if absent
	TargetTime Time
	Tags       []string
	ID         string
	Account    string
}

// Delay is Δ in microseconds: how long Target took to reshare. It is 0 when
// the source time is absent or is the later of the two.
func (r *Record) Delay() int64 {
	if r.SourceTime == NoTime {
		return 0
	}
	return max(0, int64(r.TargetTime-r.SourceTime))
}
