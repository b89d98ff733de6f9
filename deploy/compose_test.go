package deploy_test

import (
	"net"
	"slices"
	"strings"
	"testing"

	"bellwether/config"
	"bellwether/internal/process/cli"
)

type service struct {
	Ports, Tmpfs []string
	ReadOnly     bool `yaml:"read_only"`
	Environment  map[string]string
}

func services(t *testing.T) map[string]service {
	t.Helper()
	return read[struct{ Services map[string]service }](t, "../docker-compose.yml").Services
}

func TestComposePublishesOnLoopbackOnly(t *testing.T) {
	for name, s := range services(t) {
		for _, port := range s.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s", name, port)
			}
		}
	}
}

func TestAReadOnlyServiceHasATemporaryDirectory(t *testing.T) {
	for name, s := range services(t) {
		if s.ReadOnly && !slices.Contains(s.Tmpfs, "/tmp") {
			t.Errorf("%s cannot write to /tmp", name)
		}
	}
}

// settings parses a service's environment as its program would. Nothing else would catch a misspelt variable.
func settings[T any](t *testing.T, s service, section string) T {
	t.Helper()
	for variable, value := range s.Environment {
		t.Setenv(variable, strings.Replace(value, "/etc/bellwether", "../config", 1))
	}
	var root struct {
		cli.Common
		Settings T `embed:""`
	}
	parsed, err := cli.Program{Section: section}.Parse(&root, nil)
	if err != nil {
		t.Fatal(err)
	}
	var known []string
	for _, flag := range parsed.Flags() {
		known = append(known, flag.Envs...)
	}
	for variable := range s.Environment {
		if !slices.Contains(known, variable) {
			t.Errorf("the %s has no setting %s", section, variable)
		}
	}
	return root.Settings
}

func TestPrometheusCanReachTheComposeServices(t *testing.T) {
	all := services(t)
	servers := map[string]config.Server{
		"ingest": settings[config.Ingest](t, all["ingest"], "ingester").Server,
		"seeder": settings[config.Seeder](t, all["seeder"], "seeder").Server,
		"replay": settings[config.Seeder](t, all["replay"], "seeder").Server, // the demo has the seeder's HTTP settings
	}
	scraper := read[struct {
		Jobs []struct {
			Authorization map[string]string
			Groups        []struct{ Targets []string } `yaml:"static_configs"`
		} `yaml:"scrape_configs"`
	}](t, "prometheus/prometheus.yml")
	scraped := map[string]bool{}
	for _, job := range scraper.Jobs {
		for _, group := range job.Groups {
			for _, target := range group.Targets {
				host, port, _ := net.SplitHostPort(target)
				s := servers[host]
				scraped[host] = true
				if s.Listen != "0.0.0.0:"+port || s.AllowedHosts != nil || s.TokenFile != job.Authorization["credentials_file"] {
					t.Errorf("Prometheus cannot scrape %s, whose settings are %+v", target, s)
				}
			}
		}
	}
	if len(scraped) != len(servers) {
		t.Errorf("Prometheus scrapes only %v", scraped)
	}
}
