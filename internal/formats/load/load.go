// Package load reads whole files of records, for the commands that run without Kafka.
package load

import (
	"context"
	"errors"
	"fmt"
	"io"

	"bellwether/config"
	"bellwether/internal/formats/decode"
	"bellwether/internal/formats/input"
	"bellwether/internal/process/progress"
	"bellwether/pkg/dataset"
	"bellwether/pkg/step"
)

// Steps is [Read] for a caller that goes on to work with the steps' dates. It points out stray ones.
func Steps(ctx context.Context, paths []string, options config.Files, stderr io.Writer) (*dataset.Log, error) {
	log, err := Read(ctx, paths, options, stderr)
	if err == nil {
		warnOfStrays(log.Span(), stderr)
	}
	return log, err
}

// Dataset is [Steps] as plain lists.
func Dataset(ctx context.Context, paths []string, options config.Files, stderr io.Writer) (*dataset.Set, error) {
	log, err := Steps(ctx, paths, options, stderr)
	if err != nil {
		return nil, err
	}
	return log.Set(), nil
}

// Read reads the files of follows and then those of steps, with a progress
// bar, and writes an account of their rows to stderr. It fails if they hold no
// record, or if too many rows are refused.
func Read(ctx context.Context, paths []string, options config.Files, stderr io.Writer) (*dataset.Log, error) {
	files, size, err := input.List(paths, options)
	if err != nil {
		return nil, err
	}
	r := reader{log: &dataset.Log{KeepStrays: options.KeepStrays}, deletions: map[string][]step.Record{}}
	bar := progress.New("reading", size)
	var read, refused [2]int // of steps and of follows, so that a large graph cannot hide bad steps
	for _, file := range files {
		before, kind := r.report, 0
		if file.Follows {
			kind = 1
		}
		err = r.read(ctx, &file, bar)
		if err != nil {
			break
		}
		read[kind] += r.report.Read - before.Read
		refused[kind] += r.report.Refused - before.Refused
	}
	_ = bar.Finish() // it only draws
	if err != nil {
		return nil, err
	}
	r.settle(options.Reroute)
	if !options.Reroute && !options.SourceOptional && r.log.AllStars() {
		fmt.Fprintln(stderr, "Every cascade is a star: all its reshares name one account, as on X and Mastodon, so who passed it on is not known. "+
			"With a follow graph, --follows FILE --reroute infers that.")
	}
	r.report.Print(stderr)
	for kind := range read {
		if err := input.CheckRefusals(refused[kind], read[kind], options.KeepGoing); err != nil {
			return nil, err
		}
	}
	if r.log.Uncredited > 0 && !hasSteps(r.log) {
		return nil, errors.New("no one took part after an account that they follow; check that the log and the follows use the same ids, and that target follows source")
	}
	if r.report.OnlySelfSteps() {
		return nil, errors.New("every step is from an account to itself; check that the source is the account that was reshared, and the target the one that reshared it")
	}
	if r.log.Len() == 0 {
		return nil, errors.New("the input holds no steps")
	}
	return r.log, nil
}

func hasSteps(log *dataset.Log) bool {
	for record := range log.Records() {
		if record.Op == step.OpStep {
			return true
		}
	}
	return false
}

// reader adds the rows of files to a log.
type reader struct {
	log       *dataset.Log
	report    input.Report
	records   []*step.Record           // a buffer
	deletions map[string][]step.Record // by id; see [decode.Deletion]
}

func (r *reader) read(ctx context.Context, file *input.File, bar io.Writer) error {
	before := r.report.Read
	file.Progress = bar
	err := file.Scan(ctx, func(rows []input.Row) error {
		r.addRows(rows)
		return nil
	})
	switch {
	case err != nil:
		return err
	case file.Follows && r.report.Read == before:
		return fmt.Errorf("%s holds no follows", file.Name())
	}
	return nil
}

func (r *reader) addRows(rows []input.Row) {
	records := r.records[:0]
	for i := range rows {
		row := &rows[i]
		if deletion, ok := errors.AsType[*decode.Deletion](row.Err); ok {
			r.report.Read++
			r.deletions[deletion.ID] = deletion.AccountOps
		} else if r.report.Count(row) {
			records = append(records, &row.Record)
		}
	}
	r.log.Add(records...)
	r.records = records
}

// settle ends the reading, and completes the report.
func (r *reader) settle(reroute bool) {
	l := r.log
	if len(r.deletions) > 0 {
		l.Delete(r.deletions)
	}
	l.Settle(reroute)
	r.report.Repeated, r.report.SelfSteps, r.report.Removed, r.report.Uncredited = l.Repeated, l.SelfSteps, l.Removed, l.Uncredited
}
