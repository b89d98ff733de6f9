package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"time"

	"bellwether/config"
)

type memory struct {
	held config.Size // all that the runtime has from the system, which without cgo includes Pebble's
	live config.Size // what the last collection could not free
}

func readMemory() memory {
	samples := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(samples)
	return memory{config.Size(samples[0].Value.Uint64() - samples[1].Value.Uint64()), config.Size(samples[2].Value.Uint64())}
}

// GuardMemory holds the whole process to limit until ctx ends. If it cannot, it
// returns an error, so that the process can stop before the kernel stops it.
func GuardMemory(ctx context.Context, limit config.Size, log *slog.Logger) error {
	// The runtime's limit is soft, and leaves out the program's own code.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(limit - limit/8)))
	var warnings throttle
	for sleep(ctx, 250*time.Millisecond) {
		if readMemory().held <= limit {
			continue
		}
		debug.FreeOSMemory()
		if now := readMemory(); now.live > limit {
			return fmt.Errorf("ingest needs %v of memory and --memory is %v: nothing is lost; raise it and start again", now.live, limit)
		}
		if warnings.due() {
			log.Warn("memory went over the limit for a moment; consider raising --memory", "limit", limit)
		}
	}
	return nil
}
