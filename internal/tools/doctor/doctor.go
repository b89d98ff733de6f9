// Package doctor checks the services' settings against a Kafka cluster and a
// schema registry, and says what to fix. It writes nothing, and joins no group.
package doctor

import (
	"context"
	"fmt"
	"reflect"

	"bellwether/config"
)

// Level says how bad a finding is.
type Level string

// The levels.
const (
	OK   Level = "ok"
	Warn Level = "warn" // the services would run, at some risk
	Fail Level = "fail"
)

// Finding is the outcome of one check.
type Finding struct {
	Level   Level    `json:"level"`
	Check   string   `json:"check"`
	Message string   `json:"message"`
	Details []string `json:"details,omitempty"`
	Fix     string   `json:"fix,omitempty"`
}

// Reporter takes each finding as it is made.
type Reporter func(Finding)

func (r Reporter) ok(check, format string, args ...any) {
	r(Finding{Level: OK, Check: check, Message: fmt.Sprintf(format, args...)})
}

func (r Reporter) fault(level Level, check, message, fix string) {
	r(Finding{Level: level, Check: check, Message: message, Fix: fix})
}

// Run makes every check that the earlier ones leave possible.
func Run(ctx context.Context, in config.Ingest, seeder config.Seeder, report Reporter) {
	sameLogin, who := reflect.DeepEqual(in.Kafka, seeder.Kafka), "ingest"
	if sameLogin {
		who = "ingest and seeder"
	}
	inputs := connect(ctx, who, in.Kafka, report)
	defer inputs.close()
	decoder := checkRegistry(ctx, in, report)
	var input topic
	if inputs != nil {
		input = inputs.checkInput(ctx, in)
		inputs.checkOwnTopics(ctx, "ingest", ingestTopics(in), input)
		inputs.checkGroup(ctx, "ingest", in.Group)
	}
	outputs := inputs
	if !sameLogin {
		outputs = connect(ctx, "seeder", seeder.Kafka, report)
		defer outputs.close()
	}
	if outputs != nil {
		outputs.checkOwnTopics(ctx, "seeder", seederTopics(seeder), input)
		outputs.checkGroup(ctx, "seeder", seeder.PublisherGroup())
		if !sameLogin && input.exists {
			outputs.checkSeesInput(ctx, in.Topic)
		}
	}
	if input.exists && input.rights.allow(read) && decoder != nil {
		inputs.checkRecords(ctx, in, decoder)
	}
}
