package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"bellwether/internal/formats/input"
	"bellwether/internal/process/cli"
	"bellwether/internal/process/progress"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/step"
)

type generateCommand struct {
	Accounts int    `default:"10000" help:"How many accounts there are."`
	Steps    int    `default:"100000" help:"How many steps to write."`
	Seed     uint64 `default:"1" help:"The same seed gives the same steps."`
	Scenes   bool   `help:"Add handles, communities, topics that come and go, and a ring, as the demo has."`
	Format   string `default:"jsonl" enum:"jsonl,csv" help:"Write ${enum}."`
}

func (*generateCommand) Help() string {
	return `Writes a week of made-up cascades over a power-law follow graph, tagged news, sport or music, with influencers who rise and fade. Every account's name begins "synthetic-".

Examples:

  bellwether generate | bellwether rank -
  bellwether generate --accounts 100000 --steps 2000000 --format csv > steps.csv`
}

func (c *generateCommand) Run(ctx context.Context) error {
	if c.Accounts < 2 || c.Accounts > synth.MaxAccounts || c.Steps < 1 {
		return cli.Usagef("accounts must be from 2 to %d, and steps at least 1", synth.MaxAccounts)
	}
	made := synth.Week(c.Accounts, c.Steps, c.Seed)
	made.Scenes = c.Scenes
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan []step.Record, 4)
	go c.send(ctx, made, batches)
	steps := func(yield func(step.Record) bool) {
		bar := progress.New("generating", int64(c.Steps))
		defer bar.Close()
		for batch := range batches {
			for _, r := range batch {
				if !yield(r) {
					return
				}
			}
			_ = bar.Add(len(batch)) // it only draws
		}
	}
	var err error
	if c.Format == "csv" {
		err = input.WriteCSVLike(os.Stdout, made.First(1), steps)
	} else {
		err = input.WriteJSONLines(os.Stdout, steps)
	}
	if err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	fmt.Fprintf(os.Stderr, "%d synthetic steps: made up, and no evidence about real people\n", c.Steps)
	return nil
}

// send sends the steps in batches, so that one core can make them while another writes them.
func (c *generateCommand) send(ctx context.Context, made synth.Stream, batches chan<- []step.Record) {
	const size = 4096
	defer close(batches)
	batch, left := make([]step.Record, 0, size), c.Steps
	for r := range made.First(c.Steps) {
		batch = append(batch, r)
		left--
		if len(batch) < size && left > 0 {
			continue
		}
		select {
		case batches <- batch:
			batch = make([]step.Record, 0, size)
		case <-ctx.Done():
			return
		}
	}
}
