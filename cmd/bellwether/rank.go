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
	"bellwether/internal/question"
	"bellwether/internal/tools/graphs"
	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/steplog"
)

type rankCommand struct {
	listFlags
	Weights string      `group:"Seeds" placeholder:"SET.json" help:"Use the weights of this set in place of learning, and its settings where you give none."`
	Series  seriesFlags `embed:""`
}

func (*rankCommand) Help() string {
	return `Gives the seeds that the services would publish for the same steps and settings.

Examples:

  bellwether rank steps.csv
  bellwether rank steps.csv.gz --k 10 --half-life 12h --ahead 1h --format json
  bellwether rank steps.csv --from 2026-03-02 --to 2026-03-09 --every 1d --k 5
  bellwether rank steps.csv --weights set.json
  bellwether rank steps.csv --tag kites --at 2026-03-05
  bellwether rank steps.csv --config bellwether.yaml --view sport
  bellwether rank --url http://127.0.0.1:8080 --view sport`
}

func (c *rankCommand) Run(ctx context.Context, command *kong.Context) error {
	weights, err := c.readWeights(ctx, command)
	if err != nil {
		return fmt.Errorf("weights: %w", err)
	}
	return c.ask(ctx, command, asking{Question: question.Rank, series: c.Series, weights: weights})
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
	model, decay := &c.Model, &c.Decay
	if !given("k") && set.Model.K != 0 {
		model.K = set.Model.K
	}
	if !given("beta") && set.Model.K != 0 {
		model.Beta = &set.Model.Beta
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
