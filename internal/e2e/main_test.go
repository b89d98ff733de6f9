// Package e2e_test runs the real programs together, breaks them, and holds what
// they publish against `bellwether rank`. docs/testing.md lists its flags.
package e2e_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	apache    = flag.Bool("apache", false, "tests that stop their broker run Apache Kafka, and not the embedded one")
	kills     = flag.Int("kills", 4, "how often TestChaos kills a service")
	outage    = flag.Duration("outage", 0, "how long TestOutage leaves the broker down once both services have noticed")
	histories = flag.Int("histories", 2, "sets of records that TestRandomRecordsGiveOneAnswer draws")
	crowd     = flag.Int("crowd", 20_000, "sources of one account, and resharers of another, in TestCrowds")
	model     = flag.String("model", "", "model to run in place of the default")
	programs  = flag.String("programs", "", "directory of programs to run in place of building them, such as another release's")
	keep      = flag.String("keep", "", "directory in which TestThreeIngesters and BenchmarkServices leave their steps and last set, for another checker")
)

var bin string

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait; the command line still overrides it
	var err error
	bin, err = os.MkdirTemp("", "bellwether-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

var build = sync.OnceValue(func() error {
	if *programs != "" {
		bin = *programs
		return nil
	}
	// `go test` sees only the files that this process looks at, and would otherwise cache a pass across edits.
	for _, dir := range []string{"cmd", "config", "internal", "pkg"} {
		if err := filepath.WalkDir(filepath.Join("../..", dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", bin, "bellwether/cmd/...").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
})

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from: %s", part, got)
		}
	}
}
