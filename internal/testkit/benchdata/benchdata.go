// Package benchdata gives benchmarks their steps: generated, or from a real file.
// Importing it adds the flags -steps and -file to a test.
package benchdata

import (
	"flag"
	"io"
	"iter"
	"slices"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/formats/load"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

// The flags.
var (
	Steps   = flag.Int("steps", 2_000_000, "generated steps in a benchmark")
	density = flag.Float64("density", 12, "generated steps for each account; 33 gives 2 million steps the size of the graph in Zhou's paper")
	File    = flag.String("file", "", "file of steps for a benchmark, in place of generated ones")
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
	options := config.Files{Input: config.Input{InputFormat: "auto"}, DateOrder: "auto"}
	log, err := load.Read(b.Context(), []string{*File}, options, io.Discard)
	if err != nil {
		b.Fatal(err)
	}
	log.SortByTime()
	records := slices.DeleteFunc(slices.Collect(log.Records()), func(r step.Record) bool { return r.Op != step.OpStep })
	if len(records) == 0 {
		b.Fatalf("%s holds no steps", *File)
	}
	held := int(share * float64(len(records)))
	horizon := time.Duration(records[held].TargetTime-records[0].TargetTime) * time.Microsecond
	return Stream{slices.Values(records), held, config.Decay{Tau: config.DefaultHalfLife, HalfLife: duration.Duration(horizon / 7)}}
}

// AccountsFor returns how many accounts a week of so many steps has.
func AccountsFor(steps int) int { return max(2, int(float64(steps)/(*density))) }
