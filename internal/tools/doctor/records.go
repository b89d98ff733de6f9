package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/formats/registry"
	"bellwether/internal/render"
	"bellwether/pkg/step"
)

// About so many records are read, and so many of their steps shown.
const (
	sampled = 100
	shown   = 3
)

// checkRegistry returns a decoder of the input, or nil if there can be none.
func checkRegistry(ctx context.Context, in config.Ingest, report Reporter) *registry.Decoder {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	decoder, err := registry.New(in.Registry, in.Input)
	if err != nil {
		report.fault(Fail, "settings", err.Error(), "")
		return nil
	}
	addresses := strings.Join(in.Registry.URLs, ",")
	switch err := decoder.Check(ctx, in.Topic); {
	case errors.Is(err, registry.ErrWithheld):
		report.fault(Warn, "registry", fmt.Sprintf("%s answers, but does not give %v", addresses, err),
			"let the login read it; or, if the producer uses another subject or context, set schema-registry-subject")
	case err != nil:
		report.fault(Fail, "registry", err.Error(), "check schema-registry, its login and schema-registry-ca")
		return nil
	case addresses != "":
		report.ok("registry", "%s gives the topic's latest schema", addresses)
	}
	return decoder
}

// sample is what became of some records.
type sample struct {
	records, steps, others, refused int
	examples                        []example
	refusals                        map[step.Reason]string // an example of each
}

type example struct {
	time step.Time
	text string
}

func (s *sample) add(ctx context.Context, decoder *registry.Decoder, r *kgo.Record) error {
	written := time.Now()
	if r.Timestamp.Unix() > 0 && r.Timestamp.Before(written) {
		written = r.Timestamp
	}
	outcomes, err := decoder.Decode(ctx, r, step.Latest(written))
	s.records++
	for _, outcome := range outcomes {
		if refusal, refused := errors.AsType[*step.Refusal](outcome.Err); refused {
			s.refused++
			s.refusals[refusal.Reason] = fmt.Sprintf("partition %d, offset %d is refused: %s", r.Partition, r.Offset, render.Printable(refusal.Detail))
		} else if outcome.Err == nil && outcome.Record.Op == step.OpStep {
			s.steps++
			s.examples = append(s.examples, example{outcome.Record.TargetTime, sentence(&outcome.Record)})
		} else {
			s.others++
		}
	}
	return err
}

// sentence spells out a step, so that a source and target that are the wrong way round show.
func sentence(r *step.Record) string {
	parts := []string{fmt.Sprintf("%s reshared %s at %s", render.Printable(r.Target), render.Printable(r.Source), r.TargetTime.UTC().Format(time.RFC3339))}
	for _, field := range [][2]string{{"cascade", r.Cascade}, {"tags", strings.Join(r.Tags, " ")}, {"id", r.ID}} {
		if field[1] != "" {
			parts = append(parts, field[0]+" "+render.Printable(field[1]))
		}
	}
	return strings.Join(parts, ", ")
}

func (c *connection) checkRecords(ctx context.Context, in config.Ingest, decoder *registry.Decoder) {
	const check = "records"
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	s := sample{refusals: map[step.Reason]string{}}
	if err := c.decodeLast(ctx, in.Topic, decoder, &s); err != nil {
		c.report.fault(Fail, check, err.Error(), "")
		return
	}
	f := Finding{Level: OK, Check: check, Message: fmt.Sprintf("the last %s gave %s, %s and %s",
		input.Plural(s.records, "record"), input.Plural(s.steps, "step"), input.Plural(s.others, "other event"), input.Plural(s.refused, "refusal"))}
	slices.SortStableFunc(s.examples, func(a, b example) int { return cmp.Compare(b.time, a.time) })
	for _, e := range s.examples[:min(shown, len(s.examples))] {
		f.Details = append(f.Details, e.text)
	}
	f.Details = append(f.Details, slices.Sorted(maps.Values(s.refusals))...)
	switch {
	case s.records == 0:
		f.Level, f.Message = Warn, in.Topic+" has no records to try"
	case s.refused > s.steps+s.others:
		f.Level, f.Fix = Fail, "say what the records are, with input-format, columns or schema-registry; or mend the producer"
	case s.refused > 0:
		f.Level, f.Fix = Warn, "mend the producer; ingest copies such records to "+in.RejectsTopic()
	case s.steps == 0:
		f.Level, f.Fix = Warn, "check that this topic carries reshares"
	}
	c.report(f)
}

// decodeLast adds the last few records of each partition to a sample.
func (c *connection) decodeLast(ctx context.Context, topic string, decoder *registry.Decoder, s *sample) error {
	reader, err := c.cluster.Reader(topic, 64<<20)
	if err != nil {
		return err
	}
	defer reader.Close()
	records, err := reader.Last(ctx, sampled)
	decoder.Latest = func(context.Context) ([]*kgo.Record, error) { return records, nil }
	for i := 0; i < len(records) && err == nil; i++ {
		err = s.add(ctx, decoder, records[i])
	}
	return err
}
