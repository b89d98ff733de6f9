package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"bellwether/internal/evaluate/study"
	"bellwether/internal/evaluate/study/traits"
	"bellwether/internal/process/cli"
	"bellwether/internal/process/progress"
	"bellwether/internal/tools/graphs"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/voting"
)

type empiricalCommand struct {
	Paths      []string        `arg:"" optional:"" name:"graph" help:"Edge lists or files of steps to study, besides the generated graphs."`
	Accounts   int             `default:"5000" help:"The size of the two generated graphs, or 0 to leave them out."`
	Undirected *bool           `negatable:"" help:"Count each edge both ways. Default: only if a file's opening comment says undirected."`
	Experiment experimentFlags `embed:""`
	Report     reportFlags     `embed:""`
}

func (*empiricalCommand) Help() string {
	return `Gives each graph made-up influence and susceptibility in the paper's eight patterns, and measures what seeds chosen under the usual assumptions lose. A small-world and a preferential-attachment graph are generated.

Examples:

  bellwether study empirical --accounts 1000 --k 20 --draws 3
  bellwether study empirical ca-HepTh.txt wiki-Vote.txt --out reports`
}

func (c *empiricalCommand) Validate() error {
	const most = 1_000_000
	switch {
	case c.Accounts == 0 && len(c.Paths) == 0:
		return fmt.Errorf("accounts is 0, so a graph must be named")
	case c.Accounts != 0 && (c.Accounts < traits.MinAccounts || c.Accounts > most):
		return fmt.Errorf("accounts is %d; it must be 0, or from %d to %d", c.Accounts, traits.MinAccounts, most)
	}
	return c.Experiment.check()
}

func (c *empiricalCommand) Run(ctx context.Context) error {
	return c.Report.publish("empirical", c.Paths, func() (*study.Report, error) {
		graphs, err := c.graphs(ctx)
		if err != nil {
			return nil, err
		}
		e := study.Empirical{Settings: c.Experiment.settings()}
		for _, g := range graphs {
			if err := e.Fits(g); err != nil {
				return nil, cli.Usagef("%w", err)
			}
		}
		for i, g := range graphs {
			start := time.Now()
			bar := progress.New(g.Name, int64(e.Steps()))
			err := e.Add(ctx, g, func() { _ = bar.Add(1) })
			_ = bar.Close()
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(os.Stderr, "%d of %d: %s took %.0f s\n", i+1, len(graphs), g.Name, time.Since(start).Seconds())
		}
		return e.Report(), nil
	})
}

func (c *empiricalCommand) graphs(ctx context.Context) (all []study.Graph, err error) {
	if c.Accounts > 0 {
		random := rand.New(rand.NewPCG(c.Experiment.Random.Seed, 1))
		all = []study.Graph{
			{Name: "small world", Graph: traits.SmallWorld(c.Accounts, random)},
			{Name: "preferential attachment", Graph: traits.PreferentialAttachment(c.Accounts, random)},
		}
	}
	everyPair := func(*dataset.Set) engine.Spec {
		return engine.Spec{Model: snapshot.Paper, Params: voting.Params{Tau: duration.Off, HalfLife: duration.Off, Horizon: duration.Off}}
	}
	for _, path := range c.Paths {
		g, err := graphs.Load(ctx, path, graphs.Options{Probabilities: graphs.Weighted, Undirected: c.Undirected, Spec: everyPair}, os.Stderr)
		if err != nil {
			return nil, err
		}
		all = append(all, study.Graph{Name: shortName(path), Graph: g.Graph})
	}
	return all, nil
}
