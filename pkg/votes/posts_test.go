package votes

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

func saying(r step.Record, post, text string) step.Record {
	r.Cascade, r.Text = post, text
	return r
}

func deletion(post string) step.Record { return step.Record{Op: step.OpDelete, Cascade: post} }

func TestATextIsKeptOnceAndExpiresWithItsSteps(t *testing.T) {
	dir, o := t.TempDir(), testOptions(nil)
	o.revocable = 10
	s, rng := mustOpen(t, dir, o), rand.New(rand.NewPCG(1, 1))
	commit(t, s, 0, saying(reshare("a", "b", epoch), "brief", "soon over"), saying(reshare("a", "b", epoch), "lasting", "goes on"))
	for i := range step.Time(20) {
		commit(t, s, 0, saying(reshare("a", "c", epoch+i), "brief", []string{"soon over", "a lesser text", ""}[i%3]))
	}
	copies := 0
	for _, data := range readTree(t, dir) {
		copies += bytes.Count(data, []byte("soon over"))
	}
	if text := subscribe(t, s).text("brief", epoch); copies != 1 || text != "soon over" {
		t.Errorf("the text is %q, and is in the files %d times", text, copies)
	}
	for h := range step.Time(30) {
		commit(t, s, 0, append(crowd(rng, 300, epoch+h*hour, hour), saying(reshare("a", "d", epoch+h*hour), "lasting", ""))...)
		must(t, s.Reclaim(t.Context()))
		if h == 3 {
			must(t, s.Close())
			s = mustOpen(t, dir, o)
		}
	}
	if r := subscribe(t, s); len(r.texts) != 1 || r.text("lasting", epoch) != "goes on" {
		t.Errorf("the texts are %v", r.texts)
	}
	eventually(t, "the text has left the files", func() bool { return !onDisk(t, dir, "soon over") })
}

func TestAPostGoesWithItsAuthorOrItsDeletion(t *testing.T) {
	const text, byID, byHandle = "what was said", "at://did:ada/post/1", "at://ada.example/post/1"
	handle := step.Record{Op: step.OpName, Account: "did:ada", Name: "Ada.example", TargetTime: epoch}
	renamed := step.Record{Op: step.OpName, Account: "did:ada", Name: "other.example", TargetTime: epoch + 1}
	handleOnStep := step.Record{Source: "z", Target: "did:ada", TargetName: "ada.example", TargetTime: epoch}
	declared := step.Record{Op: step.OpPost, Cascade: "post-17", Source: "did:ada"}
	erased, purged := erase("did:ada"), about(step.OpPurge, "did:ada", epoch+hour)
	for i, c := range []struct {
		post                 string
		records              []step.Record
		keepsName, keepsText bool
	}{
		{byID, []step.Record{erased}, false, false}, {byID, []step.Record{purged}, false, false},
		{byHandle, []step.Record{handle, renamed, erased}, false, false}, {byHandle, []step.Record{handleOnStep, purged}, false, false},
		{"post-17", []step.Record{declared, erased}, false, false}, {"post-17", []step.Record{declared, purged}, false, false},
		{"post-17", []step.Record{deletion("post-17")}, false, false},
		{"post-17", []step.Record{saying(reshare("did:ada", "bo", epoch), "post-17", text), erased}, true, false},
		{byID, []step.Record{erase("post"), erase("1"), about(step.OpPurge, "did:ada", epoch)}, true, true},
		{"post-17", []step.Record{saying(reshare("cy", "di", epoch+9), "post-17", text), erase("di")}, true, true},
	} {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(i, "/", seed), func(t *testing.T) {
				records := append([]step.Record{saying(reshare("bo", "cy", epoch+5), c.post, text), saying(reshare("cy", "ed", epoch+6), c.post, text)}, c.records...)
				rand.New(rand.NewPCG(seed, 1)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
				dir := t.TempDir()
				s := mustOpen(t, dir, testOptions(nil))
				for _, r := range records {
					commit(t, s, 0, r)
				}
				for range 2 { // before the sweep, and after
					r := subscribe(t, s)
					r.stop()
					name := r.texts[voting.Cascade(c.post)].Post
					for _, h := range r.held {
						name = max(name, h.Post)
					}
					if got := r.texts[voting.Cascade(c.post)].Text; (got == text) != c.keepsText || (name == c.post) != c.keepsName {
						t.Fatalf("after %+v the feed has the post %q and the text %q", records, name, got)
					}
					must(t, s.Reclaim(t.Context()))
				}
				eventually(t, "the files are as the feed is", func() bool { return onDisk(t, dir, text) == c.keepsText && onDisk(t, dir, c.post) == c.keepsName })
				must(t, s.Verify(t.Context()))
			})
		}
	}
}

func TestDeletionsAreForgotten(t *testing.T) {
	o, rng := testOptions(vfs.NewMem()), rand.New(rand.NewPCG(1, 1))
	o.revocable = 10
	s := mustOpen(t, "store", o)
	commit(t, s, 0, deletion("gone"))
	if counts := commit(t, s, 0, saying(reshare("a", "b", epoch+6*hour), "gone", "x")); counts[Erased] != 1 {
		t.Errorf("a later step gave %v", counts)
	}
	for h := range step.Time(18) {
		commit(t, s, 0, crowd(rng, 300, epoch+h*hour, hour)...)
		must(t, s.Reclaim(t.Context()))
	}
	if rows := subscribe(t, s).standings.Rows(); len(rows) > 0 || len(s.standings.Rows()) > 0 {
		t.Errorf("the standings are %+v", rows)
	}
}

func TestATextLeavesTheFilesWhenItsErasedAuthorsStepComesLast(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir, testOptions(nil))
	commit(t, s, 0, erase("ada"), saying(reshare("bo", "cy", epoch+5), "post-17", "what was said"))
	must(t, s.Reclaim(t.Context()))
	commit(t, s, 1, saying(reshare("ada", "bo", epoch), "post-17", ""))
	if st := s.state.Load(); st.Compacted == st.Deletions {
		t.Fatal("no compaction is due")
	}
	must(t, s.Reclaim(t.Context()))
	eventually(t, "the text has left the files", func() bool { return !onDisk(t, dir, "what was said") })
}

func TestAStepBeforeTheSweepDoesNotNameARemovedAuthorsPost(t *testing.T) {
	for _, removal := range []step.Record{erase("ada"), about(step.OpPurge, "ada", epoch+hour)} {
		s := mustOpen(t, "store", testOptions(vfs.NewMem()))
		commit(t, s, 0, step.Record{Op: step.OpPost, Cascade: "post-17", Source: "ada"}, saying(reshare("bo", "cy", epoch+5), "post-17", ""))
		commit(t, s, 0, removal)
		r := subscribe(t, s)
		commit(t, s, 0, saying(reshare("cy", "di", epoch+6), "post-17", ""))
		r.catchUp(s)
		for _, h := range r.held {
			if h.Post != "" {
				t.Errorf("after %v the feed has %+v", removal.Op, h.Vote)
			}
		}
	}
}
