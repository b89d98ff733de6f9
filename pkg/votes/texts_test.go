package votes

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/dataset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// logReader keeps a log from a store's feed, as a seeder does.
type logReader struct {
	*replica
	log *steplog.Log
}

func readIntoLog(t *testing.T, s *Store) logReader {
	r := logReader{replica: startFeed(t, s)}
	r.log = steplog.New(steplog.Options{Params: testParams, Standings: r.standings})
	r.follow(s)
	return r
}

func (r logReader) follow(s *Store) steplog.Steps {
	for r.position == nil || r.position.Cursor != s.state.Load().cursor() {
		u := r.next()
		r.log.Apply(u.Changes...)
		if u.Position != nil && u.Position.Withheld != nil {
			r.log.Lacks(*u.Position.Withheld + 1)
		}
	}
	r.log.Wipe()
	return r.log.Steps()
}

func shownText(steps steplog.Steps, post string) string {
	number, found := steps.Find(steplog.Posts, post)
	if !found || steps.PostID(number) == "" {
		return ""
	}
	return steps.Text(number)
}

func TestAFileAndEveryReaderShowTheSameTexts(t *testing.T) {
	const text = "what was said"
	posts := []string{"post-17", "post-18", "at://a/post/1"}
	tie := []step.Record{saying(reshare("a", "x", epoch), posts[0], text), saying(reshare("b", "y", epoch), posts[0], text), erase("b")}
	histories := [][]step.Record{tie}
	for seed := range uint64(effort(100)) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var records []step.Record
		for _, i := range rng.Perm(14) {
			account, at := string(rune('a'+rng.IntN(4))), epoch+step.Time(i)
			records = append(records, saying(reshare(account, fmt.Sprint("fan-", i), at), posts[rng.IntN(len(posts))], text))
			if removal := rng.IntN(12); removal < 4 {
				records = append(records, about([]step.Op{step.OpErase, step.OpHide, step.OpHide, step.OpUnhide}[removal], account, at))
			}
		}
		histories = append(histories, records)
	}
	for i, records := range histories {
		s := mustOpen(t, "store", testOptions(vfs.NewMem()))
		running := readIntoLog(t, s)
		for _, r := range records {
			commit(t, s, 0, r)
			running.follow(s)
		}
		file, fresh := dataset.New(records...).Load(testParams, false).Steps(), readIntoLog(t, s)
		for _, post := range posts {
			want := shownText(file, post)
			if got := [2]string{shownText(running.follow(s), post), shownText(fresh.follow(s), post)}; got != [2]string{want, want} {
				t.Fatalf("history %d: %s has the texts %q, and in a file %q", i, post, got, want)
			}
		}
		must(t, s.Close())
	}
}

func TestAReaderFollowsWhatTheStoreHasForgotten(t *testing.T) {
	o, later := testOptions(vfs.NewMem()), epoch+3*step.Time(testParams.Horizon.Micros())
	o.revocable = 1
	s := mustOpen(t, "store", o)
	commit(t, s, 0, crowd(rand.New(rand.NewPCG(1, 1)), 1000, later, hour)...)
	must(t, s.Reclaim(t.Context()))
	r := readIntoLog(t, s)
	whole := r.follow(s).Unexpired().Whole()
	commit(t, s, 0, reshare("ada", "bo", epoch))
	if !whole || r.follow(s).Unexpired().Whole() {
		t.Errorf("the log is whole: %v, and must not be after a step that came too late", whole)
	}

	commit(t, s, 0, saying(reshare("ada", "bo", later), "post-17", "what was said"))
	later += later - epoch
	commit(t, s, 0, crowd(rand.New(rand.NewPCG(2, 1)), 1000, later, hour)...)
	must(t, s.Reclaim(t.Context()))
	commit(t, s, 0, saying(reshare("bo", "cy", later), "post-17", "what was said"), saying(reshare("cy", "di", later+1), "post-17", "what was said"))
	before := shownText(r.follow(s), "post-17")
	commit(t, s, 0, erase("bo"))
	if after := shownText(r.follow(s), "post-17"); before == "" || after != "" {
		t.Errorf("a post that began anew says %q, and %q once its new first source is erased", before, after)
	}
}
