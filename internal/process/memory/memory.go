// Package memory holds a program to a limit, so that it can stop with a message before the kernel stops it with none.
package memory

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/procfs"

	"bellwether/config"
)

// Limit is the setting, unless that is zero. Then it is three quarters of the
// cgroup's limit or of the machine's memory, or less if ulimit allows less.
func Limit(setting config.Size) (config.Size, error) {
	if setting != 0 {
		return setting, nil
	}
	limit, err := memlimit.ApplyRatio(memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem), 0.75)()
	if err != nil {
		return 0, fmt.Errorf("cannot tell how much memory there is, so set --memory: %w", err)
	}
	if self, err := procfs.Self(); err == nil {
		limits, err := self.Limits()
		if status, statusErr := self.NewStatus(); err == nil && statusErr == nil {
			// These count addresses, which a table that doubles uses up three times as fast as memory.
			limit = min(limit, codeBytes+(limits.AddressSpace-status.VmSize)/3, codeBytes+(limits.DataSize-status.VmData)/3)
		}
	}
	return config.Size(limit), nil
}

// codeBytes is about what a program's own code takes. Go's runtime does not count it.
const codeBytes = 32 << 20

// resident returns the memory that the process holds or, where the system does not say, what Go's runtime has taken.
// Mapped files do not count, as the system takes their pages back when it needs them.
func resident() config.Size {
	if self, err := procfs.Self(); err == nil {
		if status, err := self.NewStatus(); err == nil {
			return codeBytes + config.Size(status.RssAnon)
		}
	}
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return config.Size(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// Register adds the gauges memory_bytes and memory_limit_bytes.
func Register(registry prometheus.Registerer, limit config.Size) {
	add := promauto.With(registry)
	add.NewGauge(prometheus.GaugeOpts{Name: "memory_limit_bytes", Help: "The limit in force; see --memory."}).Set(float64(limit))
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "memory_bytes", Help: "Memory that the process holds."}, func() float64 { return float64(resident()) })
}

// Within calls run and holds the whole process under limit meanwhile. If it cannot, it returns an
// error just short of the limit. run is then still going and still growing, so the caller must exit.
func Within(limit config.Size, run func() error) error {
	collectAt, stopAt := limit-limit/6, limit-limit/16
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(max(collectAt-codeBytes, collectAt/2))))
	done := make(chan error, 1)
	go func() { done <- run() }()
	var freeing atomic.Bool
	for {
		limitGarbage()
		held := resident()
		if held >= stopAt {
			return fmt.Errorf("it needs more memory than --memory, which is %v: nothing is lost; raise it and start again", limit)
		}
		if held > (collectAt+stopAt)/2 && freeing.CompareAndSwap(false, true) {
			go func() { // the runtime gives pages back at its leisure
				debug.FreeOSMemory()
				time.Sleep(100 * time.Millisecond)
				freeing.Store(false)
			}()
		}
		// Fresh memory fills at a few bytes a nanosecond at most, so this looks again before the rest can be gone.
		select {
		case err := <-done:
			return err
		case <-time.After(min(max(time.Duration(stopAt-held)/4, 2*time.Millisecond), time.Second)):
		}
	}
}

// limitGarbage collects a large heap sooner than Go would. It is mostly numbers, which cost the collector nothing to pass over.
func limitGarbage() {
	const garbageBytes, leastPercent = 128 << 20, 12
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if bytes := live[0].Value.Uint64(); bytes > garbageBytes && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(max(leastPercent, int(100*garbageBytes/bytes)))
	}
}
