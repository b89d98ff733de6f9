package main

import (
	"context"
	"fmt"
	"log/slog"
)

type resumeCommand struct{}

func (*resumeCommand) Help() string {
	return `Run it when ingest has stopped because retention passed its offsets, a log was truncated, or the topic or cluster was replaced. The partitions concerned are marked as partial until the gap is older than the horizon.

Examples:

  ingest resume --config bellwether.yaml && ingest --config bellwether.yaml`
}

func (*resumeCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	done, err := r.operator(log).Resume(ctx)
	for _, line := range done {
		fmt.Println(line)
	}
	if err == nil {
		fmt.Println("The log goes on from every stored offset. Start ingest again.")
	}
	return err
}
