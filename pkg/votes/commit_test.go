package votes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/step"
)

func TestOutcomes(t *testing.T) {
	first := withID(reshare("a", "b", epoch), "1")
	script := []struct {
		step.Record
		Outcome
	}{
		{first, Accepted}, {first, Duplicate}, {withID(reshare("c", "b", epoch+1), "1"), Duplicate}, {first, Duplicate},
		{reshare("a", "b", epoch), Accepted}, {reshare("a", "b", epoch), Duplicate}, {reshare("a", "a", epoch), Self},
		{retract("b", "2"), Retract}, {withID(first, "2"), Retracted},
		{withID(reshare("a", "d", epoch-9*hour), "3"), Late}, {withID(reshare("a", "d", epoch), "3"), Accepted},
		{about(step.OpHide, "h", epoch), Hide}, {reshare("h", "b", epoch+hour), Hidden}, {about(step.OpUnhide, "h", epoch+1), Unhide},
		{about(step.OpPurge, "p", epoch), Purge}, {reshare("p", "b", epoch), Erased}, {reshare("p", "b", epoch+1), Accepted},
		{erase("z"), Erase}, {reshare("z", "b", epoch+2*hour), Erased}, {follow("z", "b"), Erased},
		{follow("a", "b"), Follow}, {unfollow("a", "b"), Unfollow}, {step.Record{Op: step.OpName, Account: "a", Name: "Ada"}, Name},
	}
	apart, together := mustOpen(t, "store", testOptions(vfs.NewMem())), mustOpen(t, "store", testOptions(vfs.NewMem()))
	var records []step.Record
	var total Counts
	for _, line := range script {
		counts := commit(t, apart, 0, line.Record)
		if counts[line.Outcome] != 1 {
			t.Errorf("%+v gave %v, want %v", line.Record, counts, line.Outcome)
		}
		records, total[line.Outcome] = append(records, line.Record), total[line.Outcome]+1
	}
	counts := commit(t, together, 0, records...)
	if counts != total {
		t.Errorf("in one commit the outcomes are %v, want %v", counts, total)
	}
	wantLines(t, contents(t, together), "a is called Ada", "a>b at 0 weight 1 cascade 0 []", "a>d at 0 weight 1 cascade 0 []",
		"c>b at 1 weight 1 cascade 0 []", "h>b at 3600000000 weight 1 cascade 0 []", "p>b at 1 weight 1 cascade 0 []")
}

func TestUndatedRecordsOfOneMillisecondGoByOffset(t *testing.T) {
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	r := subscribe(t, s)
	commit(t, s, 0, reshare("a", "b", epoch), about(step.OpHide, "a", 0), about(step.OpUnhide, "a", 0),
		step.Record{Op: step.OpName, Account: "a", Name: "z"}, step.Record{Op: step.OpName, Account: "a", Name: "y"})
	r.catchUp(s)
	wantLines(t, r.lines(), "a is called y", "a>b at 0 weight 1 cascade 0 []")
}

func TestPostsAndHandlesReachTheFeed(t *testing.T) {
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	commit(t, s, 0, step.Record{Source: "a", Target: "b", TargetTime: epoch, Cascade: "at://z/post/1", SourceName: "Ada", TargetName: "Bo"})
	for _, post := range []string{"at://z/post/1", ""} {
		for _, h := range subscribe(t, s).held {
			if h.Post != post || h.Cascade == 0 || h.SourceName != "Ada" || h.TargetName != "Bo" {
				t.Errorf("the vote is %+v, want the post %q", h, post)
			}
		}
		commit(t, s, 0, erase("z"))
	}
}

func TestOneStepExpiresAllAndIsTakenBack(t *testing.T) {
	test := withID(reshare("tester", "b", epoch+720*hour), "1")
	for _, undo := range []step.Record{retract("b", "1"), erase("tester"), about(step.OpHide, "b", 0), about(step.OpPurge, "tester", test.TargetTime)} {
		s, replay := mustOpen(t, "store", testOptions(vfs.NewMem())), crowd(rand.New(rand.NewPCG(1, 1)), 5000, epoch, hour)
		arrivals := func() (late, expired int64) {
			must(t, s.Reclaim(t.Context()))
			p := subscribe(t, s).position
			if p.Jump != nil {
				expired = p.Jump.Expired
			}
			return p.Late, expired
		}
		commit(t, s, 0, replay[:4000]...)
		commit(t, s, 0, test)
		if late, expired := arrivals(); late != 0 || expired != 4000 || len(contents(t, s)) != 1 {
			t.Fatalf("after the step, %d are late and %d expired", late, expired)
		}
		commit(t, s, 0, replay...)
		if late, _ := arrivals(); late != 5000 {
			t.Fatalf("of those sent again, %d are late", late)
		}
		commit(t, s, 0, undo)
		if late, expired := arrivals(); late != 0 || expired != 0 || len(contents(t, s)) != 5000 {
			t.Errorf("after %v, %d are late, %d expired and %d count", undo.Op, late, expired, len(contents(t, s)))
		}
	}
}

func TestTheClockGoesBackPastWhatIsKept(t *testing.T) {
	o := testOptions(vfs.NewMem())
	o.revocable = 10
	s := mustOpen(t, "store", o)
	commit(t, s, 0, crowd(rand.New(rand.NewPCG(1, 1)), 2*blockEntries, epoch, hour)...)
	for i := range 100 {
		commit(t, s, 0, reshare("tester", fmt.Sprint(i), epoch+720*hour))
	}
	must(t, s.Reclaim(t.Context()))
	commit(t, s, 0, erase("tester"))
	if status, err := s.Status(); err != nil || !slices.Equal(status.Partial, []int32{0}) {
		t.Errorf("votes are missing, and the status is %+v, %v", status, err)
	}
}

func TestATrickleFillsBlocks(t *testing.T) {
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	for _, r := range crowd(rand.New(rand.NewPCG(1, 1)), 2*blockEntries, epoch, hour) {
		commit(t, s, 0, r)
	}
	must(t, s.Verify(t.Context()))
	if len(s.blocks.summaries) != 2 {
		t.Errorf("there are %d blocks", len(s.blocks.summaries))
	}
}

func TestAccountRowsReachAStoreThatStartsEmpty(t *testing.T) {
	old, fresh := mustOpen(t, "store", testOptions(vfs.NewMem())), mustOpen(t, "store", testOptions(vfs.NewMem()))
	commit(t, old, 0, erase("z"), about(step.OpHide, "h", epoch), about(step.OpHide, "back", epoch), about(step.OpPurge, "p", epoch), about(step.OpUnhide, "new", epoch))
	commit(t, fresh, 0, reshare("z", "a", epoch+hour), reshare("h", "a", epoch), reshare("p", "a", epoch), reshare("back", "a", epoch), about(step.OpUnhide, "back", epoch+1))
	rows := [][2][]byte{{[]byte("malformed"), nil}}
	must(t, old.AccountRows(func(key, value []byte) error {
		rows = append(rows, [2][]byte{slices.Clone(key), slices.Clone(value)})
		return nil
	}))
	r := subscribe(t, fresh)
	must(t, fresh.MergeAccountRows(rows))
	wantError(t, r.end(), ErrFeedChanged)
	r.resume(fresh)
	if len(rows) != 1+4 || len(r.feed.Header.Resumed) > 0 {
		t.Errorf("there are %d rows, and the feed resumes %v", len(rows), r.feed.Header.Resumed)
	}
	r.catchUp(fresh)
	wantLines(t, r.lines(), "back>a at 0 weight 1 cascade 0 []")
	if r.position.Clock != epoch {
		t.Errorf("the clock is %v", r.position.Clock)
	}
}
