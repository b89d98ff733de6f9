package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// TopicSpec says how to create a topic. The zero value is [Retained].
type TopicSpec struct {
	// Like names a topic whose replication factor and min.insync.replicas the new
	// one takes. If it is empty or cannot be seen, the new one has three replicas,
	// or one on each broker if there are fewer.
	Like string
	// Compacted keeps the last value of each key, and drops the others within about a week.
	Compacted bool
	// Partitions is by default 1 for a compacted topic, and otherwise the brokers' default.
	Partitions int
	// Retention is how long a record stays, and may be [Forever]. Zero is the brokers' default.
	Retention time.Duration
}

// The plainest topics of each kind.
var (
	Retained  = TopicSpec{}
	Compacted = TopicSpec{Compacted: true}
)

// EnsureTopic creates the topic unless it exists, which is cheap to ask. A setting
// that the brokers' policy forbids is left to their default, compaction excepted.
// It fails at once if no broker answers, so that a command can say so and a
// service can try again.
func (w *Writer) EnsureTopic(ctx context.Context, spec TopicSpec) error {
	_, err := w.partitions(ctx)
	if errors.Is(err, kafka.UnknownTopicOrPartition) {
		err = w.cluster.createTopic(ctx, w.topic, spec)
		if err != nil {
			err = fmt.Errorf("it does not exist, and creating it failed: %w", err)
		}
	}
	if err != nil {
		w.forgetMetadata()
	}
	return w.cluster.about(w.topic, err)
}

func (c Cluster) createTopic(ctx context.Context, name string, spec TopicSpec) error {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	client, err := c.Client()
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)

	partitions := cmp.Or(spec.Partitions, -1)
	required := map[string]*string{}
	wanted := spec.settings()
	if spec.Compacted {
		partitions = cmp.Or(spec.Partitions, 1)
		required["cleanup.policy"] = new("compact")
	}
	replicas, inSync, err := durability(ctx, admin, spec.Like)
	if err != nil {
		return err
	}
	if inSync != "" {
		wanted["min.insync.replicas"] = inSync
	}
	// Brokers do not reveal their policy, so each optional setting is validated in turn.
	allowed := func() bool {
		answer, err := admin.ValidateCreateTopics(ctx, int32(partitions), int16(replicas), required, name)
		return !forbidden(cmp.Or(err, answer.Error()))
	}
	if !allowed() {
		replicas = -1
	}
	for _, setting := range slices.Sorted(maps.Keys(wanted)) {
		required[setting] = new(wanted[setting])
		if !allowed() {
			delete(required, setting)
		}
	}
	answer, err := admin.CreateTopic(ctx, int32(partitions), int16(replicas), required, name)
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return nil
	} else if err != nil && answer.ErrMessage != "" {
		return fmt.Errorf("%w (%s)", err, answer.ErrMessage)
	}
	return err
}

func forbidden(err error) bool {
	return errors.Is(err, kerr.PolicyViolation) || errors.Is(err, kerr.InvalidConfig)
}

// settings are those that the topic can do without. Each is within Confluent Cloud's limits.
func (s TopicSpec) settings() map[string]string {
	const day = 24 * time.Hour
	ms := func(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
	// Kafka neither compacts nor deletes from the open segment, which by default takes a week or 1 GiB.
	switch {
	case s.Compacted:
		return map[string]string{"segment.bytes": strconv.Itoa(50 << 20), "max.compaction.lag.ms": ms(7 * day)}
	case s.Retention == Forever:
		return map[string]string{"retention.ms": "-1"}
	case s.Retention > 0:
		return map[string]string{"retention.ms": ms(s.Retention), "segment.ms": ms(day)}
	}
	return map[string]string{}
}

// durability returns the replication factor of a topic, and its min.insync.replicas if that may be read.
func durability(ctx context.Context, admin *kadm.Client, like string) (replicas int, inSync string, err error) {
	if like != "" {
		topics, _ := admin.ListTopics(ctx, like) // an outage fails the request below too
		if replicas := topics[like].Partitions.NumReplicas(); replicas > 0 {
			settings, _ := TopicSettings(ctx, admin, like)
			return replicas, settings["min.insync.replicas"], nil
		}
	}
	brokers, err := admin.ListBrokers(ctx)
	return min(3, len(brokers)), "", err
}

// TopicSettings needs the right DescribeConfigs. It returns nil with an error.
func TopicSettings(ctx context.Context, admin *kadm.Client, topic string) (Settings, error) {
	all, err := admin.DescribeTopicConfigs(ctx, topic)
	if err != nil {
		return nil, err
	}
	found, err := all.On(topic, func(c *kadm.ResourceConfig) error { return c.Err })
	if err != nil {
		return nil, err
	}
	settings := Settings{}
	for _, setting := range found.Configs {
		settings[setting.Key] = setting.MaybeValue()
	}
	return settings, nil
}
