package deploy_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"bellwether/config"
	"bellwether/internal/ingest"
	"bellwether/internal/process/cli"
	"bellwether/internal/seeder"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/tools/doctor"
	"bellwether/pkg/stream"
)

const password = "sesame"

// guideRights are those of the operator's guide's table, and no more, for the services whose names match.
func guideRights(t *testing.T, services string) (acls []kfake.ACL) {
	t.Helper()
	defaults := strings.NewReplacer("OUT-TOPIC", "influencer-seeds", "TOPIC", "diffusion-steps", "GROUP", "bellwether")
	row := regexp.MustCompile(`(?m)^\| (?:` + services + `) \| (Topic|Group)(.*) \| (.*) \|$`)
	for _, cells := range row.FindAllStringSubmatch(contents(t, "../docs/operator.md"), -1) {
		resource, _ := kmsg.ParseACLResourceType(cells[1]) // the pattern allows only sound ones
		for _, name := range regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(cells[2], -1) {
			for right := range strings.SplitSeq(cells[3], ", ") {
				op, err := kmsg.ParseACLOperation(right)
				if err != nil {
					t.Fatal(err)
				}
				acls = append(acls, kfake.ACL{Resource: resource, Name: defaults.Replace(name[1]), Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: op, Allow: true})
			}
		}
	}
	return acls
}

func TestTheDoctorAsksForExactlyTheGuidesRights(t *testing.T) {
	t.Setenv("BELLWETHER_KAFKA_PASSWORD", password)
	faults := func(t *testing.T, rights map[string][]kfake.ACL) (found []string) {
		k := kafkatest.NewFake(t, kfake.EnableSASL(), kfake.EnableACLs(), kfake.SeedTopics(1, "diffusion-steps"),
			kfake.User("PLAIN", "ingest", password, rights["ingest"]...), kfake.User("PLAIN", "seeder", password, rights["seeder"]...))
		in, out := config.Defaults[config.Ingest](), config.Defaults[config.Seeder]()
		in.Kafka = config.Kafka{Brokers: k.Brokers, SASL: "plain", User: "ingest"}
		out.Kafka = config.Kafka{Brokers: k.Brokers, SASL: "plain", User: "seeder"}
		doctor.Run(t.Context(), in, out, func(f doctor.Finding) {
			if strings.Contains(f.Fix, "kafka-acls") {
				found = append(found, f.Fix)
			}
		})
		return found
	}
	all := map[string][]kfake.ACL{"ingest": guideRights(t, "ingest"), "seeder": guideRights(t, "seeder")}
	if found := faults(t, all); found != nil {
		t.Fatalf("with the guide's rights, the doctor says %q", found)
	}
	for service, acls := range all {
		for i, acl := range acls {
			fewer := maps.Clone(all)
			fewer[service] = slices.Delete(slices.Clone(acls), i, i+1)
			if found := faults(t, fewer); len(found) != 1 || !strings.HasSuffix(found[0], " "+acl.Name) {
				t.Errorf("when %s lacks %v on %s, the doctor says %q", service, acl.Operation, acl.Name, found)
			}
		}
	}
}

// standIn is what a vendor's cluster asks of a client. Every one wants TLS.
type standIn struct {
	mechanism, user, registryUser string
	options                       []kfake.Opt
}

func TestTheGuidesSettingsWorkOnAStandInForEachManagedCluster(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": password, "AWS_REGION": "eu-west-1", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	for vendor, cluster := range map[string]standIn{
		"Confluent Cloud":  {"PLAIN", "CLUSTER_API_KEY", "REGISTRY_API_KEY", []kfake.Opt{kfake.NumBrokers(3)}},
		"Amazon MSK":       {mechanism: "AWS_MSK_IAM"},
		"Redpanda":         {"SCRAM-SHA-256", "bellwether", "bellwether", nil},
		"Azure Event Hubs": {"PLAIN", "$ConnectionString", "", []kfake.Opt{kfake.MaxVersions(kversion.V1_0_0())}},
	} {
		t.Run(vendor, func(t *testing.T) {
			file, k := cluster.start(t, guideSettings(t, vendor))
			in, out := serviceSettings[config.Ingest](t, "ingester", file), serviceSettings[config.Seeder](t, "seeder", file)
			now := time.Now().Unix()
			k.Write(in.Topic, stream.Message{Value: fmt.Appendf(nil, `{"source":"ada","target":"bo","target_time":%d}`, now)})
			doctor.Run(t.Context(), in, out, func(f doctor.Finding) {
				if f.Level == doctor.Fail {
					t.Errorf("the doctor says %+v", f)
				}
			})
			// These need the ingester's other topics.
			k.Write(in.Topic, stream.Message{Value: []byte("not a step")}, stream.Message{Value: []byte(`{"op":"erase","account":"cy"}`)})
			runServices(t, in, out)
			for topic, want := range map[string]string{out.OutTopic: `"id":"ada"`, out.ChangesTopic(): "ada", out.TrendsTopic(): "", out.StatusTopic(): "", in.RejectsTopic(): "not a step", in.AccountsTopic(): ""} {
				awaitRecord(t, k, topic, want)
			}
		})
	}
}

func guideSettings(t *testing.T, heading string) string {
	t.Helper()
	found := regexp.MustCompile("(?s)### " + heading + "\n.*?```yaml\n(.*?)```").FindStringSubmatch(contents(t, "../docs/operator.md"))
	if found == nil {
		t.Fatalf("the guide has no settings for %s", heading)
	}
	return found[1]
}

// start returns the settings as a file, with only their addresses, secrets and trusted authority changed, and an administrator's way in.
func (s standIn) start(t *testing.T, settings string) (string, *kafkatest.Kafka) {
	ca, _, secure := kafkatest.SelfSigned(t)
	options, admin := append([]kfake.Opt{kfake.TLS(secure), kfake.SeedTopics(2, "diffusion-steps")}, s.options...), config.Kafka{CA: ca}
	secret := kafkatest.File(t, []byte(password+"\n"))
	if s.user != "" {
		options = append(options, kfake.EnableSASL(), kfake.EnableACLs(),
			kfake.Superuser("PLAIN", "admin", password), kfake.User(s.mechanism, s.user, password, guideRights(t, "ingest|seeder")...))
		admin.SASL, admin.User, admin.PasswordFile = "plain", "admin", secret
	}
	k := kafkatest.NewFake(t, options...)
	if s.user == "" { // package config checks the signature
		k.CheckLogins(s.mechanism, func([]byte) ([]byte, error) { return []byte(`{"version":"2020_10_22","request-id":"1"}`), nil })
	}
	var err error
	admin.Brokers = k.Brokers
	if k.Cluster, err = admin.Cluster(); err != nil {
		t.Fatal(err)
	}
	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != s.registryUser || given != password {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"schema":"\"string\""}`)
	}))
	registry.TLS = secure
	registry.StartTLS()
	t.Cleanup(registry.Close)
	for pattern, local := range map[string]string{
		`brokers: .*`:                           "brokers: " + k.Brokers[0],
		`kafka-tls: true|kafka-sasl: aws-msk.*`: "$0\nkafka-ca: " + ca,
		`schema-registry: https.*`:              "schema-registry: " + registry.URL + "\nschema-registry-ca: " + ca,
		`/etc/bellwether/secrets/\S+`:           secret,
	} {
		settings = regexp.MustCompile(pattern).ReplaceAllString(settings, local)
	}
	return kafkatest.File(t, []byte(settings)), k
}

func serviceSettings[T config.Ingest | config.Seeder](t *testing.T, section, file string) T {
	t.Helper()
	settings, err := cli.Service[T](section, file)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func runServices(t *testing.T, in config.Ingest, out config.Seeder) {
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	in.DataDir, out.DataDir = t.TempDir(), t.TempDir()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	run := func(service interface{ Run(context.Context) error }, err error) {
		if err != nil {
			t.Fatal(err)
		}
		running.Go(func() {
			if err := service.Run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	in.Server.Listen = "127.0.0.1:0"
	ingester, err := ingest.New(t.Context(), in, log)
	run(ingester, err)
	out.Server.Listen, out.Ingest = "127.0.0.1:0", []string{ingester.URL()}
	run(seeder.New(t.Context(), out, log))
}

// awaitRecord waits for a topic to have a record that holds some text.
func awaitRecord(t *testing.T, k *kafkatest.Kafka, topic, text string) {
	t.Helper()
	eventually(t, func() []string {
		values, err := k.Latest(t.Context(), topic)
		for _, value := range values {
			if strings.Contains(string(value), text) {
				return nil
			}
		}
		return []string{fmt.Sprintf("%s has %q, with the error %v; want %s", topic, values, err, text)}
	})
}
