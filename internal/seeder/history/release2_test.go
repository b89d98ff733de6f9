package history_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"bellwether/internal/evaluate/score"
	"bellwether/internal/question"
	"bellwether/internal/seeder/history"
	"bellwether/internal/seeder/notify"
	"bellwether/pkg/seedset"
	"bellwether/pkg/voting"
)

// release2 is a data directory that the seeder of commit 7802d62 wrote from `bellwether generate`, after a backfill and with
// a webhook that did not answer. The account f1 was hidden, f2 erased and f3 purged. trends.json is its last trends record.
const release2 = "testdata/release-2"

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readJSON[T any](t *testing.T, path ...string) (value T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	succeed(t, err)
	succeed(t, json.Unmarshal(text, &value))
	return value
}

// wantKept fails if got, as JSON, has lost or changed any part of what was stored. It may have gained fields.
func wantKept(t *testing.T, where string, got, stored any) {
	t.Helper()
	text, err := json.Marshal(got)
	succeed(t, err)
	var have any
	succeed(t, json.Unmarshal(text, &have))
	object, _ := have.(map[string]any)
	list, _ := have.([]any)
	switch stored := stored.(type) {
	case map[string]any:
		for key, value := range stored {
			wantKept(t, where+"."+key, object[key], value)
		}
	case []any:
		if len(list) != len(stored) {
			t.Fatalf("%s has %d items, want %d", where, len(list), len(stored))
		}
		for i, value := range stored {
			wantKept(t, fmt.Sprint(where, ".", i), list[i], value)
		}
	default:
		if have != stored {
			t.Errorf("%s reads as %v, want %v", where, have, stored)
		}
	}
}

func TestHistoryOfTheSecondReleaseOpensWhole(t *testing.T) {
	dir, from := t.TempDir(), filepath.Join(release2, "history")
	succeed(t, os.CopyFS(dir, os.DirFS(release2)))
	files := func(kind string, want int) []string {
		paths, _ := filepath.Glob(filepath.Join(from, "all", kind, "*"))
		if len(paths) != want {
			t.Fatalf("there are %d files of %s, want %d", len(paths), kind, want)
		}
		return paths
	}
	s, err := history.Open(dir, func(string) bool { return false })
	succeed(t, err)
	defer s.Close()
	v, err := s.View("all")
	succeed(t, err)
	for _, path := range append(files("sets", 23), files("backfill", 6)...) {
		stored := readJSON[seedset.Set](t, path)
		set, err := v.Timeline(history.Made).At(time.UnixMicro(stored.Version))
		if stored.Version == 0 {
			set, err = v.Timeline(history.Steps).At(stored.AsOf)
		}
		succeed(t, err)
		wantKept(t, path, set, readJSON[any](t, path))
	}
	changes, err := v.Changes(0, math.MaxInt32)
	succeed(t, err)
	for i, path := range files("changes", 13) {
		wantKept(t, path, changes[i], readJSON[any](t, path))
	}

	var rounds []score.Round
	v.Load("scores.json", &rounds)
	wantKept(t, "scores", rounds, readJSON[any](t, from, "all", "scores.json"))
	var webhooks map[string]struct{ Queue []notify.Alert }
	s.Load(".alerts.json", &webhooks)
	wantKept(t, "alerts", webhooks["team"].Queue, readJSON[map[string]map[string]any](t, from, ".alerts.json")["team"]["queue"])
	var standings voting.Standings
	s.Load(".removals.json", &standings)
	if len(rounds) == 0 || len(webhooks["team"].Queue) == 0 || !standings.Removed("f1") || !standings.Erased("f2") || !standings.Of("f3").Deletes(0) {
		t.Errorf("there are %d scores and %d alerts, and the standings are %v", len(rounds), len(webhooks["team"].Queue), standings.Rows())
	}
}

func TestTrendsOfTheSecondReleaseAreReadWhole(t *testing.T) {
	wantKept(t, "trends", readJSON[question.Trends](t, release2, "trends.json"), readJSON[any](t, release2, "trends.json"))
}
