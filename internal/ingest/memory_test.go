package ingest_test

import (
	"context"
	"log/slog"
	"runtime"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/ingest"
	"bellwether/internal/kafkatest"
)

func TestMemoryOverTheLimitIsAnError(t *testing.T) {
	guard := func(limit config.Size, wait time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		defer cancel()
		return ingest.GuardMemory(ctx, limit, slog.New(slog.DiscardHandler))
	}
	held := make([]byte, 64<<20)
	must(t, guard(config.DefaultMemory, 300*time.Millisecond))
	wantText(t, guard(32<<20, kafkatest.Patience), "--memory is 32MiB", "raise it")
	runtime.KeepAlive(held)
}
