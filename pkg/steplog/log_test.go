package steplog_test

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

const second = step.Time(1e6)

func horizon(seconds int) voting.Params {
	return voting.Params{HalfLife: duration.Off, Horizon: duration.Duration(time.Duration(seconds) * time.Second)}
}

func vote(source, target, post string, at step.Time, tags ...string) voting.Change {
	return voting.Change{Vote: voting.Vote{Source: source, Target: target, Post: post, Cascade: voting.Cascade(post), Time: at, Weight: 1, Tags: tags}}
}

func retraction(c voting.Change) voting.Change {
	c.Op = step.OpRetract
	return c
}

// spelled is a step in a form that does not depend on numbering.
type spelled struct {
	source, target, post, tags string
	time                       step.Time
	weight                     float64
}

func spell(s steplog.Steps, x steplog.Step) spelled {
	var tags []string
	for tag := range s.TagsOf(x.Tags) {
		tags = append(tags, s.Tags().Name(tag))
	}
	return spelled{s.Accounts().Name(x.Source), s.Accounts().Name(x.Target), s.PostID(x.Post), strings.Join(tags, " "), x.Time, x.Weight}
}

func contents(s steplog.Steps) map[spelled]int {
	all := map[spelled]int{}
	for x := range s.All() {
		all[spell(s, x)]++
	}
	return all
}

// shelf is a storage in memory that can be made to fail.
type shelf struct {
	blocks map[string][]byte
	full   bool
}

func (s *shelf) Put(data []byte) (*steplog.Block, error) {
	if s.full {
		return nil, errors.New("full")
	}
	name := fmt.Sprint(len(s.blocks))
	s.blocks[name] = append(make([]byte, 0, max(64, len(data))), data...)
	return s.Get(name)
}

func (s *shelf) Get(name string) (*steplog.Block, error) {
	return &steplog.Block{Name: name, Bytes: s.blocks[name]}, nil
}

// stream makes changes, and keeps the votes that stand in a plain list.
type stream struct {
	*rand.Rand
	now   step.Time
	votes []voting.Change
}

func (s *stream) batch(n int) (changes []voting.Change) {
	for range n {
		if i := s.IntN(len(s.votes) + 1); i < len(s.votes) && s.IntN(10) == 0 {
			changes = append(changes, retraction(s.votes[i]))
			s.votes[i] = s.votes[len(s.votes)-1]
			s.votes = s.votes[:len(s.votes)-1]
			continue
		}
		s.now += step.Time(s.IntN(3)) * second
		era := int(s.now / second / 5000)
		c := vote(fmt.Sprint("s", s.IntN(50)), fmt.Sprint("t", era*1000+s.IntN(3000)), fmt.Sprint("p", int(s.now/second)/3-s.IntN(9)),
			s.now-step.Time(s.IntN(200))*second, []string{"x", "y", "z"}[s.IntN(3):]...)
		c.Weight = float64(s.IntN(3)) / 2
		s.votes, changes = append(s.votes, c), append(changes, c)
	}
	return changes
}

func (s *stream) expected(p voting.Params, tag string) map[spelled]int {
	clock := slices.MaxFunc(s.votes, func(a, b voting.Change) int { return cmp.Compare(a.Time, b.Time) }).Time
	all := map[spelled]int{}
	for _, v := range s.votes {
		if v.Time >= p.Floor(clock) && slices.Contains(v.Tags, tag) {
			all[spelled{v.Source, v.Target, v.Post, strings.Join(v.Tags, " "), v.Time, v.Weight}]++
		}
	}
	return all
}

func TestALogEqualsAPlainListThroughRetractionsExpiryAndRestarts(t *testing.T) {
	storage := &shelf{blocks: map[string][]byte{}}
	options := steplog.Options{Params: horizon(70_000), Weights: true, Storage: storage}
	log, s := steplog.New(options), &stream{Rand: rand.New(rand.NewPCG(1, 2))}
	var old steplog.Steps
	var followed map[spelled]int
	compactions := 0
	for round := range 18 {
		log.Apply(s.batch(1 + s.IntN(40_000))...)
		storage.full = round%5 == 3
		state, _, err := log.Checkpoint()
		if (err != nil) != storage.full {
			t.Fatalf("round %d: the checkpoint gave %v", round, err)
		}
		if round%5 == 4 {
			old = steplog.Steps{}
			log, err = steplog.Restore(options, state)
			if err != nil {
				t.Fatal(err)
			}
		}
		now, want := log.Steps().Tagged("#Y"), s.expected(options.Params, "y")
		if !now.Whole() || !maps.Equal(contents(now), want) {
			t.Fatalf("round %d: the log has %d steps, and the list %d", round, now.Count(), len(want))
		}
		if now.Continues(old) {
			if !maps.Equal(contents(old), followed) {
				t.Fatalf("round %d: an earlier moment has changed", round)
			}
			for x, sign := range now.Since(old) {
				followed[spell(now, x)] += sign
			}
			maps.DeleteFunc(followed, func(_ spelled, n int) bool { return n == 0 })
			if !maps.Equal(followed, want) {
				t.Fatalf("round %d: the differences do not add up", round)
			}
		} else if round%5 != 4 && round > 0 {
			compactions++
		}
		old, followed = now, want
	}
	if compactions == 0 {
		t.Error("the log never let go of its old names")
	}
}

func TestGroupsAndCountsAgreeWithAPass(t *testing.T) {
	log := steplog.New(steplog.Options{})
	log.Apply((&stream{Rand: rand.New(rand.NewPCG(3, 4))}).batch(200_000)...)
	all := log.Steps()
	for _, s := range []steplog.Steps{all, all.Ignoring("t7").Between(9000*second, 99_000*second), all.Only(steplog.Post, 5, 6)} {
		want, got := map[uint32][]steplog.Step{}, map[uint32][]steplog.Step{}
		pairs, audiences := map[[2]uint32]bool{}, make([]uint32, s.Len(steplog.Accounts))
		for x := range s.All() {
			want[x.Target] = append(want[x.Target], x)
			if pair := [2]uint32{x.Source, x.Target}; !pairs[pair] {
				pairs[pair] = true
				audiences[x.Source]++
			}
		}
		var mu sync.Mutex
		err := s.ByTarget(t.Context(), func(_ int, targets iter.Seq[[]steplog.Step]) {
			mu.Lock()
			defer mu.Unlock()
			for steps := range targets {
				got[steps[0].Target] = slices.Clone(steps)
			}
		})
		if err != nil || !maps.EqualFunc(got, want, slices.Equal) || s.Distinct(steplog.Target) != len(want) {
			t.Errorf("grouping gave %d targets of %d: %v", len(got), len(want), err)
		}
		if got, err := s.Collect().Audiences(t.Context(), steplog.Accounts); err != nil || !slices.Equal(got, audiences) {
			t.Errorf("the audiences differ: %v", err)
		}
		if u, _ := s.Find(steplog.Accounts, "s7"); s.Resharers(steplog.Accounts, []uint32{u + 1, u})[1] != int(audiences[u]) {
			t.Error("the resharers of one account differ")
		}
	}
	if n := all.Newest(1000).Count(); n < 1000 || n > 1010 {
		t.Errorf("the newest 1000 are %d", n)
	}
}

func TestAHandleStandsOnlyWhileItsStepCounts(t *testing.T) {
	log := steplog.New(steplog.Options{Params: horizon(100)})
	first, renamed := vote("ada", "bo", "", 10*second), vote("cy", "ada", "", 20*second)
	first.SourceName, renamed.TargetName = "Ada", "Countess"
	for _, c := range []struct {
		change voting.Change
		want   string
	}{{first, "Ada"}, {renamed, "Countess"}, {retraction(renamed), "Ada"}, {vote("ada", "di", "", 200*second), ""}} {
		log.Apply(c.change)
		if got := log.Steps().Handle(0); got != c.want {
			t.Errorf("the handle is %q, not %q", got, c.want)
		}
	}
}

func TestTheClockGoesBackUntilExpiredStepsAreGone(t *testing.T) {
	log, stray := steplog.New(steplog.Options{Params: horizon(100)}), vote("x", "y", "", 9000*second)
	for i := range 5000 {
		log.Apply(vote("ada", fmt.Sprint(i), "", second))
	}
	log.Apply(stray)
	log.Steps()
	log.Apply(retraction(stray))
	if s := log.Steps(); !s.Whole() || s.Clock() != second || s.Count() != 5000 {
		t.Errorf("the clock is %v, with %d steps", s.Clock(), s.Count())
	}
	log.Apply(stray)
	log.Reclaim()
	log.Apply(retraction(stray))
	if log.Steps().Whole() {
		t.Error("the log claims to hold steps that it has let go of")
	}
}

func TestAnErasureLeavesNoNameInACheckpoint(t *testing.T) {
	storage, standings := &shelf{blocks: map[string][]byte{}}, new(voting.Standings)
	log := steplog.New(steplog.Options{Storage: storage, Standings: standings})
	const post = "at://did:plc:secret/app.bsky.feed.post/1"
	own := vote("did:plc:secret", "bo", post, second, "secret-tag")
	own.SourceName, own.Text = "secret.example", "a secret text"
	log.Apply(own, vote("bo", "cy", post, 2*second))
	for i := range 20_000 { // so that the names lie in a full chunk
		log.Apply(vote("bo", fmt.Sprint(i), fmt.Sprint(i), second))
	}
	standings.Update("did:plc:secret", voting.Standing{Erased: true})
	log.Apply(voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: "did:plc:secret"}}, own)
	log.Reclaim()
	log.Apply(vote("di", "ed", "", second, "secret-tag"), retraction(vote("di", "ed", "", second, "secret-tag")))
	log.Wipe()
	_, blocks, err := log.Checkpoint()
	for _, block := range blocks {
		if strings.Contains(string(block.Bytes), "secret") {
			t.Errorf("block %s names the erased account", block.Name)
		}
	}
	if n := log.Steps().Count(); err != nil || n != 20_001 {
		t.Errorf("%d steps are left: %v", n, err)
	}
}

func TestATagIsShownInItsCommonestSpelling(t *testing.T) {
	log := steplog.New(steplog.Options{})
	log.Apply(vote("a", "b", "", 1, "café"), vote("a", "c", "", 2, "Cafe\u0301", "CAFÉ"), vote("a", "d", "", 3, "Cafe\u0301", "lang:fr"))
	s := log.Steps()
	tag, _ := s.Find(steplog.Tags, "＃ＣＡＦÉ")
	if got := s.Spell(tag)[tag]; got != "Cafe\u0301" || s.Resharers(steplog.Tags, []uint32{tag})[0] != 3 || s.Tagged("lang:fr").Count() != 1 {
		t.Errorf("the tag is spelled %q", got)
	}
}

func TestANameThatComesBackDuringAWipeStays(t *testing.T) {
	log, gone := steplog.New(steplog.Options{}), vote("ada", "bo", "post", second, "kites")
	log.Apply(gone, retraction(gone), voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: "other"}})
	log.Reclaim()
	log.Apply(gone)
	log.Wipe()
	if got := contents(log.Steps()); !maps.Equal(got, map[spelled]int{{"ada", "bo", "post", "kites", second, 1}: 1}) {
		t.Errorf("the log has %v", got)
	}
}

func TestAPurgeSparesWhatComesAfterIt(t *testing.T) {
	standings := new(voting.Standings)
	log := steplog.New(steplog.Options{Standings: standings})
	const post = "at://ada/app.bsky.feed.post/2"
	standings.Update("ada", voting.Standing{Purge: voting.Order{Time: second, Sequence: 1}})
	standings.Update("deleted", voting.Standing{DeletedUntil: second})
	log.Apply(
		voting.Change{Op: step.OpPost, Vote: voting.Vote{Post: post, Cascade: voting.Cascade(post), Source: "ada", Text: "I am back", Time: 2 * second}},
		vote("bo", "cy", "deleted", 2*second),
	)
	log.Enforce(standings, func(string) bool { return true })
	log.Wipe()
	log.Apply(vote("ada", "bo", post, 3*second))
	s := log.Steps()
	if number, _ := s.Find(steplog.Posts, post); s.PostID(number) != post || s.Text(number) != "I am back" || s.Count() != 2 {
		t.Errorf("the post is %q, says %q, and there are %d steps", s.PostID(number), s.Text(number), s.Count())
	}
}

func TestATextGoesWhenAHiddenFirstSourceIsErased(t *testing.T) {
	log := steplog.New(steplog.Options{})
	first := vote("ada", "bo", "post-17", second)
	post := voting.Change{Op: step.OpPost, Vote: voting.Vote{Post: "post-17", Cascade: voting.Cascade("post-17"), Text: "what was said"}}
	log.Apply(first, vote("bo", "cy", "post-17", 2*second), post)
	log.Apply(retraction(first)) // as a hide brings
	log.Apply(voting.Change{Op: step.OpErase, Vote: voting.Vote{Target: "ada"}})
	post.Text = ""
	log.Apply(post)
	s := log.Steps()
	if number, found := s.Find(steplog.Posts, "post-17"); !found || s.Text(number) != "" {
		t.Errorf("the post is found: %v, and says %q", found, s.Text(number))
	}
}

func TestADeletedPostHasNoIDBeforeItIsWiped(t *testing.T) {
	standings := new(voting.Standings)
	log := steplog.New(steplog.Options{Standings: standings})
	log.Apply(vote("ada", "bo", "post-17", second))
	number, _ := log.Steps().Find(steplog.Posts, "post-17")
	standings.Update("post-17", voting.Standing{DeletedUntil: 2 * second})
	log.Apply(voting.Change{Op: step.OpDelete, Vote: voting.Vote{Post: "post-17", Target: "post-17", Cascade: voting.Cascade("post-17")}})
	if s := log.Steps(); s.Count() != 0 || s.PostID(number) != "" {
		t.Errorf("%d steps are left, and the post is %q", s.Count(), s.PostID(number))
	}
}

// Each of several ingesters knows only the earliest of its own steps.
func TestATextGoesWithTheEarliestSourceThatAnyStoreHas(t *testing.T) {
	const text = "what was said"
	told := func(source string, at step.Time) voting.Change {
		post := voting.Post{Name: "post-17", Author: source, First: at}
		if source != "" {
			post.Text = text
		}
		return post.Change(voting.Cascade(post.Name), 0)
	}
	hidden := voting.StandingOf(&step.Record{Op: step.OpHide}, voting.Order{Time: second, Sequence: 1})
	for i, c := range []struct {
		changes []voting.Change
		hide    string
		want    string
	}{
		{[]voting.Change{told("ada", second), told("bo", 2*second)}, "ada", ""},
		{[]voting.Change{told("ada", second), told("bo", 2*second)}, "bo", text},
		{[]voting.Change{told("ada", second), told("", second), told("bo", 2*second)}, "cy", ""},
		{[]voting.Change{told("ada", second), told("bo", 2*second), told("", 2*second)}, "cy", text},
		{[]voting.Change{told("ada", second), voting.Post{Name: "post-17", Author: "di", Declared: true}.Change(voting.Cascade("post-17"), 0)}, "ada", text},
	} {
		for seed := range uint64(8) {
			random := rand.New(rand.NewPCG(seed, 1))
			options := steplog.Options{Standings: new(voting.Standings), Storage: &shelf{blocks: map[string][]byte{}}}
			log := steplog.New(options)
			random.Shuffle(len(c.changes), func(i, j int) { c.changes[i], c.changes[j] = c.changes[j], c.changes[i] })
			for batch := range slices.Chunk(c.changes, 1+random.IntN(3)) {
				log.Apply(batch...)
			}
			options.Standings.Update(c.hide, hidden)
			state, _, err := log.Checkpoint()
			restored, failure := steplog.Restore(options, state)
			if err != nil || failure != nil {
				t.Fatal(err, failure)
			}
			for _, s := range []steplog.Steps{log.Steps(), restored.Steps()} {
				if got := s.Text(1); got != c.want {
					t.Errorf("case %d, seed %d: the text is %q", i, seed, got)
				}
			}
		}
	}
}

// Each step has names of its own, so a log that kept old ones would end with twenty horizons of them.
func TestARunningStreamKeepsOnlyAFewHorizonsOfNames(t *testing.T) {
	const horizons, perHorizon = 20, 20_000
	log := steplog.New(steplog.Options{Params: horizon(perHorizon)})
	for i := range horizons * perHorizon {
		log.Apply(vote("ada", fmt.Sprint(i), fmt.Sprint(i), step.Time(i)*second))
		if i%(perHorizon/10) != 0 {
			continue
		}
		log.Reclaim()
		s := log.Steps()
		if names := max(s.Len(steplog.Accounts), s.Len(steplog.Posts)); names > 5*perHorizon {
			t.Fatalf("after %d steps, %d count and %d names are kept", i, s.Count(), names)
		}
	}
}
