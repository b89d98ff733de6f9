package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
)

type statusCommand struct {
	Format string `default:"table" enum:"table,json" help:"Print as ${enum}."`
}

func (*statusCommand) Help() string {
	return `While the service runs, it also shows readiness and lag.

Examples:

  ingest status --data-dir /var/lib/bellwether/ingest
  ingest status --format json`
}

func (c *statusCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	status, err := r.operator(log).Status(ctx)
	if err != nil {
		return err
	}
	if c.Format == "json" {
		return json.NewEncoder(os.Stdout).Encode(status)
	}
	return status.WriteTable(os.Stdout)
}
