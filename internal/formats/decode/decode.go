// Package decode turns one value, from a topic, a file or a feed, into records.
// The value is a record of our own, perhaps with its fields in other places,
// or an event as Bluesky, X or Mastodon publish it.
package decode

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"bellwether/config"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// ErrNotReshare is the outcome of a sound event that is of no use here, such as a like.
// An error that wraps it adds advice for a user whose input has no reshare at all.
var ErrNotReshare = errors.New("not a reshare")

// NotReshare wraps [ErrNotReshare]. Its text is only the advice.
func NotReshare(advice string) error { return fmt.Errorf("%s%.0w", advice, ErrNotReshare) }

// Outcome is what became of one event.
type Outcome struct {
	Record step.Record
	Err    error // nil, or it wraps [ErrNotReshare] or a [*step.Refusal]
}

// platform is a source of events with a shape of their own.
type platform struct {
	name       string
	recognises func(rawjson.Value) bool
	decode     func(*Decoder, rawjson.Value)
	remembers  bool
}

var platforms = []platform{
	{"bluesky", isBluesky, (*Decoder).bluesky, true},
	{"mastodon", isMastodon, (*Decoder).mastodon, true},
	{"x", isX, (*Decoder).x, false},
}

// Platform names the input format that the event belongs to, or returns "".
func Platform(event rawjson.Value) string {
	for _, p := range platforms {
		if p.recognises(event) {
			return p.name
		}
	}
	return ""
}

// DrawsOnEarlierEvents reports whether the events of an input format use a decoder's [Memory].
func DrawsOnEarlierEvents(format string) bool {
	return slices.ContainsFunc(platforms, func(p platform) bool { return p.name == format && p.remembers })
}

// Decoder decodes values of one format. It is not safe for concurrent use.
type Decoder struct {
	// Memory lets an event draw on those before it, as a repost draws on its post.
	// Decoders of one input may share one.
	Memory *Memory

	steps    step.Decoder
	platform *platform // nil for steps
	quotes   bool

	parser        rawjson.Parser
	payloadParser rawjson.Parser // for JSON within a string
	latest        step.Time
	outcomes      []Outcome

	owner    account   // of the archive that is being read
	included xIncludes // from [Decoder.Include]
}

// account is an id, with its handle if that is known.
type account struct{ id, name string }

// New returns a decoder for the given format, in which auto means steps.
func New(in config.Input) (*Decoder, error) {
	if in.InputFormat == "activations" {
		return nil, errors.New("an activation log is read whole, with its follow graph; put it on the topic with: bellwether send FILE --follows FILE")
	}
	d := &Decoder{Memory: new(Memory), steps: step.Decoder{Paths: in.Columns}, quotes: in.Quotes}
	if i := slices.IndexFunc(platforms, func(p platform) bool { return p.name == in.InputFormat }); i >= 0 {
		d.platform = &platforms[i]
	}
	return d, nil
}

// Decode returns the outcomes of the events in value. There is at least one,
// unless the value only frames other events, as an archive's header does. The
// slice is good until the next call. The records' strings may be parts of value.
// See [step.Latest] for latest.
func (d *Decoder) Decode(value string, latest step.Time) []Outcome {
	d.outcomes, d.latest = d.outcomes[:0], latest
	if d.platform != nil && len(value) <= step.MaxBytes && utf8.ValidString(value) {
		if v, _ := d.parser.Parse(value); v.Kind() == rawjson.Object || v.Kind() == rawjson.Array {
			d.list(v, d.event)
			return d.outcomes
		}
		if d.platform.name == "mastodon" && IsEventStream(value) {
			d.eventStream(value)
			return d.outcomes
		}
	}
	// This also says what is wrong with a platform's value that is not JSON.
	record, err := d.steps.Decode(value, latest)
	d.outcomes = append(d.outcomes, Outcome{record, err})
	return d.outcomes
}

func (d *Decoder) event(v rawjson.Value) {
	if d.platform.recognises(v) {
		d.platform.decode(d, v)
	} else {
		d.refuse(step.WrongFormat, "%s is not in the %s format; check --input-format", step.Quote(v.Raw()), d.platform.name)
	}
}

// list decodes the items of an array, or else the value itself. An empty array is counted too.
func (d *Decoder) list(v rawjson.Value, decode func(rawjson.Value)) {
	if v.Kind() != rawjson.Array {
		decode(v)
	} else if !v.Get("0").Exists() {
		d.fail(ErrNotReshare)
	}
	for item := range items(v) {
		decode(item)
	}
}

// items yields the items of an array, and nothing for any other value.
func items(v rawjson.Value) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		if v.Kind() != rawjson.Array {
			return
		}
		for _, item := range v.Members() {
			if !yield(item) {
				return
			}
		}
	}
}

// text is the fields of a record, by [step.Field].
type text = [step.FieldTags]string

func (d *Decoder) emit(fields text, tags []string) {
	record, err := (&step.Fields{Text: fields, Tags: tags}).Record(d.latest)
	d.outcomes = append(d.outcomes, Outcome{record, err})
}

func (d *Decoder) retract(target, id string) {
	d.emit(text{step.FieldOp: step.OpRetract.String(), step.FieldTarget: target, step.FieldID: id}, nil)
}

// changeAccount emits a hide, an unhide or a purge.
func (d *Decoder) changeAccount(op step.Op, id, time string) {
	d.emit(text{step.FieldOp: op.String(), step.FieldAccount: id, step.FieldTargetTime: time}, nil)
}

// setOwner notes whose archive the values that follow come from.
func (d *Decoder) setOwner(id, name string) {
	d.owner = account{strings.Clone(id), strings.Clone(name)}
}

func (d *Decoder) fail(err error) { d.outcomes = append(d.outcomes, Outcome{Err: err}) }

func (d *Decoder) refuse(reason step.Reason, format string, args ...any) {
	d.fail(step.Refuse(reason, format, args...))
}

// addTags adds what path leads to in each item of list.
func addTags(tags []string, list rawjson.Value, path ...string) []string {
	for item := range items(list) {
		tags = addTag(tags, item.Get(path...).Text())
	}
	return tags
}

// addTag drops a tag that is past a record's limits. An author chooses the hashtags, and the reshare must still count.
func addTag(tags []string, tag string) []string {
	tag = step.Tag(tag)
	if tag == "" || len(tag) > step.MaxText || !utf8.ValidString(tag) || len(tags) == step.MaxTags || slices.Contains(tags, tag) {
		return tags
	}
	return append(tags, tag)
}

// firstText returns the text under the first of the keys that has any.
func firstText(v rawjson.Value, key, other string) string {
	return cmp.Or(v.Get(key).Text(), v.Get(other).Text())
}

// either returns the member under key or, if there is none, the one under other.
func either(v rawjson.Value, key, other string) rawjson.Value {
	if member := v.Get(key); member.Exists() {
		return member
	}
	return v.Get(other)
}

// unixText writes a time as a field holds it.
func unixText(t step.Time) string {
	if t == step.NoTime {
		return ""
	}
	return string(t.AppendUnix(nil))
}
