package votes

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/step"
)

// The released ingester read testdata/released.jsonl from three partitions. It then wrote
// released-backup, and was killed, which left released-store. They stand for what users have.

// fixtures returns a file system that holds all of testdata, synced.
func fixtures(t *testing.T) *vfs.MemFS {
	files, testdata := vfs.NewCrashableMem(), os.DirFS("testdata")
	must(t, fs.WalkDir(testdata, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		must(t, files.MkdirAll(path.Dir(name), 0o700))
		must(t, vfs.CopyAcrossFS(vfs.Default, path.Join("testdata", name), files, name))
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			must(t, syncDir(files, strings.TrimPrefix(dir, ".")))
		}
		return nil
	}))
	return files
}

// released returns the records that the fixtures were made from, and what a new store makes of them.
func released(t *testing.T) (records []step.Record, lines []string) {
	return recorded(t, "testdata/released.jsonl")
}

func recorded(t *testing.T, path string) (records []step.Record, lines []string) {
	text, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(text)) {
		r, err := new(step.Decoder).Decode(line, epoch+100*hour)
		must(t, err)
		records = append(records, r)
	}
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	commit(t, s, 0, records...)
	return records, contents(t, s)
}

func TestWhatTheReleasedBuildStoredOpensWhole(t *testing.T) {
	records, want := released(t)
	for name, prepare := range map[string]func(Options) (string, error){
		"store":    func(Options) (string, error) { return "released-store", nil },
		"backup":   func(Options) (string, error) { return "released-backup", nil },
		"restored": func(o Options) (string, error) { return "new", Restore(t.Context(), "new", "released-backup", o) },
		"restored on it": func(o Options) (string, error) {
			return "released-store", Restore(t.Context(), "released-store", "released-backup", o)
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := testOptions(fixtures(t))
			dir, err := prepare(o)
			must(t, err)
			s := mustOpen(t, dir, o)
			must(t, s.Verify(t.Context()))
			wantLines(t, contents(t, s), want...)
			status, err := s.Status()
			must(t, err)
			if read := status.Offsets[0] + status.Offsets[1] + status.Offsets[2]; int(read) != len(records) || status.TopicID == "" || status.Erasures != 2 || len(status.Partial) > 0 {
				t.Errorf("the status is %+v", status)
			}

			// The hashes are a part of the format too.
			steps := slices.DeleteFunc(slices.Clone(records), func(r step.Record) bool { return r.Op != step.OpStep })
			counts := commit(t, s, 0, append(steps, withID(reshare("s1", "t1", epoch), "awaited"))...)
			if counts[Accepted] > 0 || counts[Retracted] < 2 || counts[Erased] == 0 {
				t.Errorf("the outcomes are %v", counts)
			}
			wantLines(t, contents(t, s), want...)
		})
	}
}

// The release that wrote format 2 read testdata/format-2/records.jsonl from three partitions, wrote the backup, and was killed.
// accounts.jsonl is the keys and values that it saved to its accounts topic.
func TestFormat2OpensWhole(t *testing.T) {
	records, want := recorded(t, "testdata/format-2/records.jsonl")
	for _, dir := range []string{"format-2/store", "format-2/backup", "restored"} {
		o := testOptions(fixtures(t))
		must(t, Restore(t.Context(), "restored", "format-2/backup", o))
		read, err := OpenToRead(dir, o)
		must(t, err)
		must(t, errors.Join(read.Verify(t.Context()), read.Close()))
		if _, err := o.FS.Stat(dir + "/" + markerPrefix + "2"); err != nil && dir != "restored" {
			t.Errorf("reading %s has converted it", dir)
		}

		s := mustOpen(t, dir, o)
		r := subscribe(t, s)
		wantLines(t, r.lines(), want...)
		status, err := s.Status()
		must(t, err)
		if read := status.Offsets[0] + status.Offsets[1] + status.Offsets[2]; int(read) != len(records) || status.Format != Format || status.Erasures != 2 {
			t.Errorf("the status is %+v", status)
		}
		if _, err := o.FS.Stat(dir + "/" + markerPrefix + "2"); err == nil || !r.standings.HidesPost("at://u3.example/post/1", epoch) {
			t.Errorf("%s is still marked as of format 2, or the hidden account's handle is not known", dir)
		}
		steps := slices.DeleteFunc(slices.Clone(records), func(r step.Record) bool { return r.Op != step.OpStep })
		counts := commit(t, s, 0, append(steps, withID(reshare("s1", "t1", epoch), "awaited"))...)
		if counts[Accepted] > 0 || counts[Retracted] < 2 || counts[Hidden] == 0 {
			t.Errorf("the outcomes are %v", counts)
		}
		must(t, errors.Join(s.Reclaim(t.Context()), s.Verify(t.Context())))
		r.resume(s)
		r.catchUp(s)
		wantLines(t, r.lines(), want...)
		if r.received > 0 {
			t.Errorf("a reader that lacks nothing was sent %d changes", r.received)
		}
	}
}

func TestAccountsTopicOfFormat2IsRead(t *testing.T) {
	text, err := os.ReadFile("testdata/format-2/accounts.jsonl")
	must(t, err)
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	for line := range bytes.Lines(text) {
		var row [2][]byte
		must(t, json.Unmarshal(line, &row))
		must(t, s.MergeAccountRows([][2][]byte{row}))
	}
	known := &s.standings
	if !known.Erased("did:plc:u7") || !known.Erased("did:plc:u30") || !known.Removed("did:plc:u3") || known.Removed("did:plc:u4") ||
		known.Of("did:plc:u5").Purge.Time != epoch+7000*second {
		t.Errorf("the standings are %+v", known.Rows())
	}
}

func TestFormat1KeepsItsGapsAndIsRebuilt(t *testing.T) {
	o := testOptions(fixtures(t))
	s := mustOpen(t, "format-1", o)
	status, err := s.Status()
	if err != nil || !slices.Equal(status.Partial, []int32{1}) || !maps.Equal(status.Offsets, map[int32]int64{0: 7, 1: 14}) || status.Votes != 3 {
		t.Errorf("the status is %+v, %v", status, err)
	}
	_, want := released(t)
	must(t, Rebuild("released-store", o))
	wantLines(t, contents(t, mustOpen(t, "released-store", o)), slices.DeleteFunc(want, func(line string) bool { return !strings.Contains(line, "follows") })...)
}

func TestOtherSettingsAndRestoringLeaveFormat1AsItIs(t *testing.T) {
	o := testOptions(fixtures(t))
	must(t, Restore(t.Context(), "new", "released-backup", o))
	o.Topic = "other"
	_, err := Open("released-store", o)
	wantError(t, err, nil, "topic steps")
	for _, dir := range []string{"released-store", "released-backup"} {
		_, err := o.FS.Stat(dir + "/" + markerPrefix + "1")
		must(t, err)
	}
}

func TestReadingFormat1LeavesItForTheReleasedBuild(t *testing.T) {
	_, want := released(t)
	o := testOptions(fixtures(t))
	for _, dir := range []string{"released-store", "released-backup"} {
		s, err := OpenToRead(dir, o)
		must(t, err)
		must(t, s.Verify(t.Context()))
		must(t, s.Backup(dir+"-copy"))
		if status, err := s.Status(); err != nil || status.Format != 1 {
			t.Errorf("the status is %+v, %v", status, err)
		}
		must(t, s.Close())
		names, err := o.FS.List(dir)
		if err != nil || !slices.Contains(names, markerPrefix+"1") || slices.Contains(names, nextDB) {
			t.Errorf("%s holds %v, %v", dir, names, err)
		}
		must(t, withDatabase(dir, liveDB, o, readOnly, wantFormat1))
		wantLines(t, contents(t, mustOpen(t, dir+"-copy", o)), want...)
	}
}

func TestPowerLossAtAnyPointOfAMigration(t *testing.T) {
	_, want := released(t)
	var losses []*vfs.MemFS
	s, err := Open("released-store", testOptions(losingPower(fixtures(t), 1, 1, func(left func() *vfs.MemFS) { losses = append(losses, left()) })))
	must(t, err)
	must(t, s.Close())
	for _, left := range losses {
		o := testOptions(left)
		if _, err := left.Stat("released-store/" + markerPrefix + "1"); err == nil { // the released build would open it
			must(t, withDatabase("released-store", liveDB, o, readOnly, wantFormat1))
		}
		s := mustOpen(t, "released-store", o)
		wantLines(t, contents(t, s), want...)
		must(t, s.Verify(t.Context()))
		must(t, s.Close())
	}
}

func wantFormat1(db *pebble.DB) error {
	st, err := loadState(db)
	if err == nil && st.Format == Format {
		return errors.New("the database is of the new format, and the marker of the old")
	}
	return err
}
