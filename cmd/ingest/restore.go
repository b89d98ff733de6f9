package main

import (
	"context"
	"fmt"
	"log/slog"
)

type restoreCommand struct {
	Dir string `arg:"" help:"A directory that backup wrote."`
}

func (*restoreCommand) Help() string {
	return `Stop the service first. The backup is verified before anything is replaced, and erasures made since it are kept.

Examples:

  ingest restore /backups/ingest-monday
  ingest restore /backups/ingest-monday --data-dir data/second`
}

func (c *restoreCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	status, err := r.operator(log).Restore(ctx, c.Dir)
	if err == nil {
		fmt.Printf("Restored %d votes to %s. Start ingest to read on from the offsets of the backup.\n", status.Votes, r.Settings.DataDir)
	}
	return err
}
