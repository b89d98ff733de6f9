package config

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"bellwether/pkg/duration"
)

// The default of an ingester's memory, and the least for either service.
const (
	DefaultMemory Size = 1 << 30
	MinMemory     Size = 128 << 20
)

// Ingest holds the settings of the ingester.
type Ingest struct {
	Topic          string            `default:"diffusion-steps" help:"Topic to read steps from."`
	Group          string            `default:"bellwether" help:"Consumer group. Ingesters in one group share the partitions."`
	DataDir        string            `default:"data/ingest" help:"Directory of the store."`
	Memory         Size              `default:"1GiB" help:"Memory that the process keeps within, however large the store."`
	SessionTimeout duration.Duration `default:"20s" help:"How long the group waits for an ingester that has stopped before it moves its partitions."`

	Decay    Decay    `embed:"" group:"Votes"`
	Input    Input    `embed:"" group:"Records"`
	Registry Registry `embed:"" group:"Schema registry"`
	Kafka    Kafka    `embed:"" group:"Kafka"`
	Server   Server   `embed:"" group:"HTTP" set:"listen=127.0.0.1:7070"`
}

// RejectsTopic names the topic that refused records are copied to.
func (in Ingest) RejectsTopic() string { return in.Topic + ".rejected" }

// RemovalsTopic tells consumers of the accounts and posts that they must remove.
func (in Ingest) RemovalsTopic() string { return in.Topic + ".removals" }

// AccountsTopic names the compacted topic that keeps erasures.
func (in Ingest) AccountsTopic() string { return in.Topic + ".accounts" }

// RepartitionTopic names the topic by which ingesters forward records to each other.
func (in Ingest) RepartitionTopic() string { return in.Topic + ".repartition" }

// Kafka allows 249 characters, and the longest of those names adds twelve.
var inputTopic = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,237}$`)

// Validate checks the ranges.
func (in Ingest) Validate() error {
	switch {
	case !inputTopic.MatchString(in.Topic):
		return fmt.Errorf("topic is %q; it must be 1 to 237 letters, digits, dots, dashes and underscores", in.Topic)
	case in.Group == "" || in.DataDir == "":
		return errors.New("group and data-dir cannot be empty")
	}
	return checkService(in.Memory, in.SessionTimeout)
}

// checkService checks the settings that both services have.
func checkService(memory Size, sessionTimeout duration.Duration) error {
	switch session := time.Duration(sessionTimeout); {
	case memory < MinMemory:
		return fmt.Errorf("memory is %v; it must be at least %v", memory, MinMemory)
	case session < time.Second || session > 30*time.Minute:
		return fmt.Errorf("session-timeout is %v; it must be from 1s to 30m", sessionTimeout)
	}
	return nil
}
