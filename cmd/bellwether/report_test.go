package main

import (
	"os/exec"
	"strings"
	"testing"

	"bellwether/internal/seeder/api/apitest"
)

func TestReportAsksASeeder(t *testing.T) {
	p := apitest.Start(t, "open-sesame")
	p.Send(p.Fans("ada", 5), p.Fans("bo", 3, "sport"))
	for args, want := range map[string]string{
		"--view all --every 1h":             "<bdi>ada</bdi></th><td>5</td>",
		"--view sport --from 2025-03-01":    `"tags":[{"id":"sport","name":"sport","audience":3,`,
		"--view gone":                       `there is no view "gone"`,
		"--from 2025-01-01 --to 2025-02-01": "the steps run from 2025-03-01",
		"--from 2025-04-01 --to 2025-05-01": "is empty",
	} {
		command := append([]string{"report", "--url", p.Server.URL(), "--token-file", p.Settings.Server.TokenFile}, strings.Fields(args)...)
		out, err := exec.CommandContext(t.Context(), "bellwether", command...).CombinedOutput()
		if !strings.Contains(string(out), want) {
			t.Errorf("%s gave %.200q (%v); want %q", args, out, err, want)
		}
	}
}
