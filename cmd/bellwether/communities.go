package main

import (
	"context"
	"encoding/json"
	"os"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/render"
)

type communitiesCommand struct {
	Format string    `default:"table" enum:"table,json,csv" help:"Write ${enum}. The CSV has a row for every account."`
	From   viewFlags `embed:""`
}

func (*communitiesCommand) Help() string {
	return `A community is a group of accounts that mostly reshare one another. This shows which ones the seeds cover,
the largest that they miss, and its best account.

Examples:

  bellwether communities steps.csv --k 10
  bellwether communities steps.csv --format csv > accounts.csv`
}

func (c *communitiesCommand) Run(ctx context.Context) error {
	view, err := c.From.load(ctx)
	if err != nil {
		return err
	}
	partition, err := communities.Find(ctx, view.steps())
	if err != nil {
		return err
	}
	if c.Format == "csv" {
		return render.CommunitiesCSV(os.Stdout, partition)
	}
	r, err := view.open(ctx, view.Choice())
	if err != nil {
		return err
	}
	report := partition.Report(r.Seeds().Seeds, view.Exclude)
	if c.Format == "json" {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	return render.Communities(os.Stdout, report)
}
