package votes

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"go.uber.org/goleak"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

func TestFeedsJoinAMovingStore(t *testing.T) {
	o := testOptions(vfs.NewMem())
	o.manual = false
	s, h := mustOpen(t, "store", o), newHistory(5, 300)
	var committer sync.WaitGroup
	defer committer.Wait()
	committer.Go(func() {
		for _, batch := range h.batches {
			_, err := s.Commit(batch, nil)
			if err := errors.Join(err, s.Reclaim(t.Context())); err != nil {
				t.Error(err)
			}
		}
	})
	commits := func(r *replica) int {
		for n, want := range h.offsets {
			if got := r.position.Offsets; got[0] == want[0] && got[1] == want[1] && got[2] == want[2] {
				return n
			}
		}
		t.Fatalf("no commit ended at %v", r.position.Offsets)
		return 0
	}
	for n := 0; n < len(h.batches); {
		r := subscribe(t, s)
		for range 5 {
			n = commits(r)
			if r.wentBack() {
				break
			}
			wantLines(t, r.lines(), h.lines[n]...)
			if n < len(h.batches) {
				r.next()
			}
		}
		r.stop()
	}
}

func TestAFeedThatFallsBehindEndsAndResumes(t *testing.T) {
	s, rng := mustOpen(t, "store", testOptions(vfs.NewMem())), rand.New(rand.NewPCG(1, 4))
	commit(t, s, 0, crowd(rng, 20000, epoch, hour)...)
	s.feeds.limit = 10 << 10
	inSnapshot, inChanges, prompt := startFeed(t, s), subscribe(t, s), subscribe(t, s)
	for range 20 {
		commit(t, s, 0, crowd(rng, 200, epoch, hour)...)
		prompt.catchUp(s)
	}
	for inSnapshot.position == nil {
		inSnapshot.next()
	}
	for _, r := range []*replica{inSnapshot, inChanges} {
		wantError(t, r.end(), ErrFeedSlow)
		r.resume(s)
		r.catchUp(s)
		wantLines(t, r.lines(), prompt.lines()...)
		if r.received != 20*200 {
			t.Errorf("it was sent %d changes", r.received)
		}
	}
}

func TestFeedEndsOnlyWhenItsHeaderChanges(t *testing.T) {
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	for _, change := range []func(){
		func() { s.SetClaims(4, map[int32]Claim{0: {Generation: 1}, 1: {Generation: 1}, 2: {Generation: 1}}) },
		func() { s.SetClaims(3, map[int32]Claim{0: {Generation: 1}, 1: {Generation: 1}, 2: {Generation: 2}}) },
		func() { s.SetClaims(3, map[int32]Claim{0: {Generation: 1}}) },
		func() { must(t, s.Bind("cluster", "topic")) },
		func() { must(t, s.MarkPartial(2, 1, epoch)) },
	} {
		claim(s, 3)
		r := subscribe(t, s)
		claim(s, 3)
		commit(t, s, 0, erase("z"))
		r.catchUp(s)
		change()
		wantError(t, r.end(), ErrFeedChanged)
	}
}

func TestFeedOverHTTP(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	s := mustOpen(t, "store", testOptions(vfs.NewMem()))
	defer s.Close()
	ended := make(chan error, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { ended <- s.WriteFeed(r.Context(), w, Resume{}) }))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	must(t, err)
	defer response.Body.Close()
	feed, err := OpenFeed(response.Body)
	must(t, err)
	r := &replica{t: t, feed: feed, expired: step.NoTime}
	r.next()

	s.SetLag(7, true)
	for !r.position.Stalled {
		r.next()
	}
	heartbeat := r.next()
	if len(heartbeat.Changes) > 0 || heartbeat.Position.Lag != 7 || heartbeat.Position.Clock != step.NoTime {
		t.Errorf("the heartbeat is %+v", heartbeat)
	}
	response.Body.Close()
	wantError(t, <-ended, nil)
}

var sampleVotes = []Vote{
	{Source: "ada", Target: "bo", Time: epoch, Weight: 0.25, Cascade: 7, Tags: []string{"news", ""}},
	{Source: "bo", Target: "é", Time: -1, Weight: 1, Post: "news", Cascade: voting.Cascade("news"), TargetName: "ada"},
}

func sampleFeed(t testing.TB) []byte {
	var f frame
	header, err := encodeHeader(Header{Params: testParams, Partitions: 1})
	must(t, err)
	f.add(step.OpStep, &sampleVotes[0])
	f.add(step.OpRetract, &sampleVotes[1])
	f.notify(step.OpErase, "z", 0, voting.Standing{Erased: true})
	return append(header, f.finish(&Position{Clock: epoch, Offsets: map[int32]int64{300: 9}, Lag: 2})...)
}

func readFeed(wire []byte) (updates []Update, err error) {
	feed, err := OpenFeed(bytes.NewReader(wire))
	for err == nil {
		var u Update
		u, err = feed.Next()
		if err == nil {
			updates = append(updates, u)
		}
	}
	return updates, err
}

func TestFeedReader(t *testing.T) {
	wire := sampleFeed(t)
	got, err := readFeed(wire)
	want := []Update{{
		Changes:  []Change{{Op: step.OpStep, Vote: sampleVotes[0]}, {Op: step.OpRetract, Vote: sampleVotes[1]}, {Op: step.OpErase, Vote: Vote{Target: "z"}, Standing: &voting.Standing{Erased: true}}},
		Position: &Position{Clock: epoch, Offsets: map[int32]int64{300: 9}, Lag: 2},
	}}
	for i := range got {
		got[i].text = nil
	}
	if !errors.Is(err, io.EOF) || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for n := range wire {
		if got, _ := readFeed(wire[:n]); len(got) > 0 {
			t.Errorf("the first %d bytes gave %+v", n, got)
		}
	}
	for text, words := range map[string]string{
		"<!doctype html><title>":          "not a feed",
		feedMagic + "\x02":                "version 2 and this build reads 4",
		string(wire) + "\xff\xff\xff\xff": "the limit is",
		string(wire) + "\x00\x00\x00\x01": "unexpected EOF",
	} {
		_, err := readFeed([]byte(text))
		wantError(t, err, nil, words)
	}
}

func TestReadingAllocatesByTheFrame(t *testing.T) {
	var f frame
	for i := range 4000 {
		f.add(step.OpStep, &sampleVotes[i%2])
	}
	payload := f.finish(nil)[4:]
	if n := testing.AllocsPerRun(10, func() { _, _ = decodeUpdate(payload, 1, nil) }); n > 30 {
		t.Errorf("%v allocations for 4,000 votes", n)
	}
}
