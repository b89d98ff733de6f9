package main

import (
	"context"
	"fmt"
	"os"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/process/cputime"
	"bellwether/internal/process/progress"
	"bellwether/internal/tools/graphs"
)

type solveCommand struct {
	K         int        `default:"50" help:"How many seeds to choose."`
	Epsilon   float64    `default:"0.02" help:"The seeds reach at least 1 - 1/e - epsilon of the best spread. Smaller is better and slower."`
	Algorithm string     `default:"sampling" enum:"sampling,monte-carlo" help:"Reverse-reachable sampling, or the far slower monte-carlo greedy."`
	Runs      int        `default:"10000" help:"Simulations behind each gain of monte-carlo."`
	On        graphFlags `embed:""`
}

func (*solveCommand) Help() string {
	return `Chooses seeds with no limit on hops. An edge list has a row "SOURCE TARGET" or "SOURCE TARGET PROBABILITY" for each edge along which things pass.

Examples:

  bellwether solve edges.txt
  bellwether solve edges.txt --undirected --diffusion lt --k 200
  bellwether solve edges.txt --probabilities 0.01 --algorithm monte-carlo
  bellwether solve steps.csv --model paper --format json
  bellwether solve http://127.0.0.1:8080`
}

func (c *solveCommand) Validate() error {
	if err := checkSearch(c.K, c.Epsilon); err != nil {
		return err
	}
	return checkRuns(c.Runs)
}

func (c *solveCommand) Run(ctx context.Context) error {
	g, _, err := c.On.load(ctx)
	if err != nil {
		return err
	}
	if c.K > g.Accounts() {
		fmt.Fprintf(os.Stderr, "k is %d, so all %d accounts are seeds\n", c.K, g.Accounts())
	}
	cpu := cputime.Start()
	result, err := c.solve(ctx, g)
	if err != nil {
		return err
	}
	result.CPUSeconds = cpu()
	return result.Write(os.Stdout, os.Stderr, c.On.Format)
}

func (c *solveCommand) solve(ctx context.Context, g *graphs.Graph) (*graphs.Result, error) {
	if c.Algorithm == "monte-carlo" {
		bar := progress.New("choosing", int64(min(c.K, g.Accounts())))
		defer bar.Close()
		options := c.On.Random.options(c.On.Diffusion, bar)
		seeds, err := diffusion.MonteCarlo(ctx, g.Graph, c.K, c.Runs, options)
		result := g.Result(options, seeds)
		result.Runs = c.Runs
		return result, err
	}
	bar := progress.New("sampling", -1)
	defer bar.Close()
	options := c.On.Random.options(c.On.Diffusion, bar)
	solution, err := diffusion.Solve(ctx, g.Graph, c.K, c.Epsilon, options)
	result := g.Result(options, solution.Seeds)
	result.Epsilon, result.Samples, result.Bound = c.Epsilon, solution.Samples, solution.Bound
	return result, err
}
