package step

// Reason names a class of bad input. It is a metric label and a header on the
// rejects topic, so the set is small and its words are stable.
type Reason string

// Refusal is the error for a record that cannot be used. It never stops a stream.
type Refusal struct {
	Reason Reason
	Detail string // for a person: the field, the value and the fix
}

func (r *Refusal) Error() string { return r.Detail }
