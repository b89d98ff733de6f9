// Package step says what a step is, and reads one from JSON.
//
// A step says that the account Target reshared from Source. The same stream
// carries rarer kinds of record, which [Op] lists.
package step

// Op is the kind of a record.
type Op uint8

// The kinds of record, each with the fields that it uses.
const (
	OpStep     Op = iota // all but Account, Name and Reason
	OpFollow             // Target follows Source
	OpUnfollow           // Source, Target
	OpRetract            // Target, ID
	OpErase              // Account
	OpName               // Account has the handle Name; TargetTime is optional
	OpHide               // Account; Reason and TargetTime are optional
	OpUnhide             // Account; Reason and TargetTime are optional
	OpPurge              // Account's steps up to TargetTime are removed
	OpPost               // Cascade has the author Source, the Text, or both; TargetTime is optional
	OpDelete             // Cascade is gone; TargetTime is optional
	NumOps
)

// OnAccount reports whether the op is about one Account.
func (o Op) OnAccount() bool { return o >= OpErase && o <= OpPurge }

// OnPost reports whether the op is about one Cascade.
func (o Op) OnPost() bool { return o == OpPost || o == OpDelete }

// Everywhere reports whether the op is about an account or a post. Their steps
// may be in any partition, so every ingester must hear of such a record.
func (o Op) Everywhere() bool { return o >= OpErase }

// Record is one valid input record. An empty string is an absent field.
// Its strings may share memory with the input, so clone what you keep for long.
// Records may share their tags, which must not be changed.
type Record struct {
	Op         Op
	Cascade    string
	Source     string
	Target     string
	SourceTime Time // NoTime if absent
	TargetTime Time // when it happened; 0 if absent, except in a step
	Tags       []string
	ID         string
	Account    string
	Text       string // of the post, cut to [MaxPostText] characters
	Reason     string // why an account is hidden

	// The handles of Source, Target and Account.
	SourceName, TargetName, Name string
}

// Dated reports whether the record says when it happened.
func (r *Record) Dated() bool { return r.Op == OpStep || r.TargetTime != 0 }

// Delay is Δ in microseconds: how long Target took to reshare. It is 0 when
// the source time is absent or is the later of the two.
func (r *Record) Delay() int64 {
	if r.SourceTime == NoTime || r.SourceTime.StandsForNone(r.TargetTime) {
		return 0
	}
	return max(0, int64(r.TargetTime-r.SourceTime))
}

// Key is the Kafka key of the record: its target, or else its account or its post.
func (r *Record) Key() string {
	if r.Op.OnAccount() {
		return r.Account
	} else if r.Op.OnPost() {
		return r.Cascade
	}
	return r.Target
}

// Fields spells the record as text, which [Fields.Record] reads back as it was.
func (r *Record) Fields() Fields {
	f := Fields{Tags: r.Tags, Text: [FieldTags]string{
		FieldCascade: r.Cascade, FieldSource: r.Source, FieldTarget: r.Target, FieldID: r.ID, FieldAccount: r.Account,
		FieldSourceName: r.SourceName, FieldTargetName: r.TargetName, FieldName: r.Name, FieldText: r.Text, FieldReason: r.Reason,
	}}
	var buffer [24]byte
	if r.Op != OpStep {
		f.Text[FieldOp] = r.Op.String()
	} else if r.SourceTime != NoTime {
		f.Text[FieldSourceTime] = string(r.SourceTime.AppendUnix(buffer[:0]))
	}
	if r.Dated() {
		f.Text[FieldTargetTime] = string(r.TargetTime.AppendUnix(buffer[:0]))
	}
	return f
}
