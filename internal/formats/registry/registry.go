// Package registry decodes the records of a Kafka topic, whose schemas may be in a Confluent-compatible registry.
//
// A record is refused for its schema only when it is clear that the fault is the record's. While
// the registry cannot answer, or the login may lack a right, the record has no outcome, and the caller tries again.
package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/config"
	"bellwether/internal/formats/decode"
	"bellwether/internal/formats/rows"
	"bellwether/pkg/step"
)

// The reasons for which this package refuses a record, besides those of package step.
const (
	UnknownSchema step.Reason = "unknown_schema"
	BadSchema     step.Reason = "bad_schema"
	Damaged       step.Reason = "damaged"
)

// ErrUnavailable is wrapped by every error that says the registry gave no usable answer.
var ErrUnavailable = errors.New("the schema registry is unavailable")

const (
	// maxSchemas bounds the cache, which records with made-up ids would otherwise fill.
	maxSchemas = 1024
	// recheck is how long a schema that could not be used is not asked for again.
	recheck = 30 * time.Second
	// maxBytes bounds a record of Avro or Protobuf, which can take a hundred times its size once decoded.
	maxBytes = 1 << 20
)

// Decoder decodes the records of a topic, in any mix of JSON, Avro and Protobuf. It is not safe for concurrent use.
type Decoder struct {
	// Latest, if set, returns the topic's latest records. They show whether a schema that the
	// registry withholds is one record's fault, or that of the login.
	Latest func(context.Context) ([]*kgo.Record, error)

	json    *decode.Decoder
	rows    *rows.Reader
	input   config.Input
	client  *client // nil if no registry is set
	schemas map[schemaID]*schema
	started bool // a record with a value has been decoded
	outcome [1]decode.Outcome
}

// schema is what is known of one id. It is JSON if it has neither a reader nor a refusal.
type schema struct {
	reader  reader
	refusal error
	expires time.Time // of the refusal
}

// reader reads the records of one schema, without their prefix. An error says how a record is damaged.
type reader interface {
	read(data []byte) (rows.Object, error)
}

// New returns a decoder. Without a registry's address, it reads only JSON. It makes no request.
func New(settings config.Registry, in config.Input) (d *Decoder, err error) {
	d = &Decoder{input: in, rows: rows.NewReader(in.Columns), schemas: map[schemaID]*schema{}}
	d.json, err = decode.New(in)
	if err == nil && len(settings.URLs) > 0 {
		d.client, err = newClient(settings)
	}
	return d, err
}

// Remember makes the decoder keep what platform events say in memory, in place of its own.
func (d *Decoder) Remember(memory *decode.Memory) { d.json.Memory = memory }

// Check reports whether the registry answers, and shows the login the topic's subject. It changes nothing.
// The error wraps [ErrWithheld] if only that subject is the trouble.
func (d *Decoder) Check(ctx context.Context, topic string) error {
	if d.client == nil {
		return nil
	}
	return d.client.checkSubject(ctx, topic)
}

// Decode returns a record's outcomes, as [decode.Decoder.Decode] does. Their strings share the
// record's bytes, which must not change. The error wraps [ErrUnavailable]; the same call may succeed later.
func (d *Decoder) Decode(ctx context.Context, r *kgo.Record, latest step.Time) ([]decode.Outcome, error) {
	if len(r.Value) == 0 {
		return d.tombstone(r, latest), nil
	}
	d.started = true
	if err := checkFraming(r); err != nil {
		return d.only(err), nil
	}
	id, indexes, data, framed := splitRecord(r)
	if !framed || len(r.Value) > step.MaxBytes {
		return d.decodeJSON(r.Value, latest), nil
	}
	// JSON needs no registry. Avro can begin with a brace too, but does not go on as JSON.
	if len(data) > 0 && data[0] == '{' {
		if outcomes := d.decodeJSON(data, latest); d.client == nil || len(outcomes) == 0 || outcomes[0].Err == nil || isJSON(data) {
			return outcomes, nil
		}
	}
	if d.client == nil {
		return d.only(step.Refuse(step.Avro, "the value is Avro or Protobuf, of schema %v; set --schema-registry, and run `ingest rebuild` to read it again", id)), nil
	}
	s, err := d.schema(ctx, id, r)
	switch {
	case err != nil:
		return nil, err
	case s.refusal != nil:
		return d.only(s.refusal), nil
	case s.reader == nil:
		return d.decodeJSON(data, latest), nil
	case len(data) > maxBytes:
		return d.only(step.Refuse(step.TooLarge, "the record is over the limit for Avro and Protobuf, of %d MiB", maxBytes>>20)), nil
	case len(indexes) > 0:
		data = slices.Concat(indexes, data)
	}
	row, err := s.reader.read(data)
	if err != nil {
		return d.only(step.Refuse(Damaged, "the record does not fit its schema, %v: %.300v", id, err)), nil
	}
	return d.rows.Read(row, latest), nil
}

func isJSON(data []byte) bool {
	return len(data) > 0 && data[0] == '{' && jsontext.Value(data).IsValid()
}

func (d *Decoder) readsSteps() bool {
	return slices.Contains([]string{"", "auto", "steps"}, d.input.InputFormat)
}

func (d *Decoder) decodeJSON(value []byte, latest step.Time) []decode.Outcome {
	if d.readsSteps() && len(value) <= step.MaxBytes {
		if outcomes := d.rows.ReadJSON(asString(value), latest); outcomes != nil {
			return outcomes
		}
	}
	return d.json.Decode(asString(value), latest)
}

// tombstone passes over the null that Debezium sends after a delete. Just after a start, the delete
// may not have been seen. Among plain rows, a null is a deletion that cannot be acted on, and so is refused.
func (d *Decoder) tombstone(r *kgo.Record, latest step.Time) []decode.Outcome {
	switch {
	case d.rows.Changes || !d.started && isStructured(r.Key):
		return d.only(decode.ErrNotReshare)
	case isStructured(r.Key):
		return d.only(step.Refuse(step.NullValue, "a tombstone does not say which step to retract; if it is from Debezium's ExtractNewRecordState, "+
			"set delete.tombstone.handling.mode=rewrite"))
	}
	return d.json.Decode("", latest)
}

func (d *Decoder) only(err error) []decode.Outcome {
	d.outcome[0] = decode.Outcome{Err: err}
	return d.outcome[:]
}

func (d *Decoder) schema(ctx context.Context, id schemaID, r *kgo.Record) (*schema, error) {
	known := d.schemas[id]
	if known != nil && (known.refusal == nil || time.Now().Before(known.expires)) {
		return known, nil
	}
	s := new(schema)
	files, err := d.fetch(ctx, id, r, known == nil)
	if err == nil {
		s.reader, err = d.compile(id, files)
	}
	if errors.Is(err, ErrUnavailable) {
		return nil, err
	} else if err != nil {
		s = &schema{refusal: err, expires: time.Now().Add(recheck)}
	}
	if len(d.schemas) >= maxSchemas {
		d.evict()
	}
	d.schemas[id] = s
	return s, nil
}

// evict drops the refusals or, if that frees too little, everything.
func (d *Decoder) evict() {
	maps.DeleteFunc(d.schemas, func(_ schemaID, s *schema) bool { return s.refusal != nil })
	if len(d.schemas) >= maxSchemas {
		clear(d.schemas)
	}
}

// compile makes the reader of the last of the files, which may refer to those before it.
func (d *Decoder) compile(id schemaID, files []file) (r reader, err error) {
	switch kind := files[len(files)-1].Type; {
	case kind == "JSON":
		return nil, nil
	case !d.readsSteps():
		return nil, step.Refuse(step.WrongFormat, "events of %s are read only as JSON; for Avro or Protobuf, use --columns in place of --input-format", d.input.InputFormat)
	case kind == "PROTOBUF":
		r, err = newProtobufReader(files, d.rows.Fit)
	case kind == "AVRO" || kind == "":
		r, err = newAvroReader(files)
	default:
		err = fmt.Errorf("its type is %s", step.Quote(kind))
	}
	if err != nil {
		return nil, step.Refuse(BadSchema, "schema %v cannot be used: %.300v", id, err)
	}
	return r, nil
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
