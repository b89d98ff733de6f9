package demo

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/process/cli"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/tools/broker"
	"bellwether/pkg/dataset"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

func TestAnEndlessSourceDoesNotFillTheMemory(t *testing.T) {
	kafka, err := broker.Start(broker.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer kafka.Close()
	writer, err := Demo{Source: Source{Endless: true}}.openTopic(t.Context(), kafka.Cluster(), "steps")
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()

	const sent, size = 80e6, 500e3
	record := stream.Message{Key: []byte("one partition"), Value: make([]byte, size)}
	rand.Read(record.Value) // so that it does not compress
	for range int(sent / size) {
		if err := writer.Write(t.Context(), record); err != nil {
			t.Fatal(err)
		}
	}
	kafka.ApplyRetention()
	runtime.GC()
	runtime.GC() // the second empties the pools of buffers
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	if heap.HeapAlloc > sent*3/4 {
		t.Fatalf("the heap holds %d bytes after %.0f were sent", heap.HeapAlloc, sent)
	}
}

// run starts a demo of three days, which ada, bo and cy lead in turn, and returns its page and settings file.
func run(t *testing.T, read func(string) (config.Seeding, error)) (url, file string) {
	var records dataset.Log
	for day, leader := range []string{"ada", "bo", "cy"} {
		for i := range 10 << (2 * day) {
			at := step.At(time.Date(2025, 3, 1+day, 23, 50, i, 0, time.UTC))
			records.Add(&step.Record{Source: leader, Target: fmt.Sprint(leader, i), SourceTime: step.NoTime, TargetTime: at})
		}
	}
	records.Settle(false)
	defaults := config.Defaults[config.Seeder]()
	d := Demo{Source: Replay("days.csv", &records, 1e9), Decay: config.Defaults[config.Ingest]().Decay, Seeding: defaults.Seeding, Read: read}
	d.Decay.HalfLife, d.Server.Listen = config.DefaultHalfLife, "127.0.0.1:0"
	screen, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- errors.Join(d.Run(t.Context(), out, slog.New(slog.DiscardHandler)), out.Close()) }()
	t.Cleanup(func() {
		if err := errors.Join(<-done, screen.Close()); err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(filepath.Dir(file)); err == nil {
			t.Error("the demo left its directory")
		}
	})
	lines := bufio.NewScanner(screen)
	for file == "" && lines.Scan() {
		_, _ = fmt.Sscanf(lines.Text(), "Open %s", &url) // most lines are neither
		_, _ = fmt.Sscanf(lines.Text(), "To change the views, edit %s", &file)
	}
	return url, file
}

// awaitLeader waits until the first seed of an answer is an account.
func awaitLeader(t *testing.T, url, want string) {
	t.Helper()
	kafkatest.Eventually(t, want+" leads "+url, func() bool {
		response, err := http.Get(url)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		var set seedset.Set
		return json.NewDecoder(response.Body).Decode(&set) == nil && len(set.Seeds) > 0 && set.Seeds[0].ID == want && !set.Nearest
	})
}

func TestAReplayHasEachDaysOwnSetHoweverFastItRuns(t *testing.T) {
	url, _ := run(t, nil)
	awaitLeader(t, url+"/v1/seeds", "cy")
	awaitLeader(t, url+"/v1/seeds?as_of=2025-03-02", "ada")
	awaitLeader(t, url+"/v1/seeds?as_of=2025-03-03", "bo")
}

func TestSIGHUPReloadsTheDemosOwnSettings(t *testing.T) {
	url, file := run(t, func(file string) (config.Seeding, error) {
		settings, err := cli.Service[config.Seeder]("seeder", file)
		return settings.Seeding, err
	})
	awaitLeader(t, url+"/v1/seeds", "cy")
	text, err := os.ReadFile(file)
	edited := strings.Replace(string(text), "ignore: []", "exclude: [cy]", 1)
	self, _ := os.FindProcess(os.Getpid()) // it cannot fail for this process
	if err := errors.Join(err, os.WriteFile(file, []byte(edited), 0o600), self.Signal(syscall.SIGHUP)); err != nil {
		t.Fatal(err)
	}
	awaitLeader(t, url+"/v1/seeds", "bo")
}
