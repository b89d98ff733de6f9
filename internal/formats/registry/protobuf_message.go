package registry

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"bellwether/internal/formats/rows"
)

// maxProtobufDepth is that of Protobuf's own libraries for C++ and Java.
const maxProtobufDepth = 100

// protobufMessage is a message read with protowire. With dynamicpb, ingest as a whole
// takes two and a half times as long as with JSON; see BenchmarkFormats in package ingest.
type protobufMessage struct {
	kind   protoreflect.MessageDescriptor
	values []protobufValue // in the order written
	keys   []string
}

type protobufValue struct {
	number protowire.Number
	value  any
}

func (m *protobufMessage) read(data []byte, depth int) error {
	if depth > maxProtobufDepth {
		return errors.New("its messages nest too deeply")
	}
	fields := m.kind.Fields()
	for len(data) > 0 {
		number, wire, size := protowire.ConsumeField(data)
		if size < 0 {
			return protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		if field := fields.ByNumber(number); field != nil {
			if err := m.readField(field, wire, data[tagSize:size], depth); err != nil {
				return err
			}
		}
		data = data[size:]
	}
	return nil
}

// readField takes the bytes after a field's tag, which are known to be whole.
func (m *protobufMessage) readField(field protoreflect.FieldDescriptor, wire protowire.Type, data []byte, depth int) (err error) {
	var value any
	switch kind, want := field.Message(), wireType(field.Kind()); {
	case kind != nil && (kind.IsPlaceholder() || field.Kind() == protoreflect.GroupKind):
		value = rows.Other("a " + kind.FullName())
	case wire == want && kind != nil:
		data, _ = protowire.ConsumeBytes(data)
		inner := &protobufMessage{kind: kind, values: make([]protobufValue, 0, 2)}
		err = inner.read(data, depth+1)
		value = inner.unwrapped()
	case wire == want:
		value = scalar(field, data)
	case wire == protowire.BytesType && field.IsList(): // numbers, packed together
		data, _ = protowire.ConsumeBytes(data)
		for len(data) > 0 {
			size := protowire.ConsumeFieldValue(field.Number(), want, data)
			if size < 0 {
				return protowire.ParseError(size)
			}
			m.values = append(m.values, protobufValue{field.Number(), scalar(field, data)})
			data = data[size:]
		}
		return nil
	default:
		return fmt.Errorf("field %d has another type", field.Number())
	}
	m.values = append(m.values, protobufValue{field.Number(), value})
	return err
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	}
	return protowire.VarintType
}

// scalar reads the value that data begins with, as one of package rows.
func scalar(field protoreflect.FieldDescriptor, data []byte) any {
	var n uint64
	switch wireType(field.Kind()) {
	case protowire.BytesType:
		data, _ = protowire.ConsumeBytes(data)
	case protowire.Fixed64Type:
		n, _ = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		small, _ := protowire.ConsumeFixed32(data)
		n = uint64(small)
	default:
		n, _ = protowire.ConsumeVarint(data)
	}
	switch field.Kind() {
	case protoreflect.StringKind:
		return asString(data)
	case protoreflect.BytesKind:
		return data
	case protoreflect.BoolKind:
		return n != 0
	case protoreflect.EnumKind:
		return enumSymbol(field.Enum(), protoreflect.EnumNumber(n))
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return int64(n)
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return int64(int32(n))
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		return protowire.DecodeZigZag(n)
	case protoreflect.DoubleKind:
		return math.Float64frombits(n)
	case protoreflect.FloatKind:
		return math.Float32frombits(uint32(n))
	}
	return n
}

// enumSymbol follows Protobuf's style guide: in the enum Op, OP_RETRACT is RETRACT, and OP_UNSPECIFIED is a gap.
func enumSymbol(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	value := enum.Values().ByNumber(number)
	if value == nil {
		return strconv.Itoa(int(number))
	}
	name := string(value.Name())
	for cut, c := range name {
		if c == '_' && strings.EqualFold(strings.ReplaceAll(name[:cut], "_", ""), string(enum.Name())) {
			name = name[cut+1:]
			break
		}
	}
	if name == "UNSPECIFIED" {
		return ""
	}
	return name
}

// unwrapped returns the value that a well-known type stands for, or else the message.
func (m *protobufMessage) unwrapped() any {
	switch {
	case m.kind.FullName() == "google.protobuf.Timestamp":
		seconds, _ := m.last(1).(int64)
		nanos, _ := m.last(2).(int64)
		return time.Unix(seconds, nanos)
	case m.kind.ParentFile().Path() != "google/protobuf/wrappers.proto":
		return m
	case len(m.values) == 0 && strings.Contains(string(m.kind.Name()), "Int"): // the wrapper is there, so 0 is no gap
		return int64(0)
	}
	return m.last(1)
}

// last returns a field's value, or nil if it was not written.
func (m *protobufMessage) last(number protowire.Number) any {
	for _, v := range slices.Backward(m.values) {
		if v.number == number {
			return v.value
		}
	}
	return nil
}

func (m *protobufMessage) Keys() []string {
	if m.keys == nil {
		for i := range m.kind.Fields().Len() {
			m.keys = append(m.keys, string(m.kind.Fields().Get(i).Name()))
		}
	}
	return m.keys
}

// Get also takes a key in camel case, as the field's JSON has it.
func (m *protobufMessage) Get(key string) (any, bool) {
	field := m.kind.Fields().ByName(protoreflect.Name(key))
	if field == nil {
		field = m.kind.Fields().ByJSONName(key)
	}
	if field == nil {
		return nil, false
	}
	value := m.last(field.Number())
	if value == nil && field.Kind() == protoreflect.EnumKind && !field.HasPresence() && !field.IsList() {
		return enumSymbol(field.Enum(), 0), true
	}
	if value == nil || field.Cardinality() != protoreflect.Repeated {
		return value, true
	}
	var items []any
	for _, v := range m.values {
		if v.number == field.Number() {
			items = append(items, v.value)
		}
	}
	if field.IsMap() {
		return protobufMap(items), true
	}
	return items, true
}

// protobufMap holds a map's entries, which are messages of a key and a value.
type protobufMap []any

// Keys lists none, as a map is never a row.
func (protobufMap) Keys() []string { return nil }

func (entries protobufMap) Get(key string) (any, bool) {
	for _, item := range slices.Backward(entries) {
		if entry, ok := item.(*protobufMessage); ok && fmt.Sprint(entry.last(1)) == key {
			return entry.Get("value")
		}
	}
	return nil, false
}
