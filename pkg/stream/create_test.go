package stream_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/stream"
)

// created makes a topic and returns its settings, with "replicas" and "partitions".
func created(t *testing.T, k *kafkatest.Kafka, spec stream.TopicSpec) map[string]string {
	t.Helper()
	topic := k.Name()
	must(t, writer(t, k.Cluster, topic).EnsureTopic(t.Context(), spec))
	settings, err := k.Admin().DescribeTopicConfigs(t.Context(), topic)
	must(t, err)
	topics, err := k.Admin().ListTopics(t.Context(), topic)
	must(t, err)
	partitions := topics[topic].Partitions
	got := map[string]string{"replicas": strconv.Itoa(partitions.NumReplicas()), "partitions": strconv.Itoa(len(partitions))}
	for _, s := range settings[0].Configs {
		got[s.Key] = s.MaybeValue()
	}
	return got
}

func wantSettings(t *testing.T, got map[string]string, want ...string) {
	t.Helper()
	for _, setting := range want {
		if key, value, _ := strings.Cut(setting, "="); got[key] != value {
			t.Errorf("%s is %q, want %s", key, got[key], value)
		}
	}
}

func TestANewTopicIsAsDurableAsAnother(t *testing.T) {
	t.Parallel()
	k := kafkatest.NewFake(t, kfake.NumBrokers(5))
	_, err := k.Admin().CreateTopic(t.Context(), 2, 4, map[string]*string{"min.insync.replicas": new("3")}, "steps")
	must(t, err)
	wantSettings(t, created(t, k, stream.TopicSpec{Like: "steps", Partitions: 6, Retention: time.Hour}),
		"replicas=4", "min.insync.replicas=3", "partitions=6", "retention.ms=3600000")
	wantSettings(t, created(t, k, stream.TopicSpec{Like: "absent", Compacted: true}), "replicas=3", "partitions=1", "cleanup.policy=compact")
	wantSettings(t, created(t, kafkatest.NewFake(t), stream.TopicSpec{Retention: stream.Forever}), "replicas=1", "retention.ms=-1")
}

// forbid gives the cluster a policy against one setting.
func forbid(k *kafkatest.Kafka, setting string) {
	k.Fake.ControlKey(int16(kmsg.CreateTopics), func(r kmsg.Request) (kmsg.Response, error, bool) {
		k.Fake.KeepControl()
		topic := r.(*kmsg.CreateTopicsRequest).Topics[0]
		for _, c := range topic.Configs {
			if c.Name == setting {
				response := r.ResponseKind().(*kmsg.CreateTopicsResponse)
				response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: topic.Topic, ErrorCode: kerr.PolicyViolation.Code, ErrorMessage: new("no " + setting)}}
				return response, nil, true
			}
		}
		return nil, nil, false
	})
}

func TestANewTopicKeepsToTheBrokersPolicy(t *testing.T) {
	t.Parallel()
	k := kafkatest.NewFake(t)
	forbid(k, "segment.bytes")
	wantSettings(t, created(t, k, stream.Compacted), "cleanup.policy=compact", "max.compaction.lag.ms=604800000")

	forbid(k, "cleanup.policy")
	if err := writer(t, k.Cluster, "sets").EnsureTopic(t.Context(), stream.Compacted); err == nil || !strings.Contains(err.Error(), "no cleanup.policy") {
		t.Errorf("without compaction: got %v, want the broker's message", err)
	}
}

func TestCompression(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	for i, codec := range []stream.Compression{stream.Uncompressed, stream.Gzip, stream.Snappy, stream.LZ4, stream.Zstd} {
		topic := k.Topic(1)
		k.Compression = codec
		k.Write(topic, stream.Message{Value: []byte("v")})
		r := k.Read(topic, 1)[0]
		if int(r.Attrs.CompressionType()) != i || string(r.Value) != "v" {
			t.Errorf("%s: read %q with codec %d", codec, r.Value, r.Attrs.CompressionType())
		}
	}
}

func TestOnlyTheDefaultCompressionGivesWayToTheBroker(t *testing.T) {
	t.Parallel()
	k := kafkatest.NewFake(t)
	topic := k.Topic(1)
	k.Fake.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		k.Fake.KeepControl()
		var batch kmsg.RecordBatch
		if err := batch.ReadFrom(r.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records); err != nil || batch.Attributes&7 == 0 {
			return nil, nil, false
		}
		response := r.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: topic, Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.UnsupportedForMessageFormat.Code}}}}
		return response, nil, true
	})
	k.Write(topic, stream.Message{Value: []byte("v")})
	k.Compression = stream.Snappy
	if err := writer(t, k.Cluster, topic).Write(t.Context(), stream.Message{Value: []byte("v")}); err == nil || k.Ends(topic)[0] != 1 {
		t.Errorf("got %v and %d records, want an error and 1", err, k.Ends(topic)[0])
	}
}
