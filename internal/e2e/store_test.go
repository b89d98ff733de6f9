package e2e_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
)

func TestRetractionsAndErasuresOutlastReplayRestoreAndRebuild(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	ingester, seeder := p.startBoth()
	steps := seedtest.Steps(6000)
	p.send(steps[:5000]...)
	top := p.agree(seeder).IDs()
	backup := filepath.Join(t.TempDir(), "backup")
	ingester.operate("backup", backup)

	// Some retractions follow their steps, and some come first.
	for _, s := range steps {
		if s.Source == top[1] && s.ID != "" {
			p.send(seedtest.Retract(s))
		}
	}
	p.send(seedtest.Erase(top[0]))
	p.agree(seeder)
	must(t, filepath.WalkDir(seeder.dir, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(`"`+top[0]+`"`)) { // a directory has no text
			t.Errorf("%s names the erased account", path)
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	}))
	p.send(steps...)
	p.agree(seeder)

	for i, command := range [][]string{{"restore", backup}, {"rebuild"}, {"rebuild"}} {
		ingester.stop()
		if i == 2 {
			p.configure(map[string]string{"half-life": "12h"})
		}
		ingester.operate(command...)
		p.send(steps[5000:]...)
		ingester.start()
		p.agree(seeder)
	}
	p.audit()
}

func TestFullDiskStopsIngestAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	p.configure(map[string]string{"memory": "128MiB"})
	ingester := p.ingester()
	disk := filepath.Join(t.TempDir(), "disk")
	must(t, os.Mkdir(disk, 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk).CombinedOutput(); err != nil {
		t.Skipf("needs the right to mount a tmpfs: %v: %s", err, output)
	}
	t.Cleanup(func() { must(t, exec.Command("umount", "--lazy", disk).Run()) })
	ingester.args[slices.Index(ingester.args, ingester.dir)] = filepath.Join(disk, "data")
	seeder := p.seeder(ingester.start()).start()
	steps := seedtest.Steps(6000)
	p.send(steps[:3000]...)
	p.agree(seeder)

	filler := filepath.Join(disk, "filler")
	if os.WriteFile(filler, make([]byte, 48<<20), 0o600) == nil {
		t.Fatal("the disk is not full")
	}
	p.send(steps[3000:]...)
	wantText(t, ingester.wait(1), "the disk is full", "free some space")
	wantText(t, ingester.start().wait(1), "the disk is full", "free some space")
	seeder.awaitNotReady(ingester.url())

	must(t, os.Remove(filler))
	ingester.start()
	p.agree(seeder)
	ingester.operate("verify")
	p.audit()
}

// Unlike a full disk, this is not foreseen, so a write is cut off halfway. It also needs no rights.
func TestFailedWriteStopsIngestAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	ingester := p.ingester()
	limited := append([]string{"-c", `ulimit -f 200 && exec "$@"`, "sh", filepath.Join(bin, "ingest")}, ingester.args...)
	seeder := p.seeder(ingester.launch(command(t, "/bin/sh", limited...))).start()
	steps := seedtest.Steps(10_000)
	p.send(steps[:100]...)
	p.agree(seeder)
	p.send(steps[100:]...)
	wantText(t, ingester.wait(1), ingester.dir, "file too large")

	ingester.start()
	p.agree(seeder)
	ingester.operate("verify")
	p.audit()
}

func TestCorruptStoreNamesTheWayOut(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	ingester, seeder := p.startBoth()
	steps := seedtest.Steps(6000)
	p.send(steps[:5000]...)
	p.agree(seeder)
	ingester.stop()
	ingester.operate("verify") // opening the store turns its log into tables

	tables, err := filepath.Glob(filepath.Join(ingester.dir, "db", "*.sst"))
	must(t, err)
	if len(tables) == 0 {
		t.Fatal("the store has no table to damage")
	}
	for _, table := range tables {
		text, err := os.ReadFile(table)
		must(t, err)
		clear(text[:len(text)*3/4])
		must(t, os.WriteFile(table, text, 0o600))
	}
	p.send(steps[5000:]...)
	wantText(t, ingester.start().wait(1), "the store is corrupt", "`ingest restore`", "ingest rebuild")

	// A rebuild must not drop erasures that it cannot read, so it names the last resort.
	refusal, err := command(t, "ingest", append([]string{"rebuild", "--accept-loss"}, ingester.args...)...).CombinedOutput()
	wantText(t, string(refusal), "follows and erasures", "move the directory away")
	if err == nil {
		t.Error("the rebuild went ahead")
	}
	must(t, os.Rename(ingester.dir, ingester.dir+".corrupt"))
	ingester.start()
	p.agree(seeder)
	p.audit()
}
