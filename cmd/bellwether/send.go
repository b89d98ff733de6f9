package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/process/cli"
	"bellwether/internal/tools/send"
	"bellwether/pkg/stream"
)

// inputTopic holds the flags of a command that writes to the topic that ingest reads.
type inputTopic struct {
	Topic string       `default:"diffusion-steps" help:"Topic to write to. It is created if need be."`
	Kafka config.Kafka `embed:""`
}

func (t inputTopic) writer() (*stream.Writer, error) {
	cluster, err := t.Kafka.Cluster()
	if err != nil {
		return nil, err
	}
	return cluster.Writer(t.Topic)
}

type sendCommand struct {
	Paths []string     `arg:"" optional:"" name:"file" help:"Files to send; - is standard input."`
	Speed float64      `placeholder:"N" help:"Replay in order of time, N times as fast as it happened. By default, send at once."`
	Group string       `default:"bellwether" group:"Kafka" help:"The ingesters' consumer group, which is asked for their clock to warn of steps that will not count."`
	Files config.Files `embed:"" group:"Input"`
	To    inputTopic   `embed:"" group:"Kafka"`
}

func (*sendCommand) Help() string {
	return `Files are checked whole before anything is sent. A pipe that is named last is sent as it comes. Sending twice is harmless. Once it has begun, it waits out any outage of Kafka's.

Examples:

  bellwether send steps.csv.gz --follows follows.csv
  bellwether send last-week.parquet --speed 3600 --brokers kafka-1:9092
  tail -F reshares.jsonl | bellwether send -`
}

func (c *sendCommand) Run(ctx context.Context) error {
	if len(c.Paths)+len(c.Files.Follows) == 0 {
		return cli.Usagef("name a file to send, or - for standard input")
	}
	if !(c.Speed >= 0) {
		return cli.Usagef("speed is %v; it must be above 0, such as 60 for an hour a minute", c.Speed)
	}
	writer, err := c.To.writer()
	if err != nil {
		return err
	}
	defer writer.Close()
	cluster, _ := c.To.Kafka.Cluster() // the writer has shown that it is sound
	sender := send.Sender{Writer: writer, Speed: c.Speed, Notes: os.Stderr, Clock: send.WatchClock(ctx, cluster, c.Group, c.To.Topic, os.Stderr)}
	err = sender.Files(ctx, c.Paths, c.Files, os.Stderr)
	sender.Clock.Finish()
	if err == nil || sender.Sent > 0 {
		fmt.Printf("%s sent to %s\n", input.Plural(sender.Sent, "record"), c.To.Topic)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("stopped before the end of the input")
	}
	return err
}
