package doctor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"bellwether/config"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/tools/doctor"
	"bellwether/pkg/stream"
)

const aStep = `{"cascade":"p","source":"ada","target":"bo","target_time":"2026-03-01T12:00:00Z","tags":["news"]}`

var week = map[string]*string{"retention.ms": new("604800000")}

// examine returns the findings, one a line, for the default settings with some edits.
func examine(t *testing.T, kafka config.Kafka, edit func(*config.Ingest, *config.Seeder)) string {
	in, seeder := config.Defaults[config.Ingest](), config.Defaults[config.Seeder]()
	in.Kafka, seeder.Kafka = kafka, kafka
	if edit != nil {
		edit(&in, &seeder)
	}
	var text strings.Builder
	doctor.Run(t.Context(), in, seeder, func(f doctor.Finding) { fmt.Fprintln(&text, f.Level, f.Check, f.Message, f.Details, f.Fix) })
	return text.String()
}

// expect wants a line for each pattern, and no warning or failure besides.
func expect(t *testing.T, findings string, patterns ...string) {
	t.Helper()
	rest := findings
	for _, pattern := range patterns {
		line := regexp.MustCompile(`(?m)^` + pattern + `.*$`)
		if !line.MatchString(findings) {
			t.Errorf("no finding is %s:\n%s", pattern, findings)
		}
		rest = line.ReplaceAllString(rest, "")
	}
	if faults := regexp.MustCompile(`(?m)^(warn|fail) .*`).FindAllString(rest, -1); faults != nil {
		t.Errorf("unexpected: %q", faults)
	}
}

func send(k *kafkatest.Kafka, topic string, values ...string) {
	for _, value := range values {
		k.Write(topic, stream.Message{Key: []byte("bo"), Value: []byte(value)})
	}
}

func TestASoundClusterPasses(t *testing.T) {
	k := kafkatest.New(t)
	topic := k.Name()
	k.Create(topic, 2, week)
	send(k, topic, aStep)
	expect(t, examine(t, k.Settings(), func(in *config.Ingest, s *config.Seeder) { in.Topic, s.OutTopic = topic, topic+"-seeds" }),
		`ok retention .* keeps records for 168h`, `ok rights ingest has Read, Write, Create on the topic .*\.accounts`,
		`ok records the last 1 record gave 1 step.*\[bo reshared ada at 2026-03-01T12:00:00Z, cascade p, tags news\]`)
}

func TestItWritesNothing(t *testing.T) {
	k := kafkatest.NewFake(t, kfake.AllowAutoTopicCreation())
	k.Create("diffusion-steps", 1, week)
	send(k, "diffusion-steps", aStep)
	reads := []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.DescribeConfigs, kmsg.FindCoordinator, kmsg.DescribeGroups, kmsg.ListOffsets, kmsg.Fetch}
	var writes sync.Map
	k.Fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		trial, _ := request.(*kmsg.CreateTopicsRequest)
		if key := kmsg.Key(request.Key()); !slices.Contains(reads, key) && (trial == nil || !trial.ValidateOnly) {
			writes.Store(key.Name(), true)
		}
		return nil, nil, false
	})
	expect(t, examine(t, k.Settings(), nil))
	for name := range writes.Range {
		t.Errorf("it sent %s", name)
	}
	if topics, err := k.Admin().ListTopics(t.Context()); err != nil || len(topics) != 1 {
		t.Errorf("the topics are %v; %v", topics.Names(), err)
	}
}

func TestEachMissingRightIsNamed(t *testing.T) {
	allow := func(resource kmsg.ACLResourceType, name string, op kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypePrefixed, Operation: op, Allow: true}
	}
	topic, group := kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup
	k := kafkatest.NewFake(t, kfake.EnableSASL(), kfake.EnableACLs(), kfake.SeedTopics(1, "diffusion-steps", "influencer-seeds.changes"),
		kfake.User("SCRAM-SHA-256", "reader", "secret", allow(topic, "diffusion-steps", kmsg.ACLOperationRead), allow(group, "bell", kmsg.ACLOperationRead),
			allow(topic, "diffusion-steps.a", kmsg.ACLOperationAll), allow(topic, "diffusion-steps.rej", kmsg.ACLOperationWrite)),
		kfake.User("SCRAM-SHA-256", "writer", "secret", allow(topic, "influencer-seeds.", kmsg.ACLOperationWrite)))
	t.Setenv("BELLWETHER_KAFKA_PASSWORD", "secret")
	expect(t, examine(t, config.Kafka{Brokers: k.Brokers, SASL: "scram-sha-256", User: "reader"}, func(_ *config.Ingest, s *config.Seeder) { s.Kafka.User = "writer" }),
		`ok connection ingest .* as reader`, `ok connection seeder .* as writer`, `ok rights ingest has Read on the group`,
		`warn retention ingest may not read the settings.*--operation DescribeConfigs --topic diffusion-steps`,
		`fail rights ingest lacks Create on the topic diffusion-steps.rejected`,
		`fail rights ingest lacks Write, Create on the topic diffusion-steps.removals`,
		`warn rights seeder lacks Describe, DescribeConfigs on the topic diffusion-steps,`,
		`warn rights ingest lacks Write, Create on the topic diffusion-steps.repartition`,
		`fail rights seeder lacks Read, Write, Create on the topic influencer-seeds,`,
		`fail rights seeder lacks Read, Create on the topic influencer-seeds.trends`,
		`warn rights seeder lacks Create on the topic influencer-seeds.status`,
		`ok rights seeder has Write on the topic influencer-seeds.changes`,
		`fail rights seeder lacks Read on the group.*--operation Read --group influencer-seeds.publisher`,
		`warn records .* no records`)
}

func TestTopicsThatWouldLoseRecords(t *testing.T) {
	k := kafkatest.NewFake(t, kfake.NumBrokers(3))
	create := func(name string, replicas int16, settings map[string]*string) {
		if _, err := k.Admin().CreateTopic(t.Context(), 1, replicas, settings, name); err != nil {
			t.Fatal(err)
		}
	}
	create("diffusion-steps", 3, map[string]*string{"retention.ms": new("86400000"), "min.insync.replicas": new("3")})
	create("diffusion-steps.rejected", 1, nil)
	create("influencer-seeds", 3, nil)
	create("compacted", 3, map[string]*string{"cleanup.policy": new("compact")})
	expect(t, examine(t, k.Settings(), nil),
		`warn retention diffusion-steps keeps records for 24h and the horizon is 168h.*604800000`,
		`warn replication diffusion-steps has 3 replicas and needs all`, `warn replication diffusion-steps.rejected has 1 replica where 3`,
		`fail retention influencer-seeds has the cleanup.policy delete`, `warn records`)
	on := func(topic string) string {
		return examine(t, k.Settings(), func(in *config.Ingest, s *config.Seeder) { in.Topic, s.OutTopic = topic, "new" })
	}
	expect(t, on("compacted"), `fail retention compacted is compacted`, `warn records`)
	expect(t, on("absent"), `fail topic absent does not exist`)
}

func TestRecordsAndTheRegistry(t *testing.T) {
	k := kafkatest.NewFake(t)
	k.Create("diffusion-steps", 1, week)
	send(k, "diffusion-steps", `{"author":"ada\u001b","user":"bo","target_time":1772366400}`)
	expect(t, examine(t, k.Settings(), nil), `fail records .* 1 refusal \[partition 0, offset 0 is refused: .*source.*columns`)
	expect(t, examine(t, k.Settings(), func(in *config.Ingest, _ *config.Seeder) {
		_ = in.Input.Columns.UnmarshalText([]byte("source=author,target=user")) // a failure shows below
	}), `ok records .*bo reshared "ada\\x1b"`)

	// This login may read the topic's subject, and no other.
	redpanda := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/subjects/diffusion-steps-value/versions/latest" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"schema":"\"string\""}`)
	}))
	defer redpanda.Close()
	send(k, "diffusion-steps", aStep, aStep, "\x00\x00\x00\x00\x63\x02")
	expect(t, examine(t, k.Settings(), func(in *config.Ingest, _ *config.Seeder) { in.Registry.URLs = []string{redpanda.URL} }),
		`ok registry`, `warn records .*no schema 99`)
	expect(t, examine(t, k.Settings(), func(in *config.Ingest, _ *config.Seeder) {
		in.Registry = config.Registry{URLs: []string{redpanda.URL}, Subject: "other"}
	}), `warn registry .* the subject other`, `fail records .*check the login`)

	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer registry.Close()
	expect(t, examine(t, k.Settings(), func(in *config.Ingest, _ *config.Seeder) { in.Registry.URLs = []string{registry.URL} }), `fail registry .*401`)
}

func TestEachWayToFailToConnect(t *testing.T) {
	t.Setenv("BELLWETHER_KAFKA_PASSWORD", "wrong")
	ca, _, server := kafkatest.SelfSigned(t)
	plain, closed := kafkatest.NewFake(t), kafkatest.NewFake(t)
	secure := kafkatest.NewFake(t, kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ada", "secret"))
	closed.Fake.Close()
	for fix, settings := range map[string]config.Kafka{
		"can reach that address":      closed.Settings(),
		"set kafka-tls":               secure.Settings(),
		"set kafka-ca":                {Brokers: secure.Brokers, TLS: true},
		"check kafka-sasl":            {Brokers: secure.Brokers, CA: ca},
		"kafka-user and the password": {Brokers: secure.Brokers, CA: ca, SASL: "plain", User: "ada"},
		"go together":                 {Brokers: plain.Brokers, SASL: "plain"},
	} {
		expect(t, examine(t, settings, nil), `fail connection .*`+fix)
	}
}

func TestAnOldBrokerCannotSayWhatIsAllowed(t *testing.T) {
	k := kafkatest.NewFake(t, kfake.MaxVersions(kversion.V2_0_0()), kfake.SeedTopics(1, "diffusion-steps"))
	expect(t, examine(t, k.Settings(), nil), `warn rights the brokers do not say`, `warn records`)
}
