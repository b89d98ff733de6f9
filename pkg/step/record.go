// Package step says what a step is, and reads one from JSON.
//
// A step says that the account Target reshared from Source. The same stream
// carries four rarer kinds of record: follow, unfollow, retract and erase.
package step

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

// Key is the Kafka key of the record: its target, or the account that it erases.
func (r *Record) Key() string {
	if r.Op == OpErase {
		return r.Account
	}
	return r.Target
}

// Fields spells the record as text, which [Fields.Record] reads back as it was.
func (r *Record) Fields() Fields {
	f := Fields{Tags: r.Tags, Text: [FieldTags]string{
		FieldCascade: r.Cascade, FieldSource: r.Source, FieldTarget: r.Target, FieldID: r.ID, FieldAccount: r.Account,
	}}
	if r.Op != OpStep {
		f.Text[FieldOp] = r.Op.String()
		return f
	}
	var buffer [24]byte
	if r.SourceTime != NoTime {
		f.Text[FieldSourceTime] = string(r.SourceTime.AppendUnix(buffer[:0]))
	}
	f.Text[FieldTargetTime] = string(r.TargetTime.AppendUnix(buffer[:0]))
	return f
}
