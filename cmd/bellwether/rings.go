package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"bellwether/internal/analysis/rings"
	"bellwether/internal/render"
	"bellwether/pkg/duration"
)

type ringsCommand struct {
	Format      string            `default:"table" enum:"table,json,csv,ignore" help:"Write ${enum}. The last is a view's ignore list, to copy."`
	Window      duration.Duration `default:"1m" group:"Rings" help:"How close in time two reshares of a post must be."`
	MinPosts    int               `default:"3" group:"Rings" help:"How many such posts two accounts must share."`
	MinAccounts int               `default:"3" group:"Rings" help:"The smallest ring."`
	Pairs       bool              `group:"Rings" help:"List every pair of accounts that shares so many posts, whether or not chance explains it."`
	From        viewFlags         `embed:""`
}

func (*ringsCommand) Help() string {
	return `A ring is a group that reshares the same posts within a short time of each other, far more often than chance.
That shows coordination. It does not show that the accounts are automated.

Examples:

  bellwether rings steps.csv
  bellwether rings steps.csv --window 10s --format ignore
  bellwether rings steps.csv --pairs --min-posts 2 --format csv`
}

// Validate checks the ranges.
func (c *ringsCommand) Validate() error {
	switch {
	case time.Duration(c.Window) > 24*time.Hour:
		return fmt.Errorf("window is %v; it must be at most 24h", c.Window)
	case c.MinPosts < 1:
		return fmt.Errorf("min-posts is %d; it must be at least 1", c.MinPosts)
	case c.MinAccounts < 2:
		return fmt.Errorf("min-accounts is %d; it must be at least 2", c.MinAccounts)
	case c.Pairs && c.Format == "ignore":
		return fmt.Errorf("pairs are no reason to ignore an account; leave out --pairs, or choose another format than %s", c.Format)
	}
	return nil
}

func (c *ringsCommand) Run(ctx context.Context) error {
	c.From.Files.SourceOptional = true
	view, err := c.From.load(ctx)
	if err != nil {
		return err
	}
	options := rings.Options{Window: c.Window, MinPosts: c.MinPosts, MinAccounts: c.MinAccounts}
	if c.Pairs {
		if err := render.Pairs(os.Stdout, c.Format, rings.Pairs(ctx, view.steps(), options)); err != nil {
			return err
		}
		return ctx.Err()
	}
	report, err := rings.Find(ctx, view.steps(), options)
	if err != nil {
		return err
	}
	switch c.Format {
	case "json":
		return json.NewEncoder(os.Stdout).Encode(report)
	case "csv":
		return render.RingsCSV(os.Stdout, report)
	case "ignore":
		return render.IgnoreList(os.Stdout, view.Ignore, report)
	}
	return render.Rings(os.Stdout, report)
}
