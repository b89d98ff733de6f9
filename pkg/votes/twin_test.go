package votes

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// twin works out what counts from the whole log, with maps and real names. It forgets nothing.
type twin struct {
	params  Params
	log     []Entry
	offsets map[int32]int64
}

func newTwin(p Params) *twin { return &twin{params: p, offsets: map[int32]int64{}} }

func (w *twin) commit(entries []Entry) {
	for _, e := range entries {
		w.log, w.offsets[e.Partition] = append(w.log, e), e.Offset+1
	}
}

func identity(e Entry) string {
	if e.ID != "" {
		return fmt.Sprintf("%q %q", e.Target, e.ID)
	}
	return fmt.Sprintf("%q %q %q %d %d", e.Cascade, e.Source, e.Target, e.SourceTime, e.TargetTime)
}

type accountOp struct {
	account string
	op      step.Op
	reason  string
}

// lastWords is the last word on each thing.
type lastWords struct {
	copies    map[string]Vote
	retracted map[string]step.Time
	posts     map[uint64]step.Time // when each was last deleted
	accounts  map[accountOp]Entry
	follows   map[[2]string]map[int32]Entry
}

func (w *twin) read() lastWords {
	l := lastWords{map[string]Vote{}, map[string]step.Time{}, map[uint64]step.Time{}, map[accountOp]Entry{}, map[[2]string]map[int32]Entry{}}
	for _, e := range w.log {
		switch id, pair := identity(e), [2]string{e.Source, e.Target}; {
		case e.Op.OnAccount():
			old, known := l.accounts[accountOp{e.Account, e.Op, e.Reason}]
			if !known || cmp.Or(cmp.Compare(e.TargetTime, old.TargetTime), cmp.Compare(e.Name, old.Name)) > 0 {
				l.accounts[accountOp{e.Account, e.Op, e.Reason}] = e
			}
		case e.Op == step.OpPost:
		case e.Op == step.OpDelete:
			l.posts[voting.Cascade(e.Cascade)] = max(l.posts[voting.Cascade(e.Cascade)], e.Timestamp)
		case e.Op == step.OpRetract:
			l.retracted[id] = max(l.retracted[id], e.Timestamp)
		case e.Source == e.Target:
		case e.Op == step.OpStep:
			vote := w.params.Cast(&e.Record)
			if old, known := l.copies[id]; !known || vote.Version().Supersedes(old.Version()) {
				l.copies[id] = vote
			}
		case l.follows[pair] == nil:
			l.follows[pair] = map[int32]Entry{e.Partition: e}
		default:
			l.follows[pair][e.Partition] = e
		}
	}
	return l
}

func (l lastWords) deleted(account string, t step.Time) bool {
	_, erased := l.accounts[accountOp{account, step.OpErase, ""}]
	purge, purged := l.accounts[accountOp{account, step.OpPurge, ""}]
	return erased || purged && t <= purge.TargetTime
}

var reasons = []string{"", "protected"}

func (l lastWords) out(account string, t step.Time) bool {
	return l.deleted(account, t) || slices.ContainsFunc(reasons, func(reason string) bool {
		hide, hidden := l.accounts[accountOp{account, step.OpHide, reason}]
		unhide, shown := l.accounts[accountOp{account, step.OpUnhide, reason}]
		return hidden && (!shown || unhide.TargetTime <= hide.TargetTime)
	})
}

// checkTexts wants a text for the post of each step that counts, unless its author is out. It leaves
// alone a post that has outlived a purge or a deletion, whose text depends on what has expired.
func (w *twin) checkTexts(t testing.TB, l lastWords, r *replica) {
	t.Helper()
	for _, v := range l.copies {
		author, want := voting.AuthorOf(v.Post), v.Text
		_, deleted := l.posts[v.Cascade]
		if author == "" {
			continue
		}
		if l.out(author, v.Time) {
			want = ""
		} else if deleted || l.deleted(author, step.NoTime) {
			continue
		}
		if got := r.text(v.Post, v.Time); got != want && v.Time >= r.expired {
			t.Fatalf("%s has the text %q, want %q", v.Post, got, want)
		}
	}
}

// checkDeclared wants the text of each post that has a declared author, or neither its text nor its name if that
// account is erased. It leaves alone a post whose record may have expired, or that has met a purge or a deletion.
func (w *twin) checkDeclared(t testing.TB, l lastWords, r *replica) {
	t.Helper()
	latest := step.NoTime
	for _, e := range w.log {
		if e.Op == step.OpStep {
			latest = max(latest, e.TargetTime)
		}
	}
	for _, e := range w.log {
		cascade := voting.Cascade(e.Cascade)
		if _, deleted := l.posts[cascade]; e.Op != step.OpPost || deleted || e.TargetTime < w.params.Floor(latest) {
			continue
		}
		if l.deleted(e.Source, math.MaxInt64) {
			wantNoTrace(t, r, e.Cascade)
		} else if got := r.texts[cascade]; !l.deleted(e.Source, step.NoTime) && (got.Text != e.Text || got.Source != e.Source) {
			t.Fatalf("%s is %+v", e.Cascade, got)
		}
	}
}

func (w *twin) lines(partitions int, claims map[int32]Claim) (lines []string, clock step.Time) {
	return w.linesOf(w.read(), partitions, claims)
}

// linesOf leaves in l only the copies that count.
func (w *twin) linesOf(l lastWords, partitions int, claims map[int32]Claim) (lines []string, clock step.Time) {
	counts := func(v Vote) bool {
		_, claimed := claims[voting.Home(v.Target, partitions)]
		return claimed && !l.out(v.Source, v.Time) && !l.out(v.Target, v.Time)
	}
	maps.DeleteFunc(l.copies, func(id string, v Vote) bool {
		sent, retracted := l.retracted[id]
		deletedAt, deleted := l.posts[v.Cascade]
		return !counts(v) || retracted && w.params.Floor(v.Time) <= sent || deleted && w.params.Floor(v.Time) <= deletedAt
	})
	clock = step.NoTime
	for _, v := range l.copies {
		clock = max(clock, v.Time)
	}
	for _, v := range l.copies {
		if v.Time >= w.params.Floor(clock) {
			lines = append(lines, describe(step.OpStep, v))
		}
	}
	for _, latest := range l.follows {
		e := slices.MaxFunc(slices.Collect(maps.Values(latest)), func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.Partition, b.Partition))
		})
		if v := (Vote{Source: e.Source, Target: e.Target, Time: math.MaxInt64}); e.Op == step.OpFollow && counts(v) {
			lines = append(lines, describe(step.OpFollow, v))
		}
	}
	for key, e := range l.accounts {
		if key.op == step.OpName && !l.deleted(e.Account, e.TargetTime) {
			lines = append(lines, e.Account+" is called "+e.Name)
		}
	}
	slices.Sort(lines)
	return lines, clock
}

// check reports false if the store says that it has dropped votes which count again.
func (w *twin) check(t testing.TB, r *replica) bool {
	t.Helper()
	h := r.feed.Header
	if h.Claims[0].Partial {
		return false
	}
	l := w.read()
	want, clock := w.linesOf(l, h.Partitions, h.Claims)
	wantLines(t, r.lines(), want...)
	w.checkTexts(t, l, r)
	w.checkDeclared(t, l, r)
	if r.position.Clock != clock {
		t.Fatalf("the clock is %d, want %d", r.position.Clock, clock)
	}
	for id := range h.Claims {
		if r.position.Offsets[id] != w.offsets[id] {
			t.Fatalf("the offsets are %v, want %v", r.position.Offsets, w.offsets)
		}
	}
	return true
}

// producer makes up records of every kind, with many collisions, under no key.
type producer struct {
	*rand.Rand
	now     step.Time
	tick    step.Time // all times are multiples of it, so that many lie exactly on the floor
	sent    []step.Record
	offsets [testPartitions]int64
}

func newProducer(seed uint64) *producer {
	p := &producer{Rand: rand.New(rand.NewPCG(seed, 0))}
	p.now = []step.Time{epoch, -10 * hour}[p.IntN(2)]
	p.tick = []step.Time{1, second, hour / 4, hour}[p.IntN(4)]
	return p
}

func (p *producer) account() string { return fmt.Sprint("account-", p.IntN(1+p.IntN(30))) }

// A post has its author in its URI, or is a note. Only a post record says whose a note is.
func (p *producer) post() string {
	if p.IntN(3) == 0 {
		return noteBy(p.account())
	}
	return "at://" + p.account() + "/post/1"
}

func noteBy(author string) string { return "note by " + author }

func (p *producer) moment() step.Time {
	spread := []step.Time{1, second, hour, 9 * hour}[p.IntN(4)]
	return (p.now - step.Time(p.Int64N(int64(spread)))) / p.tick * p.tick
}

func (p *producer) record() step.Record {
	p.now += step.Time(p.Int64N(int64(hour / 8)))
	id := fmt.Sprint(p.IntN(4))
	r := reshare(p.account(), p.account(), p.moment())
	switch n := p.IntN(200); {
	case n < 1:
		return erase(p.account())
	case n < 2:
		p.now += 8 * hour
	case n < 4:
		return step.Record{Op: step.OpDelete, Cascade: p.post()}
	case n < 14:
		r = about(step.OpName+step.Op(p.IntN(4)), p.account(), cmp.Or(p.moment(), 1))
		if r.Op == step.OpName {
			r.Name = id
		} else if r.Op != step.OpPurge {
			r.Reason = reasons[p.IntN(len(reasons))]
		}
		return r
	case n < 26:
		return retract(r.Target, id)
	case n < 35:
		return follow(r.Source, r.Target)
	case n < 50:
		return unfollow(r.Source, r.Target)
	case n < 90 && len(p.sent) > 0:
		return p.sent[len(p.sent)-1-p.IntN(min(len(p.sent), 60))]
	case n < 130:
		r.ID = id
	case n < 140:
		post := noteBy(r.Source)
		return step.Record{Op: step.OpPost, Cascade: post, Source: r.Source, Text: "the text of " + post, TargetTime: cmp.Or(p.moment(), 1)}
	}
	if p.IntN(2) == 0 {
		r.SourceTime, r.Cascade, r.Tags = p.moment(), p.post(), []string{"news", "é"}[:p.IntN(3)]
		r.Text = "the text of " + r.Cascade
	}
	return r
}

func (p *producer) batch(limit int) []Entry {
	entries := make([]Entry, 1+p.IntN(limit))
	for i := range entries {
		r, id := p.record(), p.IntN(testPartitions)
		p.sent = append(p.sent, r)
		p.offsets[id] += int64(p.IntN(2)) // a compacted topic has holes
		entries[i] = Entry{r, int32(id), p.offsets[id], p.moment(), false}
		if r.Op == step.OpRetract || r.Op == step.OpDelete {
			entries[i].Timestamp = max(1, p.now)
		}
		p.offsets[id]++
	}
	return entries
}

func TestStoreAndFeedsMatchTheTwin(t *testing.T) {
	var checked, resumed, partial int
	for seed := range uint64(effort(100)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c, r, p := playAgainstTwin(t, newProducer(seed))
			checked, resumed, partial = checked+c, resumed+r, partial+p
		})
	}
	if resumed < effort(100) || partial > checked/10 {
		t.Errorf("%d feeds were checked, %d resumed and %d partial", checked, resumed, partial)
	}
}

func playAgainstTwin(t *testing.T, p *producer) (checked, resumed, partial int) {
	o := testOptions(vfs.NewMem())
	o.revocable = 20
	if p.IntN(5) == 0 {
		o.Params.Horizon = duration.Off
	}
	open := func() *Store {
		s := mustOpen(t, "store", o)
		s.index.budget = 1 << (8 + p.IntN(12)) // from a bucket in each segment, most of them in the file
		s.posts.known.budget = 1 << p.IntN(12) // from room for one post
		return s
	}
	s, w := open(), newTwin(o.Params)
	var following, away []*replica
	for range 30 {
		switch p.IntN(12) {
		case 0:
			must(t, s.Close())
			s, following, away = open(), nil, append(away, following...)
		case 1, 2:
			must(t, s.Reclaim(t.Context()))
		case 3, 4:
			following = append(following, startFeed(t, s)) // its snapshot is read after the next commit
		case 5:
			s.SetClaims(0, nil)
			s.SetClaims(testPartitions, map[int32]Claim{0: {}, int32(p.IntN(testPartitions)): {}})
			following, away = nil, append(away, following...)
		case 6:
			following, away = nil, append(away, following...)
		case 7, 8:
			for _, r := range away {
				r.resume(s)
				resumed += min(1, len(r.feed.Header.Resumed))
			}
			following, away = append(following, away...), nil
		}
		entries, wasPartial := p.batch(1<<p.IntN(7)), s.state.Load().partial(0)
		_, err := s.Commit(entries, nil)
		must(t, err)
		w.commit(entries)
		if s.state.Load().partial(0) != wasPartial {
			following = []*replica{startFeed(t, s)}
		}
		for _, r := range following {
			r.catchUp(s)
			if w.check(t, r) {
				checked++
			} else {
				partial++
			}
		}
	}
	claim(s, testPartitions)
	w.check(t, subscribe(t, s))
	must(t, s.Verify(t.Context()))
	return checked, resumed, partial
}

func TestOrderDoesNotMatter(t *testing.T) {
	for seed := range uint64(effort(30)) {
		p := newProducer(seed)
		var records []step.Record
		for range 300 {
			if r := p.record(); r.Op != step.OpFollow && r.Op != step.OpUnfollow {
				records = append(records, r, r)
			}
		}
		var want []string
		for round := range 3 {
			p.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
			s := mustOpen(t, "store", testOptions(vfs.NewMem()))
			var entries []Entry
			for i, r := range records {
				entries = append(entries, Entry{r, 0, int64(i), max(1, p.now), false})
			}
			for batch := range slices.Chunk(entries, 1+p.IntN(100)) {
				_, err := s.Commit(batch, nil)
				must(t, err)
			}
			if round == 0 {
				want = contents(t, s)
			}
			wantLines(t, contents(t, s), want...)
			must(t, s.Close())
		}
	}
}
