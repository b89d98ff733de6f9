package votes

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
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
	text := subscribe(t, s).text("brief", epoch)
	if copies != 1 || text != "soon over" {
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
	r := subscribe(t, s)
	if len(r.texts) != 1 || r.text("lasting", epoch) != "goes on" {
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
				s.posts.known.budget = 0
				for _, r := range records {
					commit(t, s, 0, r, saying(reshare("x", "y", epoch), "another", "which takes its place in memory"))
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
	counts := commit(t, s, 0, saying(reshare("a", "b", epoch+6*hour), "gone", "x"))
	if counts[Erased] != 1 {
		t.Errorf("a later step gave %v", counts)
	}
	for h := range step.Time(18) {
		commit(t, s, 0, crowd(rng, 300, epoch+h*hour, hour)...)
		must(t, s.Reclaim(t.Context()))
	}
	rows := subscribe(t, s).standings.Rows()
	if len(rows) > 0 || len(s.standings.Rows()) > 0 {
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

// wantNoTrace fails if a reader has been left with the name or the text of a post.
func wantNoTrace(t testing.TB, r *replica, post string) {
	t.Helper()
	if cascade := voting.Cascade(post); r.named[cascade] || r.texts[cascade].Text != "" {
		t.Errorf("of %s the reader has the name (%v) or the text (%q)", post, r.named[cascade], r.texts[cascade].Text)
	}
}

func TestAnErasedAuthorsPostStaysGoneWhenMemoryIsShort(t *testing.T) {
	declared := step.Record{Op: step.OpPost, Cascade: "post-17", Source: "ada", Text: "what was said"}
	var others []step.Record
	for i := range 20 {
		others = append(others, saying(reshare("x", "y", epoch), fmt.Sprint(i), "another"))
	}
	for name, commits := range map[string][][]step.Record{
		"erased first": {{declared}, {erase("ada")}, others},
		"erased last":  {{declared}, others, {erase("ada")}},
	} {
		t.Run(name, func(t *testing.T) {
			s := mustOpen(t, "store", testOptions(vfs.NewMem()))
			s.posts.known.budget = 0
			r := subscribe(t, s)
			for _, records := range commits {
				commit(t, s, 0, records...)
				r.catchUp(s)
			}
			commit(t, s, 0, saying(reshare("bo", "cy", epoch+5), "post-17", "what was said"))
			r.catchUp(s)
			wantNoTrace(t, r, "post-17")
			must(t, s.Reclaim(t.Context()))
			wantNoTrace(t, subscribe(t, s), "post-17")
		})
	}
}

func TestAMergedErasureReachesAPostBeforeTheSweep(t *testing.T) {
	o := testOptions(vfs.NewMem())
	s, peer := mustOpen(t, "store", o), mustOpen(t, "peer", o)
	commit(t, s, 0, step.Record{Op: step.OpPost, Cascade: "post-17", Source: "ada"}, saying(reshare("bo", "cy", epoch), "post-17", "what was said"))
	commit(t, peer, 0, erase("ada"))
	must(t, peer.AccountRows(func(key, value []byte) error { return s.MergeAccountRows([][2][]byte{{key, value}}) }))
	r := subscribe(t, s)
	commit(t, s, 0, saying(reshare("cy", "di", epoch+1), "post-17", "what was said"))
	r.catchUp(s)
	wantNoTrace(t, r, "post-17")
}

func TestAMergedErasureReachesATextThatComesLater(t *testing.T) {
	o := testOptions(vfs.NewMem())
	s, peer := mustOpen(t, "store", o), mustOpen(t, "peer", o)
	commit(t, s, 0, saying(reshare("ada", "bo", epoch), "post-17", ""), saying(reshare("cy", "bo", epoch), "post-18", ""))
	commit(t, peer, 0, erase("ada"))
	must(t, peer.AccountRows(func(key, value []byte) error { return s.MergeAccountRows([][2][]byte{{key, value}}) }))
	r := subscribe(t, s)
	commit(t, s, 0, saying(reshare("bo", "di", epoch+1), "post-17", "what was said"), saying(reshare("bo", "di", epoch+1), "post-18", "another"))
	r.catchUp(s)
	if gone, kept := r.texts[voting.Cascade("post-17")].Text, r.texts[voting.Cascade("post-18")].Text; gone != "" || kept != "another" {
		t.Errorf("the texts are %q and %q", gone, kept)
	}
}

func TestAnUnhideThatIsResumedBeforeTheSweepNamesNoErasedAuthorsPost(t *testing.T) {
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	commit(t, s, 0, step.Record{Op: step.OpPost, Cascade: "post-17", Source: "ada"}, saying(reshare("bo", "cy", epoch), "post-17", ""))
	commit(t, s, 0, about(step.OpHide, "bo", epoch), erase("ada"))
	r := subscribe(t, s)
	r.stop()
	commit(t, s, 0, about(step.OpUnhide, "bo", epoch+1))
	r.resume(s)
	r.catchUp(s)
	wantLines(t, r.lines(), contents(t, s)...)
	wantNoTrace(t, r, "post-17")
}

// This also holds what the twin leaves alone: purged posts, deleted ones, and those whose authors are inferred.
func TestPostsDoNotDependOnWhatMemoryHolds(t *testing.T) {
	for seed := range uint64(effort(10)) {
		var results [2][]string
		for i, memory := range []int{1 << 20, 0} {
			p, o := newProducer(seed), testOptions(vfs.NewMem())
			o.revocable = 20
			s := mustOpen(t, "store", o)
			for round := range 20 {
				if round%8 == 0 {
					must(t, s.Close())
					s = mustOpen(t, "store", o)
					s.posts.known.budget = memory
				}
				entries := p.batch(64)
				for i := range entries {
					if e := &entries[i]; e.Op == step.OpStep && e.Text != "" {
						e.Text = []string{"", "a text", "b text"}[p.IntN(3)]
					}
				}
				_, err := s.Commit(entries, nil)
				must(t, err)
				if round%3 == 0 {
					must(t, s.Reclaim(t.Context()))
				}
				r := subscribe(t, s)
				r.stop()
				for _, cascade := range slices.Sorted(maps.Keys(r.named)) {
					results[i] = append(results[i], fmt.Sprint(seed, round, r.texts[cascade], r.named[cascade]))
				}
			}
			must(t, s.Close())
		}
		wantLines(t, results[1], results[0]...)
	}
}

func TestALateTextGoesIfItsPostBeganWithARemovedAccount(t *testing.T) {
	began, late := saying(reshare("ada", "bo", epoch), "post-17", ""), saying(reshare("bo", "cy", epoch+5), "post-17", "what was said")
	for i, records := range [][]step.Record{
		{began, erase("ada"), late}, {erase("ada"), began, late}, {began, late, erase("ada")}, {began, about(step.OpPurge, "ada", epoch), late},
	} {
		for _, sweeps := range []bool{false, true} {
			s := mustOpen(t, "store", testOptions(vfs.NewMem()))
			for _, r := range records {
				if sweeps {
					must(t, s.Reclaim(t.Context()))
				}
				commit(t, s, 0, r)
			}
			if text := subscribe(t, s).text("post-17", epoch); text != "" {
				t.Errorf("case %d, with sweeps %v: the text is %q", i, sweeps, text)
			}
		}
	}
}

// Another ingester may have the post's true first step, and its text.
func TestARemovedAccountsStepAloneSaysNothingOfItsPost(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir, testOptions(nil))
	r := subscribe(t, s)
	commit(t, s, 0, erase("ada"), saying(reshare("ada", "bo", epoch), "post-17", ""))
	r.catchUp(s)
	if texts := subscribe(t, s).texts; len(texts)+len(r.texts) > 0 || onDisk(t, dir, "post-17") {
		t.Errorf("the feeds have %v and %v, or the files have the post", texts, r.texts)
	}
}

func TestALateTextNamesAHiddenFirstSource(t *testing.T) {
	began, late := saying(reshare("ada", "bo", epoch), "post-17", ""), saying(reshare("bo", "cy", epoch+5), "post-17", "what was said")
	hide := about(step.OpHide, "ada", epoch)
	for i, records := range [][]step.Record{{began, hide, late}, {hide, began, late}, {began, late, hide}, {late, hide, began}} {
		s := mustOpen(t, "store", testOptions(vfs.NewMem()))
		following := subscribe(t, s)
		for _, r := range records {
			commit(t, s, 0, r)
		}
		following.catchUp(s)
		for _, r := range []*replica{following, subscribe(t, s)} {
			if post := r.texts[voting.Cascade("post-17")]; post.Target != "ada" || post.Text != late.Text {
				t.Errorf("case %d: the post is %+v", i, post)
			}
		}
	}
}
