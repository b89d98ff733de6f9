package registry

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/pkg/step"
)

// schemaID is how a record names its schema: by a number or, if that is -1, by a GUID.
type schemaID struct {
	number int64
	guid   uuid.UUID
}

func (id schemaID) String() string {
	if id.number < 0 {
		return id.guid.String()
	}
	return strconv.FormatInt(id.number, 10)
}

// splitRecord finds the schema's id, which is before the value or, as Confluent's clients
// can write since version 8, in a header. That header also holds a Protobuf message's indexes.
func splitRecord(r *kgo.Record) (id schemaID, indexes, data []byte, framed bool) {
	for _, header := range slices.Backward(r.Headers) {
		if header.Key == "__value_schema_id" && r.Value != nil {
			id, indexes, framed = splitID(header.Value)
			return id, indexes, r.Value, framed
		}
	}
	id, data, framed = splitID(r.Value)
	return id, nil, data, framed && id.number >= 0
}

func splitID(b []byte) (id schemaID, rest []byte, ok bool) {
	switch {
	case len(b) >= 5 && b[0] == 0:
		return schemaID{number: int64(binary.BigEndian.Uint32(b[1:]))}, b[5:], true
	case len(b) >= 17 && b[0] == 1:
		return schemaID{-1, uuid.UUID(b[1:17])}, b[17:], true
	}
	return id, nil, false
}

// checkFraming refuses a value that is framed for another kind of registry, or whose id no registry gives out.
func checkFraming(r *kgo.Record) error {
	const apicurioAdvice = "have its serializer write Confluent's, with apicurio.registry.headers.enabled=false, " +
		"apicurio.registry.as-confluent=true and apicurio.registry.use-id=contentId, and give --schema-registry its /apis/ccompat/v7"
	value := r.Value
	id, _, data, framed := splitRecord(r)
	switch {
	case len(value) == 0 || value[0] == '{' || framed && len(data) > 0 && data[0] == '{':
		return nil
	case slices.ContainsFunc(r.Headers, namesApicurioSchema):
		return step.Refuse(step.Avro, "the record is in Apicurio's own framing, with the schema's id in a header; %s", apicurioAdvice)
	case !framed && len(value) >= 18 && value[0] == 3 && (value[1] == 0 || value[1] == 5): // a version, the compression and a UUID
		return step.Refuse(step.Avro, "the record is in the framing of AWS Glue's schema registry, which ingest does not read; produce it in Confluent's framing, or as JSON")
	case framed && id.number == 0 && len(data) >= 4:
		return step.Refuse(step.Avro, "the record seems to be in Apicurio's own framing, with a schema id of 8 bytes; %s", apicurioAdvice)
	case framed && id.number > math.MaxInt32: // registries answer these with errors of their own, which would look like an outage
		return step.Refuse(UnknownSchema, "the record begins with a zero byte, but no registry has a schema %v", id)
	}
	return nil
}

func namesApicurioSchema(header kgo.RecordHeader) bool {
	return strings.HasPrefix(header.Key, "apicurio.value.") && (strings.HasSuffix(header.Key, "Id") || strings.HasSuffix(header.Key, "Hash"))
}

// isStructured reports whether a key is a row's, as Kafka Connect writes it, and not an account's id.
func isStructured(key []byte) bool {
	_, _, framed := splitID(key)
	return framed || strings.HasPrefix(asString(key), "{") || strings.HasPrefix(asString(key), "Struct{")
}
