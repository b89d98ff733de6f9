package rows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"bellwether/internal/formats/decode"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// Read returns the outcomes of a row, or of a change to one. There is at least one, and the slice is good until the next call.
func (r *Reader) Read(o Object, latest step.Time) []decode.Outcome {
	r.outcomes = r.outcomes[:0]
	from := newRow(o)
	switch op := changeOp(from); op {
	case "":
		r.emit(r.record(from, latest))
		return r.outcomes
	case "c", "r":
		r.emit(r.record(side(from, "after"), latest))
	case "u":
		r.update(side(from, "before"), side(from, "after"), latest)
	case "d":
		r.remove(side(from, "before"), latest)
	case "t":
		r.emit(step.Record{}, step.Refuse(step.BadOp, "the table was truncated, which does not say whose steps went; they count until the horizon passes them"))
	default:
		r.emit(step.Record{}, decode.ErrNotReshare)
	}
	r.Changes = true
	return r.outcomes
}

// changeOp returns Debezium's letter for the change, or "" for a plain row. The letters are
// create, read in a snapshot, update, delete, truncate and message.
func changeOp(from row) string {
	if from.has("__deleted") { // the transform ExtractNewRecordState has taken the envelope off
		if deleted, _ := from.Get("__deleted"); deleted == "true" || deleted == any(true) {
			return "d"
		}
		return "c"
	}
	if !from.has("after") && !from.has("before") {
		return ""
	}
	value, _ := from.Get("op")
	if op, _ := value.(string); slices.Contains([]string{"c", "r", "u", "d", "t", "m"}, op) {
		return op
	}
	return ""
}

// side returns the row as it was before a change, or after it. It is empty if the change does not say.
func side(change row, key string) row {
	if change.has("__deleted") {
		return change
	}
	value, _ := change.Get(key)
	if text, ok := value.(string); ok { // MongoDB's connector writes a document as JSON in a string
		document, _ := new(rawjson.Parser).Parse(text)
		value = jsonObject{value: document}
	}
	o, ok := value.(Object)
	if !ok {
		o = jsonObject{}
	}
	return row{Object: o, keys: o.Keys(), change: change.Object}
}

// update takes the new row as a copy of the old one. If it is now another step or follow, the old one is undone first.
func (r *Reader) update(before, after row, latest step.Time) {
	oldID, newID := r.revisedID(before, latest), r.revisedID(after, latest)
	revised := oldID != "" && newID != "" && oldID != newID
	if was, err := r.undo(before, latest); err == nil {
		now, err := r.undo(after, latest)
		if revised || err != nil || now.Op != was.Op || now.Source != was.Source || now.Target != was.Target || now.ID != was.ID {
			r.remove(before, latest)
		}
	}
	record, err := r.record(after, latest)
	if revised {
		r.emit(r.undo(after, latest)) // or a later update that changes nothing would add a step under the row's own id
		record.ID = newID
	}
	r.emit(record, err)
}

// revisedID returns the id that a step gets from an update that changes it, or "" if the row alone is no step with an id.
// It cannot keep its own, since copies stand by their content and not by their order.
func (r *Reader) revisedID(from row, latest step.Time) string {
	from.change = nil // a later change has another envelope, and must find the same id
	s, err := r.record(from, latest)
	if err != nil || s.Op != step.OpStep || s.ID == "" {
		return ""
	}
	s.Text, s.SourceName, s.TargetName = "", "", ""
	return fmt.Sprintf("%x", xxh3.Hash128(s.AppendJSON(nil)).Bytes())
}

// remove cancels a row, whether or not an update made it.
func (r *Reader) remove(from row, latest step.Time) {
	undone, err := r.undo(from, latest)
	r.emit(undone, err)
	undone.ID = r.revisedID(from, latest)
	if err == nil && undone.ID != "" {
		r.emit(undone, nil)
	}
}

// undo returns the record that cancels a row's step or follow.
func (r *Reader) undo(from row, latest step.Time) (step.Record, error) {
	fields, err := r.fields(from)
	if err != nil {
		return step.Record{}, err
	}
	text := &fields.Text
	// Where the database logs only a row's key, Debezium fills the other columns with null, "" or 0.
	if text[step.FieldTarget] == "0" && strings.Trim(text[step.FieldSource], "0") == "" {
		text[step.FieldTarget] = ""
	}
	switch op := strings.ToLower(text[step.FieldOp]); {
	case op == step.OpFollow.String():
		text[step.FieldOp] = step.OpUnfollow.String()
	case op != "" && op != step.OpStep.String():
		return step.Record{}, decode.ErrNotReshare
	case text[step.FieldTarget] == "":
		return step.Record{}, step.Refuse(step.MissingField, "the deleted row has no target, so its step cannot be retracted; have the database log whole rows, "+
			"as with PostgreSQL's ALTER TABLE … REPLICA IDENTITY FULL, MySQL's binlog_row_image=FULL or MongoDB's pre-images")
	case text[step.FieldID] == "":
		return step.Record{}, step.Refuse(step.MissingField, "the deleted row has no id, so its step cannot be retracted; name the table's key, as in --columns id=reshare_id")
	default:
		text[step.FieldOp] = step.OpRetract.String()
	}
	return fields.Record(latest)
}
