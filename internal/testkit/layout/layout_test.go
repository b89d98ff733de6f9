// Package layout_test keeps data flowing one way through the packages, and the manual's links whole.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	franz   = "github.com/twmb/franz-go"
	kafkaGo = "github.com/segmentio/kafka-go"
	pebble  = "github.com/cockroachdb/pebble"
)

// pure is the public packages that hold the model. A program that uses them links no store, client or file reader.
var pure = []string{
	"pkg/dataset", "pkg/duration", "pkg/engine", "pkg/forecast", "internal/greedy", "pkg/lim", "internal/paged", "pkg/steplog",
	"internal/reach", "pkg/seedset", "pkg/snapshot", "pkg/step", "pkg/voting",
}

// list returns what some packages import: directly for the field Imports, at any depth for Deps.
func list(t *testing.T, field, pattern string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{join .`+field+` "\n"}}`, "bellwether/"+pattern).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", pattern, err)
	}
	return strings.Fields(string(out))
}

func within(imported string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return imported == root || strings.HasPrefix(imported, root+"/") })
}

func forbid(t *testing.T, field string, rules map[string][]string) {
	t.Helper()
	for pattern, forbidden := range rules {
		for _, imported := range list(t, field, pattern) {
			if within(imported, forbidden...) {
				t.Errorf("%s must not depend on %s", pattern, imported)
			}
		}
	}
}

func TestPackagesKnowOnlyWhatTheyShould(t *testing.T) {
	forbid(t, "Deps", map[string][]string{
		"pkg/stream":   {pebble, "bellwether/pkg/votes", "bellwether/pkg/lim"},
		"pkg/votes":    {franz, kafkaGo, "bellwether/pkg/snapshot", "bellwether/pkg/lim"},
		"pkg/snapshot": {"bellwether/pkg/lim", "bellwether/pkg/forecast"},
		"pkg/lim":      {"bellwether/pkg/snapshot", "bellwether/pkg/step", "github.com"},
		"config":       {"bellwether/internal/ingest", "bellwether/internal/seeder"},
		"cmd/ingest":   {franz + "/pkg/kfake", "bellwether/internal/seeder"},
		"cmd/seeder":   {franz + "/pkg/kfake", "bellwether/internal/ingest"},
	})
}

func TestPublicPackagesImportOnlyLeavesOfInternal(t *testing.T) {
	leaves := []string{"greedy", "paged", "rawjson", "reach", "retry"}
	for _, imported := range list(t, "Deps", "pkg/...") {
		name, internal := strings.CutPrefix(imported, "bellwether/internal/")
		if internal && !slices.Contains(leaves, name) || within(imported, "bellwether/config") {
			t.Errorf("pkg must not depend on %s", imported)
		}
	}
}

func TestTheCoreIsPure(t *testing.T) {
	// These hash, parse JSON and do arithmetic.
	libraries := []string{"github.com/zeebo/xxh3", "github.com/klauspost/cpuid", "github.com/go-json-experiment/json", "gonum.org/v1/gonum", "golang.org/x"}
	for _, pkg := range pure {
		forbid(t, "Imports", map[string][]string{pkg: {"os", "net", "log", "io/fs", "syscall"}})
		for _, imported := range list(t, "Deps", pkg) {
			host, _, _ := strings.Cut(imported, "/")
			if strings.Contains(host, ".") && !within(imported, libraries...) || within(imported, "net/http", "bellwether/pkg/votes", "bellwether/pkg/stream") {
				t.Errorf("%s must not depend on %s", pkg, imported)
			}
		}
	}
}
