package e2e_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// randomPosts draws steps of posts whose authors are named in each possible way, and removals of those authors.
func randomPosts(random *rand.Rand) (records []step.Record) {
	account := func() string { return fmt.Sprint("a", random.IntN(12)) }
	at := func() step.Time { return step.Time(1e15 + random.IntN(1e9)) }
	for i := range 16 {
		author := account()
		post := []string{"at://" + author + "/post/", "https://x.com/" + author + "-handle/status/", "declared-", "plain-"}[i%4] + fmt.Sprint(i)
		if i%4 == 2 {
			records = append(records, step.Record{Op: step.OpPost, Cascade: post, Source: author, Text: "said in " + post})
		}
		for range 4 {
			records = append(records, step.Record{Cascade: post, Source: account(), Target: account(), SourceTime: step.NoTime, TargetTime: at(), Text: "said in " + post})
		}
		records = append(records, step.Record{Source: "other", Target: author, TargetName: author + "-handle", SourceTime: step.NoTime, TargetTime: at()})
		if random.IntN(8) == 0 {
			records = append(records, step.Record{Op: step.OpDelete, Cascade: post})
		}
	}
	for _, op := range []step.Op{step.OpErase, step.OpPurge, step.OpHide, step.OpName, step.OpName, step.OpName} {
		r := step.Record{Op: op, Account: account(), TargetTime: at()}
		if op == step.OpName {
			r.Name = r.Account + "-handle"
		}
		records = append(records, r)
	}
	random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	return records
}

// shown has a line for each step, with what may be shown of its post.
func shown(steps steplog.Steps) (lines []string) {
	for x := range steps.All() {
		line := fmt.Sprint(steps.Accounts().Name(x.Source), ">", steps.Accounts().Name(x.Target), "@", int64(x.Time))
		if id := steps.PostID(x.Post); id != "" {
			_, declared := steps.Author(x.Post)
			line += fmt.Sprintf(" %s %q %v", id, steps.Text(x.Post), declared)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

// snapshotOf reads a store's feed into a log, as a seeder that starts does.
func snapshotOf(t *testing.T, store *votes.Store) steplog.Steps {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(store.WriteFeed(ctx, writer, votes.Resume{})) }()
	feed, err := votes.OpenFeed(reader)
	must(t, err)
	log := steplog.New(steplog.Options{Standings: feed.Header.Standings})
	for {
		update, err := feed.Next()
		must(t, err)
		log.Apply(update.Changes...)
		if update.Position != nil {
			return log.Steps()
		}
	}
}

func TestFilesAndTheStoreShowTheSamePosts(t *testing.T) {
	t.Parallel()
	params := voting.Params{Tau: duration.Off, HalfLife: duration.Off, Horizon: duration.Off}
	for seed := range uint64(100) {
		records := randomPosts(rand.New(rand.NewPCG(seed, 0)))
		store, err := votes.Open("store", votes.Options{Params: params, Memory: votes.MinMemory, FS: vfs.NewMem(), Log: slog.New(slog.DiscardHandler)})
		must(t, err)
		store.SetClaims(1, map[int32]votes.Claim{0: {}})
		for i, r := range records {
			_, err := store.Commit([]votes.Entry{{Record: r, Offset: int64(i), Timestamp: step.At(time.Now())}}, nil)
			must(t, err)
		}
		must(t, store.Reclaim(t.Context()))
		got, want := shown(snapshotOf(t, store)), shown(dataset.New(records...).Load(params, false).Steps())
		must(t, store.Close())
		for i := range max(len(got), len(want)) {
			if len(got) != len(want) {
				t.Fatalf("seed %d: the store has %d steps, and the file %d", seed, len(got), len(want))
			} else if got[i] != want[i] {
				t.Errorf("seed %d: the store has %s, and the file %s", seed, got[i], want[i])
			}
		}
	}
}
