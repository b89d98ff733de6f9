package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"bellwether/config"
	"bellwether/internal/process/cli"
	"bellwether/internal/render"
	"bellwether/internal/tools/graphs"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

type rankCommand struct {
	Format  string      `default:"table" enum:"table,json,csv" help:"Write ${enum}."`
	Weights string      `group:"Seeds" placeholder:"SET.json" help:"Use the weights of this set in place of learning, and its settings where you give none."`
	Period  periodFlags `embed:""`
	From    viewFlags   `embed:""`
}

func (*rankCommand) Help() string {
	return `Gives the seeds that the services would publish for the same steps and settings.

Examples:

  bellwether rank steps.csv
  bellwether rank steps.csv.gz --k 10 --half-life 12h --ahead 1h --format json
  bellwether rank steps.csv --from 2026-03-02 --to 2026-03-09 --every 1d --k 5
  bellwether rank steps.csv --weights set.json
  bellwether rank steps.csv --model paper --follows follows.csv
  bellwether rank steps.csv --config bellwether.yaml --view sport`
}

func (c *rankCommand) Validate() error { return c.Period.Validate() }

func (c *rankCommand) Run(ctx context.Context, command *kong.Context) error {
	weights, err := c.readWeights(ctx, command)
	if err != nil {
		return fmt.Errorf("weights: %w", err)
	}
	view, err := c.From.load(ctx)
	if err != nil {
		return err
	}
	choice := view.Choice()
	choice.Weights = weights
	out := render.Series{Out: os.Stdout, Format: c.Format, Timed: c.Period.series()}
	return view.answer(ctx, c.Period, choice, func(at step.Time, r *engine.Reader) error {
		set := r.Seeds()
		set.View = view.Name
		return out.Set(at, &set)
	})
}

// readWeights returns those of --weights, and takes over the settings that they were learned under.
func (c *rankCommand) readWeights(ctx context.Context, command *kong.Context) (map[steplog.Subject]forecast.Weights, error) {
	if c.Weights == "" {
		return nil, nil
	}
	set, err := graphs.Set(ctx, c.Weights, config.Secret{})
	if err != nil {
		return nil, err
	}
	weights, err := forecast.ParseWeights(set.Model.Weights)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; it must be a set that the forecast model made", c.Weights, err)
	}
	given := func(name string) bool {
		_, inEnvironment := os.LookupEnv("BELLWETHER_" + strings.ToUpper(name))
		return inEnvironment || slices.ContainsFunc(command.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name })
	}
	model, decay := &c.From.Model, &c.From.Decay
	if !given("k") && set.Model.K != 0 {
		model.K = set.Model.K
	}
	if !given("beta") && set.Model.K != 0 {
		model.Beta = set.Model.Beta
	}
	if !given("tau") && set.Model.Tau != 0 {
		decay.Tau = set.Model.Tau
	}
	for name, setting := range map[string][2]*duration.Duration{
		"half-life": {&decay.HalfLife, &set.Model.HalfLife}, "horizon": {&decay.Horizon, &set.Model.Horizon}, "ahead": {&model.Ahead, &set.Model.Ahead},
	} {
		switch ours, theirs := setting[0], *setting[1]; {
		case *ours == 0:
			*ours = theirs
		case *ours != theirs && theirs != 0 && name != "horizon":
			return nil, cli.Usagef("they were learned with the %s %v, and mean nothing with %v", name, theirs, *ours)
		}
	}
	if set.Model.Name != "" && model.Model != set.Model.Name {
		return nil, cli.Usagef("they are for the model %s, not %s", set.Model.Name, model.Model)
	}
	return map[steplog.Subject]forecast.Weights{steplog.Accounts: weights}, nil
}
