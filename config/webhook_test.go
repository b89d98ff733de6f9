package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadWebhooksAreRefusedWithoutShowingASecret(t *testing.T) {
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	url := file(" https://example.com/hush\r\n")
	for text, want := range map[string]string{
		"{a: {format: slack, url_file: " + url + ", every: 1m, events: ring}}": "<nil>",

		"https://example.com/hush":                                 "must map names",
		"{a: https://example.com/hush}":                            "must map keys",
		"{a: {url: https://example.com/hush}}":                     "put each in a file",
		"{a: {format: slack, url-file: https://example.com/hush}}": "put each in a file",
		"{a: {format: slack, url-file: url}}":                      "open url",
		"{a: {url-file: x}}":                                       "format must be",
		"{a: {format: slack, event: ring}}":                        `unknown key "event"`,
		"{a: {format: slack, events: [left]}}":                     `unknown event "left"`,
		"{a: {format: slack, views: [sport]}}":                     `no view "sport"`,
		"{a: {format: slack, growth: 0.5}}":                        "at least 1",
		"{a: {format: slack, every: off}}":                         "cannot be off",
		"{a: {format: slack}, A: {format: slack}}":                 "already a webhook",
		"{my-team: {format: slack}}":                               "BELLWETHER_WEBHOOK_MY_TEAM_URL",

		"{a: {format: slack, url-file: " + file("example.com/hush") + "}}":              "begins with https://",
		"{a: {format: json, url-file: " + url + "}}":                                    "it has no secret",
		"{a: {format: json, url-file: " + url + ", secret-file: " + file("hush") + "}}": "openssl rand",
	} {
		seeding := Defaults[Seeder]().Seeding
		err := seeding.Webhooks.UnmarshalText([]byte(text))
		if err == nil {
			err = seeding.Validate()
		}
		if err == nil {
			err = seeding.Webhooks.CheckSecrets()
		}
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
