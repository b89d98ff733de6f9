package main

import (
	"context"
	"fmt"
	"os"

	"bellwether/internal/render"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
)

type trendsCommand struct {
	Format string      `default:"table" enum:"table,json,csv" help:"Write ${enum}."`
	Limit  int         `default:"10" help:"How many items each list has at most."`
	Period periodFlags `embed:""`
	From   viewFlags   `embed:""`
}

func (*trendsCommand) Help() string {
	return `Lists the posts and tags that are expected to reach most accounts next, and the posts, tags and accounts that are rising most against their own past. A post is a step's cascade. Every count is of distinct accounts.

Examples:

  bellwether trends steps.csv
  bellwether trends steps.csv --half-life 6h --ahead 1h --format json
  bellwether trends steps.csv --from 2026-03-02 --every 1d --limit 3`
}

func (c *trendsCommand) Validate() error {
	if c.Limit < 1 || c.Limit > engine.MaxTrends {
		return fmt.Errorf("limit is %d; it must be from 1 to %d", c.Limit, engine.MaxTrends)
	}
	return c.Period.Validate()
}

func (c *trendsCommand) Run(ctx context.Context) error {
	view, err := c.From.load(ctx)
	if err != nil {
		return err
	}
	var trender engine.Trender
	out := render.Series{Out: os.Stdout, Format: c.Format, Timed: c.Period.series()}
	return view.answer(ctx, c.Period, view.Choice(), func(at step.Time, r *engine.Reader) error {
		trends, err := trender.Trends(ctx, r, c.Limit)
		if err != nil {
			return err
		}
		return out.Trends(at, &trends)
	})
}
