package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/pkg/duration"
	"bellwether/pkg/stream"
)

// topic is what the brokers let a user see of one.
type topic struct {
	name       string
	exists     bool // false too if the user may not see it
	rights     rights
	partitions []kmsg.MetadataResponseTopicPartition
	settings   stream.Settings // nil if they may not be read
}

func (t topic) replicas() int {
	if len(t.partitions) == 0 {
		return 0
	}
	return len(t.partitions[0].Replicas)
}

func (c *connection) describe(ctx context.Context, name string) (t topic, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}, IncludeTopicAuthorizedOperations: true}
	answer, err := request.RequestWith(ctx, c.client)
	t.name = name
	if err == nil && len(answer.Topics) > 0 {
		found := answer.Topics[0]
		err = kerr.ErrorForCode(found.ErrorCode)
		t.exists = err == nil
		t.rights = rights(found.AuthorizedOperations)
		t.partitions = found.Partitions
	}
	switch {
	case errors.Is(err, stream.ErrDenied):
		t.rights = 0
	case err != nil && !errors.Is(err, stream.ErrNoTopic):
		c.report.fault(Fail, "topic", fmt.Sprintf("the brokers would not describe %s: %v", name, err), "")
		return t, false
	case t.exists:
		t.settings, _ = stream.TopicSettings(ctx, c.admin, name) // those who need them say that they are missing
	}
	return t, true
}

func (c *connection) checkInput(ctx context.Context, in config.Ingest) topic {
	t, ok := c.describe(ctx, in.Topic)
	if !ok {
		return t
	}
	if t.exists {
		c.report.ok("topic", "%s has %s", t.name, input.Plural(len(t.partitions), "partition"))
	} else if t.rights != 0 {
		c.report.fault(Fail, "topic", t.name+" does not exist, and ingest would wait for it", "correct topic, or create it; `bellwether send` does")
	}
	c.checkRights("ingest", "topic", t.name, t.rights, []right{read}, Fail, "it cannot read the steps")
	if t.exists {
		c.checkRetention(t, in.Decay.Params(config.DefaultHalfLife).Horizon)
		c.checkReplication(t, min(3, c.brokers))
	}
	return t
}

// checkSeesInput checks that the seeder can make its topics as durable as the input.
func (c *connection) checkSeesInput(ctx context.Context, name string) {
	if t, ok := c.describe(ctx, name); ok {
		c.checkRights("seeder", "topic", name, t.rights, []right{describe, describeConfigs}, Warn, "its topics may not be replicated as that one is")
	}
}

func (c *connection) checkRetention(t topic, horizon duration.Duration) {
	const check, risk = "retention", "a new or rebuilt store would lack steps that still count"
	keeps, bytes := duration.Duration(t.settings.Retention()), t.settings["retention.bytes"]
	switch {
	case t.settings == nil:
		c.report.fault(Warn, check, "ingest may not read the settings of "+t.name+", so it cannot check them", c.grant("topic", t.name, []right{describeConfigs}))
	case t.settings.Compacted():
		c.report.fault(Fail, check, t.name+" is compacted, which keeps only the last step of each key", "set its cleanup.policy to delete")
	case keeps < horizon && horizon == duration.Off:
		c.report.fault(Warn, check, fmt.Sprintf("%s keeps records for %v and steps count for ever, so %s", t.name, keeps, risk), "set its retention.ms to -1")
	case keeps < horizon:
		c.report.fault(Warn, check, fmt.Sprintf("%s keeps records for %v and the horizon is %v, so %s", t.name, keeps, horizon, risk),
			fmt.Sprintf("set its retention.ms to %d or more, or shorten the horizon", horizon.Micros()/1000))
	case bytes != "" && bytes != "-1":
		c.report.fault(Warn, check, fmt.Sprintf("%s keeps only %s bytes of each partition; if a horizon of %v takes more, %s", t.name, bytes, horizon, risk),
			"set its retention.bytes to -1")
	case keeps == duration.Off:
		c.report.ok(check, "%s keeps records for ever", t.name)
	default:
		c.report.ok(check, "%s keeps records for %v, which covers the horizon of %v", t.name, keeps, horizon)
	}
}

func (c *connection) checkReplication(t topic, want int) {
	const check = "replication"
	inSync, _ := strconv.Atoi(t.settings["min.insync.replicas"]) // 0 if it is not known
	lacking := func(replicas int) bool {
		return slices.ContainsFunc(t.partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader < 0 || len(p.ISR) < replicas })
	}
	has := fmt.Sprintf("%s has %s", t.name, input.Plural(t.replicas(), "replica"))
	switch {
	case lacking(min(inSync, t.replicas())):
		c.report.fault(Fail, check, t.name+" has a partition with no leader, or too few replicas in sync to be written", "restore the brokers that are down")
	case t.replicas() < want:
		c.report.fault(Warn, check, fmt.Sprintf("%s where %d are wanted, so it is the first to stop when brokers fail", has, want),
			"add replicas, as with kafka-reassign-partitions.sh")
	case t.replicas() > 1 && inSync >= t.replicas():
		c.report.fault(Warn, check, has+" and needs all of them for a write, so one broker's restart stops it",
			fmt.Sprintf("set its min.insync.replicas to %d", t.replicas()-1))
	case lacking(t.replicas()):
		c.report.fault(Warn, check, has+", and some are out of sync", "restore the brokers that are down or behind")
	default:
		c.report.ok(check, "%s, in sync", has)
	}
}

// ownTopic is a topic that a service makes for itself.
type ownTopic struct {
	name        string
	needs       []right
	compacted   bool
	level       Level  // of a missing right
	consequence string // of that
}

func ingestTopics(in config.Ingest) []ownTopic {
	return []ownTopic{
		{in.RejectsTopic(), []right{write}, false, Fail, "refused records would not be copied"},
		{in.RemovalsTopic(), []right{write}, false, Fail, "consumers would not learn what to delete"},
		{in.AccountsTopic(), []right{read, write}, true, Fail, "erasures would not outlive a store"},
		{in.RepartitionTopic(), []right{read, write}, false, Warn, "only one ingester can run"},
	}
}

func seederTopics(s config.Seeder) []ownTopic {
	return []ownTopic{
		{s.OutTopic, []right{read, write}, true, Fail, "sets would not be published"},
		{s.ChangesTopic(), []right{write}, false, Fail, "changes would not be published"},
		{s.TrendsTopic(), []right{read, write}, true, Fail, "trends would not be published"},
		{s.StatusTopic(), []right{write}, false, Warn, "consumers could not tell stale from quiet"},
	}
}

// checkOwnTopics wants each to be as durable as the input.
func (c *connection) checkOwnTopics(ctx context.Context, service string, topics []ownTopic, like topic) {
	for _, own := range topics {
		t, ok := c.describe(ctx, own.name)
		if !ok {
			continue
		}
		if !t.exists {
			own.needs = append(own.needs, create)
			if !t.rights.allow(create) && c.mayCreate(ctx, t.name) {
				t.rights |= 1 << create.code
			}
		}
		c.checkRights(service, "topic", t.name, t.rights, own.needs, own.level, own.consequence)
		if !t.exists {
			continue
		}
		if policy := t.settings["cleanup.policy"]; t.settings != nil && own.compacted && policy != "compact" {
			c.report.fault(Fail, "retention", fmt.Sprintf("%s has the cleanup.policy %s, so it loses what is not written again", t.name, policy), "set it to compact")
		} else if !own.compacted && t.settings.Compacted() {
			c.report.fault(Fail, "retention", t.name+" is compacted, which keeps only the last record of each key", "set its cleanup.policy to delete")
		}
		c.checkReplication(t, min(like.replicas(), c.brokers))
	}
}
