package votes

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/duration"
)

func wantError(t *testing.T, err, class error, words ...string) {
	t.Helper()
	if err == nil || class != nil && !errors.Is(err, class) {
		t.Fatalf("got %v, want %v", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

// readTree gives the contents of every file under dir. Files may vanish meanwhile.
func readTree(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return files
}

func TestOtherSettingsAreRefused(t *testing.T) {
	o := testOptions(vfs.NewMem())
	s := mustOpen(t, "store", o)
	must(t, s.Bind("cluster-1", "topic-1"))
	must(t, s.Close())

	for words, change := range map[string]func(*Options){
		"tau 1h, but now it is off":        func(o *Options) { o.Params.Tau = duration.Off },
		"half-life 1h, but now it is 2h":   func(o *Options) { o.Params.HalfLife *= 2 },
		"horizon 7h, but now it is 14h":    func(o *Options) { o.Params.Horizon *= 2 },
		"topic steps, but now it is other": func(o *Options) { o.Topic = "other" },
	} {
		other := o
		change(&other)
		_, err := Open("store", other)
		wantError(t, err, nil, words, "`ingest rebuild`")
		if _, ok := errors.AsType[*MismatchError](err); !ok {
			t.Errorf("%v is not a MismatchError", err)
		}
	}
	s = mustOpen(t, "store", o)
	wantError(t, s.Bind("cluster-2", "topic-2"), nil, "cluster id cluster-1", "cluster-2", "`ingest rebuild`")
	wantError(t, s.Bind("cluster-1", "topic-2"), nil, "topic id topic-1", "topic-2")
	must(t, s.Bind("cluster-1", "topic-1"))
}

func TestOtherDirectoriesAreLeftUntouched(t *testing.T) {
	backup := filepath.Join(t.TempDir(), "backup")
	s := mustOpen(t, t.TempDir(), testOptions(nil))
	must(t, s.Backup(backup))
	for name, class := range map[string]error{"thesis.tex": ErrForeignDir, liveDB: ErrForeignDir, markerPrefix + "4": ErrNewerFormat} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
		before := readTree(t, dir)
		_, err := Open(dir, testOptions(nil))
		for _, err := range []error{err, Rebuild(dir, testOptions(nil)), Restore(t.Context(), dir, backup, testOptions(nil)), s.Backup(dir)} {
			wantError(t, err, class, dir)
		}
		if !maps.EqualFunc(before, readTree(t, dir), bytes.Equal) {
			t.Errorf("a directory with %s was changed", name)
		}
	}
}

func TestCommandsDoNotMakeAStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "typo")
	_, err := OpenExisting(dir, Options{})
	wantError(t, err, ErrNoStore, dir)
	wantError(t, Rebuild(dir, testOptions(nil)), ErrNoStore)
	wantError(t, Restore(t.Context(), dir, dir+"2", Options{}), ErrNoStore, dir+"2")
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the directory was made: %v", err)
	}
}

func TestSecondProcessIsRefused(t *testing.T) {
	const variable = "VOTES_TEST_LOCKED_DIR"
	if dir := os.Getenv(variable); dir != "" {
		_, err := Open(dir, testOptions(nil))
		wantError(t, err, ErrLocked, dir)
		return
	}
	dir := t.TempDir()
	mustOpen(t, dir, testOptions(nil))
	_, err := OpenExisting(dir, Options{})
	wantError(t, err, ErrLocked)

	second := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	second.Env = append(os.Environ(), variable+"="+dir)
	if out, err := second.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestFilesArePrivate(t *testing.T) {
	root := filepath.Join(t.TempDir(), "data")
	s := mustOpen(t, filepath.Join(root, "store"), testOptions(nil))
	commit(t, s, 0, reshare("a", "b", epoch), erase("z"))
	must(t, s.Reclaim(t.Context()))
	must(t, s.Backup(filepath.Join(root, "backup")))
	must(t, s.Close())
	must(t, Restore(t.Context(), filepath.Join(root, "restored"), filepath.Join(root, "backup"), testOptions(nil)))
	must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestOffsetsAdvanceWithoutRecords(t *testing.T) {
	o := testOptions(vfs.NewMem())
	s := mustOpen(t, "store", o)
	r := subscribe(t, s)
	_, err := s.Commit([]Entry{{Record: reshare("a", "b", epoch), Offset: 4}}, map[int32]int64{0: 2, 2: 9})
	must(t, err)
	r.catchUp(s)
	must(t, s.Close())
	wantError(t, r.end(), ErrClosed)
	_, err = s.Commit(nil, nil)
	wantError(t, err, ErrClosed)
	got := mustOpen(t, "store", o).Offsets()
	if !maps.Equal(got, map[int32]int64{0: 5, 2: 9}) {
		t.Errorf("the offsets are %v", got)
	}
}

func TestPartialLapsesWithTheHorizon(t *testing.T) {
	o := testOptions(vfs.NewMem())
	s := mustOpen(t, "store", o)
	must(t, s.MarkPartial(1, 100, epoch))
	must(t, s.Close())
	s = mustOpen(t, "store", o)
	commit(t, s, 0, reshare("a", "b", epoch+7*hour))
	r := subscribe(t, s)
	status, err := s.Status()
	must(t, err)
	if claims := r.feed.Header.Claims; !claims[1].Partial || claims[0].Partial || !slices.Equal(status.Partial, []int32{1}) || status.Offsets[1] != 100 {
		t.Fatalf("with the gap on the floor, the claims are %v and the status %+v", claims, status)
	}
	commit(t, s, 0, reshare("a", "b", epoch+7*hour+1))
	wantError(t, r.end(), ErrFeedChanged)
	if subscribe(t, s).feed.Header.Claims[1].Partial {
		t.Error("the mark has not lapsed")
	}
}

func TestVerifyFindsTablesThatDisagree(t *testing.T) {
	for _, lost := range []span{
		table(tableAccounts), table(tableIdentities), table(tableEntries), table(tableSummaries),
		table(tableFollows), table(tableFollowsOf), table(tableStandings), table(tableState),
	} {
		s := mustOpen(t, "store", testOptions(vfs.NewMem()))
		commit(t, s, 0, reshare("a", "b", epoch), withID(reshare("a", "b", epoch), "1"), follow("a", "b"), erase("z"))
		must(t, s.Verify(t.Context()))
		must(t, s.db.DeleteRange(lost.lower, lost.upper, pebble.Sync))
		wantError(t, s.Verify(t.Context()), ErrCorrupt, "`ingest restore`", "`ingest rebuild`")
	}
}
