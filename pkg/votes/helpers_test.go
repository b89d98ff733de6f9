package votes

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

const (
	second = step.Time(1e6)
	hour   = 3600 * second
	epoch  = 1772366400 * second
)

var testParams = Params{Tau: duration.Duration(time.Hour), HalfLife: duration.Duration(time.Hour), Horizon: duration.Duration(7 * time.Hour)}

// testOptions leave reclaiming to the test. With a nil file system they use the real one.
func testOptions(files vfs.FS) Options {
	return Options{Params: testParams, Topic: "steps", Memory: MinMemory, FS: files, Log: slog.New(slog.DiscardHandler), manual: true}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// effort is how many cases to try: a tenth with -short, as under the race detector.
func effort(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

// claim gives the store the first n partitions, of n.
func claim(s *Store, n int) {
	claims := map[int32]Claim{}
	for id := range int32(n) {
		claims[id] = Claim{Generation: 1}
	}
	s.SetClaims(n, claims)
}

const testPartitions = 3

func mustOpen(t testing.TB, dir string, o Options) *Store {
	t.Helper()
	s, err := Open(dir, o)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	claim(s, testPartitions)
	return s
}

func reshare(source, target string, at step.Time) step.Record {
	return step.Record{Source: source, Target: target, SourceTime: step.NoTime, TargetTime: at}
}

func withID(r step.Record, id string) step.Record {
	r.ID = id
	return r
}

func follow(source, target string) step.Record {
	return step.Record{Op: step.OpFollow, Source: source, Target: target}
}

func unfollow(source, target string) step.Record {
	return step.Record{Op: step.OpUnfollow, Source: source, Target: target}
}

func retract(target, id string) step.Record {
	return step.Record{Op: step.OpRetract, Target: target, ID: id}
}

func erase(account string) step.Record { return step.Record{Op: step.OpErase, Account: account} }

func about(op step.Op, account string, at step.Time) step.Record {
	return step.Record{Op: op, Account: account, TargetTime: at}
}

// commit appends records to a partition, all with the same Kafka timestamp.
func commit(t testing.TB, s *Store, partition int32, records ...step.Record) Counts {
	t.Helper()
	entries := make([]Entry, len(records))
	next := s.Offsets()[partition]
	for i, r := range records {
		entries[i] = Entry{r, partition, next + int64(i), epoch, false}
	}
	counts, err := s.Commit(entries, nil)
	must(t, err)
	return counts
}

// replica is what a seeder makes of a feed. It fails the test on a change that makes no sense.
type replica struct {
	t         testing.TB
	feed      *Feed
	stop      func()
	held      map[string]*holding
	handles   map[string]voting.Handle
	texts     map[uint64]Vote   // by cascade
	named     map[uint64]bool   // the cascades whose names it has
	standings *voting.Standings // all that it has heard
	received  int               // changes, since it connected
	position  *Position
	expired   step.Time // the highest floor so far; what is behind it cannot come back
}

type holding struct {
	Change
	copies int // steps that differ only in their ids cast the same vote
}

// describe leaves out the post, since an erasure blanks it.
func describe(op step.Op, v Vote) string {
	if op == step.OpFollow {
		return fmt.Sprintf("%s follows %s", v.Target, v.Source)
	}
	return fmt.Sprintf("%s>%s at %d weight %v cascade %x %q", v.Source, v.Target, v.Time-epoch, v.Weight, v.Cascade, v.Tags)
}

// subscribe reads a feed to the end of its snapshot.
func subscribe(t testing.TB, s *Store) *replica {
	t.Helper()
	r := startFeed(t, s)
	for r.position == nil {
		r.next()
	}
	for _, h := range r.held {
		if h.Op == step.OpStep && h.Time < r.expired {
			t.Fatalf("the snapshot has an expired vote: %+v", h)
		}
	}
	return r
}

func startFeed(t testing.TB, s *Store) *replica {
	t.Helper()
	r := &replica{t: t, held: map[string]*holding{}, handles: map[string]voting.Handle{}, texts: map[uint64]Vote{}, named: map[uint64]bool{}, standings: new(voting.Standings), expired: step.NoTime}
	r.connect(s, Resume{})
	return r
}

func (r *replica) connect(s *Store, from Resume) {
	r.t.Helper()
	pr, pw := io.Pipe()
	go func() { pw.CloseWithError(s.WriteFeed(context.Background(), pw, from)) }()
	feed, err := OpenFeed(pr)
	must(r.t, err)
	r.feed, r.stop, r.position = feed, func() { pr.Close() }, nil
	r.received = 0
	r.standings.Merge(feed.Header.Standings.Rows()...)
}

// resume opens a new feed, and drops the partitions that do not go on and what the standings rule out.
func (r *replica) resume(s *Store) {
	r.t.Helper()
	r.stop()
	r.connect(s, Resume{r.position.Cursor, slices.Collect(maps.Keys(r.feed.Header.Claims))})
	now := r.feed.Header.Standings
	maps.DeleteFunc(r.held, func(_ string, h *holding) bool {
		gone := now.Removed(h.Source) || now.Removed(h.Target) || h.Op == step.OpStep && now.Judge(&h.Vote) != voting.Counts
		return gone || !slices.Contains(r.feed.Header.Resumed, h.Partition)
	})
	maps.DeleteFunc(r.handles, func(account string, h voting.Handle) bool { return now.Of(account).Deletes(h.Time) })
	if len(r.feed.Header.Resumed) == 0 {
		r.expired, r.handles = step.NoTime, map[string]voting.Handle{}
		clear(r.texts)
		clear(r.named)
	}
}

func (r *replica) next() Update {
	r.t.Helper()
	u, err := r.feed.Next()
	must(r.t, err)
	for _, c := range u.Changes {
		if _, claimed := r.feed.Header.Claims[c.Partition]; claimed || c.Op.Everywhere() {
			r.apply(c)
		}
	}
	r.position = u.Position
	if u.Position != nil {
		r.expired = max(r.expired, r.feed.Header.Params.Floor(u.Position.Clock))
	}
	return u
}

func (r *replica) apply(c Change) {
	r.received++
	if c.Op == step.OpPost || c.Op != step.OpDelete && c.Post != "" {
		r.named[c.Cascade] = c.Post != ""
	}
	if c.Standing != nil {
		r.standings.Update(c.Target, *c.Standing)
	}
	if c.Standing != nil && c.Standing.Deletes(r.handles[c.Target].Time) {
		delete(r.handles, c.Target)
	}
	switch c.Op {
	case step.OpErase:
		maps.DeleteFunc(r.held, func(_ string, h *holding) bool { return h.Source == c.Target || h.Target == c.Target })
	case step.OpDelete:
		maps.DeleteFunc(r.held, func(_ string, h *holding) bool { return h.Cascade == c.Cascade && h.Time <= c.Time })
		delete(r.texts, c.Cascade)
	case step.OpPost:
		r.texts[c.Cascade] = c.Vote
	case step.OpName:
		if h := (voting.Handle{Name: c.TargetName, Time: c.Time}); h.Supersedes(r.handles[c.Target]) {
			r.handles[c.Target] = h
		}
	case step.OpStep, step.OpFollow:
		key := describe(c.Op, c.Vote)
		if r.held[key] == nil {
			r.held[key] = &holding{Change: c}
		}
		r.held[key].copies++
	case step.OpRetract, step.OpUnfollow:
		key := describe(map[step.Op]step.Op{step.OpRetract: step.OpStep, step.OpUnfollow: step.OpFollow}[c.Op], c.Vote)
		if h := r.held[key]; h != nil {
			h.copies--
			if h.copies == 0 {
				delete(r.held, key)
			}
		} else if c.Op == step.OpUnfollow || c.Time >= r.expired {
			r.t.Fatalf("the feed takes back what it never carried: %s", key)
		}
	}
}

// catchUp reads until the replica has all that the store has committed, and starts again if the clock has gone back.
func (r *replica) catchUp(s *Store) {
	r.t.Helper()
	for want := s.state.Load().cursor(); r.position == nil || r.position.Cursor != want; {
		r.next()
	}
	if r.wentBack() {
		r.stop()
		*r = *subscribe(r.t, s)
	}
}

func (r *replica) wentBack() bool { return r.feed.Header.Params.Floor(r.position.Clock) < r.expired }

// end reads the feed to its end, and returns why that came.
func (r *replica) end() error {
	for {
		if _, err := r.feed.Next(); err != nil {
			return err
		}
	}
}

func (r *replica) lines() (lines []string) {
	for account, h := range r.handles {
		lines = append(lines, account+" is called "+h.Name)
	}
	for key, h := range r.held {
		if h.Op == step.OpFollow || h.Time >= r.expired {
			lines = append(lines, slices.Repeat([]string{key}, h.copies)...)
		}
	}
	slices.Sort(lines)
	return lines
}

// text is what a seeder would show of a post whose first step has some time.
func (r *replica) text(post string, first step.Time) string {
	if v := r.texts[voting.Cascade(post)]; v.Time >= r.expired && !r.standings.HidesPost(post, first) {
		return v.Text
	}
	return ""
}

// contents is a snapshot of the store, a line for each vote and follow.
func contents(t testing.TB, s *Store) []string {
	t.Helper()
	r := subscribe(t, s)
	r.stop()
	return r.lines()
}

func wantLines(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		lacks := func(from, in []string) []string {
			return slices.DeleteFunc(slices.Clone(from), func(line string) bool { return slices.Contains(in, line) })
		}
		t.Fatalf("got %d lines, want %d\nmissing: %q\nextra:   %q", len(got), len(want), lacks(want, got), lacks(got, want))
	}
}

// eventually waits for work in the background, for longer than a loaded machine needs.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}
