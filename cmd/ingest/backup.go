package main

import (
	"context"
	"fmt"
	"log/slog"
)

type backupCommand struct {
	Dir string `arg:"" help:"A new or empty directory."`
}

func (*backupCommand) Help() string {
	return `A running service writes the copy itself, and reads on meanwhile. On the same file system the copy shares the large files, so move it elsewhere to survive a lost disk.

Examples:

  ingest backup /backups/ingest-monday`
}

func (c *backupCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	status, err := r.operator(log).Backup(ctx, c.Dir)
	if err == nil {
		fmt.Printf("Backed up %d votes to %s.\n", status.Votes, c.Dir)
	}
	return err
}
