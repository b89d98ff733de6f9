package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/avro"

	"bellwether/internal/formats/rows"
)

// maxHollowBytes bounds a record whose schema has an array of items that take no bytes, such as nulls.
// There, three bytes can stand for thousands of values.
const maxHollowBytes = 8 << 10

// avroReader reads the records of one Avro schema.
type avroReader struct {
	schema *avro.Schema
	// renamed has the record types in which a field lists its old names as aliases.
	renamed []*avro.SchemaNode
	hollow  bool // see [maxHollowBytes]

	// Making the top record's map and listing its keys afresh would take a third of the time.
	top  map[string]any
	keys []string // nil unless they are the same for each record
}

func newAvroReader(files []file) (reader, error) {
	var schemas avro.SchemaCache
	r := &avroReader{top: map[string]any{}}
	for _, f := range files {
		schema, err := schemas.Parse(f.Text)
		if err != nil {
			return nil, err
		}
		r.schema = schema
		r.inspect(schema.Root())
	}
	if r.renamed == nil {
		for _, field := range r.schema.Root().Fields {
			r.keys = append(r.keys, field.Name)
		}
	}
	return r, nil
}

func (r *avroReader) inspect(node *avro.SchemaNode) {
	if node == nil {
		return
	}
	if slices.ContainsFunc(node.Fields, func(f avro.SchemaField) bool { return len(f.Aliases) > 0 }) {
		r.renamed = append(r.renamed, node)
	}
	if node.Items != nil && takesNoBytes(node.Items) {
		r.hollow = true
	}
	for i := range node.Fields {
		r.inspect(&node.Fields[i].Type)
	}
	for i := range node.Branches {
		r.inspect(&node.Branches[i])
	}
	r.inspect(node.Items)
	r.inspect(node.Values)
}

func takesNoBytes(node *avro.SchemaNode) bool {
	schema, err := node.Schema()
	if err == nil {
		_, err = schema.Decode(nil, new(any))
	}
	return err == nil
}

func (r *avroReader) read(data []byte) (rows.Object, error) {
	if r.hollow && len(data) > maxHollowBytes {
		return nil, fmt.Errorf("a schema with an array of nulls allows only %d KiB; give that array's items a type", maxHollowBytes>>10)
	}
	clear(r.top)
	var value any = r.top
	rest, err := r.schema.Decode(data, &value, avro.AliasInput())
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("%d bytes are left over", len(rest))
	}
	if record, ok := r.convert(value).(avroRecord); ok {
		record.keys = r.keys
		return record, nil
	}
	return nil, errors.New("it is a single value, and not a record")
}

// convert turns one of the library's values into one of package rows.
func (r *avroReader) convert(value any) any {
	switch v := value.(type) {
	case map[string]any:
		r.addAliases(v)
		return avroRecord{members: v, reader: r}
	case []any:
		for i := range v {
			v[i] = r.convert(v[i])
		}
	case [16]byte:
		return uuid.UUID(v).String()
	case time.Duration, avro.Duration:
		return rows.Other("a time of day or a duration")
	}
	return value
}

// addAliases also puts a record's fields under their old names. A decoded record does not name its type, so that is told by its fields.
func (r *avroReader) addAliases(record map[string]any) {
	lacks := func(f avro.SchemaField) bool {
		_, has := record[f.Name]
		return !has
	}
	for _, node := range r.renamed {
		if len(node.Fields) != len(record) || slices.ContainsFunc(node.Fields, lacks) {
			continue
		}
		for _, field := range node.Fields {
			for _, alias := range field.Aliases {
				if _, taken := record[alias]; !taken {
					record[alias] = record[field.Name]
				}
			}
		}
	}
}

// avroRecord is a record or a map.
type avroRecord struct {
	members map[string]any
	keys    []string // if they are known
	reader  *avroReader
}

func (a avroRecord) Keys() []string {
	if a.keys != nil {
		return a.keys
	}
	return slices.Collect(maps.Keys(a.members))
}

func (a avroRecord) Get(key string) (any, bool) {
	value, found := a.members[key]
	return a.reader.convert(value), found
}
