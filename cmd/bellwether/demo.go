package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"bellwether/config"
	"bellwether/internal/formats/load"
	"bellwether/internal/process/cli"
	"bellwether/internal/tools/demo"
	"bellwether/pkg/duration"
	"bellwether/pkg/snapshot"
)

type demoCommand struct {
	Paths  []string `arg:"" optional:"" name:"file" help:"Files to replay in place of synthetic data."`
	Source string   `default:"synthetic" enum:"synthetic,bluesky" help:"What to show without a file: ${enum}."`
	URL    string   `placeholder:"URL" help:"Jetstream endpoint for --source bluesky. By default, Bluesky's public one."`
	Speed  float64  `placeholder:"N" help:"Run N times as fast as real time. By default a file takes about a minute."`

	Seeding config.Seeding `embed:"" group:"Seeds"`
	Decay   config.Decay   `embed:"" group:"Votes"`
	Files   config.Files   `embed:"" group:"Input"`
	Server  config.Server  `embed:"" group:"HTTP" set:"listen=127.0.0.1:8080"`
}

func (*demoCommand) Help() string {
	return `Runs a broker, ingest and the seeder in one process, shows the top seeds here, and serves the web page. Nothing is left on disk.

Examples:

  bellwether demo
  bellwether demo steps.csv.gz --speed 3600
  bellwether demo --source bluesky`
}

func (c *demoCommand) Run(ctx context.Context, r *root, log *slog.Logger) error {
	source, err := c.source(ctx)
	if err != nil {
		return err
	}
	if snapshot.Model(c.Seeding.Model.Model).Static() {
		c.Decay.HalfLife = duration.Off
	}
	c.Decay.HalfLife = cmp.Or(c.Decay.HalfLife, source.HalfLife)
	seeding, err := c.seeding(source)
	if err != nil {
		return err
	}
	read := func(file string) (config.Seeding, error) {
		var edited root
		if _, err := program.Parse(&edited, slices.Concat([]string{"--config", file}, os.Args[1:])); err != nil {
			return config.Seeding{}, err
		}
		return edited.Demo.seeding(source)
	}
	// The services' routine lines would scroll the table away.
	if !log.Enabled(ctx, slog.LevelDebug) {
		log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	return demo.Demo{Source: source, Decay: c.Decay, Seeding: seeding, Server: c.Server, File: r.Config, Read: read}.Run(ctx, os.Stdout, log)
}

// seeding fills in the settings with what suits the source.
func (c *demoCommand) seeding(source demo.Source) (config.Seeding, error) {
	seeding := c.Seeding
	seeding.Webhooks = config.Webhooks{} // a service's settings file must not make a demo alert its team
	if c.Source == "bluesky" {
		seeding.ProfileURL = cmp.Or(seeding.ProfileURL, "https://bsky.app/profile/{id}")
		seeding.PostURL = cmp.Or(seeding.PostURL, "https://bsky.app/profile/{author}/post/{key}")
	}
	if !seeding.Views.Empty() {
		return seeding, nil
	}
	err := seeding.Views.UnmarshalText([]byte(source.Views))
	return seeding, err
}

func (c *demoCommand) source(ctx context.Context) (demo.Source, error) {
	switch {
	case !(c.Speed >= 0):
		return demo.Source{}, cli.Usagef("speed is %v; it must be above 0", c.Speed)
	case len(c.Paths) > 0 && c.Source == "bluesky":
		return demo.Source{}, cli.Usagef("give a file or --source bluesky, not both")
	case len(c.Paths) > 0:
		records, err := load.Read(ctx, c.Paths, c.Files, os.Stderr)
		if err != nil {
			return demo.Source{}, err
		}
		c.Decay.HalfLife = fileParams(c.Decay, snapshot.Model(c.Seeding.Model.Model), records.HalfLifeAt(records.Span().Middle)).HalfLife
		return demo.Replay(filepath.Base(c.Paths[0]), records, c.Speed), nil
	case c.Source == "bluesky":
		feed := (&blueskyCommand{URL: c.URL, Quotes: c.Files.Quotes}).bridge()
		if err := feed.Validate(); err != nil {
			return demo.Source{}, cli.Usagef("%w", err)
		}
		return demo.Bluesky(feed), nil
	case c.Speed != 0 && (c.Speed < 0.01 || c.Speed > 500):
		return demo.Source{}, cli.Usagef("speed is %v; for synthetic data it must be from 0.01 to 500", c.Speed)
	}
	return demo.Synthetic(cmp.Or(c.Speed, 1)), nil
}
