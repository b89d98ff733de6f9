package main

import (
	"context"
	"fmt"
	"log/slog"
)

type verifyCommand struct{}

func (*verifyCommand) Help() string {
	return `It works on a running store, an idle one or a backup. A service whose store fails the check stops.

Examples:

  ingest verify
  ingest verify --data-dir /backups/ingest-monday`
}

func (*verifyCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	status, err := r.operator(log).Verify(ctx)
	if err == nil {
		fmt.Printf("The store is sound: %d votes, %d follows, %d erasures.\n", status.Votes, status.Follows, status.Erasures)
	}
	return err
}
