package rows

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bellwether/pkg/step"
)

// unavailable is what Debezium puts in place of a long value that an update did not change.
const unavailable = "__debezium_unavailable_value"

func isTime(field step.Field) bool {
	return field == step.FieldSourceTime || field == step.FieldTargetTime
}

// isLabel reports whether a field only describes, as a handle does. A bad one is no reason to lose a step.
func isLabel(field step.Field) bool { return field > step.FieldAccount && field != step.FieldTags }

// set gives a field its value. All but a time become text, and so pass the same checks as JSON's.
func set(to *step.Fields, field step.Field, value any) (err error) {
	if value == nil {
		return nil
	}
	if t, ok := value.(time.Time); ok && isTime(field) {
		return setTime(to, field, t)
	}
	if field != step.FieldTags {
		to.Text[field], err = spell(field, value)
		return err
	}
	list, ok := value.([]any)
	if !ok {
		return wrongType(field, "no list")
	}
	to.Tags = make([]string, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		to.Tags[i], err = spell(field, list[i])
	}
	return err
}

func setTime(to *step.Fields, field step.Field, t time.Time) error {
	if seconds := t.Unix(); seconds <= -1e11 || seconds >= 1e11 {
		return step.Refuse(step.BadTime, "%s is thousands of years away; check that the producer writes the unit that the schema gives", field)
	}
	to.SetTime(field, step.At(t))
	return nil
}

func spell(field step.Field, value any) (string, error) {
	switch v := value.(type) {
	case nil:
		return "", nil
	case string:
		if v == unavailable {
			return "", nil
		}
		return v, nil
	case []byte:
		return BytesText(v), nil
	case int32:
		return strconv.Itoa(int(v)), nil
	case int64:
		return strconv.FormatInt(v, 10), nil
	case uint64:
		return strconv.FormatUint(v, 10), nil
	case float32:
		return spellFloat(field, float64(v), 32)
	case float64:
		return spellFloat(field, v, 64)
	case json.Number:
		if isTime(field) || !strings.ContainsAny(string(v), ".eE") {
			return string(v), nil
		}
		x, _ := v.Float64() // one that is out of range is infinite, and so refused
		return spellFloat(field, x, 64)
	case *big.Rat:
		return spellDecimal(field, v)
	case Object:
		if x, ok := variableDecimal(v); ok {
			return spell(field, x)
		}
	case time.Time:
		return "", wrongType(field, "a time")
	case bool:
		return "", wrongType(field, "a boolean")
	case Other:
		return "", wrongType(field, string(v))
	}
	return "", wrongType(field, "a list, a map or a record")
}

// BytesText spells bytes that are not declared to be text. Files and topics share it, so that both give an account one id.
func BytesText(value []byte) string {
	if utf8.Valid(value) {
		return string(value)
	}
	return hex.EncodeToString(value)
}

// TwosComplement reads the digits of a decimal, as Kafka Connect and Parquet write them.
func TwosComplement(raw []byte) *big.Int {
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n
}

// spellFloat takes a number of 32 or 64 bits, unless it is too large to have kept its last whole digit.
func spellFloat(field step.Field, x float64, bits int) (string, error) {
	exact := math.Abs(x) < 1<<24 || bits == 64 && (math.Abs(x) < 1<<53 || isTime(field))
	switch {
	case math.IsNaN(x): // how a data frame writes a gap
		return "", nil
	case !exact && isTime(field):
		return "", step.Refuse(step.BadTime, "%s %v is a 32-bit float, which cannot hold a time to the second; make it a timestamp", field, x)
	case !exact:
		return "", step.Refuse(step.RoundedID, "%s %v has been rounded to a floating-point number; make it a string or a long", field, x)
	case x != math.Trunc(x) && !isTime(field):
		return "", wrongType(field, "a fraction")
	}
	return strconv.FormatFloat(x, 'f', -1, 64), nil
}

func spellDecimal(field step.Field, x *big.Rat) (string, error) {
	switch {
	case x.Num().BitLen() > 256:
		return "", wrongType(field, "a very long decimal")
	case x.IsInt():
		return x.Num().String(), nil
	case isTime(field):
		return x.FloatString(9), nil
	}
	return "", wrongType(field, "a fraction")
}

// wrongType refuses a value of a kind that the field cannot take.
func wrongType(field step.Field, kind string) error {
	reason, wanted := step.BadID, "a string or an integer"
	switch {
	case isTime(field):
		reason, wanted = step.BadTime, "a timestamp, a number or a string"
	case field == step.FieldTags:
		reason, wanted = step.BadTags, "a list of strings"
	case field == step.FieldOp:
		reason, wanted = step.BadOp, "a string or an enum"
	}
	return step.Refuse(reason, "%s is %s; it must be %s, so check its path in --columns", field, kind, wanted)
}
