package main

import (
	"context"
	"fmt"
	"log/slog"
)

type rebuildCommand struct {
	AcceptLoss bool `env:"-" help:"Rebuild even if the log no longer has steps that the store does."`
}

func (*rebuildCommand) Help() string {
	return `Stop the service first, and give this command the settings that it will have. Follows and erasures are kept. It refuses if the log no longer has steps that still count.

Examples:

  ingest rebuild --half-life 6h && ingest --half-life 6h
  ingest rebuild --accept-loss`
}

func (c *rebuildCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	params, err := r.operator(log).Rebuild(ctx, c.AcceptLoss)
	if err == nil {
		fmt.Printf("The store has no votes now. Start ingest with --tau %v --half-life %v --horizon %v to read %s again.\n",
			params.Tau, params.HalfLife, params.Horizon, r.Settings.Topic)
	}
	return err
}
