package votes

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/step"
)

func TestAReaderIsSentOnlyWhatItLacksAfterAKill(t *testing.T) {
	files := vfs.NewCrashableMem()
	s := mustOpen(t, "store", testOptions(files))
	commit(t, s, 0, crowd(rand.New(rand.NewPCG(1, 1)), 3000, epoch, hour)...)
	commit(t, s, 0, withID(reshare("a", "b", epoch), "undone"), withID(reshare("a", "b", epoch+1), "replaced"), follow("a", "b"), follow("back", "b"),
		reshare("back", "b", epoch), about(step.OpHide, "back", epoch), reshare("away", "b", epoch), reshare("erased", "b", epoch), reshare("purged", "b", epoch),
		reshare("hidden", "b", epoch), saying(reshare("a", "c", epoch), "deleted", "x"), saying(reshare("a", "c", epoch), "kept", "old"))
	r := subscribe(t, s)
	r.stop()

	// The reader drops these by the standings, or never has to hear of them.
	commit(t, s, 0, erase("erased"), about(step.OpPurge, "purged", epoch), about(step.OpHide, "hidden", epoch), deletion("deleted"),
		about(step.OpHide, "away", epoch), withID(reshare("a", "b", epoch+2), "brief"), follow("a", "brief"))
	commit(t, s, 0, about(step.OpUnhide, "away", epoch+1), retract("b", "brief"), unfollow("a", "brief"))
	// These make 1 + 2 + 1 + 2, and then 1 + 1 + 2 changes.
	commit(t, s, 0, retract("b", "undone"), withID(reshare("c", "b", epoch+3), "replaced"), unfollow("a", "b"), about(step.OpUnhide, "back", epoch+1),
		follow("c", "b"), step.Record{Op: step.OpName, Account: "a", Name: "Ada"}, saying(reshare("a", "d", epoch), "new", "fresh"))
	must(t, s.Reclaim(t.Context()))

	s = mustOpen(t, "store", testOptions(files.CrashClone(vfs.CrashCloneCfg{})))
	commit(t, s, 0)
	r.resume(s)
	r.catchUp(s)
	wantLines(t, r.lines(), contents(t, s)...)
	if r.received != 10 || r.text("kept", epoch) != "old" || r.text("new", epoch) != "fresh" || r.text("deleted", epoch) != "" {
		t.Errorf("it was sent %d changes, and has the texts %v", r.received, r.texts)
	}
}

func TestWhatCannotBeResumedComesAsASnapshot(t *testing.T) {
	for name, change := range map[string]func(*Store, Options) *Store{
		"another store":                 func(_ *Store, o Options) *Store { return mustOpen(t, "other", o) },
		"a copy from before the cursor": func(_ *Store, o Options) *Store { return mustOpen(t, "early", o) },
		"restored": func(s *Store, o Options) *Store {
			must(t, s.Backup("late"))
			must(t, s.Close())
			must(t, Restore(t.Context(), "store", "late", o))
			return mustOpen(t, "store", o)
		},
		"rebuilt": func(s *Store, o Options) *Store {
			must(t, s.Close())
			must(t, Rebuild("store", o))
			return mustOpen(t, "store", o)
		},
		"too old": func(s *Store, _ Options) *Store {
			commit(t, s, 0, unfollow("a", "b"))
			must(t, s.write(pebble.NoSync, func(t *txn) error { return t.trimJournal(time.Now().Add(time.Hour)) }))
			return s
		},
		"the clock has gone back": func(s *Store, _ Options) *Store {
			commit(t, s, 0, retract("b", "1"))
			return s
		},
	} {
		o := testOptions(vfs.NewMem())
		s := mustOpen(t, "store", o)
		commit(t, s, 0, reshare("a", "b", epoch), follow("a", "b"))
		must(t, s.Backup("early"))
		commit(t, s, 0, withID(reshare("a", "b", epoch+hour), "1"))
		r := subscribe(t, s)
		s = change(s, o)
		if name != "the clock has gone back" {
			commit(t, s, 0, reshare("c", "d", epoch+2*hour))
		}
		r.resume(s)
		r.catchUp(s)
		wantLines(t, r.lines(), contents(t, s)...)
		if len(r.feed.Header.Resumed) > 0 {
			t.Errorf("%s: the feed resumes %v", name, r.feed.Header.Resumed)
		}
	}
}

func TestAMergedHideThatEndsWhileAReaderIsAwayRepeatsNothing(t *testing.T) {
	o := testOptions(vfs.NewMem())
	s, peer := mustOpen(t, "store", o), mustOpen(t, "peer", o)
	commit(t, s, 0, reshare("ada", "b", epoch), follow("ada", "b"), reshare("c", "d", epoch+1))
	r := subscribe(t, s)
	r.stop()
	commit(t, peer, 0, about(step.OpHide, "ada", epoch))
	must(t, peer.AccountRows(func(key, value []byte) error { return s.MergeAccountRows([][2][]byte{{key, value}}) }))
	commit(t, s, 0, about(step.OpUnhide, "ada", epoch+1))
	r.resume(s)
	r.catchUp(s)
	wantLines(t, r.lines(), contents(t, s)...)
}
