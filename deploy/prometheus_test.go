package deploy_test

import (
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var prometheus = flag.String("prometheus", "", "the Prometheus server to run against the demo")

func TestPrometheusAnswersEveryQuery(t *testing.T) {
	if *prometheus == "" {
		t.Skip("make check-deploy runs this")
	}
	api := startPrometheus(t, strings.TrimPrefix(startDemo(t), "http://")) + "/api/v1/"
	variables := strings.NewReplacer("$job", "bellwether-synthetic", "$__rate_interval", "20s")
	panels, rules := queries(t, dashboard), queries(t, alerts)
	eventually(t, func() (faults []string) {
		for _, query := range panels {
			answer := get(api + "query?query=" + url.QueryEscape(variables.Replace(query)))
			if !strings.Contains(answer, `"value":`) || strings.Contains(answer, "NaN") {
				faults = append(faults, query+" gives "+answer)
			}
		}
		if answer := get(api + "rules"); strings.Count(answer, `"health":"ok"`) != len(rules) {
			faults = append(faults, "not every rule has been evaluated: "+answer)
		}
		return faults
	})
}

// startPrometheus runs the shipped settings, faster and with the demo as their only target, and returns its URL.
func startPrometheus(t *testing.T, demo string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("prometheus")); err != nil {
		t.Fatal(err)
	}
	settings := filepath.Join(dir, "prometheus.yml")
	edit := strings.NewReplacer(`"ingest:7070", "seeder:8080"`, "", "replay:8081", demo, "/run/bellwether/token", os.DevNull, " 5s", " 2s", " 15s", " 2s")
	if err := os.WriteFile(settings, []byte(edit.Replace(contents(t, settings))), 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), *prometheus,
		"--config.file="+settings, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address=127.0.0.1:0")
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	return "http://" + await(t, log, `"Listening on".* address=(\S+)`)
}
