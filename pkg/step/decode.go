package step

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"bellwether/internal/rawjson"
)

// Decoder reads records from JSON. The zero value is ready. It keeps a buffer
// between calls, so it is not safe for concurrent use.
type Decoder struct {
	// Paths says where a field is, if not under its own name: a key, or keys
	// and array indexes joined by dots, as in "user.id".
	Paths [NumFields]string

	parser rawjson.Parser
}

// Decode reads one JSON object. The record's strings are parts of value, so a
// step without tags or escapes costs no allocation. The error is a [*Refusal].
// A step later than latest is refused; see [Latest].
func (d *Decoder) Decode(value string, latest Time) (r Record, err error) {
	var fields Fields
	err = d.find(value, &fields)
	if err == nil {
		err = fields.Fill(&r, latest)
	}
	return r, err
}

// Fields is the first half of [Decoder.Decode]: it finds the fields, and checks only their types.
func (d *Decoder) Fields(value string) (fields Fields, err error) {
	err = d.find(value, &fields)
	return fields, err
}

func (d *Decoder) find(value string, fields *Fields) error {
	if len(value) > MaxBytes {
		return Refuse(TooLarge, "the record is over the limit of %d MiB", MaxBytes>>20)
	}
	object, err := d.parser.Parse(value)
	if object.Kind() != rawjson.Object || !utf8.ValidString(value) {
		return diagnose(value, err)
	}
	var values [NumFields]rawjson.Value
	var exact [NumFields]bool // such a key outranks one that is only like the field's name
	for key, member := range object.Members() {
		field, named := FieldNamed(key)
		known := named
		if !named {
			field, known = FieldLike(key)
		}
		switch {
		case !known || d.Paths[field] != "" || exact[field] && !named:
		case exact[field] || values[field].Exists() && !object.Get(field.String()).Exists():
			return Refuse(BadJSON, "%s is given twice", field)
		default:
			values[field], exact[field] = member, named
		}
	}
	for field := range NumFields {
		v := values[field]
		if path := d.Paths[field]; path != "" {
			v = follow(object, path)
		}
		if v.Exists() {
			if err := fields.set(field, v); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow prefers a key that is the whole path, as flattened records have.
func follow(v rawjson.Value, path string) rawjson.Value {
	if flat := v.Get(path); flat.Exists() {
		return flat
	}
	for key := range strings.SplitSeq(path, ".") {
		v = v.Get(key)
	}
	return v
}

func (f *Fields) set(field Field, v rawjson.Value) error {
	kind := v.Kind()
	switch {
	case kind == rawjson.Null:
	case field == FieldTags:
		return f.setTags(v)
	case kind == rawjson.String || field >= FieldSourceName: // a handle, a text or a reason of another type is no cause to lose a step
		f.Text[field] = v.Text()
	case field == FieldOp:
		return Refuse(BadOp, "op is %s; it must be a string", Quote(v.Raw()))
	case field == FieldSourceTime || field == FieldTargetTime:
		f.Text[field] = v.Raw()
	case kind != rawjson.Number:
		return Refuse(BadID, "%s is %s; it must be a string or an integer", field, Quote(v.Raw()))
	default:
		return f.setNumber(field, v.Raw())
	}
	return nil
}

func (f *Fields) setNumber(field Field, number string) error {
	f.Text[field] = number
	switch rest := strings.TrimLeft(number, "-0123456789"); {
	case rest == "" || rest == ".0":
		return nil
	case strings.ContainsAny(rest, "eE"):
		return Refuse(RoundedID, "%s %s has been rounded to a floating-point number; write ids as strings", field, Quote(number))
	}
	return Refuse(BadID, "%s is %s; it must be a string or an integer", field, Quote(number))
}

func (f *Fields) setTags(list rawjson.Value) error {
	if list.Raw() == `""` {
		return nil
	}
	good, n := list.Kind() == rawjson.Array, 0
	for _, tag := range list.Members() {
		good = good && tag.Kind() == rawjson.String
		n++
	}
	if !good {
		return Refuse(BadTags, `tags is %s; it must be a list of strings, such as ["news"]`, Quote(list.Raw()))
	}
	f.Tags = make([]string, 0, n)
	for _, tag := range list.Members() {
		f.Tags = append(f.Tags, tag.Text())
	}
	return nil
}

// diagnose says what a value is, given that it is not a JSON object in UTF-8.
func diagnose(value string, syntax error) error {
	const registryPrefix = 5 // a zero, then the schema's id
	framed := len(value) > registryPrefix && value[0] == 0
	switch trimmed := strings.TrimSpace(value); {
	case trimmed == "" || trimmed == "null":
		return Refuse(NullValue, `the value is null or empty; to undo a step, send {"op":"retract"} with its target and id`)
	case framed && value[registryPrefix] == '{':
		return Refuse(SchemaRegistry, "the JSON has a schema registry's 5-byte prefix, which only ingest reads; export the topic without it")
	case framed:
		return Refuse(Avro, "the value is Avro or Protobuf behind a schema registry's prefix, which only ingest --schema-registry reads")
	case strings.HasPrefix(value, "Obj\x01") || strings.HasPrefix(value, "\xc3\x01"):
		return Refuse(Avro, "the value is Avro without a schema registry's prefix; produce it with a registry's serializer, or as JSON")
	case errors.Is(syntax, io.ErrUnexpectedEOF):
		return Refuse(CutOff, "the JSON stops before its end; the record was cut off")
	case strings.HasPrefix(value, "\xff\xfe") || strings.HasPrefix(value, "{\x00"):
		return Refuse(BadUTF8, "the record is UTF-16; write it as UTF-8")
	case trimmed[0] != '{' && strings.ContainsFunc(value, func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' }):
		return Refuse(Avro, "the value is binary, such as Avro or Protobuf without a schema registry's prefix; produce it with a registry's serializer, or as JSON")
	case !utf8.ValidString(value):
		return Refuse(BadUTF8, "the record is not valid UTF-8; write it as UTF-8")
	case syntax != nil && (strings.Contains(value, ": NaN") || strings.Contains(value, ":NaN")):
		return Refuse(BadJSON, "the record holds NaN, which is not JSON; write null for a missing value")
	case syntax != nil:
		return Refuse(BadJSON, "the record is not JSON: %v", syntax)
	}
	return Refuse(BadJSON, "the record must be one JSON object, not %s", Quote(value))
}
