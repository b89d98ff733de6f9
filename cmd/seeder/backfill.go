package main

import (
	"context"
	"os"

	"bellwether/config"
	"bellwether/internal/formats/load"
	"bellwether/internal/process/cli"
	"bellwether/internal/process/memory"
	"bellwether/internal/seeder"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
)

type backfillCommand struct {
	Paths []string          `arg:"" name:"file" help:"Files of old steps; - is standard input."`
	Every duration.Duration `placeholder:"DURATION" help:"Time between two sets. Default: a round period that gives at most 50, or else 1d."`
	Decay config.Decay      `embed:"" group:"Votes"`
	Files config.Files      `embed:"" group:"Input"`
}

func (*backfillCommand) Help() string {
	return `Stores in --data-dir, for every view, the sets that "bellwether rank --at" gives at round times. Stop the seeder first.
It needs no Kafka. Unless the half-life, the horizon or tau is set, it takes them from a running ingester, or else uses the defaults.

Example:

  seeder backfill --config bellwether.yaml march.csv.gz`
}

func (c *backfillCommand) Run(ctx context.Context, r *root) error {
	if c.Every == duration.Off {
		return cli.Usagef("every cannot be off")
	}
	limit, err := memory.Limit(r.Settings.Memory)
	if err != nil {
		return err
	}
	backfill := seeder.Backfill{
		Settings: r.Settings, Every: c.Every, Notes: os.Stderr,
		Params: c.Decay.Params(config.DefaultHalfLife), Ask: c.Decay == config.Defaults[config.Ingest]().Decay,
		Load: func() (*dataset.Log, error) { return load.Steps(ctx, c.Paths, c.Files, os.Stderr) },
	}
	return memory.Within(limit, func() error { return backfill.Run(ctx) })
}
