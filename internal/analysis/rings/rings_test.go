package rings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

const week = 7 * 24 * 3600

type stream struct {
	Steps  []voting.Change
	random *rand.Rand
}

func newStream(seed uint64) *stream { return &stream{random: rand.New(rand.NewPCG(seed, 0))} }

// add appends a step. An empty post gives it no cascade.
func (s *stream) add(post, source, target string, seconds float64) {
	vote := voting.Vote{Source: source, Target: target, Post: post, Cascade: voting.Cascade(post), Time: step.Time(seconds * 1e6)}
	s.Steps = append(s.Steps, voting.Change{Vote: vote})
}

func (s *stream) steps() steplog.Steps {
	log := steplog.New(steplog.Options{})
	log.Apply(s.Steps...)
	return log.Steps()
}

// organic adds a week of posts. A few are large, a few accounts are very busy, and most reshares come within minutes.
func (s *stream) organic(steps int) *stream {
	size, who := rand.NewZipf(s.random, 1.5, 2, 2000), rand.NewZipf(s.random, 1.1, 20, uint64(steps/3))
	for post := 0; len(s.Steps) < steps; post++ {
		source, at := fmt.Sprint("user", who.Uint64()), s.random.Float64()*week
		for range 1 + size.Uint64() {
			s.add(fmt.Sprint("post", post), source, fmt.Sprint("user", who.Uint64()), at+600*s.random.ExpFloat64())
		}
	}
	return s
}

// plant has each member reshare each of a client's posts, with some probability, within 45 seconds.
func (s *stream) plant(client string, members []string, posts int, turnout float64, cascades bool) {
	for i := range posts {
		post, at := "", s.random.Float64()*week
		if cascades {
			post = fmt.Sprint(client, "/", i)
		}
		for _, member := range members {
			if s.random.Float64() < turnout {
				s.add(post, client, member, at+45*s.random.Float64())
			}
		}
	}
}

func numbered(prefix string, from, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(prefix, from+i))
	}
	return ids
}

func find(t testing.TB, s *stream) *Report {
	t.Helper()
	r, err := Find(t.Context(), s.steps(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestPlantedRingsAreFound(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector, and other tests reach the same goroutines")
	}
	for _, size := range []int{5, 50, 500} {
		for _, c := range []struct {
			name, prefix string
			posts        int
			turnout      float64
			cascades     bool
		}{
			{"three posts", "new", 3, 1, true},
			{"some stay away", "new", 12, 0.7, true},
			{"no cascades", "new", 8, 1, false},
			{"accounts with other reshares", "user", 12, 1, true},
		} {
			s, members := newStream(uint64(size)).organic(60_000), numbered(c.prefix, 300, size)
			s.plant("client", members, c.posts, c.turnout, c.cascades)
			r := find(t, s)
			if len(r.Rings) != 1 || !slices.Equal(r.Rings[0].Boosts, []string{"client"}) {
				t.Errorf("%d, %s: got %+v; want one ring that boosts the client", size, c.name, r.Rings)
				continue
			}
			found := len(slices.DeleteFunc(members, func(id string) bool { return !slices.Contains(r.Rings[0].Accounts, id) }))
			if 100*found < 95*size || r.Coordinated > found {
				t.Errorf("%d, %s: found %d members and %d others", size, c.name, found, r.Coordinated-found)
			}
		}
	}
}

func TestARingThatIsMuchOfASmallStreamIsFound(t *testing.T) {
	for _, c := range []struct{ others, size, posts int }{{300, 5, 4}, {300, 50, 5}, {5000, 500, 3}} {
		s := newStream(1).organic(c.others)
		s.plant("client", numbered("new", 0, c.size), c.posts, 1, true)
		if r := find(t, s); r.Coordinated != c.size {
			t.Errorf("%+v: found %d", c, r.Coordinated)
		}
	}
}

func TestShuffledResharersFormNoRings(t *testing.T) {
	for seed := range uint64(4) {
		s := newStream(seed).organic(40_000)
		s.plant("client", numbered("new", 0, 300), 10, 1, true)
		s.random.Shuffle(len(s.Steps), func(i, j int) { s.Steps[i].Target, s.Steps[j].Target = s.Steps[j].Target, s.Steps[i].Target })
		if seed%2 == 1 { // times to the hour, as some exports have them
			for i := range s.Steps {
				s.Steps[i].Time -= s.Steps[i].Time % 3600e6
			}
		}
		if r := find(t, s); 1000*r.Coordinated >= r.Resharers {
			t.Errorf("%d of %d accounts are flagged", r.Coordinated, r.Resharers)
		}
	}
}

func TestFansAreNoRing(t *testing.T) {
	s := newStream(1).organic(20_000)
	for post := range 40 {
		at := s.random.Float64() * week
		for _, fan := range numbered("fan", 0, 30) {
			s.add(fmt.Sprint("song", post), "star", fan, at+900*s.random.ExpFloat64())
		}
	}
	if r := find(t, s); len(r.Rings) > 0 {
		t.Errorf("got %+v", r.Rings)
	}
}

func TestBusyAccountsThatShareOtherPostsAreStillARing(t *testing.T) {
	s, members := newStream(1).organic(20_000), numbered("busy", 0, 5)
	for post := range 50 {
		for _, member := range members {
			s.add(fmt.Sprint("news", post), "paper", member, s.random.Float64()*week)
		}
	}
	s.plant("client", members, 10, 1, true)
	if r := find(t, s); len(r.Rings) != 1 || !slices.Equal(r.Rings[0].Accounts, members) {
		t.Errorf("got %+v", r.Rings)
	}
}

func TestARingComesWithItsEvidence(t *testing.T) {
	s := newStream(1).organic(5000)
	for post := range 4 {
		for i, member := range []string{"c", "a", "b", "d"}[:min(4, 3+post)] {
			s.add(fmt.Sprint("ad", post), "client", member, float64(1000*post+10*i))
		}
	}
	s.add("ad0", "client", "a", 500) // a repeat
	s.add("ad0", "client", "passer-by", 5000)
	for id, handle := range map[string]string{"a": "Ada", "client": "Shop", "passer-by": "Pat"} {
		s.Steps = append(s.Steps, voting.Change{Op: step.OpName, Vote: voting.Vote{Target: id, TargetName: handle}})
	}
	r := find(t, s)
	if len(r.Rings) != 1 || r.Rings[0].TimesChance < 100 {
		t.Fatalf("got %+v", r)
	}
	post := func(i, accounts int) Post {
		return Post{fmt.Sprint("ad", i), "", "client", step.Time(i * 1000e6).UTC(), accounts, float64(10 * (accounts - 1))}
	}
	want := Ring{
		Accounts: []string{"a", "b", "c", "d"}, Boosts: []string{"client"}, Support: []float64{0.8}, SharedPosts: 4,
		TimesChance: r.Rings[0].TimesChance, Posts: []Post{post(3, 4), post(2, 4), post(1, 4), post(0, 3)},
	}
	if !reflect.DeepEqual(r.Rings[0], want) || !maps.Equal(r.Support, map[string]float64{"client": 0.8}) {
		t.Errorf("got %+v with support %v; want %+v", r.Rings[0], r.Support, want)
	}
	if !maps.Equal(r.Names, map[string]string{"a": "Ada", "client": "Shop"}) {
		t.Errorf("got the handles %v", r.Names)
	}

	rest := r.Without(func(id string) bool { return id == "a" || id == "client" })
	text, _ := json.Marshal(rest)
	if rest.Coordinated != 3 || regexp.MustCompile(`"a"|Ada|client|Shop|null`).Match(text) || !reflect.DeepEqual(r.Rings[0], want) {
		t.Errorf("after two erasures: %s", text)
	}
	if rest := r.Without(func(id string) bool { return id < "c" }); len(rest.Rings) > 0 {
		t.Errorf("two accounts are left as a ring: %+v", rest)
	}
}

func TestTheOrderOfStepsChangesNothing(t *testing.T) {
	s := newStream(1).organic(100_000)
	s.plant("one", numbered("a", 0, 1200), 6, 0.9, true)
	s.plant("two", numbered("b", 0, 8), 6, 0.9, false)
	other := newStream(2)
	for _, i := range s.random.Perm(len(s.Steps)) {
		other.Steps = append(other.Steps, s.Steps[i])
	}
	if a, b := find(t, s), find(t, other); len(a.Rings) != 2 || a.Coordinated < 1150 || !reflect.DeepEqual(a, b) {
		t.Errorf("got %d accounts in %d rings, and %d in %d", a.Coordinated, len(a.Rings), b.Coordinated, len(b.Rings))
	}
}

func pairs(s *stream, o Options) map[[2]string]int {
	got := map[[2]string]int{}
	for p := range Pairs(context.Background(), s.steps(), o) {
		got[[2]string{p.A, p.B}] = p.Posts
	}
	return got
}

func TestPairsEqualAPlainCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		s, minPosts := newStream(0), 1+random.IntN(3)
		first := map[[2]string]int{} // by post and account
		for range random.IntN(61) {
			key := [2]string{fmt.Sprint(random.IntN(5)), fmt.Sprint(random.IntN(6))}
			at := 30 * random.IntN(7)
			if earlier, found := first[key]; !found || at < earlier {
				first[key] = at
			}
			s.add(key[0], "source", key[1], float64(at))
		}
		want := map[[2]string]int{}
		for a, at := range first {
			for b, other := range first {
				if a[0] == b[0] && a[1] < b[1] && max(at-other, other-at) <= 60 {
					want[[2]string{a[1], b[1]}]++
				}
			}
		}
		maps.DeleteFunc(want, func(_ [2]string, n int) bool { return n < minPosts })
		if got := pairs(s, Options{MinPosts: minPosts}); !maps.Equal(got, want) {
			t.Fatalf("got %v; want %v", got, want)
		}
	}
}

// crowded has so many accounts reshare some posts in the same second, and each of them one post alone.
func crowded(accounts, posts int) *stream {
	s := newStream(1)
	for _, id := range numbered("user", 0, accounts) {
		for post := range posts {
			s.add(fmt.Sprint("viral", post), "star", id, float64(1000*post))
		}
		s.add(id, "other", id, 0)
	}
	return s
}

// To compare everyone with everyone here would take 10¹⁰ steps.
func TestCrowdsCostNoSquare(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector, and other tests reach the same goroutines")
	}
	s := crowded(100_000, 2)
	s.plant("client", numbered("user", 10, 3), 1, 1, true)
	want := map[[2]string]int{{"user10", "user11"}: 3, {"user10", "user12"}: 3, {"user11", "user12"}: 3}
	if got := pairs(s, Options{}); !maps.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
	if r := find(t, crowded(10_000, 4)); r.Coordinated > 10 {
		t.Errorf("%d accounts are flagged for doing what everyone did", r.Coordinated)
	}
}

func TestNoStepsAndCancelling(t *testing.T) {
	if r := find(t, newStream(1)); r.Rings == nil || r.Resharers != 0 {
		t.Errorf("got %+v", r)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Find(ctx, newStream(1).organic(1000).steps(), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkCrowd shows that ten times the resharers of a post cost about ten times as much.
func BenchmarkCrowd(b *testing.B) {
	for _, accounts := range []int{10_000, 100_000} {
		steps := crowded(accounts, 3).steps()
		b.Run(fmt.Sprint(accounts), func(b *testing.B) {
			for b.Loop() {
				_, _ = Find(b.Context(), steps, Options{})
			}
		})
	}
}
