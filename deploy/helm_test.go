package deploy_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"go.yaml.in/yaml/v3"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/stream"
)

var (
	helm     = flag.String("helm", "", "the helm program to render the chart with")
	programs = flag.String("programs", "", "the directory of the built programs, to run as the chart would")
)

// object has the fields of a Kubernetes object that a node acts on.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Replicas    int
		ServiceName string `yaml:"serviceName"`
		Template    struct{ Spec podSpec }
	}
}

type podSpec struct {
	Containers []struct {
		Command []string
		Args    []string
		Env     []struct{ Name, Value string }
		Ports   []struct {
			Number int `yaml:"containerPort"`
		}
		Mounts []struct {
			Name string
			Path string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
	}
	Volumes []struct {
		Name  string
		Claim struct {
			Name string `yaml:"claimName"`
		} `yaml:"persistentVolumeClaim"`
		ConfigMap struct{ Name string } `yaml:"configMap"`
		Secret    struct {
			Name string `yaml:"secretName"`
		}
		Projected struct {
			Sources []struct{ Secret struct{ Name string } }
		}
	}
}

type probe struct {
	Get   struct{ Path string } `yaml:"httpGet"`
	Delay int                   `yaml:"initialDelaySeconds"`
}

// node stands in for a cluster. It runs each pod as a process on loopback, with its volumes as directories.
type node struct {
	t         *testing.T
	workloads map[string]object
	jobs      []object
	roots     map[string]string            // the directory of the pods that use a claim
	files     map[string]map[string]string // of each ConfigMap and Secret
	addresses []string                     // pairs of a pod's name in the cluster and its address here
}

type pod struct {
	url, alive, ready string
	process           *exec.Cmd
}

func install(t *testing.T, args ...string) *node {
	render := exec.CommandContext(t.Context(), *helm, append([]string{"template", "trends", "helm/bellwether", "--namespace", "data"}, args...)...)
	render.Stderr = t.Output()
	text, err := render.Output()
	if err != nil {
		t.Fatal(err)
	}
	n := &node{t: t, workloads: map[string]object{}, roots: map[string]string{}, files: map[string]map[string]string{}}
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var o object
		if err := documents.Decode(&o); errors.Is(err, io.EOF) {
			return n
		} else if err != nil {
			t.Fatal(err)
		}
		switch o.Kind {
		case "StatefulSet":
			n.workloads[o.Spec.Template.Spec.Containers[0].Command[0]] = o
		case "Job":
			n.jobs = append(n.jobs, o)
		case "Secret":
			for key, value := range o.Data {
				plain, _ := base64.StdEncoding.DecodeString(value) // an empty token fails the test
				o.Data[key] = string(plain)
			}
			fallthrough
		case "ConfigMap":
			n.files[o.Metadata.Name] = o.Data
		}
	}
}

// mount fills a pod's volumes under root. Paths in a file are moved there too.
func (n *node) mount(spec podSpec, root string, moved *strings.Replacer) {
	sources := map[string][]string{}
	for _, volume := range spec.Volumes {
		sources[volume.Name] = []string{volume.ConfigMap.Name, volume.Secret.Name}
		for _, source := range volume.Projected.Sources {
			sources[volume.Name] = append(sources[volume.Name], source.Secret.Name)
		}
	}
	for _, mount := range spec.Containers[0].Mounts {
		err := os.MkdirAll(root+mount.Path, 0o700)
		for _, source := range sources[mount.Name] {
			for name, text := range n.files[source] {
				err = errors.Join(err, os.WriteFile(filepath.Join(root, mount.Path, name), []byte(moved.Replace(text)), 0o600))
			}
		}
		if err != nil {
			n.t.Fatal(err)
		}
	}
}

// prepare mounts a pod's volumes, and returns its command.
func (n *node) prepare(spec podSpec, claim string) *exec.Cmd {
	if n.roots[claim] == "" {
		n.roots[claim] = n.t.TempDir()
	}
	root, container := n.roots[claim], spec.Containers[0]
	pairs := []string{"/etc/bellwether", root + "/etc/bellwether", "/var/lib", root + "/var/lib"}
	for _, port := range container.Ports {
		pairs = append(pairs, fmt.Sprint("0.0.0.0:", port.Number), "127.0.0.1:0")
	}
	moved := strings.NewReplacer(append(pairs, n.addresses...)...)
	n.mount(spec, root, moved)
	command := exec.CommandContext(n.t.Context(), filepath.Join(*programs, container.Command[0]), container.Args...)
	for _, variable := range container.Env {
		command.Env = append(command.Env, variable.Name+"="+moved.Replace(variable.Value))
	}
	if strings.Contains(strings.Join(command.Env, " "), ".svc") {
		n.t.Fatalf("%s is told of a pod that does not exist: %v", container.Command, command.Env)
	}
	return command
}

// command is that of a StatefulSet's pod, whose claim Kubernetes names after it.
func (n *node) command(program string, i int) *exec.Cmd {
	workload := n.workloads[program]
	return n.prepare(workload.Spec.Template.Spec, fmt.Sprintf("data-%s-%d", workload.Metadata.Name, i))
}

func (n *node) run(program string) (pods []pod) {
	workload := n.workloads[program]
	container := workload.Spec.Template.Spec.Containers[0]
	port := container.Ports[0].Number
	for i := range workload.Spec.Replicas {
		p := pod{process: n.command(program, i)}
		log, err := p.process.StderrPipe()
		if err == nil {
			err = p.process.Start()
		}
		if err != nil {
			n.t.Fatal(err)
		}
		n.t.Cleanup(func() { _ = p.process.Wait() }) // the end of the test has killed it
		p.url = await(n.t, log, `is listening" url=(\S+)`)
		p.alive, p.ready = p.url+container.Liveness.Get.Path, p.url+container.Readiness.Get.Path
		n.addresses = append(n.addresses, fmt.Sprintf("http://%s-%d.%s.data.svc:%d", workload.Metadata.Name, i, workload.Spec.ServiceName, port), p.url)
		pods = append(pods, p)
	}
	return pods
}

// ask makes a request as a client of the Service would.
func (n *node) ask(url string) string {
	request, _ := http.NewRequestWithContext(n.t.Context(), http.MethodGet, url, nil)
	request.Host = "bellwether-trends.data.svc.cluster.local:8080"
	request.Header.Set("Authorization", "Bearer "+n.files["bellwether-trends-token"]["token"])
	return bodyOf(http.DefaultClient.Do(request))
}

func TestTheProgramsRunAsTheChartRendersThem(t *testing.T) {
	if *helm == "" {
		t.Skip("make check-deploy runs this")
	}
	k := kafkatest.NewFake(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ada", password), kfake.SeedTopics(4, "diffusion-steps"))
	k.SASL = stream.SASL{Mechanism: stream.Plain, User: "ada", Password: func() string { return password }}
	settings := kafkatest.File(t, []byte("brokers: "+k.Brokers[0]+`
kafka-sasl: plain
kafka-user: ada
kafka-password-file: /etc/bellwether/secrets/kafka-password
session-timeout: 2s
views: {all: {exclude: [007]}}`))
	n := install(t, "--set-file", "settings="+settings, "--set", "ingest.replicas=2,secrets={kafka}")
	n.files["kafka"] = map[string]string{"kafka-password": password}
	reshare := func(source, target string) {
		k.Write("diffusion-steps", stream.Message{Value: fmt.Appendf(nil, `{"source":%q,"target":%q,"target_time":%d}`, source, target, time.Now().Unix())})
	}
	answers := func(url, want string) {
		t.Helper()
		eventually(t, func() []string {
			if got := n.ask(url); !strings.Contains(got, want) {
				return []string{fmt.Sprintf("%s gives %q; want %s", url, got, want)}
			}
			return nil
		})
	}
	reshare("007", "bo")
	reshare("ada", "cy")
	ingesters := n.run("ingest")
	seeders := n.run("seeder")
	for _, p := range append(ingesters, seeders...) {
		answers(p.alive, "ok\n")
		answers(p.ready, "ok\n")
		answers(p.url+"/metrics", "bellwether_")
	}
	for _, p := range seeders {
		answers(p.url+"/v1/seeds", `"seeds":[{"rank":1,"id":"ada"`)
	}
	if got := get(seeders[0].url + "/v1/seeds"); !strings.Contains(got, "token") {
		t.Errorf("without the token: %s", got)
	}
	doctor := exec.CommandContext(t.Context(), filepath.Join(*programs, "bellwether"), "doctor")
	doctor.Env = ingesters[0].process.Env
	if output, err := doctor.CombinedOutput(); err != nil {
		t.Errorf("the doctor says %v:\n%s", err, output)
	}

	// The standby takes over from the publisher.
	awaitRecord(t, k, "influencer-seeds", `"id":"ada"`)
	publisher, standby := seeders[0], seeders[1]
	if strings.Contains(n.ask(standby.url+"/metrics"), `bellwether_seeder_publishing{view="all"} 1`) {
		publisher, standby = standby, publisher
	}
	_ = publisher.process.Process.Kill()
	reshare("di", "ed")
	awaitRecord(t, k, "influencer-seeds", `"id":"di"`)

	// With no input, a seeder stays in the Service and serves its last set.
	for _, p := range ingesters {
		_ = p.process.Process.Kill()
	}
	answers(standby.url+"/v1/seeds", `"stale":true`)
	if probed, strict := n.ask(standby.ready), n.ask(standby.url+"/readyz"); probed != "ok\n" || strict == "ok\n" {
		t.Errorf("while stale, the probe gives %q and /readyz gives %q", probed, strict)
	}
}

func TestTheChartRepairsAStoreThatCannotStart(t *testing.T) {
	if *helm == "" {
		t.Skip("make check-deploy runs this")
	}
	k := kafkatest.NewFake(t, kfake.SeedTopics(1, "diffusion-steps"))
	settings := "settings=" + kafkatest.File(t, []byte("brokers: "+k.Brokers[0]))
	n := install(t, "--set-file", settings)
	if delay := n.workloads["seeder"].Spec.Template.Spec.Containers[0].Readiness.Delay; delay < 60 {
		t.Errorf("an upgrade would stop the second seeder after %d s", delay)
	}
	startsAndStops := func() {
		t.Helper()
		ingester := n.run("ingest")[0]
		kafkatest.Eventually(t, "ingest is ready", func() bool { return n.ask(ingester.ready) == "ok\n" })
		_ = ingester.process.Process.Signal(os.Interrupt)
		_ = ingester.process.Wait()
	}
	k.Write("diffusion-steps", stream.Message{Value: []byte(`{"source":"ada","target":"bo","target_time":1}`)})
	startsAndStops()
	if _, err := k.Admin().DeleteTopic(t.Context(), "diffusion-steps"); err != nil {
		t.Fatal(err)
	}
	k.Create("diffusion-steps", 1, nil)
	if output, _ := n.command("ingest", 0).CombinedOutput(); !strings.Contains(string(output), "made again") {
		t.Fatalf("on a new topic, ingest said:\n%s", output)
	}

	for _, command := range []string{"resume", "rebuild --accept-loss"} {
		repair := install(t, "--set-file", settings, "--set", "repair.command="+command)
		if replicas := repair.workloads["ingest"].Spec.Replicas; replicas != 0 || len(repair.jobs) != 1 {
			t.Fatalf("%d ingesters run beside %d jobs", replicas, len(repair.jobs))
		}
		spec := repair.jobs[0].Spec.Template.Spec
		if output, err := n.prepare(spec, spec.Volumes[len(spec.Volumes)-1].Claim.Name).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v:\n%s", command, err, output)
		}
		startsAndStops()
	}
}
