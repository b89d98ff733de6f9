// Package benchdata gives benchmarks their steps: generated, or from a real file.
// Importing it adds the flags -steps and -file to a test.
package benchdata

import (
	"cmp"
	"flag"
	"iter"
	"slices"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/input"
	"bellwether/internal/synth"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

// The flags.
var (
	Steps = flag.Int("steps", 2_020_000, "generated steps in a benchmark; the default gives about 1.63M edges")
	File  = flag.String("file", "", "file of steps for a benchmark, in place of generated ones")
)

// Stream is steps of which the first Held fill one horizon, so that the rest make some expire.
type Stream struct {
	Steps iter.Seq[step.Record]
	Held  int
	Decay config.Decay
}

// Generated is an endless stream, with the default settings.
func Generated(accounts, held int) Stream {
	return Stream{synth.Week(accounts, held, 1).Steps(), held, config.Decay{Tau: config.DefaultHalfLife, HalfLife: config.DefaultHalfLife}}
}

// Recorded is the steps of [File] in order of time, with the half-life that holds this share of them.
func Recorded(b *testing.B, share float64) Stream {
	var records []step.Record
	file := input.File{Path: *File, Options: config.Files{Input: config.Input{InputFormat: "auto"}, DateOrder: "auto"}}
	err := file.Scan(b.Context(), func(rows []input.Row) error {
		for _, row := range rows {
			if row.Err == nil && row.Record.Op == step.OpStep {
				records = append(records, row.Record)
			}
		}
		return nil
	})
	if err != nil || len(records) == 0 {
		b.Fatalf("%d steps were read from %s: %v", len(records), *File, err)
	}
	slices.SortStableFunc(records, func(a, b step.Record) int { return cmp.Compare(a.TargetTime, b.TargetTime) })
	held := int(share * float64(len(records)))
	horizon := time.Duration(records[held].TargetTime-records[0].TargetTime) * time.Microsecond
	return Stream{slices.Values(records), held, config.Decay{Tau: config.DefaultHalfLife, HalfLife: duration.Duration(horizon / 7)}}
}
