package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/process/cli"
	"bellwether/internal/tools/doctor"
)

// kafkaPart is not validated when it is parsed, as each service's section of the settings file may complete it.
type kafkaPart config.Kafka

type doctorCommand struct {
	Format   string          `default:"table" enum:"table,json" help:"Write ${enum}; JSON has one finding a line."`
	Topic    string          `default:"diffusion-steps" help:"Topic that ingest reads."`
	Group    string          `default:"bellwether" help:"The ingesters' consumer group."`
	OutTopic string          `default:"influencer-seeds" help:"Topic that the seeder publishes to."`
	Decay    config.Decay    `embed:"" group:"Votes"`
	Input    config.Input    `embed:"" group:"Records"`
	Registry config.Registry `embed:"" group:"Schema registry"`
	Kafka    kafkaPart       `embed:"" group:"Kafka"`
}

func (*doctorCommand) Help() string {
	return `Checks the connection, the login, each right, retention, replication and the schema registry, and shows the steps
that the latest records become. It writes nothing. The exit status is 1 if a check fails.

Examples:

  bellwether doctor --config /etc/bellwether/bellwether.yaml
  bellwether doctor --brokers kafka-1:9092 --topic reshares --columns source=author.id,target=user.id`
}

// asService parses the command line again with one service's section of the settings file, which may hold a login of its own.
func asService(section string) (*doctorCommand, error) {
	parsed := new(root)
	_, err := cli.Program{Section: section}.Parse(parsed, os.Args[1:])
	return &parsed.Doctor, err
}

func (c *doctorCommand) Run(ctx context.Context, r *root) error {
	in, err := asService("ingester")
	if err != nil {
		return err
	}
	out, err := asService("seeder")
	if err != nil {
		return err
	}
	count := map[doctor.Level]int{}
	report := func(f doctor.Finding) {
		count[f.Level]++
		if ctx.Err() == nil {
			c.print(f)
		}
	}
	if r.Config != "" {
		report(checkFile[config.Ingest]("ingester", r.Config))
		report(checkFile[config.Seeder]("seeder", r.Config))
	}
	doctor.Run(ctx,
		config.Ingest{Topic: in.Topic, Group: in.Group, Decay: in.Decay, Input: in.Input, Registry: in.Registry, Kafka: config.Kafka(in.Kafka)},
		config.Seeder{OutTopic: out.OutTopic, Kafka: config.Kafka(out.Kafka)}, report)
	switch {
	case ctx.Err() != nil:
		return errors.New("stopped before the last check")
	case count[doctor.Fail] > 0:
		return fmt.Errorf("%s failed", input.Plural(count[doctor.Fail], "check"))
	case c.Format == "table":
		fmt.Printf("\nNo check failed: %d passed, and %d warned.\n", count[doctor.OK], count[doctor.Warn])
	}
	return nil
}

func checkFile[T config.Ingest | config.Seeder](section, file string) doctor.Finding {
	if _, err := cli.Service[T](section, file); err != nil {
		return doctor.Finding{Level: doctor.Fail, Check: "settings", Message: fmt.Sprintf("the %s would refuse %s: %v", section, file, err)}
	}
	return doctor.Finding{Level: doctor.OK, Check: "settings", Message: fmt.Sprintf("the %s accepts %s", section, file)}
}

func (c *doctorCommand) print(f doctor.Finding) {
	if c.Format == "json" {
		_ = json.NewEncoder(os.Stdout).Encode(f) // as with Printf below, a closed pipe ends the program
		return
	}
	fmt.Printf("%-4s  %-11s  %s\n", f.Level, f.Check, f.Message)
	for _, detail := range f.Details {
		fmt.Printf("%21s%s\n", "", detail)
	}
	if f.Fix != "" {
		fmt.Printf("%21sfix: %s\n", "", f.Fix)
	}
}
