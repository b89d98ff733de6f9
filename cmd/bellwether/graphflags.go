package main

import (
	"context"
	"fmt"
	"os"

	"bellwether/config"
	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/process/cli"
	"bellwether/internal/process/progress"
	"bellwether/internal/tools/graphs"
	"bellwether/pkg/dataset"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
)

// randomFlags are those of every command that draws random numbers on many threads.
type randomFlags struct {
	Seed    uint64 `default:"1" help:"The same random seed gives the same answer."`
	Threads uint   `placeholder:"N" help:"Use at most this many threads. The answer does not depend on it."`
}

// graphFlags say which graph solve and simulate work on, and how things spread on it.
type graphFlags struct {
	Graph         string               `arg:"" help:"An edge list, a file of steps, a seeder's URL, or - for standard input."`
	Diffusion     diffusion.Model      `default:"ic" enum:"ic,lt" help:"Independent cascade (ic) or linear threshold (lt)."`
	Probabilities graphs.Probabilities `placeholder:"weighted|given|NUMBER" help:"1/in-degree, the graph's own, or one number. Default: given if there are any, else weighted."`
	Undirected    *bool                `negatable:"" help:"Count each edge both ways. Default: only if the file's opening comment says undirected."`
	TokenFile     string               `placeholder:"FILE" help:"File with the seeder's bearer token. Or set BELLWETHER_TOKEN."`
	Format        string               `default:"table" enum:"table,json,csv" help:"Write ${enum}."`
	Random        randomFlags          `embed:""`

	Model snapshot.Model `default:"forecast" enum:"forecast,live,paper" group:"For a file of steps" help:"The model that turns steps into edges: ${enum}."`
	Beta  *float64       `group:"For a file of steps" help:"Drop edges with a probability below this. Default: 0 under forecast, and otherwise 0.05."`
	Decay config.Decay   `embed:"" group:"For a file of steps"`
	Files config.Files   `embed:"" group:"For a file of steps"`
}

func (f *graphFlags) load(ctx context.Context) (*graphs.Graph, config.Secret, error) {
	model := config.Model{Model: string(f.Model), K: 1, Beta: f.Beta}
	if err := model.Validate(); err != nil {
		return nil, config.Secret{}, cli.Usagef("%w", err)
	}
	token, err := config.Server{TokenFile: f.TokenFile}.Token()
	if err != nil {
		return nil, token, err
	}
	g, err := graphs.Load(ctx, f.Graph, graphs.Options{
		Probabilities: f.Probabilities, Undirected: f.Undirected, Token: token, Files: f.Files,
		Spec: func(data *dataset.Set) engine.Spec {
			return engine.Spec{Model: f.Model, Params: fileParams(f.Decay, f.Model, data.Usual.HalfLife()), Beta: model.BetaOrDefault()}
		},
	}, os.Stderr)
	if err != nil {
		return nil, token, err
	}
	return g, token, g.Fits(f.Diffusion)
}

func (c randomFlags) options(model diffusion.Model, bar *progress.Bar) diffusion.Options {
	return diffusion.Options{Model: model, Seed: c.Seed, Threads: int(c.Threads), Progress: func(n int) { _ = bar.Add(n) }}
}

// maxRuns keeps a mistyped number from filling memory.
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
