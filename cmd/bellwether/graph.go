package main

import (
	"context"
	"fmt"
	"os"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/formats/input"
	"bellwether/internal/process/cli"
	"bellwether/internal/render"
)

type graphCommand struct {
	Nodes int       `default:"1000" help:"How many accounts to include: the seeds, and then those with the most ties."`
	From  viewFlags `embed:""`
}

func (*graphCommand) Help() string {
	return `Writes a GEXF file, with each account's handle, community and gain. An edge leads from an account to one that
reshared it, and its weight is the number of times.

Examples:

  bellwether graph steps.csv > graph.gexf
  bellwether graph steps.csv --nodes 20000 > large.gexf`
}

func (c *graphCommand) Run(ctx context.Context) error {
	if c.Nodes < 1 {
		return cli.Usagef("nodes is %d; it must be at least 1", c.Nodes)
	}
	view, err := c.From.load(ctx)
	if err != nil {
		return err
	}
	partition, err := communities.Find(ctx, view.steps())
	if err != nil {
		return err
	}
	r, err := view.open(ctx, view.Choice())
	if err != nil {
		return err
	}
	drawing := partition.Drawing(r.Seeds().Seeds, c.Nodes)
	fmt.Fprintf(os.Stderr, "writing %s and %s\n", input.Plural(len(drawing.Nodes), "account"), input.Plural(len(drawing.Edges), "edge"))
	return render.GEXF(os.Stdout, drawing)
}
