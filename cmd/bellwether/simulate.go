package main

import (
	"context"
	"fmt"
	"os"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/process/cli"
	"bellwether/internal/process/cputime"
	"bellwether/internal/process/progress"
)

type simulateCommand struct {
	Seeds string     `required:"" placeholder:"FILE|URL|ID,…" help:"The seeds: the output of solve or rank, a seeder's URL, a list of ids, or - for standard input."`
	Runs  int        `placeholder:"N" help:"How many cascades to run. Default: enough for about 0.25% either way, from 1,000 to 100,000."`
	On    graphFlags `embed:""`
}

func (*simulateCommand) Help() string {
	return `Gives the mean number of accounts that the seeds reach, themselves included, with a 95% confidence interval. It is a model's figure, not a forecast: the interval covers only the randomness of the simulation.

Examples:

  bellwether simulate edges.txt --seeds 17,42,108
  bellwether rank steps.csv --format json | bellwether simulate steps.csv --seeds -
  bellwether simulate http://127.0.0.1:8080 --seeds http://127.0.0.1:8080 --diffusion lt`
}

func (c *simulateCommand) Validate() error {
	if c.Runs == 0 {
		return nil
	}
	return checkRuns(c.Runs)
}

func (c *simulateCommand) Run(ctx context.Context) error {
	if c.Seeds == "-" && c.On.Graph == "-" {
		return cli.Usagef("standard input can hold the graph or the seeds, not both")
	}
	g, token, err := c.On.load(ctx)
	if err != nil {
		return err
	}
	accounts, unknown, err := g.Seeds(ctx, c.Seeds, token)
	if err != nil {
		return err
	}
	if len(unknown) > 0 {
		fmt.Fprintf(os.Stderr, "%d of %d seeds are not in the graph and count for nothing: %q\n",
			len(unknown), len(unknown)+len(accounts), unknown[:min(10, len(unknown))])
	}
	cpu := cputime.Start()
	bar := progress.New("simulating", -1)
	options := c.On.Random.options(c.On.Diffusion, bar)
	simulator, runs := diffusion.NewSimulator(g.Graph, options), c.Runs
	if runs == 0 {
		runs, err = simulator.Runs(ctx, accounts)
		if err != nil {
			return err
		}
	}
	bar.ChangeMax(runs)
	spread, seeds, err := simulator.Spread(ctx, accounts, runs)
	_ = bar.Close()
	if err != nil {
		return err
	}
	result := g.Result(options, seeds)
	result.Runs = runs
	result.Unknown = unknown
	result.CPUSeconds = cpu()
	result.Interval = []float64{spread.Mean - spread.Margin, spread.Mean + spread.Margin}
	return result.Write(os.Stdout, os.Stderr, c.On.Format)
}
