// Package rows finds a record's fields in a row that has been decoded from Avro,
// Protobuf or JSON. The row may be inside the envelopes of Kafka Connect and Debezium.
package rows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bellwether/config"
	"bellwether/internal/formats/decode"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// Object is a record, a message or a map.
type Object interface {
	Keys() []string
	// Get returns nil, an Object, a []any of such values, a string, a []byte, a bool, an int32, int64, uint64 or float,
	// a json.Number, a *big.Rat, a time.Time or an [Other]. A key may be found and hold nil.
	Get(key string) (value any, found bool)
}

// Other stands for a value that no field can take, and says what it is, as in "a duration".
type Other string

// Reader reads the rows of one topic. It is not safe for concurrent use.
type Reader struct {
	columns config.Columns
	// Changes says that one of the rows so far came from Debezium.
	Changes bool

	parser   rawjson.Parser
	outcomes []decode.Outcome
}

// NewReader returns a reader that takes a field from the path that columns gives, or else from its own name.
func NewReader(columns config.Columns) *Reader { return &Reader{columns: columns} }

// row is an object, with what was around it.
type row struct {
	Object
	keys []string
	// change is Debezium's envelope, if there was one.
	change Object
}

func newRow(o Object) row { return row{Object: o, keys: o.Keys()} }

func (r row) has(key string) bool { return slices.Contains(r.keys, key) }

// names returns, for each field, the key that has its name. As in JSON, that may be in another case, such as TARGET_TIME.
func (r row) names() (names [step.NumFields]string) {
	for _, key := range r.keys {
		if field, exact := step.FieldNamed(key); exact {
			names[field] = key
		} else if field, like := step.FieldLike(key); like && names[field] != field.String() {
			names[field] = max(names[field], key) // keys may come in any order
		}
	}
	return names
}

// find returns the value at a path of --columns. The path starts at the row, or else at an envelope.
func (r row) find(path string) any {
	value, found := follow(r.Object, path)
	path = strings.TrimPrefix(path, "payload.")
	if !found {
		value, found = follow(r.Object, strings.TrimPrefix(path, "after."))
	}
	if !found && r.change != nil {
		value, _ = follow(r.change, path)
	}
	return value
}

// follow prefers a key that is the whole path, as flattened rows have. It reports whether the path's first key is there.
func follow(from any, path string) (value any, found bool) {
	key, rest, deeper := strings.Cut(path, ".")
	switch from := from.(type) {
	case Object:
		value, found = from.Get(path)
		if found || !deeper {
			return value, found
		}
		value, found = from.Get(key)
	case []any:
		index, err := strconv.Atoi(key)
		if err != nil {
			return followEach(from, path), true
		}
		if index >= 0 && index < len(from) {
			value = from[index]
		}
	}
	if deeper {
		value, _ = follow(value, rest)
	}
	return value, found
}

func followEach(items []any, path string) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i], _ = follow(item, path)
	}
	return values
}

// Fit counts the fields that an object has a place for.
func (r *Reader) Fit(o Object) (n int) {
	for field, name := range newRow(o).names() {
		if path := r.columns[field]; path != "" {
			_, found := follow(o, path)
			if found {
				n++
			}
		} else if name != "" {
			n++
		}
	}
	return n
}

func (r *Reader) fields(from row) (fields step.Fields, err error) {
	for field, name := range from.names() {
		var value any
		if path := r.columns[field]; path != "" {
			value = from.find(path)
		} else if name != "" {
			value, _ = from.Get(name)
		}
		if err := set(&fields, step.Field(field), value); err != nil && !isLabel(step.Field(field)) {
			return fields, err
		}
	}
	return fields, nil
}

func (r *Reader) record(from row, latest step.Time) (step.Record, error) {
	fields, err := r.fields(from)
	if err != nil {
		return step.Record{}, err
	}
	record, err := fields.Record(latest)
	if refusal, refused := errors.AsType[*step.Refusal](err); refused && refusal.Reason == step.MissingField {
		keys := slices.Sorted(slices.Values(from.keys))
		refusal.Detail += fmt.Sprintf("; the row has the fields %.300s, and --columns says which is which", fmt.Sprint(keys))
	}
	return record, err
}

func (r *Reader) emit(record step.Record, err error) {
	r.outcomes = append(r.outcomes, decode.Outcome{Record: record, Err: err})
}
