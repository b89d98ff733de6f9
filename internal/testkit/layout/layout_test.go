// Package layout_test keeps data flowing one way through the packages, and the manual's links whole.
package layout_test

import (
	"os/exec"
	"path"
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
	"pkg/dataset", "pkg/duration", "pkg/engine", "pkg/forecast", "internal/greedy", "internal/groups", "internal/parallel", "pkg/lim", "internal/paged", "pkg/steplog",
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

// flow is the way that data goes, from bytes to answers. A package is in the stage that names it, or its nearest parent.
var flow = [][]string{
	// Plumbing and terms that every stage shares.
	{
		"config", "schema", "internal/process", "internal/greedy", "internal/groups", "internal/parallel", "internal/paged", "internal/rawjson", "internal/retry", "internal/sheet",
		"pkg/duration", "pkg/step", "pkg/voting",
	},
	{"internal/formats"},
	{"pkg/stream"},
	{"pkg/votes", "internal/ingest"},
	{"pkg/steplog", "pkg/dataset", "internal/reach", "internal/formats/load"},
	{"pkg/snapshot", "pkg/lim", "pkg/forecast", "pkg/seedset", "pkg/engine", "internal/formats/graphfile"},
	{"internal/analysis", "internal/evaluate/score", "internal/evaluate/diffusion"},
	{"internal/question"},
	{"internal/render"},
	{"cmd", "deploy", "examples", "scripts", "internal/seeder", "internal/evaluate", "internal/tools", "internal/e2e", "internal/testkit"},
}

// stageOf returns a package's place in the flow, or −1.
func stageOf(pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if stage := slices.IndexFunc(flow, func(roots []string) bool { return slices.Contains(roots, pkg) }); stage >= 0 {
			return stage
		}
	}
	return -1
}

func TestNothingImportsALaterStage(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "bellwether/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], "bellwether/")
		if stageOf(pkg) < 0 {
			t.Errorf("%s has no place in the flow", pkg)
			continue
		}
		for _, imported := range fields[1:] {
			imported, ours := strings.CutPrefix(imported, "bellwether/")
			// The settings give each stage its own options, so they name its types.
			if ours && stageOf(imported) > stageOf(pkg) && (pkg != "config" || !within(imported, "pkg")) {
				t.Errorf("%s must not import %s, which comes later in the flow", pkg, imported)
			}
		}
	}
}

func TestPublicPackagesImportOnlyLeavesOfInternal(t *testing.T) {
	leaves := []string{"greedy", "groups", "paged", "parallel", "rawjson", "reach", "retry"}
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
