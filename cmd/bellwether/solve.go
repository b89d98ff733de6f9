package main

import (
	"context"
	"fmt"
	"os"

	"bellwether/config"
	"bellwether/internal/cli"
	"bellwether/internal/cputime"
	"bellwether/internal/dataset"
	"bellwether/internal/diffusion"
	"bellwether/internal/engine"
	"bellwether/internal/graphfile"
	"bellwether/internal/progress"
	"bellwether/pkg/snapshot"
)

// chanceFlags are those of every command that draws random numbers on many threads.
type chanceFlags struct {
	Seed    uint64 `default:"1" help:"The same random seed gives the same answer."`
	Threads uint   `placeholder:"N" help:"Use at most this many threads. The answer does not depend on it."`
}

// graphFlags say which graph solve and simulate work on, and how things spread on it.
type graphFlags struct {
	Graph         string                  `arg:"" help:"An edge list, a file of steps, a seeder's URL, or - for standard input."`
	Diffusion     diffusion.Model         `default:"ic" enum:"ic,lt" help:"Independent cascade (ic) or linear threshold (lt)."`
	Probabilities graphfile.Probabilities `placeholder:"weighted|given|NUMBER" help:"1/in-degree, the graph's own, or one number. Default: given if there are any, else weighted."`
	Undirected    *bool                   `negatable:"" help:"Count each edge both ways. Default: only if the file's opening comment says undirected."`
	TokenFile     string                  `placeholder:"FILE" help:"File with the seeder's bearer token. Or set BELLWETHER_TOKEN."`
	Format        string                  `default:"table" enum:"table,json,csv" help:"Write ${enum}."`
	Chance        chanceFlags             `embed:""`

	Model snapshot.Model `default:"forecast" enum:"forecast,live,paper" group:"For a file of steps" help:"The model that turns steps into edges: ${enum}."`
	Beta  float64        `default:"0.05" group:"For a file of steps" help:"Drop edges with a probability below this."`
	Decay config.Decay   `embed:"" group:"For a file of steps"`
	Files config.Files   `embed:"" group:"For a file of steps"`
}

func (f *graphFlags) load(ctx context.Context) (*graphfile.Graph, config.Secret, error) {
	if err := (config.Model{Model: string(f.Model), K: 1, Beta: f.Beta}).Validate(); err != nil {
		return nil, config.Secret{}, cli.Usagef("%w", err)
	}
	token, err := config.Server{TokenFile: f.TokenFile}.Token()
	if err != nil {
		return nil, token, err
	}
	g, err := graphfile.Load(ctx, f.Graph, graphfile.Options{
		Probabilities: f.Probabilities, Undirected: f.Undirected, Token: token, Files: f.Files,
		Spec: func(data *dataset.Set) engine.Spec {
			return engine.Spec{Model: f.Model, Params: fileParams(f.Decay, f.Model, data), Beta: f.Beta}
		},
	}, os.Stderr)
	if err != nil {
		return nil, token, err
	}
	return g, token, g.Fits(f.Diffusion)
}

func (c chanceFlags) options(model diffusion.Model, bar *progress.Bar) diffusion.Options {
	return diffusion.Options{Model: model, Seed: c.Seed, Threads: int(c.Threads), Progress: func(n int) { _ = bar.Add(n) }}
}

// maxRuns keeps a slip of the finger from filling memory.
const maxRuns = 10_000_000

func checkRuns(runs int) error {
	if runs < 2 || runs > maxRuns {
		return fmt.Errorf("runs is %d; it must be from 2 to %d", runs, maxRuns)
	}
	return nil
}

func checkSearch(k int, epsilon float64) error {
	if k < 1 {
		return fmt.Errorf("k is %d; it must be at least 1", k)
	}
	if !(epsilon >= 0.001 && epsilon <= 0.5) {
		return fmt.Errorf("epsilon is %v; it must be from 0.001 to 0.5", epsilon)
	}
	return nil
}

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

func (c *solveCommand) solve(ctx context.Context, g *graphfile.Graph) (*graphfile.Result, error) {
	if c.Algorithm == "monte-carlo" {
		bar := progress.New("choosing", int64(min(c.K, g.Accounts())))
		defer bar.Close()
		options := c.On.Chance.options(c.On.Diffusion, bar)
		seeds, err := diffusion.MonteCarlo(ctx, g.Graph, c.K, c.Runs, options)
		result := g.Result(options, seeds)
		result.Runs = c.Runs
		return result, err
	}
	bar := progress.New("sampling", -1)
	defer bar.Close()
	options := c.On.Chance.options(c.On.Diffusion, bar)
	solution, err := diffusion.Solve(ctx, g.Graph, c.K, c.Epsilon, options)
	result := g.Result(options, solution.Seeds)
	result.Epsilon, result.Samples, result.Bound = c.Epsilon, solution.Samples, solution.Bound
	return result, err
}
