package ingest_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bellwether/internal/ingest"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/votes"
)

func TestBackupWhileRunningAndRestore(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 2)
	r.settings.DataDir = filepath.Join(t.TempDir(), strings.Repeat("long", 30)) // past the limit of a socket's name
	r.send(50)
	s := r.start()
	s.caughtUp(2)
	backup := filepath.Join(t.TempDir(), "a copy & more")
	status, err := r.operator().Backup(t.Context(), backup)
	must(t, err)
	if status.Votes != 50 || status.Service == nil || status.Service.URL != s.url {
		t.Errorf("got %+v", status)
	}
	_, err = r.operator().Verify(t.Context())
	must(t, err)
	_, err = r.operator().Backup(t.Context(), backup)
	wantText(t, err, "already holds")
	_, err = r.operator().Backup(t.Context(), filepath.Join(s.dir, "copy"))
	wantText(t, err, "within the data directory")
	_, err = r.operator().Restore(t.Context(), backup)
	if !errors.Is(err, votes.ErrLocked) {
		t.Errorf("restoring under a running service: %v", err)
	}

	r.send(50)
	s.caughtUp(2)
	s.stop()
	status, err = r.operator().Restore(t.Context(), backup)
	if err != nil || status.Votes != 50 || status.Service != nil {
		t.Errorf("got %+v and %v", status, err)
	}
	r.wantSteps(0, r.readAll(2))
}

func TestRebuildChangesTheHalfLife(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 2)
	r.send(20)
	r.Write(r.settings.Topic, message(step.Record{Op: step.OpErase, Account: "t0"}))
	r.readAll(2)
	r.settings.Decay.HalfLife = duration.Duration(6 * time.Hour)
	_, err := ingest.New(t.Context(), r.settings, r.operator().Log)
	wantText(t, err, "24h", "6h", "ingest rebuild")

	_, err = r.operator().Rebuild(t.Context(), false)
	must(t, err)
	p := r.readAll(2)
	r.wantSteps(1, p)
	if p.Params.HalfLife != r.settings.Decay.HalfLife {
		t.Errorf("got %+v", p.Params)
	}
}

func TestClockBehindTheStoreWaits(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.New(t), 1)
	store, err := votes.Open(r.settings.DataDir, votes.Options{Params: r.settings.Decay.Params(duration.Duration(24 * time.Hour)), Topic: r.settings.Topic})
	must(t, err)
	tomorrow := nth(0)
	tomorrow.TargetTime = step.At(time.Now().Add(24 * time.Hour))
	_, err = store.Commit([]votes.Entry{{Record: tomorrow}}, nil)
	must(t, errors.Join(err, store.Close()))
	r.start().await("/readyz", "set the clock")
}
