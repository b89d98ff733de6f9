package votes

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/step"
)

func TestRestoreKeepsTheErasuresOfBoth(t *testing.T) {
	// The other store was made apart, so it has another key.
	for _, dir := range []string{"store", "other"} {
		o := testOptions(vfs.NewMem())
		s := mustOpen(t, "store", o)
		commit(t, s, 0, reshare("a", "b", epoch), reshare("y", "b", epoch), reshare("z", "b", epoch), follow("z", "a"), erase("y"))
		must(t, s.Backup("backup"))
		wantError(t, s.Backup("backup"), nil, "already holds")
		wantError(t, Restore(t.Context(), "store", "backup", o), ErrLocked)
		must(t, s.Close())
		s = mustOpen(t, dir, o)
		commit(t, s, 1, reshare("c", "d", epoch), erase("z"))
		must(t, s.Close())

		must(t, Restore(t.Context(), dir, "backup", o))
		s = mustOpen(t, dir, o)
		r := subscribe(t, s)
		wantLines(t, r.lines(), "a>b at 0 weight 1 cascade 0 []")
		if e := r.feed.Header.Standings; !e.Erased("y") || !e.Erased("z") || e.Erased("a") || !maps.Equal(s.Offsets(), map[int32]int64{0: 5}) {
			t.Errorf("the erasures are %v and the offsets %v", e.Rows(), s.Offsets())
		}
		must(t, s.Reclaim(t.Context()))
		must(t, s.Verify(t.Context()))
		wantLines(t, contents(t, s), r.lines()...)
	}
}

func TestRebuildKeepsFollowsAndErasures(t *testing.T) {
	o := testOptions(vfs.NewMem())
	s := mustOpen(t, "store", o)
	must(t, s.Bind("cluster", "old"))
	log := []step.Record{follow("a", "b"), unfollow("a", "c"), unfollow("a", "b"), follow("a", "c"), follow("z", "a"), reshare("a", "b", epoch), erase("z")}
	commit(t, s, 0, log...)
	must(t, s.Close())

	o.Params.Tau, o.Topic = 2*o.Params.Tau, "new"
	must(t, Rebuild("store", o))
	s = mustOpen(t, "store", o)
	must(t, s.Bind("cluster", "new"))
	must(t, s.Verify(t.Context()))
	r := subscribe(t, s)
	if r.position.Clock != step.NoTime || len(s.Offsets()) > 0 {
		t.Errorf("the position is %+v", r.position)
	}
	for _, replayed := range log[:5] {
		commit(t, s, 0, replayed)
		wantLines(t, contents(t, s), "c follows a")
	}

	// A topic made again has low offsets, but new timestamps.
	must(t, s.Rewind("cluster", "newer", map[int32]int64{0: 0}))
	_, err := s.Commit([]Entry{{Record: unfollow("a", "c"), Timestamp: epoch + 1}}, nil)
	must(t, err)
	wantLines(t, contents(t, s))
}

// damage flips a bit in the files under dir that hold text.
func damage(t *testing.T, dir, text string) {
	t.Helper()
	for path, data := range readTree(t, dir) {
		if i := bytes.Index(data, []byte(text)); i >= 0 {
			data[i] ^= 1
			must(t, os.Remove(path)) // a backup may share it
			must(t, os.WriteFile(path, data, 0o600))
			return
		}
	}
	t.Fatalf("no file holds %q", text)
}

func TestCorruptionAndTheWaysOut(t *testing.T) {
	o := testOptions(nil)
	prepare := func(t *testing.T) (dir, backup string, whole []string) {
		dir, backup = t.TempDir(), t.TempDir()
		s := mustOpen(t, dir, o)
		records := []step.Record{follow("a", "a-follower"), erase("z")}
		for i := range 5000 {
			records = append(records, reshare("a", fmt.Sprint("account-", i), epoch+step.Time(i)))
		}
		commit(t, s, 0, records...)
		must(t, s.Reclaim(t.Context()))
		must(t, s.Backup(backup))
		whole = contents(t, s)
		must(t, s.Close())
		return dir, backup, whole
	}
	t.Run("votes", func(t *testing.T) {
		dir, _, _ := prepare(t)
		damage(t, dir, "account-2500")
		s := mustOpen(t, dir, o)
		wantError(t, startFeed(t, s).end(), ErrCorrupt, dir, "`ingest restore`", "`ingest rebuild`")
		wantError(t, s.Close(), ErrCorrupt)
		must(t, Rebuild(dir, o))
		wantLines(t, contents(t, mustOpen(t, dir, o)), "a-follower follows a")
	})
	t.Run("follows", func(t *testing.T) {
		dir, _, _ := prepare(t)
		damage(t, dir, "a-follower")
		err := Rebuild(dir, o)
		wantError(t, err, ErrCorrupt, "checksum", "would lose")
		if strings.Contains(err.Error(), "carrier") {
			t.Errorf("the message has Pebble's placeholder: %v", err)
		}
	})
	for _, lost := range []string{"MANIFEST", "marker.manifest", ".sst"} {
		t.Run(lost, func(t *testing.T) {
			dir, backup, whole := prepare(t)
			for path := range readTree(t, dir) {
				if strings.Contains(filepath.Base(path), lost) {
					must(t, os.Remove(path))
				}
			}
			_, err := Open(dir, o)
			wantError(t, err, ErrCorrupt, "`ingest restore`")
			wantError(t, Rebuild(dir, o), ErrCorrupt, "would lose", "move the directory away")
			must(t, Restore(t.Context(), dir, backup, o))
			wantLines(t, contents(t, mustOpen(t, dir, o)), whole...)
		})
	}
	t.Run("backup", func(t *testing.T) {
		dir, backup, _ := prepare(t)
		damage(t, backup, "account-2500")
		before := readTree(t, dir)
		wantError(t, Restore(t.Context(), dir, backup, o), ErrCorrupt, backup, "nothing was restored")
		if !maps.EqualFunc(before, readTree(t, dir), bytes.Equal) {
			t.Error("the store was changed")
		}
	})
	t.Run("log", func(t *testing.T) {
		dir := t.TempDir()
		s := mustOpen(t, dir, o)
		commit(t, s, 0, reshare("a", "the-first", epoch))
		for i := range 100 {
			commit(t, s, 0, reshare("a", fmt.Sprint(i), epoch))
		}
		must(t, s.Close())
		damage(t, dir, "the-first")
		_, err := Open(dir, o)
		wantError(t, err, ErrCorrupt)
	})
}
