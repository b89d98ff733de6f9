package main

import (
	"context"
	"os"

	"bellwether/config"
	"bellwether/internal/evaluate/study"
	"bellwether/internal/formats/load"
	"bellwether/internal/process/progress"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
)

type regimeCommand struct {
	Paths      []string        `arg:"" name:"file" help:"Files of steps, read as one; - is standard input."`
	Experiment experimentFlags `embed:""`
	Report     reportFlags     `embed:""`
	Decay      config.Decay    `embed:"" group:"Votes"`
	Files      config.Files    `embed:"" group:"Input"`
}

func (*regimeCommand) Help() string {
	return `Measures each account's influence by its forecast and its susceptibility by how much it reshares, names which of Aral and Dhillon's eight patterns they form, and measures what seeds chosen under the usual assumptions would lose.

Examples:

  bellwether study regime steps.csv
  bellwether study regime steps.csv --half-life 24h --k 50 --out reports`
}

func (c *regimeCommand) Validate() error { return c.Experiment.check() }

func (c *regimeCommand) Run(ctx context.Context) error {
	return c.Report.publish("regime", append(c.Files.Follows, c.Paths...), func() (*study.Report, error) {
		data, err := load.Dataset(ctx, c.Paths, c.Files, os.Stderr)
		if err != nil {
			return nil, err
		}
		spec := engine.Spec{Model: snapshot.Forecast, Params: fileParams(c.Decay, snapshot.Forecast, data.Usual.HalfLife())}
		r := study.Regime{Settings: c.Experiment.settings()}
		bar := progress.New("studying", int64(r.Steps()))
		defer bar.Close()
		if err := r.Run(ctx, shortName(c.Paths...), data, spec, func() { _ = bar.Add(1) }); err != nil {
			return nil, err
		}
		return r.Report(), nil
	})
}
