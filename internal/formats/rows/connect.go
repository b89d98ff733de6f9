package rows

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"bellwether/internal/formats/decode"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// ReadJSON is [Reader.Read] for JSON in one of the envelopes. It returns nil for any other value.
func (r *Reader) ReadJSON(value string, latest step.Time) []decode.Outcome {
	if !mayBeWrapped(value) {
		return nil
	}
	parsed, _ := r.parser.Parse(value)
	if parsed.Kind() != rawjson.Object {
		return nil
	}
	o := jsonObject{value: parsed}
	from := newRow(o)
	switch connect := len(from.keys) == 2 && from.has("schema") && from.has("payload"); {
	case connect && parsed.Get("payload").Kind() == rawjson.Object:
		return r.Read(jsonObject{parsed.Get("payload"), parsed.Get("schema")}, latest)
	case changeOp(from) != "":
		return r.Read(o, latest)
	}
	return nil
}

// mayBeWrapped rules out nearly every plain record without parsing it, by the keys that it lacks. It takes
// eight bytes at a time, as a search for each key would be a tenth of the work of ingest.
func mayBeWrapped(value string) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	zeros := func(x uint64) uint64 { return (x - ones) &^ x & highs } // it may mark further bytes too
	for next := 0; next < len(value) && len(value) > 8; next += 8 {
		i := min(next, len(value)-9)
		letters := binary.LittleEndian.Uint64([]byte(value[i : i+8]))
		followers := binary.LittleEndian.Uint64([]byte(value[i+1 : i+9]))
		for ends := zeros(followers^'"'*ones) & (zeros(letters^'d'*ones) | zeros(letters^'r'*ones)); ends != 0; ends &= ends - 1 {
			before := value[:i+1+bits.TrailingZeros64(ends)/8]
			if strings.HasSuffix(before, "payload") || strings.HasSuffix(before, "fter") || strings.HasSuffix(before, "__deleted") {
				return true
			}
		}
	}
	return false
}

// jsonObject is an object of JSON, with the schema that Kafka Connect wrote beside it, if any.
type jsonObject struct{ value, schema rawjson.Value }

func (o jsonObject) Keys() (keys []string) {
	for key := range o.value.Members() {
		keys = append(keys, key)
	}
	return keys
}

func (o jsonObject) Get(key string) (any, bool) {
	member := o.value.Get(key)
	if !member.Exists() {
		return nil, false
	}
	for _, field := range o.schema.Get("fields").Members() {
		if field.Get("field").Text() == key {
			return fromJSON(member, field), true
		}
	}
	return fromJSON(member, o.schema.Get("values")), true
}

func fromJSON(v, schema rawjson.Value) any {
	switch name := schema.Get("name").Text(); v.Kind() {
	case rawjson.Object:
		return jsonObject{v, schema}
	case rawjson.Array:
		var items []any
		for _, item := range v.Members() {
			items = append(items, fromJSON(item, schema.Get("items")))
		}
		return items
	case rawjson.String:
		if name == "org.apache.kafka.connect.data.Decimal" {
			return decimal(v.Text(), schema.Get("parameters", "scale").Text())
		}
		return v.Text()
	case rawjson.Number:
		if name == "org.apache.kafka.connect.data.Date" || name == "io.debezium.time.Date" {
			days, _ := strconv.ParseInt(v.Raw(), 10, 32) // Connect writes nothing but such a number
			return time.Unix(days*86400, 0)
		}
		return json.Number(v.Raw())
	case rawjson.Bool:
		return v.Raw() == "true"
	}
	return nil
}

// variableDecimal reads the pair that Debezium makes of a NUMERIC column with no stated scale.
func variableDecimal(o Object) (any, bool) {
	scale, hasScale := o.Get("scale")
	value, hasValue := o.Get("value")
	if !hasScale || !hasValue {
		return nil, false
	}
	return decimal(value, fmt.Sprint(scale)), true
}

// decimal reads a number in two's complement, of which the last scale digits are a fraction. JSON has its bytes in base 64.
func decimal(value any, scale string) any {
	var err error
	raw, _ := value.([]byte)
	if text, ok := value.(string); ok {
		raw, err = base64.StdEncoding.DecodeString(text)
	}
	places, _ := strconv.ParseInt(scale, 10, 8) // absent means none
	if err != nil || len(raw) == 0 || len(raw) > 32 {
		return Other("a decimal that cannot be read")
	}
	x, _ := new(big.Rat).SetString(TwosComplement(raw).String() + "e" + strconv.FormatInt(-places, 10))
	return x
}
