package load

import (
	"io"
	"os"
	"testing"

	"bellwether/config"
	"bellwether/pkg/voting"
)

// BenchmarkLoad reads the file that BELLWETHER_BENCH_FILE names, as far as the log that answers read.
func BenchmarkLoad(b *testing.B) {
	path := os.Getenv("BELLWETHER_BENCH_FILE")
	if path == "" {
		b.Skip("set BELLWETHER_BENCH_FILE to a file of steps")
	}
	for b.Loop() {
		records, err := Steps(b.Context(), []string{path}, config.Files{}, io.Discard)
		if err != nil {
			b.Fatal(err)
		}
		records.Load(voting.Params{}, false).Steps()
	}
}
