package main

import (
	"context"
	"fmt"
	"os"

	"bellwether/internal/formats/graphfile"
	"bellwether/internal/formats/input"
	"bellwether/internal/process/cli"
	"bellwether/internal/render"
	"bellwether/pkg/engine"
)

type planCommand struct {
	Costs  string    `required:"" placeholder:"CSV" help:"The candidates, with the columns id and cost. Only they are chosen."`
	Budget float64   `required:"" placeholder:"N" help:"The most that the chosen accounts may cost together."`
	Format string    `default:"table" enum:"table,json,csv" help:"Write ${enum}."`
	From   viewFlags `embed:""`
}

func (*planCommand) Help() string {
	return engine.PlanNote + `

Examples:

  bellwether plan steps.csv --costs costs.csv --budget 5000
  bellwether plan steps.csv --costs costs.csv --budget 5000 --ahead 24h --format json`
}

func (c *planCommand) Run(ctx context.Context) error {
	offers, err := graphfile.Costs(ctx, c.Costs)
	if err != nil {
		return fmt.Errorf("costs: %w", err)
	}
	if err := engine.CheckOffers(offers, c.Budget); err != nil {
		return cli.Usagef("%w", err)
	}
	view, err := c.From.load(ctx)
	if err != nil {
		return err
	}
	r, err := view.open(ctx, view.Choice())
	if err != nil {
		return err
	}
	plan, err := r.Plan(ctx, offers, c.Budget)
	if err != nil {
		return err
	}
	if plan.View = view.Name; len(plan.Unknown) > 0 {
		fmt.Fprintf(os.Stderr, "leaving out %s that no step names; the first is %q\n", input.Plural(len(plan.Unknown), "candidate"), plan.Unknown[0])
	}
	return render.Plan(os.Stdout, c.Format, &plan)
}
