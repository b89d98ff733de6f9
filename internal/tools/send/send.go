// Package send puts records on the input topic, at once or at the pace of their own times.
package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/formats/load"
	"bellwether/internal/process/progress"
	"bellwether/internal/retry"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// Sender sends to one topic, which it creates if need be.
type Sender struct {
	Writer *stream.Writer
	// Speed replays steps at this multiple of the time between them. Zero is as fast as can be.
	Speed float64
	// Clock, if not nil, warns of steps that will not count.
	Clock *ClockWatch
	// Notes, if not nil, is told when Kafka is being waited for.
	Notes io.Writer
	// Sent counts the records that Kafka has acknowledged. Read it once a call has returned.
	Sent int

	bar *progress.Bar // nil unless files are being sent
}

// Records sends every record, in order. The sequence may be slow or endless.
func (s *Sender) Records(ctx context.Context, records iter.Seq[step.Record]) error {
	return s.run(ctx, func(_ context.Context, send func(*step.Record) error) error {
		var record step.Record
		for record = range records {
			if err := send(&record); err != nil {
				return err
			}
		}
		return nil
	})
}

// Files sends what [load.Read] makes of the files, and nothing if it
// refuses them. The exception is a pipe that is named last: it may have no
// end, so its rows are sent as they come.
func (s *Sender) Files(ctx context.Context, paths []string, options config.Files, stderr io.Writer) error {
	files, _, err := input.List(paths, options)
	if err != nil {
		return err
	}
	var pipe *input.File
	if len(paths) > 0 && !options.Reroute && options.InputFormat != "activations" {
		last := &files[len(files)-1]
		if size, _ := last.Size(); size < 0 {
			pipe, paths = last, paths[:len(paths)-1]
		}
	}
	if len(paths)+len(options.Follows) > 0 {
		if err := s.whole(ctx, paths, options, stderr); err != nil {
			return err
		}
	}
	if pipe == nil {
		return nil
	}
	return s.stream(ctx, pipe, stderr)
}

func (s *Sender) whole(ctx context.Context, paths []string, options config.Files, stderr io.Writer) error {
	log, err := load.Read(ctx, paths, options, stderr)
	if err != nil {
		return err
	}
	if s.Speed > 0 {
		log.SortByTime()
	}
	s.bar = progress.New("sending", int64(log.Len()))
	defer func() {
		_ = s.bar.Finish() // it only draws
		s.bar = nil
	}()
	return s.Records(ctx, log.Records())
}

func (s *Sender) stream(ctx context.Context, pipe *input.File, stderr io.Writer) error {
	report := input.Report{Streamed: true}
	err := s.run(ctx, func(ctx context.Context, send func(*step.Record) error) error {
		return pipe.Scan(ctx, func(rows []input.Row) error {
			defer report.PrintNews(stderr)
			for i := range rows {
				row := &rows[i]
				if !report.Count(row) {
					continue
				}
				if row.Record.Op == step.OpStep && row.Record.Source == "" {
					return errors.New("an activation log cannot be sent as it comes; add --input-format activations to read it whole")
				}
				if err := send(&row.Record); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if report.Read > 0 {
		report.Print(stderr)
	}
	if err != nil {
		return err
	}
	return input.CheckRefusals(report.Refused, report.Read, pipe.Options.KeepGoing)
}

func (s *Sender) run(ctx context.Context, produce func(context.Context, func(*step.Record) error) error) error {
	if err := s.Writer.EnsureTopic(ctx, stream.Retained); err != nil {
		return err
	}
	return Pipe(ctx, func(ctx context.Context, put func(stream.Message) error) error {
		pace := pacer{speed: s.Speed}
		return produce(ctx, func(record *step.Record) error {
			if !retry.Sleep(ctx, pace.wait(record, time.Now)) {
				return ctx.Err()
			}
			s.Clock.note(record)
			return put(Message(record))
		})
	}, func(ctx context.Context, batch []stream.Message) error {
		if err := s.write(ctx, batch); err != nil {
			return fmt.Errorf("sending: %w", err)
		}
		s.Sent += len(batch)
		if s.bar != nil {
			_ = s.bar.Add(len(batch)) // it only draws
		}
		return nil
	})
}

// write waits out an outage of any length, since what was read from a pipe cannot be read again.
func (s *Sender) write(ctx context.Context, batch []stream.Message) error {
	notes := cmp.Or(s.Notes, io.Discard)
	slow := time.AfterFunc(5*time.Second, func() { fmt.Fprintln(notes, "Waiting for Kafka. Nothing is lost unless this is stopped.") })
	defer slow.Stop()
	err := s.Writer.Write(ctx, batch...)
	for err != nil && stream.Temporary(err) && retry.Sleep(ctx, time.Second) {
		fmt.Fprintf(notes, "Still waiting: %v\n", err)
		// The brokers may have come back without the topic. If they have not come back, the write says so.
		_ = s.Writer.EnsureTopic(ctx, stream.Retained)
		err = s.Writer.Write(ctx, batch...)
	}
	if err == nil && !slow.Stop() {
		fmt.Fprintln(notes, "Kafka is taking records again.")
	}
	return err
}

// pacer ties the time of the first step to the moment at which it was sent,
// so that small delays do not add up.
type pacer struct {
	speed float64
	first step.Time
	start time.Time
}

// wait returns how long it is until the record is due.
func (p *pacer) wait(record *step.Record, now func() time.Time) time.Duration {
	if p.speed == 0 || record.Op != step.OpStep {
		return 0
	}
	if p.start.IsZero() {
		p.first = record.TargetTime
		p.start = now()
	}
	const longest = 1 << 62 // nanoseconds; more would overflow
	due := min(max(0, float64(record.TargetTime-p.first)*float64(time.Microsecond)/p.speed), longest)
	return time.Duration(due) - now().Sub(p.start)
}
